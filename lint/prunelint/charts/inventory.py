"""The builder of a Helm release: from its rendering to an inventory."""

from __future__ import annotations

from collections.abc import Collection

from prunelint.charts.objects import ChartObject, placed
from prunelint.charts.renderer import Rendering
from prunelint.manifests.fields import dig
from prunelint.model.helm_release import HelmRelease
from prunelint.model.inventory import Inventory, inventory_of
from prunelint.model.kinds import spec_of
from prunelint.model.objects import Declared, Key
from prunelint.model.release_objects import ReleaseContents, Role, hook_words


def build(
    rendering: Rendering, release: HelmRelease, is_uninstalled: bool, random: Collection[Key] = ()
) -> Inventory:
    """The objects that a release has in the cluster, counting the hooks of its uninstall if any.

    `random` are those whose names differ in each rendering, and so are not known.
    """
    found = [each for each in rendering.objects if each.key not in random]
    found = [e for e in found if e.role is not Role.HOOK or _is_left(e, release, is_uninstalled)]
    named = {each.key for each in found}
    claims = {
        claim: each.key
        for each in found
        if each.role is Role.TEMPLATE
        for claim in each.claims
        if claim not in named and claim not in random
    }
    inventory = inventory_of(
        [*(each.declared for each in found), *(_claim(key, release) for key in claims)]
    )
    crds = frozenset(each.key for each in found if each.role is Role.CRD_FOLDER)
    return inventory._replace(
        # The owners that a chart makes are not followed.
        children=(),
        helm_releases=(),
        # By default an upgrade leaves `crds/` as it was, so the cluster may serve other versions.
        definitions=tuple(each for each in inventory.definitions if each.declared.key not in crds),
        release=ReleaseContents(crds, claims, rendering.doubts),
    )


def _claim(key: Key, release: HelmRelease) -> Declared:
    metadata = {"name": key.id.name, "namespace": key.id.namespace}
    manifest = {"apiVersion": "v1", "kind": key.id.kind, "metadata": metadata}
    return Declared(key, "v1", placed(manifest, release))


def _is_left(hook: ChartObject, release: HelmRelease, is_uninstalled: bool) -> bool:
    """Whether a hook is run, and is still there afterwards."""
    item, spec = hook.declared, spec_of(release.declared)
    expires = "ttlSecondsAfterFinished" in spec_of(item)
    if expires or "hook-succeeded" in hook_words(item, "-delete-policy"):
        return False
    actions = {"install": "install", "upgrade": "upgrade"}
    if is_uninstalled:
        actions["delete"] = "uninstall"
    events = {
        f"{when}-{event}"
        for event, action in actions.items()
        if dig(spec, action, "disableHooks") is not True
        for when in ("pre", "post")
    }
    if dig(spec, "test", "enable") is True:
        events |= {"test", "test-success"}
    return bool(events & hook_words(item))
