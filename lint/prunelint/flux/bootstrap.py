"""The release of Flux that `flux bootstrap` notes at the top of its manifests."""

from __future__ import annotations

import re

from prunelint.files import FileTooLarge, Tree, clean
from prunelint.manifests.encoding import as_utf8
from prunelint.model.versions import VersionRange, parse_range


def bootstrapped_version(tree: Tree, directory: str) -> VersionRange | None:
    """The Flux version in a root's `gotk-components.yaml`, whether or not the root builds it."""
    blob = tree.blob(clean(f"{directory}/flux-system/gotk-components.yaml"))
    try:
        return tree.derive(blob, version_in_header) if blob else None
    except FileTooLarge:
        return None


def version_in_header(content: bytes) -> VersionRange | None:
    header = re.search(rb"# Flux [Vv]ersion: (\S+)", as_utf8(content[:1000]))
    return parse_range(header[1].decode(errors="replace")) if header else None
