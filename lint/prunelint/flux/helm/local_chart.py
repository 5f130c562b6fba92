"""A chart in this repository: its files and dependencies, as source-controller packages them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from prunelint.files import FileTooLarge, Tree, clean, files_under
from prunelint.flux.helm.remote_chart import RemoteChart
from prunelint.flux.helm.unknown import Unavailable, digest_of
from prunelint.manifests.fields import sequence, text
from prunelint.manifests.reader import parse

_DEPENDENCIES = 200


class Contents(NamedTuple):
    """What source-controller would package."""

    name: str
    version: str
    files: tuple[tuple[str, str], ...]
    """Each path in the chart with its blob, `file://` dependencies included."""
    archive: str
    """The blob of a chart that is committed as an archive, which then has no `files`."""
    downloads: tuple[RemoteChart, ...]
    """The dependencies that are not in the source."""
    values_blobs: tuple[str, ...]
    """The blobs of `valuesFiles`."""
    digest: str
    """The identity of all of this."""


@dataclass(frozen=True)
class LocalChart:
    """A chart in a source whose files are at hand.

    Two are equal if the step between them changes no release. With the default
    `reconcileStrategy`, an edit counts only with a new version: `contents.digest` still shows it.
    """

    name: str
    version: str
    revision: str
    """The digest of the contents if Flux follows every edit; otherwise empty."""
    values_files: tuple[str, ...]
    path: str = field(compare=False)
    contents: Contents = field(compare=False, repr=False)
    tree: Tree = field(compare=False, repr=False)

    @property
    def label(self) -> str:
        return self.tree.origin(self.path) or "."


def read_local_chart(
    tree: Tree, path: str, follows_edits: bool, values_files: tuple[str, ...], may_lack: bool
) -> LocalChart:
    """The chart at a path. `may_lack` forgives missing values files. Raises Unavailable."""
    key = (read_local_chart, path, values_files, may_lack)
    contents = tree.remember(key, lambda: _contents(tree, path, values_files, may_lack))
    revision = contents.digest if follows_edits or contents.archive else ""
    return LocalChart(contents.name, contents.version, revision, values_files, path, contents, tree)


def _contents(tree: Tree, path: str, values_files: tuple[str, ...], may_lack: bool) -> Contents:
    blobs = []
    for name in values_files:
        if blob := tree.blob(clean(name)):
            blobs.append(blob)
        elif not may_lack:
            raise _absent(tree, clean(name))
    if archive := tree.blob(path):
        return Contents("", "", (), archive, (), tuple(blobs), digest_of([archive, blobs]))
    files = _files(tree, path)
    chart = _document(tree, files.get("Chart.yaml"))
    downloads = []
    for number, dependency in enumerate(_missing_dependencies(tree, files, chart)):
        url, name = text(dependency, "repository"), text(dependency, "name")
        if url and not url.startswith("file://"):
            downloads.append(RemoteChart(url.rstrip("/"), name, text(dependency, "version") or "*"))
            continue
        folder = clean(f"{path}/{url.removeprefix('file://') or f'charts/{name}'}")
        files |= {f"charts/local-{number}/{at}": blob for at, blob in _files(tree, folder).items()}
    listed = tuple(sorted(files.items()))
    name, version = text(chart, "name"), text(chart, "version")
    digest = digest_of([listed, blobs])
    return Contents(name, version, listed, "", tuple(downloads), tuple(blobs), digest)


def _files(tree: Tree, folder: str) -> dict[str, str]:
    start = len(folder) + 1 if folder else 0
    if not tree.blob(metadata := clean(f"{folder}/Chart.yaml")):
        raise _absent(tree, metadata)
    subcharts = clean(f"{folder}/charts")
    for name in tree.entries(subcharts):
        if tree.unreadable(subchart := f"{subcharts}/{name}"):
            raise _absent(tree, subchart)
    return {path[start:]: blob for path, blob in files_under(tree, folder)}


def _absent(tree: Tree, path: str) -> Unavailable:
    origin = tree.origin(path)
    if reason := tree.unreadable(path):
        return Unavailable("unknown-chart", f"{origin} cannot be read: it is in {reason}", path)
    return Unavailable("blocked", f"{origin} does not exist", path)


def _missing_dependencies(tree: Tree, files: dict[str, str], chart: Any) -> list[Any]:
    """The dependencies that `charts/` lacks. The lock file decides their versions."""
    declared = sequence(chart, "dependencies") or _listed(tree, files, "requirements.yaml")
    if not declared:
        return []
    wanted = _listed(tree, files, "Chart.lock") or _listed(tree, files, "requirements.lock")
    wanted = wanted or declared
    if len(wanted) > _DEPENDENCIES:
        raise Unavailable("limit", f"the chart has over {_DEPENDENCIES} dependencies", files)
    present = set()
    for path, blob in files.items():
        if re.fullmatch(r"charts/[^/]+/Chart\.yaml", path):
            present.add(text(_document(tree, blob), "name"))
        elif match := re.fullmatch(r"charts/([^/]+?)(-v?[0-9]+\.[0-9][^/]*)?\.tgz", path):
            present.add(match[1])
    distinct = {(text(each, "name"), text(each, "version")): each for each in wanted}
    return [each for (name, _), each in distinct.items() if name not in present]


def _listed(tree: Tree, files: dict[str, str], name: str) -> list[Any]:
    return sequence(_document(tree, files.get(name)), "dependencies")


def _document(tree: Tree, blob: str | None) -> Any:
    try:
        return next(iter(tree.derive(blob, parse).documents), None) if blob else None
    except FileTooLarge:
        raise Unavailable("limit", "a file of the chart is too large", blob) from None
