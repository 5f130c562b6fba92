"""Random trees of bases, overlays and components, most of which build."""

import json
import random

import yaml

NAMES = ["web", "db", "cache"]
NAMESPACES = ["shop", "ops", "default"]
RBAC = "rbac.authorization.k8s.io"
KINDS = {
    "ConfigMap": "v1",
    "Secret": "v1",
    "ServiceAccount": "v1",
    "PersistentVolumeClaim": "v1",
    "Namespace": "v1",
    "Deployment": "apps/v1",
    "CronJob": "batch/v1",
    "ClusterRole": f"{RBAC}/v1",
    "RoleBinding": f"{RBAC}/v1",
    "ClusterRoleBinding": f"{RBAC}/v1",
    "Kustomization": "kustomize.toolkit.fluxcd.io/v1",
}
REFERENCES = {
    "nameReference": [
        {"kind": kind, "fieldSpecs": [{"kind": "Kustomization", "path": path}]}
        for kind, path in [
            ("ConfigMap", "spec/postBuild/substituteFrom/name"),
            ("Secret", "spec/postBuild/substituteFrom/name"),
            ("ServiceAccount", "spec/serviceAccountName"),
        ]
    ]
}


def overlay_tree(seed):
    """The files of a tree whose top kustomization file is in `top`."""
    maker = Maker(seed)
    maker.directory("top", depth=2)
    return {path: yaml.safe_dump_all(documents) for path, documents in maker.files.items()}


