"""The edits of Flux's switches that advice offers, as data."""

from __future__ import annotations

from prunelint.findings.advice.steps import Setting
from prunelint.model.kinds import OwnerSpec
from prunelint.model.versions import VersionRange
from prunelint.plan.kustomize_controller import orphaning_switch


def orphaning(spec: OwnerSpec, flux: VersionRange) -> Setting:
    """The edit that makes a Kustomization's finalizer leave its objects."""
    field, value = orphaning_switch(spec, flux)
    return Setting(spec.key, ("spec", field), value != "false" and value, spec.at(field))
