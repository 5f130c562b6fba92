"""Tells from what the controllers report whether a cluster has work left. No clock is read."""

from lab.objects import Object, condition, dig, is_suspended, is_terminating, object_id, owner

REQUEST = "reconcile.fluxcd.io/requestedAt"
SOURCES = ("GitRepository", "HelmRepository", "HelmChart", "ResourceSetInputProvider")
OWNERS = ("Kustomization", "HelmRelease", "ResourceSet")
_GROUPS = (".toolkit.fluxcd.io", "fluxcd.controlplane.io")
_LIFTED_BY_KUBERNETES = {
    "kubernetes.io/pvc-protection",
    "kubernetes.io/pv-protection",
    "customresourcecleanup.apiextensions.k8s.io",
    "foregroundDeletion",
    "orphan",
}


def is_reconciled(item: Object) -> bool:
    """Whether one of the lab's Flux controllers acts on the object, and reports on it."""
    return (
        item["kind"] in SOURCES + OWNERS
        and item["apiVersion"].partition("/")[0].endswith(_GROUPS)
        and dig(item, "spec", "type") != "oci"
        and (is_terminating(item) or not is_suspended(item))
    )


def is_failing(item: Object) -> bool:
    """Whether a reconciled object would be tried again."""
    return is_terminating(item) or condition(item).get("status") == "False"


def awaits_flux(item: Object) -> bool:
    """Whether a controller has yet to report on an object's last request or its spec.

    A failure does not always name its revision, so the caller asks for another try.
    """
    if not is_reconciled(item):
        return False
    request = dig(item, "metadata", "annotations", REQUEST)
    if request and request != dig(item, "status", "lastHandledReconcileAt"):
        return True
    if is_failing(item):
        return False
    ready, generation = condition(item), item["metadata"]["generation"]
    seen = ready.get("observedGeneration") or dig(item, "status", "observedGeneration")
    return ready.get("status") != "True" or seen != generation


def awaits_kubernetes(item: Object, objects: dict[str, Object]) -> bool:
    """Whether Kubernetes' own controllers have yet to finish deleting an object."""
    if not is_terminating(item):
        owners = {each["uid"] for each in item["metadata"].get("ownerReferences", ())}
        is_garbage = owners and owners.isdisjoint(x["metadata"]["uid"] for x in objects.values())
        return bool(is_garbage and owner(item))
    if set(item["metadata"].get("finalizers", ())) - _LIFTED_BY_KUBERNETES:
        return False
    contents = [each for each in objects.values() if _contains(item, each)]
    return not contents or not all(map(is_terminating, contents))


def progress(objects: dict[str, Object]) -> dict[str, object]:
    """What must stay the same over another try, for a failure to count as lasting."""
    return {
        name: (
            item["metadata"]["uid"],
            is_terminating(item),
            condition(item).get("status"),
            dig(item, "status", "lastAppliedRevision"),
            dig(item, "status", "inventory"),
        )
        for name, item in objects.items()
        if owner(item)
    }


def is_behind(item: Object, objects: dict[str, Object]) -> bool:
    """Whether a Kustomization is ready at another revision than its source has."""
    if item["kind"] != "Kustomization" or is_failing(item):
        return False
    ref = item["spec"]["sourceRef"]
    namespace = ref.get("namespace", item["metadata"]["namespace"])
    source = objects.get(object_id(ref["kind"], "source.toolkit.fluxcd.io", namespace, ref["name"]))
    revision = dig(source, "status", "artifact", "revision")
    return revision not in (None, dig(item, "status", "lastAppliedRevision"))


def _contains(container: Object, item: Object) -> bool:
    if container["kind"] == "Namespace":
        return bool(item["metadata"].get("namespace") == container["metadata"]["name"])
    defined = dig(container, "spec", "group"), dig(container, "spec", "names", "kind")
    return defined == (item["apiVersion"].partition("/")[0], item["kind"])
