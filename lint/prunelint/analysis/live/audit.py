"""`audit --live`: keeps the leftovers that still exist, and adds those that Git never showed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from prunelint.analysis.history.deletions import Deletions
from prunelint.analysis.live import untracked
from prunelint.analysis.live.clusters import LiveClusters
from prunelint.cluster.cache import CachedReader
from prunelint.cluster.kustomizations import as_manifest
from prunelint.cluster.ownership import Ownership, labelled_owner, other_maker
from prunelint.cluster.reader import ACCESS_REFUSED, LiveObject, Unreadable
from prunelint.findings.leftovers import JudgedLeftover
from prunelint.findings.rule import Rule
from prunelint.manifests.identity import has_variable
from prunelint.model import versions
from prunelint.model.helm_release import read_helm_release
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import HELM_RELEASE, Key
from prunelint.model.state import State
from prunelint.plan.leftovers import is_still_left
from prunelint.plan.tracking import Tracking
from prunelint.plan.unknowns import may_be_the_same
from prunelint.words import count, listing

Entry = tuple[str, JudgedLeftover]


def confirmed(
    live: LiveClusters,
    states: Mapping[str, State],
    entries: Sequence[Entry],
    rules: Sequence[Rule],
    deletions: Deletions,
) -> tuple[list[Entry], list[str]]:
    """The leftovers as checked against the clusters, and notices.

    They keep their order. Then come those that only the cluster shows, commit by commit.
    """
    found = [entry for entry in entries if entry[0] not in live.read]
    notices = list(live.notices)
    for name, (overlay, ownership) in live.read.items():
        state, cache = states[name], overlay.cache
        own = [each for cluster, each in entries if cluster == name]
        kept = list(existing(own, cache, ownership))
        if _has_inventories(state, ownership):
            everything, unread = untracked.labelled(cache)
            notices += _not_listed(name, unread)
            finder = untracked.UntrackedObjects(live.project.settings, rules, cache, deletions)
            origins = {each.left.key: each for each in own if each.left.part == "unnamed"}
            kept = [each for each in kept if each.left.part != "unnamed" or each.left.key.target]
            # A kind that was not listed may hold more of them.
            kept += [each for key, each in origins.items() if unread and not key.target]
            for live_object in _untracked(everything, own, state, cache, ownership):
                origin = origins.get(labelled_owner(live_object) or Key("", live_object.id))
                kept += filter(None, [finder.leftover(live_object, state, ownership, origin)])
            kept += _installed(finder.releases(state), kept, cache, ownership)
        else:
            notices.append(
                f"{_why_no_inventory(name, state)}, so only history was searched for leftovers."
            )
        found += [(name, each) for each in kept]
    if doubtful := sum(not each.left.reason.observed for _, each in found):
        notices.append(
            f"The cluster could not confirm {count(doubtful, 'leftover')}, listed from Git alone."
        )
    order = {each.commit: number for number, (_, each) in enumerate(entries)}
    later = {each.commit for _, each in found if each.commit and each.commit not in order}
    for commit in [*sorted(later, key=lambda commit: (commit.date, commit.id)), None]:
        order[commit] = len(entries) + len(order)
    return sorted(found, key=lambda entry: order[entry[1].commit]), notices


def existing(
    own: list[JudgedLeftover], cache: CachedReader, ownership: Ownership
) -> Iterator[JudgedLeftover]:
    """The leftovers that are still in the cluster, and unchanged those that cannot be read."""
    lefts = [each.left for each in own]
    named = [left.key.id for left in lefts if not left.part and _can_be_read(left.key)]
    cache.get_all(map(cache.located, named))
    abandoned = {left.key for left in lefts}
    for each in own:
        is_there = _is_left(each, cache, ownership, abandoned)
        if is_there is None:
            yield each
        elif is_there:
            reason = each.left.reason._replace(certain=True, observed=True)
            record = each.record._replace(certain=True) if each.record else None
            yield each._replace(left=each.left._replace(reason=reason), record=record)


def _installed(
    releases: Iterable[JudgedLeftover],
    listed: list[JudgedLeftover],
    cache: CachedReader,
    ownership: Ownership,
) -> list[JudgedLeftover]:
    """The releases that Helm's storage shows, and that no HelmRelease in the cluster manages."""
    known = {each.left.release for each in listed}
    found = [
        each
        for each in releases
        if each.left.release not in known and _is_left(each, cache, ownership, set())
    ]
    if not found:
        return []
    try:
        manifests = list(map(as_manifest, cache.reader.list(HELM_RELEASE, whole=True)))
    except Unreadable:
        return []
    managed = {read_helm_release(each).release for each in manifests if each}
    return [each for each in found if each.left.release not in managed]


