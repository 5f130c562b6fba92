"""Helm finds a release in its storage namespace, whichever namespace its objects are in."""

import re

import pytest

RELEASE = "apps/web/cache.yaml"
# With the HelmRelease's own, `web`, that is three namespaces.
APART = {"releaseName": "cache", "targetNamespace": "db", "storageNamespace": "helm"}
ABANDONED = {
    "deleted-while-suspended": (None, {"suspend": True}, None),
    "retargeted": ("2.1.2", {}, {"spec": {"releaseName": "store"}}),
}


@pytest.mark.parametrize("command", ["check", "audit"])
@pytest.mark.parametrize("rule", ABANDONED)
def test_helm_uninstall_names_the_storage_namespace(make_fleet, rule, command):
    flux, spec, edit = ABANDONED[rule]
    before = {RELEASE: {"$from": "samples/release.yaml", "spec": {**APART, **spec}}}
    fleet = make_fleet(before, flux=flux)
    fleet.commit({RELEASE: edit})
    said = fleet.run(command, "base..HEAD").stdout
    assert f"[{rule}]" in said
    assert re.findall(r"helm uninstall .*", said) == ["helm uninstall cache -n helm"]
