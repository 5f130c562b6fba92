"""The edits of Flux's switches that advice offers, as data."""

from __future__ import annotations

from prunelint.findings.advice.steps import Setting
from prunelint.model.kinds import PAUSE_ANNOTATION, OwnerSpec
from prunelint.model.versions import VersionRange
from prunelint.plan.kustomize_controller import orphaning_switch

_PAUSE = ("metadata", "annotations", PAUSE_ANNOTATION)


def orphaning(spec: OwnerSpec, flux: VersionRange) -> Setting:
    """The edit that makes an owner's finalizer leave its objects."""
    if spec.kind.is_of_the_operator:
        return Setting(spec.key, _PAUSE, "disabled", spec.at("suspend"))
    field, value = orphaning_switch(spec, flux)
    return Setting(spec.key, ("spec", field), value != "false" and value, spec.at(field))
