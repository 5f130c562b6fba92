"""Finds a Kustomization whose path holds a variable that nothing will fill."""

from __future__ import annotations

from prunelint.files import Tree
from prunelint.flux.builds.inputs import OwnerBuild
from prunelint.kustomize.failures import Failure
from prunelint.manifests.identity import has_variable
from prunelint.model.kinds import OwnerKind, OwnerSpec, spec_of
from prunelint.model.state import Owner
from prunelint.quoting import shown


def unfilled_path(spec: OwnerSpec, parent: Owner | None, tree: Tree) -> OwnerBuild | None:
    """The failed build, if the parent that applies this spec certainly substitutes nothing.

    A Kustomization's own `postBuild` fills what it builds, never its own path.
    """
    if not has_variable(spec.path) or parent is None or tree.is_directory(spec.path):
        return None
    fields = spec_of(parent.spec.declared)
    is_known = fields and not (parent.failure or parent.inventory.is_unreliable)
    # A variable in the parent's own spec, such as in a patch, is filled further up.
    may_fill = fields.get("postBuild") or has_variable(str(fields))
    if parent.kind is not OwnerKind.KUSTOMIZATION or not is_known or may_fill:
        return None
    message = (
        f"nothing fills the variable in the path {shown(spec.path)}, because "
        f"{parent.key.id.label}, which applies it, has no `postBuild`"
    )
    return OwnerBuild(None, Failure("unfilled-path", message, spec.at("path")), parent.pins)
