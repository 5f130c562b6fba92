"""Builds one ResourceSet into an inventory, reusing an identical earlier build."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from prunelint.flux.builds.admission import Refusal, refusals
from prunelint.flux.builds.inputs import BuildInputs, OwnerBuild
from prunelint.manifests.fields import sequence, text
from prunelint.model.inventory import declare, inventory_of
from prunelint.model.kinds import OwnerSpec, spec_of
from prunelint.model.objects import Declared, manifest_of
from prunelint.model.operator import EXTERNAL_ARTIFACT, INPUT_PROVIDER


def build(spec: OwnerSpec, inputs: BuildInputs) -> OwnerBuild:
    """A ResourceSet's inventory. What cannot be rendered is in its unbuilt parts."""
    look_up = partial(inputs.suppliers, spec.key)
    answers = [
        look_up(INPUT_PROVIDER, spec.key.id.namespace, text(each, "name"))
        for each in sequence(spec_of(spec.declared), "inputsFrom")
    ]
    providers = [each for answer in answers for each in answer or ()]
    if any(text(spec_of(each), "type") == "ExternalArtifact" for each in providers):
        answers.append(look_up(EXTERNAL_ARTIFACT, "", ""))
    read = repr([None if each is None else list(map(_content, each)) for each in answers])
    built, refused = inputs.snapshot.remember(
        (build, _Spec(spec), read, inputs.root.folder), lambda: _build(spec, inputs, providers)
    )
    flux = inputs.settings.flux
    failure = next((each.failure for each in refused if flux.has(each.releases)), None)
    return built._replace(failure=failure) if failure else built


class _Spec(NamedTuple):
    """A cache key for a spec, whose data cannot be hashed."""

    spec: OwnerSpec

    def __hash__(self) -> int:
        return hash((self.spec.key, self.spec.declared and self.spec.declared.place))


def _content(item: Declared) -> object:
    return item.key, manifest_of(item)


def _build(
    spec: OwnerSpec, inputs: BuildInputs, providers: Sequence[Declared]
) -> tuple[OwnerBuild, tuple[Refusal, ...]]:
    from prunelint.flux.resourcesets.build import render
    from prunelint.flux.resourcesets.inputs import is_selected
    from prunelint.flux.resourcesets.signatures import unbuilt_parts

    assert spec.declared
    resources, gaps, failure = render(spec.declared, partial(inputs.suppliers, spec.key))
    if failure:
        return OwnerBuild(None, failure), ()
    providers = [each for each in providers if is_selected(each, spec.declared)]
    parts = unbuilt_parts(spec.declared, gaps, providers, inputs.snapshot, inputs.root.folder)
    inventory = inventory_of((declare(each, spec.target) for each in resources), parts)
    inventory = inventory._replace(inputs=tuple(each.key for each in providers))
    return OwnerBuild(inventory), tuple(refusals(inventory))
