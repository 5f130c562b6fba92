"""A small Flux repository as data that is easy to change, and its files."""

from dataclasses import dataclass, field
from typing import Any

from lab.objects import Object

ROOT = "flux-system"
MARKER = "kustomize.toolkit.fluxcd.io/"
_SELECTOR = {"app": "web"}
_POD = {
    "metadata": {"labels": _SELECTOR},
    "spec": {"containers": [{"name": "web", "image": "web:1"}]},
}
_ANY_FIELDS = {"openAPIV3Schema": {"type": "object"}}
# The apiVersion and the body of each kind.
_KINDS: dict[str, tuple[str, Object]] = {
    "ConfigMap": ("v1", {}),
    "ServiceAccount": ("v1", {}),
    "Namespace": ("v1", {}),
    "Queue": ("shop.example.com/v1", {}),
    "Service": ("v1", {"spec": {"ports": [{"port": 80}]}}),
    "Deployment": ("apps/v1", {"spec": {"selector": {"matchLabels": _SELECTOR}, "template": _POD}}),
    "PersistentVolumeClaim": (
        "v1",
        {"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}},
    ),
    "CustomResourceDefinition": (
        "apiextensions.k8s.io/v1",
        {
            "spec": {
                "group": "shop.example.com",
                "scope": "Namespaced",
                "names": {"kind": "Queue", "plural": "queues"},
                "versions": [
                    {"name": "v1", "served": True, "storage": True, "schema": _ANY_FIELDS}
                ],
            }
        },
    ),
}


@dataclass
class Item:
    """An object that is not a Kustomization."""

    kind: str
    name: str
    namespace: str | None = None
    markers: dict[str, str] = field(default_factory=dict)
    in_component: bool = False
    has_suffix: bool = False

    def manifest(self, suffix: str) -> Object:
        """Its document. The name ends in `suffix` if it takes one."""
        api, body = _KINDS[self.kind]
        metadata = {
            "name": self.name + suffix * self.has_suffix,
            "namespace": self.namespace,
            "annotations": {MARKER + key: value for key, value in self.markers.items()},
        }
        metadata = {key: value for key, value in metadata.items() if value}
        return {"apiVersion": api, "kind": self.kind, "metadata": metadata, **body}


@dataclass
class App:
    """A Flux Kustomization and its folder.

    `settings` are written to the kustomization file, or to the spec if `in_spec` names them.
    `suffix_from` is `text`, `spec` or `config-map`: how some of its objects' names get their end.
    """

    name: str
    parent: str
    folder: str
    spec: dict[str, Any]
    items: list[Item] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    in_spec: set[str] = field(default_factory=set)
    suffix: str = "-eu"
    suffix_from: str = "text"
    variable: str = "SITE"
    is_listed: bool = False
    is_broken: bool = False

    def manifests(self) -> list[Object]:
        """What its parent applies: the Kustomization, and any ConfigMap of variables."""
        spec = {"interval": "10m", "path": f"./{self.folder}", **self.spec}
        spec["sourceRef"] = {"kind": "GitRepository", "name": ROOT}
        for key, value in self.settings.items():
            if key in self.in_spec:
                spec["targetNamespace" if key == "namespace" else key] = value
        found, variables = [], {self.variable: self.suffix}
        if self.suffix_from == "spec":
            spec["postBuild"] = {"substitute": variables}
        elif self.suffix_from == "config-map":
            metadata = {"name": f"{self.name}-variables", "namespace": ROOT}
            spec["postBuild"] = {
                "substituteFrom": [{"kind": "ConfigMap", "name": metadata["name"]}]
            }
            found = [
                {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": variables}
            ]
        head = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization"}
        return [*found, head | {"metadata": {"name": self.name, "namespace": ROOT}, "spec": spec}]


@dataclass
class Layout:
    """The apps below the starter's root, what the root applies itself, and unused files."""

    apps: list[App]
    root_items: list[Item] = field(default_factory=list)
    left_behind: dict[str, Any] = field(default_factory=dict)

    def children(self, name: str) -> list[App]:
        """The apps that this one applies."""
        return [app for app in self.apps if app.parent == name]

    def family(self, app: App) -> list[App]:
        """An app and all below it."""
        return [app, *(each for child in self.children(app.name) for each in self.family(child))]

    def files(self) -> dict[str, Any]:
        """Each file's documents or text, by path."""
        files = dict(self.left_behind)
        if found := [item.manifest("-eu") for item in self.root_items] + self._applied_by(ROOT):
            files["clusters/prod/apps.yaml"] = found
        for app in self.apps:
            files |= self.files_of(app)
        return files

    def files_of(self, app: App) -> dict[str, Any]:
        """The files of one app's folder, and of its component."""
        suffix = app.suffix if app.suffix_from == "text" else f"${{{app.variable}}}"
        components = app.settings.get("components", ())
        parts = [item for item in app.items if components and item.in_component]
        own = [item.manifest(suffix) for item in app.items if item not in parts]
        own += self._applied_by(app.name)
        files: dict[str, Any] = (
            {f"{app.folder}/objects.yaml": own} if own else {f"{app.folder}/.gitkeep": ""}
        )
        for component in components:
            folder = component.removeprefix("../../")
            head = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
            files[f"{folder}/kustomization.yaml"] = [
                head | {"resources": ["objects.yaml"] * bool(parts)}
            ]
            if parts:
                files[f"{folder}/objects.yaml"] = [item.manifest(suffix) for item in parts]
        if app.is_listed or app.settings or app.is_broken:
            head = {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization"}
            resources = ["objects.yaml"] * bool(own) + ["missing.yaml"] * app.is_broken
            settings = {key: value for key, value in app.settings.items() if key not in app.in_spec}
            files[f"{app.folder}/kustomization.yaml"] = [
                head | {"resources": resources, **settings}
            ]
        return files

    def _applied_by(self, name: str) -> list[Object]:
        return [manifest for child in self.children(name) for manifest in child.manifests()]
