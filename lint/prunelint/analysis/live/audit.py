"""`audit --live`: keeps the leftovers that still exist, and adds those that Git never showed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from prunelint.analysis.live import untracked
from prunelint.analysis.live.clusters import LiveClusters
from prunelint.cluster.cache import CachedReader
from prunelint.cluster.ownership import Ownership, labelled_owner, other_maker
from prunelint.cluster.reader import LiveObject, Unreadable
from prunelint.findings.leftovers import Leftover
from prunelint.findings.rule import Rule
from prunelint.manifests.identity import has_variable
from prunelint.model import versions
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import Key
from prunelint.model.state import State
from prunelint.plan.leftovers import LeftBehind, is_still_left
from prunelint.plan.tracking import Tracking
from prunelint.plan.unknowns import may_be_the_same
from prunelint.words import count, listing

Entry = tuple[str, Leftover]


def confirmed(
    today: LiveClusters,
    states: Mapping[str, State],
    entries: Sequence[Entry],
    rules: Sequence[Rule],
) -> tuple[list[Entry], list[str]]:
    """The leftovers in their order, with those of no commit last; and notices."""
    found = [entry for entry in entries if entry[0] not in today.read]
    notices = list(today.notices)
    for name, (overlay, ownership) in today.read.items():
        state, cache = states[name], overlay.cache
        own = [each for cluster, each in entries if cluster == name]
        kept = list(existing(own, cache, ownership))
        if _has_inventories(state, ownership):
            everything, unread = untracked.labelled(cache)
            notices += [_not_listed(name, unread)] if unread else []
            finder = untracked.UntrackedObjects(today.project.settings, rules, cache)
            origins = {each.left.key: each for each in own if each.left.part == "unnamed"}
            kept = [each for each in kept if each.left.part != "unnamed" or each.left.key.target]
            # A kind that was not listed may hold more of them.
            kept += [each for key, each in origins.items() if unread and not key.target]
            for seen in _untracked(everything, own, state, cache, ownership):
                origin = origins.get(labelled_owner(seen) or Key("", seen.id))
                kept += filter(None, [finder.leftover(seen, state, ownership, origin)])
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
    return sorted(found, key=lambda entry: order.get(entry[1].commit, len(entries))), notices


def existing(own: list[Leftover], cache: CachedReader, ownership: Ownership) -> Iterator[Leftover]:
    """Those that are there, as observed, and those that cannot be looked up, as they were."""
    lefts = [each.left for each in own]
    named = [left.key.id for left in lefts if not left.part and _can_be_read(left.key)]
    cache.get_all(map(cache.located, named))
    abandoned = {left.key for left in lefts}
    for each in own:
        is_there = _is_left(each.left, cache, ownership, abandoned)
        if is_there is None:
            yield each
        elif is_there:
            reason = each.left.reason._replace(certain=True, observed=True)
            record = each.record._replace(certain=True) if each.record else None
            yield each._replace(left=each.left._replace(reason=reason), record=record)


def _is_left(
    left: LeftBehind, cache: CachedReader, ownership: Ownership, abandoned: set[Key]
) -> bool | None:
    """None if the cluster cannot say. The inventory of what is `abandoned` adopts nothing."""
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
    seen = cache.get(cache.located(left.key.id))
    if not isinstance(seen, LiveObject):
        return None if seen else False
    is_adopted = any(each.spec.key not in abandoned for each in ownership.holders(seen))
    return is_still_left(left, is_adopted or other_maker(seen) is not None)


def _can_be_read(key: Key) -> bool:
    return not key.target and not key.id.has_variable


def _untracked(
    everything: list[LiveObject],
    own: list[Leftover],
    state: State,
    cache: CachedReader,
    who: Ownership,
) -> Iterator[LiveObject]:
    """What Git declares is no leftover, even where an apply that failed left it unrecorded."""
    rejected = [owner.rejected for owner in state.owners.values() if owner.rejected]
    declared = [*state.objects.values(), *(o for each in rejected for o in each.objects.values())]
    known = {Key(item.key.target, cache.id_of(item)) for item in declared}
    listed = (each.left.key for each in own if not each.left.part)
    known |= {key._replace(id=cache.located(key.id)) for key in listed}
    known |= {state.root_owner.key, state.root_owner.spec.source}
    patterns = [key for key in known if key.id.has_variable]
    for seen in everything:
        key = Key("", seen.id)
        is_known = key in known or any(may_be_the_same(key, each) for each in patterns)
        if not is_known and not seen.is_terminating and who.tracking(seen) is Tracking.UNTRACKED:
            yield seen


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


def _not_listed(name: str, unread: list[str]) -> str:
    return (
        f"Not analysed in {name}: {count(len(unread), 'kind')} could not be listed "
        f"({listing(unread, 8)}). Give this identity `list` on those that Flux applies."
    )
