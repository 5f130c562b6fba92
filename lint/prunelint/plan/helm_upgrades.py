"""Corrects a release's rendering at the head to what an upgrade leaves in the cluster."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.manifests.fields import dig
from prunelint.model.immutable import refused_change
from prunelint.model.kinds import OwnerKind, spec_of
from prunelint.model.objects import Declared
from prunelint.model.release_objects import POLICY, Role, annotation, read_stateful_set
from prunelint.model.state import Owner, State


def as_upgraded(base: State, head: State) -> State:
    """The head, with each release that both states have as it is once upgraded."""
    upgraded = {
        key: _upgraded(base.owners[key], owner)
        for key, owner in head.owners.items()
        if owner.kind is OwnerKind.HELM_RELEASE and key in base.owners
        if key in base.helm_releases
        and base.helm_releases[key].release == head.helm_releases[key].release
    }
    return head.with_owners({**head.owners, **upgraded}.values()) if upgraded else head


def _upgraded(before: Owner, after: Owner) -> Owner:
    old, new = before.inventory.release, after.inventory.release
    objects = {
        key: item
        for key, item in after.objects.items()
        if not _leaves_the_manifest(item, before, after)
    }
    claims = dict(new.claims)
    for key, holder in old.claims.items():
        if key in before.objects and holder in after.objects:
            now = read_stateful_set(after.objects[holder])
            # With no replicas it is only paused, and will use its claims again.
            if not now.ordinals and now.has_template_of(key) and not now.deletes_scaled_claims:
                objects[key], claims[key] = before.objects[key], holder
    contents = new._replace(claims=claims, doubts=(*new.doubts, *_refusals(before, after)))
    return after._replace(inventory=after.inventory._replace(objects=objects, release=contents))


def _leaves_the_manifest(item: Declared, before: Owner, after: Owner) -> bool:
    """Whether a template becomes a hook or moves to `crds/`, so that the upgrade deletes it."""
    old = before.objects.get(item.key)
    if old is None or annotation(old, POLICY) == "keep":
        return False
    was, now = before.inventory.release.role(old), after.inventory.release.role(item)
    return was is Role.TEMPLATE and now is not Role.TEMPLATE


def _refusals(before: Owner, after: Owner) -> Iterator[str]:
    """A clause for the first immutable field that changes. A failed upgrade deletes nothing."""
    if dig(spec_of(after.spec.declared), "upgrade", "force") is True:
        return
    for key, item in after.objects.items():
        old = before.objects.get(key)
        is_patched = old and after.inventory.release.role(item) is Role.TEMPLATE
        if old and is_patched and (field := refused_change(old, item)):
            yield (
                f"the immutable `{field}` of {key.id.label} changes, so the upgrade fails and "
                "deletes nothing until that object is replaced"
            )
            return
