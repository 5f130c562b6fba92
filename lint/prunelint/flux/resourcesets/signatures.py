"""Describes what a ResourceSet makes beyond what was rendered, so that a loss there shows."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from prunelint.files import Tree
from prunelint.flux.builds.gaps import manifest_signatures
from prunelint.kustomize.failures import Gap
from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.model.kinds import PAUSE_ANNOTATION, spec_of
from prunelint.model.objects import Declared
from prunelint.model.unbuilt import Unbuilt

_ACTION = re.compile(r"<<[^<>]*>>")
_DECIDES = re.compile(r"<<-?\s*(?:(?:if|else|range|with|template)\b|\$\w+\s*:?=)")
_NAMING_LINE = re.compile(r"(?m)^(?:kind|  name|  namespace| +\S+\.io/reconcile):.*")
_PATH_LINE = re.compile(r"(?m)^  path: *[\"']?([^\"'\n]+)")
_WORD = re.compile(r"[.\"]([\w-]+)")
_BY_ENTRY = re.compile(r"spec(\.steps\[\d+\])?\.resources\[\d+\]")


def unbuilt_parts(
    resource_set: Declared,
    gaps: Sequence[Gap],
    providers: Sequence[Declared],
    tree: Tree,
    folder: str,
) -> Iterator[Unbuilt]:
    """An unbuilt part for each gap, with what decides the names of the objects behind it.

    Kustomizations among them are taken to build from `folder` of the tree.
    """
    spec = spec_of(resource_set)
    templates = dict(_templates(spec))

    def of(chosen: list[Any]) -> frozenset[str]:
        paths = {f"{folder}/{path}" for each in chosen for path in _paths(each) if path}
        files = (manifest_signatures(tree, path) for path in paths)
        return _signatures(chosen, spec, providers).union(*files)

    of_all = None
    for gap in gaps:
        subject = _stable_name(gap.subject, templates, spec)
        if _BY_ENTRY.fullmatch(gap.subject) and gap.subject in templates:
            signatures = of([templates[gap.subject]])
        else:
            of_all = signatures = of_all or of([*templates.values()])
        subject = f"{resource_set.id} {subject}"
        yield Unbuilt("resource-set", subject, gap.message, gap.place, signatures)


def _templates(spec: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    steps = {f"spec.steps[{n}]": each for n, each in enumerate(sequence(spec, "steps"))}
    for field, holder in {"spec": spec, **steps}.items():
        for number, entry in enumerate(sequence(holder, "resources")):
            yield f"{field}.resources[{number}]", entry
        if source := text(holder, "resourcesTemplate"):
            yield f"{field}.resourcesTemplate", source


def _stable_name(field: str, templates: dict[str, Any], spec: dict[str, Any]) -> str:
    """A name for a field that does not change when its list is reordered."""
    if isinstance(entry := templates.get(field), dict):
        return f"{text(entry, 'kind')} {text(entry, 'metadata', 'name')}"
    references = enumerate(sequence(spec, "inputsFrom"))
    names = (text(each, "name") for n, each in references if field == f"spec.inputsFrom[{n}]")
    return next(names, "") or re.sub(r"\[\d+\]", "", field)


def _signatures(
    templates: list[Any], spec: dict[str, Any], providers: Sequence[Declared]
) -> frozenset[str]:
    names = [line for each in templates for line in _deciding(each)]
    used = {word for line in names for word in _WORD.findall(" ".join(_ACTION.findall(line)))}
    inputs = [*sequence(spec, "inputs"), *(dig(spec_of(p), "defaultValues") for p in providers)]
    chosen = ({k: v for k, v in mapping(each).items() if k in used} for each in inputs)
    return frozenset(
        [
            *names,
            *(_without_versions(each) for each in chosen if each),
            *(str(each.get("selector")) for each in map(mapping, sequence(spec, "inputsFrom"))),
            *map(_selection, providers),
        ]
    )


def _without_versions(values: dict[str, Any]) -> str:
    return re.sub(r"\bv?\d+(\.\d+)+", "", str(sorted(values.items())))


def _deciding(template: Any) -> Iterator[str]:
    """The text that names a template's objects, or decides whether they are made."""
    if not isinstance(template, str):
        metadata = mapping(template, "metadata")
        pause = text(metadata, "annotations", PAUSE_ANNOTATION)
        fields = (text(metadata, field) for field in ("namespace", "name"))
        yield " ".join([text(template, "kind"), *fields, pause])
        return
    yield from filter(_DECIDES.match, _ACTION.findall(template))
    for document in re.split(r"(?m)^---", template):
        if lines := _NAMING_LINE.findall(document):
            yield " ".join(sorted(line.strip() for line in lines))


def _paths(template: Any) -> list[str]:
    is_text = isinstance(template, str)
    return _PATH_LINE.findall(template) if is_text else [text(template, "spec", "path")]


def _selection(provider: Declared) -> str:
    spec = spec_of(provider)
    kind = text(spec, "type")
    # For tags, a new filter is a version bump.
    chosen = "" if kind.endswith("Tag") else sorted(mapping(spec, "filter").items())
    return f"{provider.id.name} {kind} {chosen}"
