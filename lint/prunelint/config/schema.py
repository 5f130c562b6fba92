"""The keys of the configuration file, and what each may hold."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import date
from typing import TypeVar, get_args

from prunelint.config.document import Value, suggestion
from prunelint.config.settings import Allowance, ClusterSettings, RuleLevel, Settings
from prunelint.config.versions import is_version
from prunelint.files import join
from prunelint.names import SOURCE_KINDS
from prunelint.records.check import FailOn

T = TypeVar("T")

_FACT_KEYS = ("flux-version", "kubernetes-version", "sources", "variables", "prune")
_SHARED_KEYS = (*_FACT_KEYS, "context", "holds-data", "rules", "fail-on")
CLUSTER_KEYS = ("path", *_SHARED_KEYS)
TOP_KEYS = ("clusters", "allow", "audit-fail-on", *_SHARED_KEYS)
ALLOWANCE_KEYS = ("rule", "reason", "object", "cluster", "commit", "expires")


def read_settings(document: Value, rule_names: Collection[str]) -> Settings:
    fields = document.fields(TOP_KEYS)
    entries = _optional(fields, "clusters", Value.items) or ()
    return Settings(
        file=document.file,
        fail_on=_optional(fields, "fail-on", _threshold),
        defaults=_cluster(fields),
        clusters=tuple(
            _cluster(own)._replace(
                rules=_levels(own, rule_names), fail_on=_optional(own, "fail-on", _threshold)
            )
            for own in (entry.fields(CLUSTER_KEYS, required=["path"]) for entry in entries)
        ),
        rules=_levels(fields, rule_names),
        allow=tuple(
            _allowance(entry, rule_names) for entry in _optional(fields, "allow", Value.items) or ()
        ),
        audit_fail_on=_optional(fields, "audit-fail-on", _threshold),
    )


def read_facts(document: Value) -> Settings:
    """What a file says of the clusters themselves. Its other keys are not looked at."""

    def only(value: Value, *keys: str) -> dict[str, Value]:
        return {key.text(): each for key, each in value.pairs() if key.text() in keys}

    entries = _optional(only(document, "clusters"), "clusters", Value.items) or ()
    clusters = (only(entry, "path", *_FACT_KEYS) for entry in entries)
    return Settings(
        file=document.file,
        defaults=_cluster(only(document, *_FACT_KEYS)),
        clusters=tuple(_cluster(own) for own in clusters if "path" in own),
    )


def _optional(fields: Mapping[str, Value], key: str, read: Callable[[Value], T]) -> T | None:
    return read(fields[key]) if key in fields else None


def _cluster(fields: Mapping[str, Value]) -> ClusterSettings:
    sources = _optional(fields, "sources", Value.pairs) or ()
    variables = _optional(fields, "variables", Value.pairs) or ()
    return ClusterSettings(
        path=_optional(fields, "path", _folder) or "",
        flux_version=_optional(fields, "flux-version", _version),
        kubernetes_version=_optional(fields, "kubernetes-version", _version),
        context=_optional(fields, "context", Value.filled),
        sources={_source(source): _folder(folder) for source, folder in sources},
        variables={_variable(name): value.text() for name, value in variables},
        prune=_optional(fields, "prune", _switch),
        holds_data=tuple(map(Value.filled, _optional(fields, "holds-data", Value.items) or ())),
    )


def _allowance(entry: Value, rule_names: Collection[str]) -> Allowance:
    fields = entry.fields(ALLOWANCE_KEYS, required=["rule", "reason"])
    return Allowance(
        rule=fields["rule"].one_of(rule_names, "rule"),
        reason=" ".join(fields["reason"].filled().split()),
        object=_optional(fields, "object", Value.filled),
        cluster=_optional(fields, "cluster", lambda value: _folder(value) or "."),
        expires=_optional(fields, "expires", _date),
        line=entry.line,
        left_by=_optional(fields, "commit", _commit),
    )


def _threshold(value: Value) -> FailOn:
    level: FailOn = value.one_of(get_args(FailOn), "level")
    return level


def _levels(fields: Mapping[str, Value], rule_names: Collection[str]) -> dict[str, RuleLevel]:
    pairs = _optional(fields, "rules", Value.pairs) or ()
    return {rule.one_of(rule_names, "rule"): _severity(level) for rule, level in pairs}


def _severity(value: Value) -> RuleLevel:
    # A YAML 1.1 tool that rewrites the file turns `off` into `false`.
    level: RuleLevel = (
        "off" if value.text() == "false" else value.one_of(get_args(RuleLevel), "severity")
    )
    return level


def _switch(value: Value) -> bool:
    text = value.text().lower()
    if text not in ("true", "false"):
        raise value.error(f"{value.name} is {value.text()!r}.", "Write true or false.")
    return text == "true"


def _version(value: Value) -> str:
    text = value.filled()
    if not is_version(text):
        raise value.error(f"{text!r} is not a version.", "Write it as 1.33 or v2.8.8.")
    return text


def _commit(value: Value) -> str:
    text = value.filled()
    if not re.fullmatch(r"[0-9a-fA-F]{7,64}", text):
        raise value.error(f"{text!r} is not a commit's id.", "Give at least its first 7 digits.")
    return text.lower()


def _date(value: Value) -> date:
    text = value.filled()
    if found := re.fullmatch(r"([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})", text):
        with suppress(ValueError):
            return date(*map(int, found.groups()))
    raise value.error(f"{text!r} is not a date.", "Write it as YYYY-MM-DD.")


def _folder(value: Value) -> str:
    written = value.filled() if value.is_empty else value.text().strip()
    path = join("", written)
    if path is None:
        raise value.error(
            f"{written!r} is outside the repository.", "Give a path from the repository's top."
        )
    return path


def _source(key: Value) -> str:
    parts = key.text().split("/")
    if len(parts) != 3 or not all(parts):
        raise key.error(
            f"{key.text()!r} does not name a source.",
            "Write it as KIND/NAMESPACE/NAME, such as OCIRepository/flux-system/flux-system.",
        )
    if parts[0] not in SOURCE_KINDS:
        raise key.error(f"unknown kind of source {parts[0]!r}.", suggestion(parts[0], SOURCE_KINDS))
    return key.text()


def _variable(key: Value) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key.text()):
        raise key.error(
            f"{key.text()!r} is not a name that Flux takes for a variable.",
            "Use letters, digits and `_`, and start with no digit.",
        )
    return key.text()
