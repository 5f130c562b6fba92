"""A chart's files in memory, read from an archive within bounds."""

from __future__ import annotations

import gzip
import io
import posixpath
import re
import tarfile
import zlib

from prunelint.charts import bounds
from prunelint.flux.helm.unknown import Unavailable

Files = dict[str, bytes]
"""The content of each regular file, by its path in the chart."""


class Budget:
    """What one chart may still unpack to, its subcharts included."""

    def __init__(self) -> None:
        self.size = bounds.UNPACKED_BYTES
        self.files = bounds.FILES

    def spend(self, size: int, files: int) -> None:
        self.size -= size
        self.files -= files
        if self.size < 0 or self.files < 0:
            most = f"{bounds.UNPACKED_BYTES >> 20} MiB or {bounds.FILES:,} files"
            raise Unavailable("limit", f"its chart is over the limit of {most}")


def unpack(archive: bytes, budget: Budget) -> Files:
    """The regular files of a `.tgz`, without its top folder. Raises Unavailable."""
    if len(archive) > bounds.ARCHIVE_BYTES:
        raise Unavailable("limit", f"its chart's archive is over {bounds.ARCHIVE_BYTES >> 20} MiB")
    files = {}
    try:
        # Inflated first, so that headers and skipped entries count too.
        inflated = gzip.GzipFile(fileobj=io.BytesIO(archive)).read(budget.size + 1)
        budget.spend(len(inflated), 0)
        with tarfile.open(fileobj=io.BytesIO(inflated), mode="r:") as tar:
            for member in tar:
                budget.spend(member.size if member.issparse() else 0, 1)
                if member.isfile() and (content := tar.extractfile(member)):
                    path = posixpath.normpath(member.name.replace("\\", "/").partition("/")[2])
                    files[path] = content.read()
    except (OSError, EOFError, ValueError, RecursionError, tarfile.TarError, zlib.error):
        files = {}
    if "Chart.yaml" not in files:
        raise Unavailable("invalid", "its chart's archive is damaged, or is not a chart")
    # Helm applies this file to a folder, but not to an archive.
    files.pop(".helmignore", None)
    return files


def with_subcharts(files: Files, budget: Budget, depth: int = 0) -> list[tuple[str, bytes]]:
    """Every file that Helm will load, with those in the archives of subcharts."""
    if depth > bounds.NESTED_ARCHIVES:
        raise Unavailable("limit", "its chart's archives are nested too deeply")
    found = []
    for path, content in files.items():
        if re.search(r"(^|/)charts/[^/._][^/]*\.tgz$", path):
            found += with_subcharts(unpack(content, budget), budget, depth + 1)
        else:
            found.append((path, content))
    return found
