"""Which Flux release a cluster runs."""

from __future__ import annotations

from prunelint.analysis.live.appliers import as_manifest
from prunelint.analysis.live.matching import DEPLOYMENT
from prunelint.analysis.live.observer import Observer
from prunelint.analysis.live.reader import Seen, Unreadable
from prunelint.flux.installation import release_of_controller
from prunelint.flux.objects import DEFINITION, KUSTOMIZE_GROUP
from prunelint.flux.releases import FLUX1, Releases, named
from prunelint.manifests.identity import ObjectId

KUSTOMIZATION_CRD = ObjectId(*DEFINITION, "", f"kustomizations.{KUSTOMIZE_GROUP}")


def flux_version(namespace: str, observer: Observer) -> str | Unreadable | None:
    """The controller's image is what runs. A label is more exact, where it agrees."""
    controller = observer.get(ObjectId(*DEPLOYMENT, namespace, "kustomize-controller"), whole=True)
    if isinstance(controller, Seen):
        image, label = release_of_controller(as_manifest(controller)), _label(controller)
        if found := label if label and (image is None or label.may_have(image)) else image:
            return found.stated
    definition = observer.get(KUSTOMIZATION_CRD)
    if isinstance(definition, Seen):
        return found.stated if (found := _label(definition)) else None
    return definition


def _label(seen: Seen) -> Releases | None:
    release = named(seen.labels.get("app.kubernetes.io/version", ""))
    return None if release is None or release.has(FLUX1) else release  # 1.x is the controller's
