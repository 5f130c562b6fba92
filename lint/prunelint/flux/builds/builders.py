"""The builder of each kind of owner: from a spec and its inputs to an inventory."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from prunelint.flux.builds import flux1, kustomization, resource_set
from prunelint.flux.builds.inputs import BuildInputs, OwnerBuild
from prunelint.model.kinds import OwnerKind, OwnerSpec

BUILDERS: Mapping[OwnerKind, Callable[[OwnerSpec, BuildInputs], OwnerBuild]] = {
    OwnerKind.KUSTOMIZATION: kustomization.build,
    OwnerKind.FLUX1: flux1.build,
    OwnerKind.RESOURCE_SET: resource_set.build,
}
