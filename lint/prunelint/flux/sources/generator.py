"""The ExternalArtifacts that source-watcher makes for an ArtifactGenerator."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from prunelint.files import Caveat, Tree, files_under
from prunelint.flux import globs
from prunelint.flux.sources import artifact
from prunelint.flux.sources.copies import Copy, child
from prunelint.flux.sources.packing import LocalArtifact
from prunelint.flux.sources.unknown_fields import unknown_fields
from prunelint.manifests.fields import mapping, sequence, text
from prunelint.model.inventory import Inventory
from prunelint.model.kinds import source_key, spec_of
from prunelint.model.objects import SOURCE_GROUP, Declared, Key
from prunelint.model.versions import VersionRange

RELATIVE_EXCLUDES = VersionRange((2, 9, 0))

_CAPTURE = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)\}")
_LABEL_VALUE = re.compile(r"[a-z0-9]([a-z0-9_.-]{0,61}[a-z0-9])?")
_NAME = re.compile(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?")


class Output(NamedTuple):
    """One ExternalArtifact of a generator."""

    key: Key
    labels: Mapping[str, str]
    """Those of `commonMetadata`, each capture of `pathPattern` in lower case, and `managed-by`."""
    template: Any
    """Its item of `spec.artifacts`."""
    captures: Mapping[str, str]


def outputs(generator: Declared, local: LocalArtifact) -> list[Output] | None:
    """What a generator makes. None if its `pathPattern` searches a source that is not available."""
    spec = spec_of(generator)
    found: tuple[dict[str, str], ...] = ({},)
    if text(spec, "pathPattern"):
        tree, pattern = _source_path(generator, text(spec, "pathPattern"), local)
        if tree is None:
            return None
        found = tree.remember((_matches, pattern), lambda: _matches(tree, pattern))
    common = mapping(spec, "commonMetadata", "labels")
    made = []
    for captures in found:
        lower = {name: value.lower() for name, value in captures.items()}
        labels = {name: text(common, name) for name in common} | lower
        labels["app.kubernetes.io/managed-by"] = "source-watcher"
        for template in sequence(spec, "artifacts"):
            name = _filled(text(template, "name"), lower)
            key = generator.key.beside(("ExternalArtifact", SOURCE_GROUP), name)
            made.append(Output(key, labels, template, captures))
    return made


def with_discovered(inventory: Inventory, local: LocalArtifact) -> Inventory:
    """The inventory with the artifacts of each `pathPattern` among what controllers make."""
    found = {
        output.key: generator
        for generator in inventory.path_generators
        for output in outputs(generator, local) or ()
    }
    return inventory._replace(made={**inventory.made, **found}) if found else inventory


def generated(
    key: Key, generator: Declared, local: LocalArtifact, flux: VersionRange
) -> Tree | None:
    """The files of one of a generator's artifacts. None if none of its sources is available."""
    made = outputs(generator, local)
    if made is None:
        return None
    output = next((each for each in made if each.key == key), None)
    if output is None:
        return artifact.NO_ARTIFACT
    caveats = [*unknown_fields(generator.key, spec_of(generator)), *_stalls(generator, made)]
    copies = []
    for entry in sequence(output.template, "copy"):
        tree, source = _source_path(generator, _filled(text(entry, "from"), output.captures), local)
        target = _filled(text(entry, "to"), output.captures).partition("/")[2]
        strategy = text(entry, "strategy") or "Overwrite"
        exclude = tuple(map(str, sequence(entry, "exclude")))
        copy = Copy(tree, source, target, exclude, merges=strategy == "Merge")
        if strategy in ("Overwrite", "Merge"):
            copies.append(copy)
        elif tree is None:
            copies.append(Copy(None, "**", target))
        else:
            message = f"{generator.id.label} copies with a strategy that prunelint does not follow"
            blobs = frozenset(blob for _, blob in files_under(artifact.assembled([copy]), ""))
            caveats.append(Caveat(f"{key.id} strategy", message, blobs))
    if not caveats and not any(copy.tree for copy in copies):
        return None
    old = [copy._replace(relative_excludes=False) for copy in copies]
    if not flux.may_have(RELATIVE_EXCLUDES):
        copies = old
    elif not flux.has(RELATIVE_EXCLUDES) and (either := _in_only_one(copies, old)):
        message = f"what {generator.id.label} excludes depends on whether Flux is older than 2.9"
        caveats.append(Caveat(f"{key.id} exclude", message, either))
    return artifact.assembled(copies, tuple(caveats))


def _source_path(
    generator: Declared, written: str, local: LocalArtifact
) -> tuple[Tree | None, str]:
    """The source and the path that `@alias/path` names."""
    alias, _, path = written.removeprefix("@").partition("/")
    for entry in sequence(spec_of(generator), "sources"):
        if text(entry, "alias") == alias:
            return local(source_key(generator.key, entry)), path
    return None, path


def _filled(template: str, captures: Mapping[str, str]) -> str:
    return _CAPTURE.sub(lambda match: captures.get(match[1], match[0]), template)


def _matches(tree: Tree, pattern: str) -> tuple[dict[str, str], ...]:
    """The captures of each directory that fits a `pathPattern`."""
    found: list[tuple[str, dict[str, str]]] = [("", {})]
    for part in pattern.split("/"):
        pieces = _CAPTURE.split(part)
        found = [
            (child(parent, name), captures | more)
            for parent, captures in found
            for name in tree.entries(parent)
            if (more := _captured(pieces, name)) is not None
            if tree.is_directory(child(parent, name))
        ]
    return tuple(captures for _, captures in found)


def _captured(pieces: list[str], name: str) -> dict[str, str] | None:
    """The captures in a name, the earlier ones greedy. `pieces` alternates text and captures."""
    if not globs.matches("?*".join(map(globs.escaped, pieces[::2])), name):
        return None
    captures = {}
    rest = name[len(pieces[0]) : len(name) - len(pieces[-1])]
    for index in range(len(pieces) - 2, 0, -2):
        before = pieces[index - 1] if index > 1 else ""
        start = rest.rindex(before, 0, len(rest) - 1) if index > 1 else 0
        captures[pieces[index]], rest = rest[start + len(before) :], rest[:start]
    return captures


def _stalls(generator: Declared, made: list[Output]) -> Iterator[Caveat]:
    """A caveat if `pathPattern` gives an invalid or repeated name, which stops the generator."""
    names = [each.key.id.name for each in made if each.captures]
    values = [value.lower() for each in made for value in each.captures.values()]
    is_valid = all(map(_NAME.fullmatch, names)) and all(map(_LABEL_VALUE.fullmatch, values))
    if not is_valid or len(set(names)) < len(names):
        problem = "an invalid or repeated name, so it updates no artifact"
        message = f"the `pathPattern` of {generator.id.label} gives {problem}"
        yield Caveat(f"{generator.id} pathPattern", message)


def _in_only_one(copies: list[Copy], others: list[Copy]) -> frozenset[str]:
    """The paths that are in one of two artifacts, but not in both."""
    if not any(copy.exclude for copy in copies):
        return frozenset()
    one, other = (dict(files_under(artifact.assembled(each), "")) for each in (copies, others))
    return frozenset(one.keys() ^ other.keys())
