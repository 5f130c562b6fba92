"""Writes a chart to a scratch folder for Helm to read, as regular files only."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from prunelint.charts.archive import Budget, Files, unpack, with_subcharts
from prunelint.files import FileTooLarge, clean
from prunelint.flux.helm.local_chart import LocalChart
from prunelint.flux.helm.remote_chart import RemoteChart
from prunelint.flux.helm.unknown import Unavailable
from prunelint.flux.helm.values import merged, read_values
from prunelint.manifests.fields import text
from prunelint.manifests.reader import parse

_LOOKUP = re.compile(rb"(?:[{(=|-]|\b(?:if|with|range|not|and|or)\s)\s*lookup\s+[\\\"$.(`]")
_RANDOM = re.compile(
    rb"\b(?:rand[A-Z]|gen[A-Z]|uuidv4|shuffle|bcrypt|htpasswd|encryptAES|now\b|ago\b|date \\?\")"
)
_NOT_PLAIN_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class ChartFolder(NamedTuple):
    """A chart on disk, and what its files show without rendering."""

    path: Path
    version: str
    has_lookup: bool
    may_be_random: bool
    crds: tuple[bytes, ...]
    """The content of each file in a `crds/` folder, longest first."""


def local_files(chart: LocalChart, budget: Budget) -> Files:
    """The files of a chart in Git, with its `valuesFiles` applied. Raises Unavailable."""

    def read(blob: str) -> bytes:
        try:
            content = chart.tree.read(blob)
        except FileTooLarge:
            raise Unavailable("limit", f"a file of {chart.label} is too large") from None
        budget.spend(len(content), 1)
        return content

    contents = chart.contents
    if contents.archive:
        files = unpack(read(contents.archive), budget)
    else:
        files = {path: read(blob) for path, blob in contents.files}
    if chart.values_files:
        files["values.yaml"] = _merged_files(map(read, contents.values_blobs))
    return files


def remote_files(chart: RemoteChart, archive: bytes, budget: Budget) -> Files:
    """The files of a downloaded chart, with its `valuesFiles` applied. Raises Unavailable."""
    files = unpack(archive, budget)
    paths = [clean(name) for name in chart.values_files]
    for path in () if chart.ignores_missing_values_files else paths:
        if path not in files:
            raise Unavailable("blocked", f"{chart.label} has no values file {path}")
    if paths:
        contents = [files[path] for path in paths if path in files]
        budget.spend(sum(map(len, contents)), len(contents))
        files["values.yaml"] = _merged_files(contents)
    return files


def write(files: Files, folder: Path, budget: Budget) -> ChartFolder:
    """Writes the files into an empty folder. Raises Unavailable."""
    every = with_subcharts(files, budget)
    if any({"", ".", ".."} & set(path.split("/")) for path in files):
        raise Unavailable("invalid", "a path in its chart leads out of the chart")
    try:
        for parent in {path.rpartition("/")[0] for path in files}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            (folder / path).write_bytes(content)
    except (OSError, ValueError, RecursionError):
        raise Unavailable("invalid", "its chart cannot be written to a temporary folder") from None
    crds = [
        content.removeprefix(codecs.BOM_UTF8).rstrip()
        for path, content in every
        if re.match(r"(charts/[^/]+/)*crds/", path)
    ]
    sources = [each for path, each in every if not path.endswith((".md", ".gotmpl", "NOTES.txt"))]
    return ChartFolder(
        folder,
        text(next(iter(parse(files["Chart.yaml"]).documents), None), "version"),
        any(map(calls_lookup, sources)),
        any(map(may_be_random, sources)),
        tuple(sorted(crds, key=len, reverse=True)),
    )


def calls_lookup(content: bytes) -> bool:
    """Whether a text has a call of `lookup`, reached or not. Values can, through `tpl`."""
    return b"lookup" in content and any(
        _LOOKUP.search(content, max(found.start() - 200, 0), found.end() + 200)
        for found in re.finditer(b"lookup", content)
    )


def may_be_random(content: bytes) -> bool:
    """Whether a text names a function whose result differs from one rendering to the next."""
    return _RANDOM.search(content) is not None


def as_yaml(data: Any) -> bytes:
    """Data as JSON that a YAML reader takes to mean the same."""
    written = json.dumps(data, ensure_ascii=False)
    written = _NOT_PLAIN_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", written)
    return written.encode(errors="replace")


def _merged_files(contents: Iterable[bytes]) -> bytes:
    values: dict[str, Any] = {}
    for content in contents:
        values = merged(values, read_values(content, "a file of `valuesFiles`"))
    return as_yaml(values)
