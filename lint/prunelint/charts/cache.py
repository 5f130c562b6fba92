"""The folder of chart archives: those put there by hand, and downloads by repository."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from prunelint.charts import bounds
from prunelint.charts.archive import Budget, unpack
from prunelint.errors import InputError
from prunelint.flux.helm.remote_chart import RemoteChart
from prunelint.flux.helm.unknown import Unavailable, digest_of
from prunelint.manifests.fields import text
from prunelint.manifests.reader import parse
from prunelint.semver import parse_range

_WORD = r"[A-Za-z0-9][A-Za-z0-9._+-]{0,99}"


def default_folder() -> Path:
    """prunelint's folder for charts in the user's cache."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "prunelint" / "charts"


def archive_of(
    chart: RemoteChart, folder: Path, download: Callable[[RemoteChart], bytes] | None
) -> bytes:
    """A chart's archive, from the folder or else by `download`. Raises Unavailable.

    An archive put there by hand serves every repository. A download serves only its own, and for
    a range only where the repository cannot be asked.
    """
    _validate(chart)
    own = folder / "downloads" / digest_of([chart.repository, chart.name])[:32]
    by_hand = [chart.digest.replace(":", "-"), chart.exact_version, chart.tag]
    if found := _find(folder, chart, by_hand, chart.version):
        return found
    wanted = chart.digest.replace(":", "-") or chart.exact_version or chart.tag
    kept = _find(own, chart, [wanted], chart.version)
    if kept and (chart.is_pinned or download is None):
        return kept
    if download is None:
        name = _file_name(chart, chart.exact_version or wanted or "VERSION")
        raise Unavailable("not-cached", f"{name} is not in the cache, and this run is offline")
    try:
        archive = download(chart)
    except Unavailable:
        if kept:
            return kept
        raise
    metadata = parse(unpack(archive, Budget())["Chart.yaml"]).documents
    version = wanted or text(next(iter(metadata), None), "version")
    if re.fullmatch(_WORD, version):
        _store(archive, own / _file_name(chart, version))
    return archive


def _validate(chart: RemoteChart) -> None:
    if not re.fullmatch(rf"{_WORD}(/{_WORD}){{0,9}}", chart.name):
        raise Unavailable("invalid", "its chart's name is not valid")
    if (
        not re.fullmatch(f"({_WORD})?", chart.tag)
        or not re.fullmatch(f"({_WORD})?", chart.exact_version)
        or not re.fullmatch("(sha256:[0-9a-f]{64})?", chart.digest)
        or (chart.version and parse_range(chart.version) is None)
    ):
        raise Unavailable("invalid", "its chart's version, tag or digest is not valid")


def _file_name(chart: RemoteChart, version: str) -> str:
    return f"{chart.name.rpartition('/')[2]}-{version}.tgz"


def _find(folder: Path, chart: RemoteChart, exact: list[str], within: str) -> bytes | None:
    """The archive of the first exact version that is there, or else the highest in the range."""
    prefix = _file_name(chart, "").removesuffix(".tgz")
    versions = sorted(path.stem.removeprefix(prefix) for path in folder.glob(f"{prefix}*.tgz"))
    version = next((each for each in exact if each and each in versions), None)
    if version is None and within and (allowed := parse_range(within)):
        version = allowed.highest(versions)
    if version is None:
        return None
    path = folder / _file_name(chart, version)
    try:
        with path.open("rb") as archive:
            return archive.read(bounds.ARCHIVE_BYTES + 1)
    except OSError as error:
        raise _unusable(path, error) from None


def _store(archive: bytes, path: Path) -> None:
    """Saves an archive under a temporary name first, so that no other run reads a part of it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            (partial := Path(scratch) / "partial").write_bytes(archive)
            partial.replace(path)
    except OSError as error:
        raise _unusable(path.parent, error) from None


def _unusable(path: Path, error: OSError) -> InputError:
    cause = f"{path} in the chart cache cannot be used: {error.strerror}."
    return InputError(cause, "Correct that, or name another folder with `--chart-cache DIR`.")
