"""The controller of each kind of owner: what it does on prune, finalize and delete.

The rest of the plan is the same for every kind, and asks here for what differs.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import Protocol

from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import Declared, Key, Marker
from prunelint.model.state import Owner, State
from prunelint.model.versions import VersionRange
from prunelint.plan import flux1, flux_operator, helm_objects, kustomize_controller
from prunelint.plan.records import Cause, Change, Reason, Verdict


class Controller(Protocol):
    """A module that says how one kind of owner treats its objects."""

    def identity(self, key: Key) -> Hashable:
        """The value by which this kind of owner tells whether two objects are the same."""

    def obstacles(self, owner: Owner, change: Change) -> Iterator[Reason]:
        """The reasons, specific to this kind of owner, why its apply fails at the head."""

    def on_prune(
        self, before: Owner, after: Owner, change: Change, obstacle: Reason | None
    ) -> Verdict:
        """The verdict on objects that leave a build. `after` has the spec that is in force."""

    def on_finalize(self, owner: Owner, change: Change, by_cascade: bool) -> Verdict:
        """The verdict on the objects of an owner that is deleted."""

    def hang(self, owner: Owner, change: Change) -> Reason | None:
        """Why the finalizer may never finish, although it deletes the owner's objects."""

    def on_delete(self, item: Declared, owner: Owner, change: Change, why: Reason) -> Verdict:
        """The verdict on one object that its owner tries to delete."""

    def yields_to(self, item: Declared, owner: Owner, heir: Owner, change: Change) -> bool:
        """Whether `heir` has certainly labelled the object as its own before `owner` prunes."""

    def may_start_before(self, owner: Owner, other: Key, change: Change) -> bool:
        """Whether `owner` may prune by the new files before the owner `other` has applied them."""

    def guard(self, flux: VersionRange) -> str | None:
        """The annotation that keeps an object from being deleted, if this Flux version has one."""

    def guard_on(self, item: Declared, flux: VersionRange) -> Marker | None:
        """The marker that keeps this object from being deleted."""

    def failed_guard(self, item: Declared, flux: VersionRange) -> Marker | None:
        """A marker on the object that looks as if it prevents deletion, but does not."""

    def collects_later(self, cause: Cause, state: State) -> bool:
        """Whether the owner in `state` deletes objects that were left behind for this cause."""

    def is_vital(self, key: Key, change: Change) -> bool:
        """Whether a root of this kind stops working without the object."""


_CONTROLLERS: Mapping[OwnerKind, Controller] = {
    OwnerKind.KUSTOMIZATION: kustomize_controller,
    OwnerKind.FLUX1: flux1,
    OwnerKind.RESOURCE_SET: flux_operator,
    OwnerKind.FLUX_INSTANCE: flux_operator,
    OwnerKind.HELM_RELEASE: helm_objects,
}


def controller_of(owner: Owner) -> Controller:
    return _CONTROLLERS[owner.kind]
