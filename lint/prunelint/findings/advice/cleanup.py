"""The commands that show or delete leftovers by hand, for `check`, `audit` and `why` alike.

A delete command is given only where nothing can be lost by pasting it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from prunelint.findings.advice.steps import Command, Step, flux, helm, kubectl, show_contents
from prunelint.model.disposable import holds_nothing
from prunelint.model.helm_release import ReleaseId
from prunelint.model.objects import (
    KUSTOMIZATION,
    RESOURCE_SET,
    Key,
)
from prunelint.model.state import State
from prunelint.plan.adoption import Adopter, adopter_of, adopters
from prunelint.plan.leftovers import Leftover
from prunelint.words import listing

_OWNERS = (KUSTOMIZATION, RESOURCE_SET)


class InUse(NamedTuple):
    """What Git declares now, and so may be using a leftover."""

    release_ids: Collection[ReleaseId] = ()
    adopters: Collection[Adopter] = ()

    @classmethod
    def of(cls, state: State) -> InUse:
        return cls(state.release_ids, adopters(state))


class Cleanup(NamedTuple):
    """The steps for some leftovers: those that only look, and those that delete."""

    look: list[Step]
    delete: list[Step]
    is_complete: bool
    """Whether `delete` covers every leftover that Git names."""


def clean_up(lefts: Sequence[Leftover], now: InUse, lead: str, lead_for_rest: str) -> Cleanup:
    """The steps for these leftovers. The deletion opens with `lead` if it covers them all."""
    named = [left for left in lefts if left.part != "unnamed"]
    adopted: dict[Key, list[Key]] = {}
    safe, unsafe = [], []
    for left in named:
        if heir := _heir(left, now):
            adopted.setdefault(heir, []).append(left.key)
        elif _is_safe(left, now):
            safe.append(left)
        else:
            unsafe.append(left)
    releases = [left for left in named if left.release and left.release not in now.release_ids]
    look = [
        *(_may_be_adopted(heir, keys) for heir, keys in adopted.items()),
        *show_contents(left.key for left in unsafe if not left.release),
        *_show_releases(releases),
    ]
    is_complete = len(safe) == len(named)
    delete = _delete(lead if is_complete else lead_for_rest, safe, now)
    delete += (_find_unnamed(left.key) for left in lefts if left.part == "unnamed")
    return Cleanup(look, delete, is_complete)


def _heir(left: Leftover, now: InUse) -> Key | None:
    if left.part or left.earlier_adopters is None:
        return None
    return adopter_of(left.key, left.earlier_adopters, now.adopters)


def _is_safe(left: Leftover, now: InUse) -> bool:
    if left.is_guarded or left.holds_data:
        return False
    if left.release:
        is_shared = left.release in now.release_ids
        return not left.part if is_shared else not left.release_contents
    return holds_nothing(left.key) or left.key.kind in _OWNERS or left.is_generated


def _may_be_adopted(heir: Key, keys: Sequence[Key]) -> Step:
    what = listing([key.id.label for key in keys])
    return Step(
        f"{heir.id.label} applies objects that were not built, and may have adopted {what}. "
        "To see the owner:",
        kubectl("get", keys, "-L", f"{_label_prefix(heir)}/name"),
    )


def _show_releases(lefts: Sequence[Leftover]) -> Iterator[Step]:
    """A step that shows each release, and says where an uninstall may lose something."""
    commands = [helm(("get", "manifest"), left.release) for left in lefts if left.release]
    risky = [f"{left.key.id.label}" for left in lefts if left.release_contents]
    contents = listing(sorted({left.release_contents for left in lefts} - {""}))
    if risky:
        prose = f"{listing(risky)} may hold {contents}, which an uninstall deletes. To see:"
        yield Step(prose, commands)
    elif commands:
        yield Step("An uninstall deletes all that a Helm release holds. To see it:", commands)


def _delete(lead: str, lefts: Sequence[Leftover], now: InUse) -> list[Step]:
    # Suspended, these go without deleting a volume, or what another owner now relies on.
    owners = [
        left.key for left in lefts if left.key.kind in _OWNERS or left.release in now.release_ids
    ]
    releases = [left for left in lefts if left.release and left.key not in owners]
    commands = [
        *(flux("suspend", key)._replace(then=kubectl("delete", [key])[0]) for key in owners),
        *kubectl("delete", [left.key for left in releases if not left.part]),
        # Deleting a suspended HelmRelease uninstalls nothing.
        *(
            helm(("uninstall",), left.release)
            for left in releases
            if left.release and (left.part or left.is_suspended)
        ),
        *kubectl("delete", {left.key for left in lefts if not left.release} - set(owners)),
    ]
    aside = " (fill in each `${...}`)" * any(left.key.id.has_variable for left in lefts)
    return [Step(f"{lead}{aside}:", commands)] if commands else []


def _label_prefix(owner: Key) -> str:
    """The prefix of the `name` and `namespace` labels that an owner puts on its objects."""
    return f"resourceset.{owner.id.group}" if owner.kind == RESOURCE_SET else owner.id.group


def _find_unnamed(owner: Key) -> Step:
    prefix = _label_prefix(owner)
    labels = f"{prefix}/name={owner.id.name},{prefix}/namespace={owner.id.namespace}"
    command = Command(owner.target, ("kubectl", "get", "all,crd", "-A", "-l", labels))
    return Step(f"Git does not name all of {owner.id.label}. To find the common kinds:", [command])
