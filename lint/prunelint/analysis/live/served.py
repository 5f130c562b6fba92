"""Which API versions the cluster serves, and which it will still serve after the change."""

from __future__ import annotations

from prunelint.cluster.reader import ApiCatalogue
from prunelint.manifests.identity import has_variable
from prunelint.model.apis import is_built_in
from prunelint.model.state import State


def with_served(base: State, head: State, catalogue: ApiCatalogue) -> tuple[State, State]:
    """Both states with the served API versions. The head omits those the change may alter."""
    old, new = _in_use(base), _in_use(head)
    served = {
        api: catalogue.served.get(api, frozenset())
        for api in (*catalogue.served, *(api for api, _ in sorted(old | new)))
        if _group(api) not in catalogue.silent_groups and not has_variable(api)
    }
    # The change may bring what is not served yet, in a chart that Git does not show.
    awaited = {api for api, kind in new - old if kind not in served.get(api, ())}
    redefined = {group for (_, group), _ in _definitions(base) ^ _definitions(head)}
    is_upgraded = base.flux.stated != head.flux.stated

    def lasts(api: str) -> bool:
        group = _group(api)
        changes = group in redefined or (is_upgraded and group.endswith(".fluxcd.io"))
        return is_built_in(group) or not (changes or api in awaited)

    return _serving(base, served), _serving(head, {a: served[a] for a in filter(lasts, served)})


def _serving(state: State, served: dict[str, frozenset[str]]) -> State:
    return State(
        state.root,
        state.owners,
        state.installation,
        state.kubernetes,
        state.files,
        served,
        state.stale,
        state.settings,
    )


def _in_use(state: State) -> set[tuple[str, str]]:
    local = (item for key, item in state.objects.items() if not key.target)
    return {(item.api_version, item.id.kind) for item in local}


def _definitions(state: State) -> set[tuple[tuple[str, str], tuple[str, ...]]]:
    local = (each for (target, _), each in state.definitions.items() if not target)
    return {(each.kind, each.served) for each in local}


def _group(api_version: str) -> str:
    return api_version.rpartition("/")[0]
