"""When the lab takes a cluster to have work left. A slow machine must not cut a play short."""

from lab import settling

SOURCE = "GitRepository.source.toolkit.fluxcd.io/flux-system/flux-system"
OBJECTS = {SOURCE: {"status": {"artifact": {"revision": "new"}}}}


def kustomization(ready="True", generation=1, revision="new", request=None, handled=None):
    return {
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {
            "namespace": "flux-system",
            "generation": generation,
            "annotations": {settling.REQUEST: request},
        },
        "spec": {"sourceRef": {"kind": "GitRepository", "name": "flux-system"}},
        "status": {
            "conditions": [{"type": "Ready", "status": ready, "observedGeneration": 1}],
            "lastAppliedRevision": revision,
            "lastHandledReconcileAt": handled,
        },
    }


def test_a_kustomization_is_awaited_until_it_reports_on_all_that_is_new():
    assert not settling.awaits_flux(kustomization(request="2", handled="2"))
    for late in (
        kustomization(ready="Unknown"),
        kustomization(generation=2),
        kustomization(request="2", handled="1"),
        kustomization(ready="False", request="2", handled="1"),
    ):
        assert settling.awaits_flux(late)


def test_a_kustomization_that_is_ready_at_an_old_revision_is_behind():
    assert settling.is_behind(kustomization(revision="old"), OBJECTS)
    assert not settling.is_behind(kustomization(), OBJECTS)


def test_a_terminating_namespace_is_awaited_unless_a_finalizer_holds_its_contents():
    namespace = {"kind": "Namespace", "metadata": {"name": "db", "deletionTimestamp": "now"}}
    waiting = {"kind": "Queue", "metadata": {"namespace": "db", "finalizers": ["example.com/hold"]}}
    held = {"kind": "Queue", "metadata": waiting["metadata"] | {"deletionTimestamp": "now"}}
    assert settling.awaits_kubernetes(namespace, {})
    assert settling.awaits_kubernetes(namespace, {"queue": waiting})
    assert not settling.awaits_kubernetes(namespace, {"queue": held})
    assert not settling.awaits_kubernetes(held, {"queue": held})