def _is_left(
    leftover: JudgedLeftover, cache: CachedReader, ownership: Ownership, abandoned: set[Key]
) -> bool | None:
    """Whether a leftover is still in the cluster, or None if the cluster cannot say.

    An entry in the inventory of an `abandoned` Kustomization does not count as adoption.
    """
    left = leftover.left
    if left.part == "release" and left.release:
        target, name, _, storage = left.release
        if target or has_variable(name + storage):
            return None
        label = f"owner=helm,name={name},status!=uninstalled"
        try:
            return any(cache.reader.list(("Secret", ""), label=label, namespace=storage))
        except Unreadable:
            return None
    if left.part or not _can_be_read(left.key):
        return None
    live_object = cache.get(cache.located(left.key.id))
    if not isinstance(live_object, LiveObject):
        return None if live_object else False
    is_adopted = any(each.spec.key not in abandoned for each in ownership.holders(live_object))
    # What a ResourceSet leaves behind keeps its labels.
    maker, former = other_maker(live_object), leftover.record and leftover.record.owner
    return is_still_left(left, is_adopted or (maker is not None and str(maker.id) != former))


def _can_be_read(key: Key) -> bool:
    return not key.target and not key.id.has_variable


def _untracked(
    everything: list[LiveObject],
    own: list[JudgedLeftover],
    state: State,
    cache: CachedReader,
    ownership: Ownership,
) -> Iterator[LiveObject]:
    """The untracked objects that Git does not declare and history has not already listed.

    A declared object is no leftover, even where a failed apply left it out of the inventory.
    """
    rejected = [owner.rejected for owner in state.owners.values() if owner.rejected]
    declared = [*state.objects.values(), *(o for each in rejected for o in each.objects.values())]
    known = {Key(item.key.target, cache.id_of(item)) for item in declared}
    listed = (each.left.key for each in own if not each.left.part)
    known |= {key._replace(id=cache.located(key.id)) for key in listed}
    known |= {state.root_owner.key, state.root_owner.spec.source}
    patterns = [key for key in known if key.id.has_variable]
    for live_object in everything:
        key = Key("", live_object.id)
        is_known = key in known or any(may_be_the_same(key, each) for each in patterns)
        if (
            not is_known
            and not live_object.is_terminating
            and ownership.tracking(live_object) is Tracking.UNTRACKED
        ):
            yield live_object


def _has_inventories(state: State, ownership: Ownership) -> bool:
    return state.root.owner_kind is not OwnerKind.FLUX1 and any(
        each.inventory is not None for each in ownership.kustomizations.values()
    )


def _why_no_inventory(name: str, state: State) -> str:
    if state.root.owner_kind is OwnerKind.FLUX1:
        return f"{name} runs Flux v1, which has no inventory"
    if state.flux.has(versions.INVENTORY):
        return f"No Kustomization of {name} has recorded an inventory yet"
    return f"Flux before 0.18 has no inventory, and the cluster of {name} shows none"


def _not_listed(name: str, unread: dict[str, str]) -> Iterator[str]:
    refused = {kind for kind, why in unread.items() if why == ACCESS_REFUSED}
    for kinds, advice in (
        (refused, "Give this identity `list` on those that Flux applies."),
        (unread.keys() - refused, "Their API is failing: see `kubectl get apiservices`."),
    ):
        if kinds:
            yield (
                f"Not analysed in {name}: {count(len(kinds), 'kind')} could not be listed "
                f"({listing(sorted(kinds), 8)}). {advice}"
            )
