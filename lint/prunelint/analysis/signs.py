"""What the text of a file shows that it may do to builds. A search is far quicker than to parse."""

from __future__ import annotations

import re
from collections.abc import Iterator
from posixpath import basename
from typing import Any, NamedTuple

from prunelint.manifests.encoding import as_utf8
from prunelint.manifests.reader import parse
from prunelint.manifests.scalars import spell

_REDIRECTING = (b"ArtifactGenerator", b"fromPath", b"toPath", b"/spec/include")
_INCLUDE = re.compile(rb"""include["']? {0,9}:""")
_STEERING = (
    *(b"kustomize.toolkit.fluxcd.io/v", b"fluxcd.controlplane.io/v"),
    *(b"kustomize-controller", b"flux-instance", b"distribution"),
)
_OF_A_VERSION = (
    *(b"# Flux Version", b"# Flux version", b"part-of: flux"),
    *(b"kustomize-controller:", b"/flux-manifests"),
)
# An escape that stands for a letter, or that joins two lines in the middle of a word.
_DISGUISE = re.compile(rb"\\(?:(?:x|u00|U0{6})[4-7]|(?<=\w\\)\r?\n[ \t]*\w)")


class Signs(NamedTuple):
    """What a file may do to builds. A field may be True by mistake, but never False."""

    redirects: bool = False
    """Have a file read under a name that no kustomization file gives it."""
    steers: bool = False
    """Declare an owner or a GitRepository, or install Flux, and so decide other builds."""
    shows_a_version: bool = False
    """Tell which release of Flux runs."""
    values_files: frozenset[str] = frozenset()
    """The base names of the files that it may give a chart as values. `*` stands for any."""


def signs_in(content: bytes) -> Signs:
    content = as_utf8(content)
    has = content.__contains__
    shows_a_version = any(map(has, _OF_A_VERSION))
    has_source = has(b"GitRepository") and has(b"source.toolkit.fluxcd.io/v")
    # Flux's own CRDs describe each of the fields that are searched for.
    documents = [
        document
        for document in content.split(b"\n---")
        if _redirects(document) or b"valuesFile" in document
        if b"\nkind: CustomResourceDefinition" not in document
    ]
    has_values = any(b"valuesFile" in document for document in documents)
    return Signs(
        any(map(_redirects, documents)),
        shows_a_version or has_source or any(map(has, _STEERING)),
        shows_a_version,
        frozenset(_values_files(content) if has_values else ()),
    )


def scalars(document: Any) -> Iterator[tuple[str, str]]:
    """Every scalar value in a document as text, after the key that it or its list is under."""
    pending = [("", document)]
    while pending:
        key, node = pending.pop()
        if isinstance(node, dict):
            pending += node.items()
        elif isinstance(node, list):
            pending += [(key, item) for item in node]
        else:
            yield key, spell(node)


def _values_files(content: bytes) -> Iterator[str]:
    for key, value in scalars(list(parse(content).documents)):
        if key.startswith("valuesFile"):
            yield "*" if "${" in value else basename(value)
        elif "valuesFile" in value:  # as in a patch or a template
            yield "*"


def _redirects(content: bytes) -> bool:
    return bool(
        any(map(content.__contains__, _REDIRECTING))
        or _DISGUISE.search(content)
        or (b"GitRepository" in content and b"repository" in content and _INCLUDE.search(content))
    )