class Maker(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.files = {"references.yaml": [REFERENCES]}
        self.unused = [(kind, name) for kind in KINDS for name in NAMES if kind != "Namespace"]
        self.unused.append(("Namespace", "shop"))
        self.shuffle(self.unused)

    def maybe(self, chance=0.3):
        return self.random() < chance

    def some(self, make, most=2):
        return [make() for _ in range(self.randint(1, most))]

    def name(self):
        return self.choice(NAMES)

    def directory(self, path, depth, inherited=None):
        """Writes a directory, a component if it inherits objects, and returns its objects."""
        file = {"resources": ["objects.yaml"]}
        self.files[f"{path}/kustomization.yaml"] = [file]
        own = [self.manifest() for _ in range(min(self.randint(1, 4), len(self.unused)))]
        self.files[f"{path}/objects.yaml"] = own
        objects = own + (inherited or [])
        for number in range(self.randint(0, depth)):
            base = f"{path}-{number}"
            objects += self.directory(base, depth - 1)
            file["resources"] += self.twice(base) if self.maybe(0.15) else [f"../{base}"]
        if inherited is not None:
            file["kind"] = "Component"
        elif self.maybe():
            file["components"] = [f"../{path}-c"]
            self.directory(f"{path}-c", 0, objects)
        if objects:
            self.transform(file, objects)
        return objects

    def twice(self, base):
        field = self.choice(["namePrefix", "nameSuffix", "namespace"])
        for side in "ab":
            self.files[f"{base}{side}/kustomization.yaml"] = [
                {"resources": [f"../{base}"], field: side}
            ]
        return [f"../{base}a", f"../{base}b"]

    def manifest(self):
        kind, name = self.unused.pop()
        metadata = {"name": name, "labels": {"tier": self.name()}}
        if self.maybe():
            metadata["namespace"] = self.choice(NAMESPACES)
        if self.maybe():
            metadata["annotations"] = {"team": self.name()}
        return {"apiVersion": KINDS[kind], "kind": kind, "metadata": metadata, **self.body(kind)}

    def body(self, kind):
        if kind in ("ConfigMap", "Secret"):
            return {"data": {self.name(): "dGV4dA=="}}
        if kind.endswith("Binding"):
            role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": self.name()}
            return {"roleRef": role, "subjects": self.some(self.subject)}
        if kind == "Kustomization":
            sources = {"substituteFrom": self.some(lambda: {"name": self.name()})}
            spec = {"prune": self.maybe(), "serviceAccountName": self.name(), "postBuild": sources}
            return {"spec": spec}
        if kind == "Deployment":
            return {"spec": {"template": {"spec": self.pod()}}}
        return {"spec": {"jobTemplate": self.body("Deployment")}} if kind == "CronJob" else {}

    def subject(self):
        subject = {"kind": "ServiceAccount", "name": self.choice([*NAMES, "default"])}
        return {**subject, "namespace": self.choice(NAMESPACES)} if self.maybe(0.6) else subject

    def pod(self):
        def named(make):
            return [{"name": name, **make()} for name in self.sample(NAMES, self.randint(1, 2))]

        def container():
            return {
                "image": f"{self.name()}:1",
                "env": named(lambda: {"value": self.name()}),
                "envFrom": [{self.choice(["configMapRef", "secretRef"]): {"name": self.name()}}],
            }

        return {
            "serviceAccountName": self.name(),
            "containers": named(container),
            "volumes": named(lambda: {"persistentVolumeClaim": {"claimName": self.name()}}),
        }

    def transform(self, file, objects):
        makers = {
            "namespace": lambda: self.choice(NAMESPACES),
            "namePrefix": lambda: self.choice(["a-", "b-"]),
            "nameSuffix": lambda: self.choice(["-y", "-z"]),
            "commonLabels": lambda: {"tier": self.name()},
            "commonAnnotations": lambda: {"team": self.name()},
            "labels": lambda: [{"pairs": {self.name(): "x"}, "includeTemplates": self.maybe()}],
            "images": lambda: [{"name": self.name(), "newTag": "2"}],
            "configurations": lambda: ["../references.yaml"],
            "replacements": lambda: [self.replacement(objects)],
            "patchesStrategicMerge": lambda: [json.dumps(self.merge_patch(self.choice(objects)))],
            "patchesJson6902": lambda: [self.json_patch({"name": self.name()})],
        }
        file.update({field: make() for field, make in makers.items() if self.maybe(0.25)})
        if self.maybe(0.7):
            file["patches"] = self.some(lambda: self.patch(objects), 3)
        for kind, field in ("ConfigMap", "configMapGenerator"), ("Secret", "secretGenerator"):
            name = self.name()
            generator = {"name": name, "literals": [f"{self.name()}={self.random()}"]}
            known = [o["metadata"] for o in objects if o["kind"] == kind]
            if (kind, name) in self.unused and self.maybe(0.6):
                self.unused.remove((kind, name))
                file[field] = [generator]
                objects.append({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}})
            elif known and self.maybe():
                behavior = self.choice(["merge", "replace"])
                file[field] = [{**generator, **identity(self.choice(known)), "behavior": behavior}]

    def selector(self):
        choices = {
            "kind": [*KINDS, ".*Binding", "ConfigMap|Secret"],
            "name": [*NAMES, "a-.*", "[a-d]+", ".*-[yz]"],
            "namespace": NAMESPACES,
            "group": ["apps", RBAC],
            "labelSelector": ["tier=web", "tier in (db,cache)", "!db"],
            "annotationSelector": ["team", "team!=db"],
        }
        fields = self.sample(sorted(choices), self.randint(1, 2))
        return {field: self.choice(choices[field]) for field in fields}

    def patch(self, objects):
        if self.maybe(0.4):
            return self.json_patch(self.selector())
        target = self.choice(objects)
        patch = {"patch": json.dumps(self.merge_patch(target))}
        if self.maybe(0.6):
            patch["target"] = {**self.selector(), "kind": target["kind"]}
        return patch

    def merge_patch(self, target):
        metadata = {**identity(target["metadata"]), "labels": {"patched": self.name()}}
        body = {"$patch": "delete"} if self.maybe(0.1) else self.body(target["kind"])
        kind = target["kind"]
        return {"apiVersion": KINDS[kind], "kind": kind, "metadata": metadata, **body}

    def json_patch(self, target):
        operation = self.choice(
            [
                {"op": "add", "path": "/metadata/labels", "value": {"tier": self.name()}},
                {"op": "replace", "path": "/metadata/namespace", "value": self.choice(NAMESPACES)},
                {"op": "copy", "from": "/metadata/name", "path": "/copied"},
                {"op": "replace", "path": "/metadata/name", "value": f"n{self.randint(0, 999)}"},
            ]
        )
        if operation["path"] == "/metadata/name":
            target = {**target, "name": self.name()}
        return {"target": target, "patch": yaml.safe_dump([operation])}

    def replacement(self, objects):
        source = self.choice(objects)
        target = {
            "select": self.selector(),
            "reject": [self.selector()],
            "fieldPaths": [self.choice(["metadata.labels.from", "spec.targetNamespace"])],
            "options": {"create": self.maybe(0.9)},
        }
        return {
            "source": {"kind": source["kind"], **identity(source["metadata"])},
            "targets": [target],
        }


def identity(metadata):
    return {key: metadata[key] for key in ("name", "namespace") if key in metadata}
