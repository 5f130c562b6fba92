"""Builds the objects of a ResourceSet from its templates and inputs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from prunelint.flux.resourcesets import functions, syntax
from prunelint.flux.resourcesets.documents import doubt_about, read_objects
from prunelint.flux.resourcesets.evaluate import execute
from prunelint.flux.resourcesets.inputs import (
    Input,
    Lookup,
    MissingProvider,
    inputs_of,
)
from prunelint.flux.resourcesets.printing import to_yaml
from prunelint.flux.resourcesets.values import Budget, Invalid, OverLimit, Unknown
from prunelint.kustomize.failures import Failure, Gap
from prunelint.kustomize.resource import Keys, Resource, Trace
from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.pieces import split
from prunelint.manifests.place import Place
from prunelint.model.kinds import PAUSE_ANNOTATION
from prunelint.model.objects import Declared

_STRUCTURE = {
    **dict.fromkeys(("inputs", "inputsFrom", "resources", "steps"), list),
    **dict.fromkeys(("commonMetadata", "inputStrategy"), dict),
    "resourcesTemplate": str,
}
_CHANGES_A_MAP = re.compile(r"[\s(|<](?:un)?set\s+[$(.i]")


class Rendered(NamedTuple):
    """What a ResourceSet makes. With a failure there are no objects; with gaps, maybe more."""

    objects: tuple[Resource, ...] = ()
    gaps: tuple[Gap, ...] = ()
    failure: Failure | None = None
    """Why the operator certainly stalls: `missing-provider` or `invalid-resource-set`."""


class _Template(NamedTuple):
    keys: Keys
    """Where it is in the ResourceSet."""
    source: Any
    step: int
    is_single: bool
    """Whether it is an entry of `resources`, rather than a `resourcesTemplate`."""


def render(resource_set: Declared, lookup: Lookup) -> Rendered:
    """The objects that the operator would apply, in its order. It raises nothing.

    A field that Git does not show holds a `${NAME}`. Whether the ResourceSet is paused, or waits
    for a dependency, is not looked at.
    """
    if resource_set.resource is None:
        message = f"Git does not show {resource_set.id.label}"
        return Rendered(gaps=(Gap("unreadable", "spec", message, None),))
    build = _Build(resource_set.resource)
    try:
        build.run(resource_set, lookup)
    except MissingProvider as error:
        cause, position = error.args
        where = build.explain(cause, "inputsFrom", position)
        return Rendered(failure=Failure("missing-provider", *where))
    except Invalid as error:
        return Rendered(failure=Failure("invalid-resource-set", *build.explain(str(error))))
    except Unknown as reason:
        return Rendered(gaps=(build.gap(reason),))
    return Rendered(tuple(build.objects), tuple(build.gaps.values()))


class _Build:
    def __init__(self, resource_set: Resource) -> None:
        self.objects: list[Resource] = []
        self.gaps: dict[Keys, Gap] = {}
        self._set = resource_set
        self._budget = Budget()
        self._at: Keys = ("spec",)
        self._steps: dict[tuple[str, ...], int] = {}

    def explain(self, cause: str, *below: str | int) -> tuple[str, Place]:
        """The message and the place for a fault in the field that is being read."""
        place = self._set.place_of(*self._at, *below)
        return f"{place.path}: in {self._field} of {self._set.label}, {cause}", place

    def gap(self, reason: Unknown) -> Gap:
        gap = Gap("unsupported", self._field, *self.explain(str(reason)))
        return gap._replace(code="limit") if isinstance(reason, OverLimit) else gap

    @property
    def _field(self) -> str:
        return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self._at)[1:]

    def run(self, declared: Declared, lookup: Lookup) -> None:
        spec = self._set.data.get("spec")
        self._budget.weigh(spec)
        templates = list(_templates(spec))
        inputs, unknown = inputs_of(declared, lookup, self._budget)
        for position, cause in unknown:
            self._at = ("spec", "inputsFrom", position)
            self._note(Unknown(cause))
        if not inputs and sequence(spec, "inputsFrom"):
            return
        for template in templates:
            self._at = template.keys
            self._render(template, inputs)

    def _note(self, reason: Unknown) -> None:
        if isinstance(reason, OverLimit):
            raise reason
        if self._at not in self.gaps:
            self.gaps[self._at] = self.gap(reason)

    def _render(self, template: _Template, inputs: list[Input]) -> None:
        source = to_yaml(template.source) if template.is_single else template.source
        try:
            nodes = syntax.parse(source, functions.NAMES, self._budget)
        except Unknown as reason:
            return self._skip(source, reason)
        outline = {} if template.is_single else _outline(source)
        for each in inputs or [{}]:
            try:
                rendered = execute(nodes, each, self._budget)
                objects = read_objects(rendered, template.is_single, self._budget)
            except Unknown as reason:
                self._skip(source, reason)
                continue
            for data in objects:
                is_paused = text(data, "metadata", "annotations", PAUSE_ANNOTATION)
                if is_paused != "disabled" or (template.is_single and not inputs):
                    self._add(data, (*template.keys, *_document(outline, data)), template.step)
        return None

    def _skip(self, source: str, reason: Unknown) -> None:
        self._budget.spend(1, len(source))
        # The templates after it may read what it would have put into the inputs.
        if _CHANGES_A_MAP.search(source):
            raise reason
        self._note(reason)

    def _add(self, data: dict[str, Any], keys: Keys, step: int) -> None:
        self._budget.spend(20)
        if doubt := doubt_about(data):
            return self._note(Unknown(doubt))
        edits = (Trace(_traced, self._set, keys),)
        resource = self._with_metadata(Resource.of(data, self._set.place_of(*keys), edits=edits))
        if doubt := doubt_about(resource.data):
            return self._note(Unknown(doubt))
        identity = resource.group, resource.kind, resource.namespace, resource.name
        if identity not in self._steps:
            self._steps[identity] = step
            self.objects.append(resource)
        elif self._steps[identity] != step:
            raise Invalid(f"{resource.label} is made again, after an earlier step")
        return None

    def _with_metadata(self, resource: Resource) -> Resource:
        """The object with `commonMetadata`, which wins over the template's own."""
        metadata = dict(resource.data["metadata"])
        # The operator cannot read labels of which one is no string, and replaces them all.
        if not all(isinstance(v, str | None) for v in mapping(metadata, "labels").values()):
            del metadata["labels"]
        common = mapping(self._set.data, "spec", "commonMetadata")
        for section in ("labels", "annotations"):
            if entries := mapping(common, section):
                self._budget.spend(len(entries))
                metadata[section] = mapping(metadata, section) | entries
        data = resource.data | {"metadata": metadata}
        return resource.edited(data, Trace(_traced_to_common_metadata, self._set))


