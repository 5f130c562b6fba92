"""Whether a cluster serves an API version."""

from __future__ import annotations

import re
from typing import NamedTuple

from prunelint.model.apis import FLUX_APIS, REMOVED_KUBERNETES_APIS, newest_flux_api
from prunelint.model.state import State


class Unserved(NamedTuple):
    """Evidence that a cluster does not serve an API version, with the version to use instead."""

    certain: bool
    replacement: str | None
    observed: bool = False


def unserved(state: State, target: str, api_version: str, kind: str) -> Unserved | None:
    """Evidence that the cluster does not serve this API version of the kind, or None."""
    if not target and api_version in state.served:
        if kind in state.served[api_version]:
            return None
        return Unserved(True, _replacement(state, api_version, kind), observed=True)
    if api := REMOVED_KUBERNETES_APIS.get((api_version, kind)):
        if state.kubernetes.has(api.served):
            return None
        return Unserved(not state.kubernetes.may_have(api.served), api.replacement)
    served_by = FLUX_APIS.get((api_version, kind))
    if served_by and state.flux.stated and not target:
        if state.flux.may_have(served_by):
            return None
        return Unserved(True, newest_flux_api(kind, state.flux))
    group, _, version = api_version.rpartition("/")
    if state.flux.stated and not target and group.endswith(".toolkit.fluxcd.io"):
        # A version that no release lists may yet come, unless a newer one is already served.
        newest_group, _, newest = (newest_flux_api(kind, state.flux) or "").rpartition("/")
        if group == newest_group and _age(version) < _age(newest):
            return Unserved(True, f"{group}/{newest}")
    definition = state.definitions.get((target, (kind, group)))
    if definition and definition.served and version not in definition.served:
        return Unserved(True, f"{group}/{definition.served[-1]}")
    return None


def _age(version: str) -> tuple[int, str, int]:
    """Orders versions as they are released: `v1alpha1`, `v1beta1`, `v1`, `v2beta1`."""
    found = re.fullmatch(r"v(\d{1,9})(?:(alpha|beta)(\d{1,9}))?", version)
    return (int(found[1]), found[2] or "stable", int(found[3] or 0)) if found else (0, "", 0)


def _replacement(state: State, api_version: str, kind: str) -> str | None:
    if api := REMOVED_KUBERNETES_APIS.get((api_version, kind)):
        return api.replacement
    group = api_version.rpartition("/")[0]
    others = (api for api, kinds in state.served.items() if kind in kinds)
    return next((api for api in others if api.rpartition("/")[0] == group), None)
