"""Which Flux version a cluster runs."""

from __future__ import annotations

from prunelint.cluster.cache import CachedReader
from prunelint.cluster.kustomizations import as_manifest
from prunelint.cluster.matching import DEPLOYMENT
from prunelint.cluster.reader import LiveObject, Unreadable
from prunelint.flux.installation import flux_version_of_image
from prunelint.manifests.identity import ObjectId
from prunelint.model.objects import DEFINITION, KUSTOMIZE_GROUP
from prunelint.model.versions import FLUX1, VersionRange, parse_range

KUSTOMIZATION_CRD = ObjectId(*DEFINITION, "", f"kustomizations.{KUSTOMIZE_GROUP}")


def flux_version(namespace: str, cache: CachedReader) -> str | Unreadable | None:
    """The Flux version, from kustomize-controller's Deployment or else the Kustomization CRD.

    The image says what runs. The version label is more exact, and is used where the two agree.
    """
    controller = cache.get(ObjectId(*DEPLOYMENT, namespace, "kustomize-controller"), whole=True)
    if isinstance(controller, LiveObject):
        image, label = flux_version_of_image(as_manifest(controller)), _label(controller)
        if found := label if label and (image is None or label.may_have(image)) else image:
            return found.stated
    definition = cache.get(KUSTOMIZATION_CRD)
    if isinstance(definition, LiveObject):
        return found.stated if (found := _label(definition)) else None
    return definition


def _label(live_object: LiveObject) -> VersionRange | None:
    release = parse_range(live_object.labels.get("app.kubernetes.io/version", ""))
    return None if release is None or release.has(FLUX1) else release  # 1.x is the controller's