def _traced(resource_set: Resource, template: Keys, keys: Keys) -> Place:
    return resource_set.place_of(*template, *keys)


def _traced_to_common_metadata(resource_set: Resource, keys: Keys) -> Place | Keys:
    common = ("spec", "commonMetadata", *keys[1:])
    is_common = len(keys) == 3 and keys[0] == "metadata" and dig(resource_set.data, *common)
    return resource_set.place_of(*common) if is_common else keys


def _templates(spec: Any) -> Iterator[_Template]:
    _check_structure(spec)
    steps = sequence(spec, "steps")
    if steps and (spec.get("resources") or spec.get("resourcesTemplate")):
        raise Invalid("`steps` cannot stand beside `resources` or `resourcesTemplate`")
    if all(spec.get(key) is None for key in ("steps", "resources", "resourcesTemplate")):
        # The ResourceSet's CRD may refuse this; where it does not, everything is pruned.
        raise Unknown("there is none of `steps`, `resources` and `resourcesTemplate`")
    for number, step in enumerate(steps or [spec]):
        _check_structure(step)
        keys: Keys = ("spec", "steps", number) if steps else ("spec",)
        if steps and not (step.get("resources") or step.get("resourcesTemplate")):
            raise Invalid("a step has neither `resources` nor `resourcesTemplate`")
        for position, entry in enumerate(sequence(step, "resources")):
            yield _Template((*keys, "resources", position), entry, number, is_single=True)
        if source := step.get("resourcesTemplate"):
            yield _Template((*keys, "resourcesTemplate"), source, number, is_single=False)


def _check_structure(part: Any) -> None:
    """Raises Unknown for a field of the wrong type: it may be a variable, or encrypted."""
    if not isinstance(part, dict) or any(
        part.get(key) is not None and not isinstance(part[key], kind)
        for key, kind in _STRUCTURE.items()
    ):
        raise Unknown("a field is not of the type that the operator takes")


_KIND = re.compile(rb"^kind: *[\"']?(\w+)", re.MULTILINE)
_NAME_START = re.compile(rb"^ {1,4}name: *[\"']?([\w.-]*)", re.MULTILINE)
_CONTENT = re.compile(rb"^ *(?!---)[^\s#]", re.MULTILINE)


def _outline(source: str) -> dict[str, dict[str, int]]:
    """The documents of a `resourcesTemplate`, by their kind and the fixed start of their name."""
    pieces = [piece.content for piece in split(source.encode()) if _CONTENT.search(piece.content)]
    outline: dict[str, dict[str, int]] = {}
    for number, piece in enumerate(pieces if len(pieces) > 1 else ()):
        kind, name = _KIND.search(piece), _NAME_START.search(piece)
        starts = outline.setdefault(kind[1].decode() if kind else "", {})
        starts.setdefault(name[1].decode() if name else "", number)
    return outline


def _document(outline: dict[str, dict[str, int]], data: dict[str, Any]) -> Keys:
    """The document that most likely made an object. It decides only the line that is shown."""
    starts, name = outline.get(data["kind"]) or outline.get("", {}), data["metadata"]["name"][:253]
    matches = (starts[name[:n]] for n in range(len(name), -1, -1) if name[:n] in starts)
    number = next(matches, next(iter(starts.values()), None))
    return () if number is None else (number,)
