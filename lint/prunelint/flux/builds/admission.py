"""Finds objects that the API server is certain to reject. One of them stops the whole apply."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.kustomize.failures import Failure
from prunelint.manifests.identity import has_variable
from prunelint.model.apis import FLUX_APIS, is_built_in
from prunelint.model.inventory import Inventory
from prunelint.model.kinds import OwnerSpec, spec_of
from prunelint.model.scopes import is_cluster_scoped

_POLICIES = ("MirrorPrune", "Delete", "Orphan", "WaitForTermination")


def refusal(inventory: Inventory, has_deletion_policy: bool) -> Failure | None:
    """The failure for the first invalid Kustomization or missing namespace, if any."""
    for kustomization in inventory.children:
        for field, problem in _invalid_fields(kustomization, has_deletion_policy):
            message = f"the API server refuses {kustomization.key.id.label}: {problem}"
            return Failure("invalid-spec", message, kustomization.at(field))
    for key, declared in inventory.objects.items():
        kind, group, namespace, _ = key.id
        if not namespace and not is_cluster_scoped(group, kind):
            is_known = is_built_in(group) or (declared.api_version, kind) in FLUX_APIS
            if is_known:
                message = f"{key.id.label} has no namespace, and Flux does not give it one"
                return Failure("no-namespace", message, declared.at("metadata", "name"))
    return None


def _invalid_fields(
    kustomization: OwnerSpec, has_deletion_policy: bool
) -> Iterator[tuple[str, str]]:
    spec = spec_of(kustomization.declared)
    if spec.get("prune") is None:
        yield "prune", "`prune` is required"
    if spec.get("sourceRef") is None:
        yield "sourceRef", "`sourceRef` is required"
    for field in ("prune", "suspend"):
        value = spec.get(field)
        if not isinstance(value, bool | None) and not has_variable(str(value)):
            yield field, f"`{field}` must be true or false, unquoted"
    policy = kustomization.deletion_policy
    if policy and kustomization.declared:
        if not kustomization.declared.api_version.endswith("/v1"):
            yield "deletionPolicy", "`deletionPolicy` exists only in API version v1"
        if not has_deletion_policy:
            yield "deletionPolicy", "`deletionPolicy` needs Flux 2.5.0 or later"
        if policy not in _POLICIES and not has_variable(policy):
            yield "deletionPolicy", f"`deletionPolicy` must be one of {', '.join(_POLICIES)}"
