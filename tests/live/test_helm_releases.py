"""A removed release's objects come from the inventory of its HelmRelease."""

import pytest

from fleet import fates, rules
from flux_applied import config_map, inventory, manifest

FILE = "apps/web/release.yaml"
RELEASE = manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web/cache")
OF_HELM = {"meta.helm.sh/release-name": "cache"}
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
CRD = "CustomResourceDefinition.apiextensions.k8s.io"


def claim(name, **annotations):
    metadata = {"annotations": annotations}
    return manifest("v1", "PersistentVolumeClaim", f"web/{name}", metadata=metadata, spec=CLAIM)


def definition(kind, **annotations):
    schema = {"openAPIV3Schema": {"type": "object"}}
    spec = {
        "group": "cache.example.com",
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": f"{kind.lower()}s"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    name, metadata = f"{kind.lower()}s.cache.example.com", {"annotations": annotations}
    api = "apiextensions.k8s.io/v1"
    return manifest(api, "CustomResourceDefinition", name, metadata=metadata, spec=spec)


def stateful_set(**spec):
    labels = {"app": "cache"}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    templates = [{"metadata": {"name": "data"}, "spec": CLAIM}]
    spec |= {"selector": {"matchLabels": labels}, "volumeClaimTemplates": templates}
    return manifest("apps/v1", "StatefulSet", "web/cache", spec=spec | {"template": pod})


@pytest.fixture
def removed(site):
    """Installs a release with these objects, beside others, and removes it in Git."""
    claims = []

    def run(*objects, beside=(), before=()):
        site.start({FILE: {"$from": "samples/release.yaml"}, **dict(before)})
        every = (*objects, *beside)
        claims.extend(each for each in every if each["kind"] == "PersistentVolumeClaim")
        site.server.apply(*every)
        site.server.patch(RELEASE, {"status": inventory(*objects, config_map("web/gone"))})
        site.commit({FILE: None})
        return site.check()

    yield run
    for each in claims:  # no controller lifts the finalizer that protects a claim
        site.server.patch(each, {"metadata": {"finalizers": None}})


def test_what_an_uninstall_deletes_and_leaves_needs_no_chart(site, removed):
    definitions = [definition("Shard", **OF_HELM), definition("Ring")]
    site.server.define(*definitions)
    report = removed(
        *definitions,
        claim("files"),
        claim("backups", **{"helm.sh/resource-policy": "keep"}),
        stateful_set(replicas=2),
        beside=[claim("data-cache-0")],
        before={"apps/web/shard.yaml": [manifest("cache.example.com/v1", "Shard", "web/first")]},
    )
    assert fates(report) == {
        "HelmRelease/web/cache": "deleted",
        "PersistentVolumeClaim/web/files": "deleted",
        "PersistentVolumeClaim/web/backups": "orphaned",
        "StatefulSet.apps/web/cache": "deleted",
        "PersistentVolumeClaim/web/data-cache-0": "orphaned",
        f"{CRD}/shards.cache.example.com": "deleted",
        "Shard.cache.example.com/web/first": "deleted",
        f"{CRD}/rings.cache.example.com": "orphaned",
    }
    assert {("helm-leftover", "warning"), ("destructive-prune", "error")} <= set(rules(report))
    assert (report["unrendered"], report["notices"]) == ([], [])


def test_a_stateful_sets_live_policy_decides_its_claims(removed):
    policy = {"whenDeleted": "Delete"}
    report = removed(
        stateful_set(persistentVolumeClaimRetentionPolicy=policy), beside=[claim("data-cache-0")]
    )
    assert fates(report)["PersistentVolumeClaim/web/data-cache-0"] == "deleted"


def test_why_lists_what_goes_with_a_release(site, removed):
    removed(config_map("web/cache"))
    site.fleet.git("reset", "--hard", "base")
    report = site.report("why", "hr/cache")
    assert fates(report["answers"][0])["ConfigMap/web/cache"] == "deleted"
    assert report["notices"] == []
