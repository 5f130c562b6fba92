"""What kustomize-controller cannot see when it prunes, in some release or API version."""

from __future__ import annotations

from posixpath import basename

from prunelint.files import is_under
from prunelint.model import versions
from prunelint.model.apis import REMOVED_KUBERNETES_APIS, is_built_in
from prunelint.model.kinds import changed_fields
from prunelint.model.objects import (
    KUSTOMIZE_GROUP,
    SOURCE_GROUP,
    Declared,
)
from prunelint.model.state import Owner
from prunelint.names import KUSTOMIZATION_FILES
from prunelint.plan.records import Cause, Change, Reason
from prunelint.plan.served import unserved

_NOT_IN_THE_CHECKSUM = ("targetNamespace", "patches", "patchesJson6902", "patchesStrategicMerge")


def unchecksummed(before: Owner, after: Owner, change: Change) -> str:
    """The field that changes the build, if nothing that is in its checksum changes too."""
    path, old, new = before.spec.path, change.base.files, change.head.files
    fields = changed_fields(before.spec, after.spec)
    outside = sorted(fields.intersection(_NOT_IN_THE_CHECKSUM))
    if not outside or fields & {"path", "postBuild", "sourceRef"}:
        return ""
    used = {item.place.path for item in before.objects.values() if item.place}
    changed = (each for each in {*old, *new} if old.get(each) != new.get(each))
    if any(
        each in used or is_under(each, path) or basename(each) in KUSTOMIZATION_FILES
        for each in changed
    ):
        return ""
    return outside[-1]


def is_compiled_in(group: str) -> bool:
    """Whether kustomize-controller has the group's types: those of client-go, and its own."""
    is_of_client_go = is_built_in(group) and not group.startswith(
        ("apiextensions", "apiregistration")
    )
    return is_of_client_go or group in (KUSTOMIZE_GROUP, SOURCE_GROUP)


def not_served(item: Declared, change: Change) -> Reason | None:
    """The reason, if the API version through which the object is deleted is not served."""
    api = _api(item)
    missing = unserved(change.base, *api)
    if missing is None and (withdrawn := unserved(change.head, *api)) and withdrawn.certain:
        missing = withdrawn._replace(certain=False)  # it races with the upgrade
    if missing is None:
        return None
    # Two groups served one stored object, and Git declares it in the newer.
    group = (missing.replacement or "").rpartition("/")[0]
    twin = item.key._replace(id=item.id._replace(group=group))
    if group != item.id.group and twin in change.head.objects:
        return None
    at, note = item.at("apiVersion"), missing.replacement or ""
    return Reason(Cause.API_NOT_SERVED, item.key, at, missing.certain, None, missing.observed, note)


def changes_group(item: Declared, change: Change) -> bool:
    """Whether the head declares the same stored object in another group, while both are served."""
    base, api = change.base, REMOVED_KUBERNETES_APIS.get((item.api_version, item.id.kind))
    group = (api.replacement or "").rpartition("/")[0] if api else ""
    if group in ("", item.id.group) or not base.flux.may_have(versions.INVENTORY):
        return False
    missing = unserved(base, *_api(item))
    twin = item.key._replace(id=item.id._replace(group=group))
    return twin in change.head.objects and not (missing and missing.certain)


def _api(item: Declared) -> tuple[str, str, str]:
    return item.key.target, item.api_version, item.id.kind
