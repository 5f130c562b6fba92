"""Reads JSON reports back. They may come from a fork's workflow, so nothing in them is trusted."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from os import PathLike
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from prunelint import limits
from prunelint.errors import InputError
from prunelint.records.check import SCHEMA, FailOn, Report, Threshold

T = TypeVar("T")

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_LINES = range(1, 2**31)
_STRICTEST_FIRST: tuple[FailOn, ...] = ("warning", "error", "never")
_TYPE_NAMES = {str: "a string", int: "a line number", bool: "true or false"}

_field_types = cache(get_type_hints)


class _Invalid(Exception):
    """What is wrong with a file. It never quotes the file, which may be any that CI can read."""


def load(path: str | PathLike[str]) -> Report:
    """The report in a file that `check --format json` wrote, with every field's type checked."""
    try:
        with open(path, "rb") as file:
            return _parse(file.read(limits.FILE_BYTES + 1))
    except OSError as error:
        raise InputError(
            f"Cannot read the report {path}: {error.strerror}.",
            "Give the path of a file that `prunelint check --format json` wrote.",
        ) from None
    except _Invalid as error:
        raise InputError(
            f"{path} is not a report of `prunelint check`: {error}.",
            "Write it again with `prunelint check --format json`, using this version.",
        ) from None


def merge(reports: Sequence[Report]) -> Report:
    """One report from several of the same range. The strictest `fail_on` holds."""
    first = reports[0]
    for other in reports:
        if (other.base, other.head) != (first.base, first.head):
            raise InputError(
                f"The reports are of different ranges: {_range(first)} and {_range(other)}.",
                "Give only reports of one range, such as those of one CI run.",
            )
    return first._replace(
        fail_on=min((report.fail_on for report in reports), key=_STRICTEST_FIRST.index),
        thresholds=tuple(
            Threshold(name, _strictest_for(name, reports))
            for name in _union(dict(report.thresholds) for report in reports)
        ),
        notices=_union(report.notices for report in reports),
        clusters=_union(report.clusters for report in reports),
        objects=_union(report.objects for report in reports),
        findings=_union(report.findings for report in reports),
        # Each was planned for its own clusters alone.
        remedy=first.remedy if len({report.remedy for report in reports}) == 1 else None,
        repositories=_union(report.repositories for report in reports),
        unseen=_union(report.unseen for report in reports),
        unrendered=_union(report.unrendered for report in reports),
    )


def _strictest_for(cluster: str, reports: Sequence[Report]) -> FailOn:
    levels = (
        dict(report.thresholds).get(cluster, report.fail_on)
        for report in reports
        if cluster in dict(report.thresholds) or any(f.cluster == cluster for f in report.findings)
    )
    return min(levels, key=_STRICTEST_FIRST.index)


def _union(groups: Iterable[Iterable[T]]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(groups)))


def _range(report: Report) -> str:
    return f"{(report.base or 'nothing')[:12]}..{(report.head or 'uncommitted')[:12]}"


def _parse(content: bytes) -> Report:
    if len(content) > limits.FILE_BYTES:
        raise _Invalid(f"it is over {limits.FILE_BYTES >> 20} MiB")
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        raise _Invalid("it is not JSON" if content.strip() else "it is empty") from None
    if not isinstance(data, dict) or data.get("kind") != "check":
        raise _Invalid("its `kind` is not `check`")
    if data.get("schema") != SCHEMA:
        raise _Invalid(f"its `schema` is not {SCHEMA}")
    report: Report = _convert(data, Report, "")
    for name, commit in (("base", report.base), ("head", report.head)):
        if commit is not None and not _COMMIT.fullmatch(commit):
            raise _Invalid(f"`.{name}` is not the id of a commit")
    return report


def _convert(value: Any, expected: Any, where: str) -> Any:
    """A JSON value as the type that the record declares."""
    if expected in _TYPE_NAMES:
        if type(value) is not expected or (expected is int and value not in _LINES):
            raise _Invalid(f"`{where}` is not {_TYPE_NAMES[expected]}")
        return value
    origin, arguments = get_origin(expected), get_args(expected)
    if origin is Literal:
        if value not in arguments:
            raise _Invalid(f"`{where}` is not one of {', '.join(arguments)}")
        return value
    if origin is tuple:
        if not isinstance(value, list):
            raise _Invalid(f"`{where}` is not a list")
        return tuple(
            _convert(item, arguments[0], f"{where}[{index}]") for index, item in enumerate(value)
        )
    if type(None) in arguments:
        return None if value is None else _convert(value, arguments[0], where)
    return _record(value, expected, where)


def _record(value: Any, record: Any, where: str) -> Any:
    if not isinstance(value, dict):
        raise _Invalid(f"`{where}` is not an object")
    fields = {}
    for name, expected in _field_types(record).items():
        if name in value:
            fields[name] = _convert(value[name], expected, f"{where}.{name}")
        elif name not in record._field_defaults:
            raise _Invalid(f"`{where}.{name}` is missing")
    return record(**fields)
