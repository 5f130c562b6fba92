"""Describes the parts that cannot be built, with signatures that show if one may lose objects."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from prunelint.files import Caveat, FileTooLarge, Tree, clean, files_under, matching_directories
from prunelint.flux.roots.scan import FOUND_BY_ENDING
from prunelint.kustomize.failures import Gap
from prunelint.manifests.fields import dig, sequence, text
from prunelint.manifests.reader import parse
from prunelint.model.kinds import OwnerSpec, spec_of
from prunelint.model.unbuilt import Unbuilt
from prunelint.names import KUSTOMIZATION_FILES

_VERSION = r"\?.*|(?<![A-Za-z0-9])(v?\d+([._]\d+)+[\w.+-]*?(?=/|$|\.ya?ml)|v\d+|[0-9a-f]{7,64})\b"
_PLACEHOLDER = r"\$\{[^}]*\}|<<[^>]*>>"
_IDENTITY_LINE = rb"(?m)^(?:kind|  name|  namespace): *[^\s#]+(?: +[^\s#]+)*"
_LISTED_PATH = rb"(?m)^ *- +[^\s:#]+(?=\s|$)"
_RENAMING_FIELDS = ("targetNamespace", "namespace", "namePrefix", "nameSuffix")


def without_version(reference: str) -> str:
    """A URL or path without its query, version numbers and commit hashes."""
    return re.sub(_VERSION, "", reference)


def of_gap(gap: Gap, tree: Tree, spec: OwnerSpec, is_empty: bool) -> Unbuilt | None:
    """The unbuilt part for a gap in a kustomize build, or None if the gap hides no object."""
    if gap.code == "encrypted-input":
        return None  # only a generated name's hash is unknown
    signatures = renaming_signatures(spec_of(spec.declared))
    if gap.affects_others:
        signatures |= {gap.place.blob} if gap.place else set()
        runs_commands = gap.subject.endswith(".flux.yaml")
        files = files_under(tree, spec.path) if is_empty else ()
        signatures |= {
            blob for path, blob in files if runs_commands or path.endswith(FOUND_BY_ENDING)
        }
    elif gap.code == "limit" and gap.place:
        signatures |= {gap.place.blob}  # any edit of that file may drop an object
    elif gap.place:
        listing = tree.derive(gap.place.blob, parse).documents
        signatures |= renaming_signatures(listing[0] if listing else {})
    subject = without_version(gap.subject)
    return Unbuilt(gap.code, subject, gap.message, gap.place, signatures, gap.affects_others)


def of_caveat(caveat: Caveat, tree: Tree, spec: OwnerSpec, is_empty: bool) -> Unbuilt:
    """The unbuilt part for a source whose real artifact may differ from the one that was built."""
    files = files_under(tree, spec.path) if is_empty else ()
    blobs = [blob for path, blob in files if path.endswith(FOUND_BY_ENDING)]
    signatures, place = caveat.signatures.union(blobs), spec.at("sourceRef")
    return Unbuilt("unsupported", caveat.subject, caveat.message, place, signatures, True)


def renaming_signatures(settings: Any) -> frozenset[str]:
    """The settings in a Flux Kustomization or kustomization file that rename or drop objects."""
    deletions = str(dig(settings, "patches")).count("$patch: delete")
    return frozenset(
        [f"{field}={text(settings, field)}" for field in _RENAMING_FIELDS]
        + [f"component {entry}" for entry in sequence(settings, "components")]
        + [f"{deletions} deletions"]
    )


def manifest_signatures(tree: Tree, path: str) -> frozenset[str]:
    """The lines that name objects or list resources under a path. Variables match any name."""
    pattern = clean(re.sub(_PLACEHOLDER, "*", path))
    return signatures_under(
        tree, matching_directories(tree, pattern) if pattern.strip("*/") else ()
    )


def template_signatures(tree: Tree, chart: str) -> frozenset[str]:
    """The lines that name objects in the templates of a chart, and of its unpacked subcharts."""
    chart = re.sub(_PLACEHOLDER, "*", chart)
    folders = (clean(f"{chart}/{each}") for each in ("templates", "charts/*/templates"))
    found = (each for folder in folders for each in matching_directories(tree, folder))
    return signatures_under(tree, found, _is_a_template)


def _is_a_template(path: str) -> bool:
    name = path.rpartition("/")[2]
    return not name.startswith(("_", ".")) and name != "NOTES.txt"


def signatures_under(
    tree: Tree,
    directories: Iterable[str],
    is_a_manifest: Callable[[str], bool] = lambda path: path.endswith((".yaml", ".yml")),
) -> frozenset[str]:
    """The lines that name objects or list resources in these directories."""
    lines: Counter[bytes] = Counter()
    for directory in directories:
        for file, blob in files_under(tree, directory):
            try:
                if file.rpartition("/")[2] in KUSTOMIZATION_FILES:
                    lines.update(re.findall(_LISTED_PATH, tree.read(blob)))
                elif is_a_manifest(file):
                    lines.update(tree.derive(blob, _identity_lines))
            except FileTooLarge:
                lines[blob.encode()] += 1
    return frozenset(f"{line!r} {n}" for line, times in lines.items() for n in range(times))


def _identity_lines(content: bytes) -> list[bytes]:
    return re.findall(_IDENTITY_LINE, content)
