"""Deleted objects that are still named by an object which Git declares."""

from __future__ import annotations

import marshal
from collections.abc import Iterator, Mapping
from functools import cached_property

from prunelint.manifests.scalars import resolve
from prunelint.model.apis import is_built_in
from prunelint.model.holders import owned_by
from prunelint.model.kinds import spec_of
from prunelint.model.objects import DEFINITION, Declared, Key
from prunelint.model.references import Reference, Use, fields, references
from prunelint.plan.records import Case, Cause, Change, Fate, Outcome, Reason

_CAUSES = {
    Use.RECONCILING: Cause.NEEDED_BY_RELEASE,
    Use.MOUNT: Cause.CLAIM_IN_USE,
    Use.STORAGE_CLASS: Cause.STORAGE_CLASS_IN_USE,
    Use.OTHER: Cause.STILL_REFERENCED,
}
# An owner that loses these is blocked, which the plan already says.
_OF_AN_OWNER = ("sourceRef", "kubeConfig")
_FEW = 50


class Lost:
    """The objects that a change deletes for good, and the Secrets that go with them."""

    def __init__(self, change: Change, outcomes: Mapping[Key, Outcome]) -> None:
        self._by_name: dict[tuple[str, str], list[tuple[Key, Outcome]]] = {}
        for outcome in outcomes.values():
            item = outcome.object
            # A generator's new name reaches all that names the old one.
            is_renamed = item.generator and item.generator in change.head.generators
            if outcome.fate is not Fate.DELETED or is_renamed:
                continue
            owned = owned_by(item)
            for key in (item.key, *(owned.keys if owned else ())):
                is_its_own = key == item.key or key not in change.base.objects
                if is_its_own and key not in change.head.providers:
                    self._by_name.setdefault((key.id.namespace, key.id.name), []).append(
                        (key, outcome)
                    )

    def __bool__(self) -> bool:
        return bool(self._by_name)

    def named_by(
        self, user: Declared, target: str = ""
    ) -> Iterator[tuple[Reference, Key, Outcome]]:
        """Each reference of `user` to a lost object, with the deletion that takes that.

        `target` is the cluster that its pods run on, if that is not its own.
        """
        for reference in references(user) if self._may_be_named_by(user) else ():
            is_of_pods = reference.use in (Use.MOUNT, Use.STORAGE_CLASS)
            cluster = target if target and is_of_pods else user.key.target
            for namespace in dict.fromkeys((reference.namespace, "")):
                for key, outcome in self._by_name.get((namespace, reference.name), ()):
                    if key.target == cluster and reference.names(key, user.key):
                        yield reference, key, outcome

    def _may_be_named_by(self, user: Declared) -> bool:
        """False if no lost name is in its spec. To search a dump is quicker than to walk it."""
        if self._names is None or user.key.kind == DEFINITION:  # which is large, and not walked
            return True
        return any(map(marshal.dumps(spec_of(user)).__contains__, self._names))

    @cached_property
    def _names(self) -> list[bytes] | None:
        """The lost names, or None if they are many, or if one may be written as a non-string."""
        names = {name for _, name in self._by_name}
        is_text = all(name.isascii() and resolve(name) == name for name in names)
        return [name.encode() for name in names] if is_text and len(names) <= _FEW else None


def cases(change: Change, outcomes: Mapping[Key, Outcome], lost: Lost) -> Iterator[Case]:
    """A case for each lost object that is still named, with the objects that name it."""
    head, successors = change.head, _Successors(change)
    reasons: dict[tuple[Cause, Key], Reason] = {}
    for key, user in head.objects.items() if lost else ():
        if key in outcomes and outcomes[key].fate not in (Fate.MOVED, Fate.RECREATED):
            continue
        release = head.helm_releases.get(key)
        for reference, needed, taker in lost.named_by(
            user, release.release.cluster if release else ""
        ):
            is_reported = key in head.owners and reference.keys[1] in _OF_AN_OWNER
            if is_reported or successors.may_provide(needed, key):
                continue
            cause, at = _CAUSES[reference.use], user.at(*reference.keys)
            certain = taker.reason.certain and not successors.has_unbuilt
            note = next(each for each in reversed(reference.keys) if isinstance(each, str))
            reason = Reason(cause, taker.key, at, certain, needed, note=note)
            yield Case(reasons.setdefault(reason.identity, reason), (user,))


class _Successors:
    """What the head has that may create a lost object in its place."""

    def __init__(self, change: Change) -> None:
        self._base, self._head = change.base, change.head

    def may_provide(self, needed: Key, user: Key) -> bool:
        kind, group, namespace, name = needed.id
        if self._offers.get((kind, namespace, name), set()) - {user}:
            return True
        if not is_built_in(group):
            return False
        # A new custom resource or chart names what it makes after itself.
        parts = name.split("-")
        names = ("-".join(parts[:end]) for end in range(1, len(parts) + 1))
        return any(self._makers.get((namespace, each), set()) - {user} for each in names)

    @cached_property
    def has_unbuilt(self) -> bool:
        """Whether the change adds a part that is not built, which may declare anything."""
        known = self._base.owners_of_unbuilt
        parts = (part for owner in self._head.owners.values() for part in owner.unbuilt)
        return any(part.holds_objects and part.identity not in known for part in parts)

    @cached_property
    def _makers(self) -> Mapping[tuple[str, str], set[Key]]:
        found: dict[tuple[str, str], set[Key]] = {}
        for key in self._head.objects.keys() - self._base.objects.keys():
            if release := self._head.helm_releases.get(key):
                found.setdefault((release.release.target_namespace, key.id.name), set()).add(key)
            elif not is_built_in(key.id.group) and not key.id.group.endswith(".fluxcd.io"):
                found.setdefault(key.id.namespaced_name, set()).add(key)
        return found

    @cached_property
    def _offers(self) -> Mapping[tuple[str, str, str], set[Key]]:
        """The objects that declare or ask for each kind, namespace and name, in any API group."""
        found: dict[tuple[str, str, str], set[Key]] = {}
        for key, item in self._head.objects.items():
            for offer in ((key.id.kind, *key.id.namespaced_name), *self._asked_for(item)):
                found.setdefault(offer, set()).add(key)
        return found

    def _asked_for(self, item: Declared) -> Iterator[tuple[str, str, str]]:
        if is_built_in(item.id.group):
            return
        for keys, value in fields(spec_of(item), ("spec",)):
            if not isinstance(value, str):
                continue
            path = ".".join(map(str, keys)).lower()
            is_certificate = item.id.kind == "Certificate" and path == "spec.secretname"
            if is_certificate or (path.startswith("spec.write") and keys[-1] == "name"):
                yield "Secret", item.id.namespace, value
            elif "storageclass" in path and keys[-1] == "name":
                yield "StorageClass", "", value
