"""Flux repositories and their histories, drawn from a seed."""

import random
from dataclasses import dataclass, field

import yaml

from fleet import Fleet

ROOT = "flux-system"
KINDS = {
    "ConfigMap": "v1",
    "Service": "v1",
    "PersistentVolumeClaim": "v1",
    "Deployment": "apps/v1",
    "HelmRelease": "helm.toolkit.fluxcd.io/v2",
}
MARKERS = ({"prune": "disabled"}, {"ssa": "IfNotPresent"}, {"reconcile": "disabled"})


@dataclass
class Thing:
    kind: str
    name: str
    namespace: str
    marker: dict = field(default_factory=dict)


@dataclass
class App:
    """A Flux Kustomization and its directory."""

    name: str
    directory: str
    parent: "App | None"
    spec: dict = field(default_factory=lambda: {"prune": True})
    things: list = field(default_factory=list)
    extras: dict = field(default_factory=dict)
    """Files that hold no manifest."""
    is_listed: bool = False


class GeneratedFleet(Fleet):
    """Keeps a model of the cluster, and writes each commit's files from that."""

    @classmethod
    def start(cls, path, seed):
        starter_apps = ("apps", "clusters/prod/web.yaml", "clusters/prod/db.yaml")
        flux = random.Random(seed).choice(["2.7.5", "2.8.8", "2.9.0"])
        fleet = cls.create(path, dict.fromkeys(starter_apps), flux=flux)
        fleet.random = random.Random(seed)
        fleet.root = App(ROOT, "clusters/prod", None)
        fleet.apps, fleet.ignored, fleet.color, fleet.layout = [], [], "blue", 0
        fleet._count, fleet._written = 0, {}
        for _ in range(5):
            fleet.add_app()
        fleet.save("Start")
        return fleet

    def step(self, may_hide=True):
        """Commits one to three changes. `may_hide` admits those that the model does not follow."""
        changes = self.PLAIN + self.HIDING * may_hide
        drawn = self.random.choices(changes, k=self.random.randint(1, 3))
        for name in drawn:
            getattr(self, name)()
        return self.save(", ".join(drawn))

    def save(self, message):
        files = self._files()
        gone = self._written.keys() - files.keys()
        new = {path: text for path, text in files.items() if self._written.get(path) != text}
        self._written = files
        return self.commit({**dict.fromkeys(gone), **new}, message)

    def reshuffle(self):
        """Other file names, and another order of files and documents, for the same objects."""
        self.layout += 1
        return self.save("Reshuffle")

    def declared(self):
        """The owner of each object, by id. It holds for as long as nothing was hidden."""
        owners = {f"Kustomization/{ROOT}/{app.name}": app.parent.name for app in self.apps}
        for app in self.apps:
            for thing in app.things:
                kind = thing.kind + ".apps" * (thing.kind == "Deployment")
                name = thing.name.replace("${COLOR}", self.color)
                owners["/".join(filter(None, (kind, thing.namespace, name)))] = app.name
        return owners

    PLAIN = (
        *("add_app", "add_thing", "remove_thing", "remove_thing", "move_thing", "rename_thing"),
        *("remove_app", "rename_app", "move_directory", "change_parent", "change_variable"),
        *("flip_prune", "flip_suspend", "set_policy", "mark_thing", "flip_listing", "edit_readme"),
    )
    HIDING = (
        *("edit_generator", "edit_generator", "empty_app", "flip_readme", "flip_readme"),
        *("flip_ignore", "flip_broken", "flip_broken", "add_dependency", "edit_readme"),
    )

    def add_app(self):
        name = self._name("app")
        app = App(name, f"apps/{name}", self.random.choice([self.root, self.root, *self.apps]))
        app.spec["prune"] = self.random.random() < 0.75
        app.is_listed = self.random.random() < 0.5
        app.extras["README.md"] = "About\n"
        self.apps.append(app)
        if self.random.random() < 0.4:
            app.things.append(Thing("Namespace", self._name("space"), ""))
        for _ in range(3):
            self.add_thing(app)

    def add_thing(self, app=None):
        spaces = [each.name for app in self.apps for each in app.things if not each.namespace]
        name = self._name("thing") + "-${COLOR}" * (self.random.random() < 0.2)
        namespace = self.random.choice(["web", "db", *spaces])
        (app or self._app()).things.append(Thing(self.random.choice(list(KINDS)), name, namespace))

    def remove_thing(self):
        app, thing = self._thing()
        app.things.remove(thing)
        return thing

    def move_thing(self):
        thing = self.remove_thing()
        self._app().things.append(thing)

    def rename_thing(self):
        self._thing()[1].name = self._name("thing")

    def mark_thing(self):
        self._thing()[1].marker = self.random.choice([{}, *MARKERS])

    def remove_app(self):
        gone = self._app()
        self.apps = [app for app in self.apps if not self._is_within(app, gone)]

    def rename_app(self):
        self._app().name = self._name("app")

    def move_directory(self):
        self._app().directory = f"apps/{self._name('moved')}"

    def change_parent(self):
        app = self._app()
        others = (each for each in self.apps if not self._is_within(each, app))
        app.parent = self.random.choice([self.root, *others])

    def change_variable(self):
        self.color = self._name("color")

    def flip_prune(self):
        self._app().spec["prune"] ^= True

    def flip_suspend(self):
        spec = self._app().spec
        spec["suspend"] = not spec.get("suspend")

    def set_policy(self):
        self._app().spec["deletionPolicy"] = self.random.choice(["Orphan", "Delete", "MirrorPrune"])

    def flip_listing(self):
        self._app().is_listed ^= True

    def edit_readme(self):
        self._app().extras["README.md"] = self._name("About")

    def edit_generator(self):
        app = next((each for each in self.apps if "app.conf" in each.extras), None) or self._app()
        app.is_listed, app.extras["app.conf"] = True, self._name("size=")

    def empty_app(self):
        app = self._app()
        app.things, app.is_listed = [], False

    def flip_readme(self):
        """Where it is the last file, the path comes and goes with it."""
        app = next((each for each in self.apps if not each.things), None) or self._app()
        _flip(app.extras, "README.md", "About\n")

    def flip_ignore(self):
        self.ignored = [] if self.ignored else [f"/{self._app().directory}/*0.yaml"]

    def flip_broken(self):
        app = next((each for each in self.apps if "bad.yaml" in each.extras), None) or self._app()
        _flip(app.extras, "bad.yaml", "data: [unclosed\n")

    def add_dependency(self):
        self._app().spec["dependsOn"] = [{"name": self.random.choice([self.root, *self.apps]).name}]

    def _name(self, stem):
        self._count += 1
        return f"{stem}{self._count}"

    def _app(self):
        if not self.apps:
            self.add_app()
        return self.random.choice(self.apps)

    def _thing(self):
        app = self._app()
        if not app.things:
            self.add_thing(app)
        return app, self.random.choice(app.things)

    def _is_within(self, app, other):
        return app is not None and (app is other or self._is_within(app.parent, other))

    def _files(self):
        settings = _manifest("v1", "ConfigMap", "settings", ROOT, data={"COLOR": self.color})
        files = {"clusters/prod/settings.yaml": [settings]}
        if self.ignored:
            files[".sourceignore"] = "\n".join(self.ignored)
        for app in (self.root, *self.apps):
            own = {**self._manifests(app), **app.extras}
            if app.is_listed:
                listing = {"resources": [n for n in own if n.endswith(".yaml")]}
                if "app.conf" in own:
                    generator = {"name": app.name, "namespace": "web", "files": ["app.conf"]}
                    listing["configMapGenerator"] = [generator]
                own["kustomization.yaml"] = [listing]
            files |= {f"{app.directory}/{name}": content for name, content in own.items()}
        return {
            path: content if isinstance(content, str) else self._dumped(content)
            for path, content in files.items()
        }

    def _dumped(self, documents):
        return yaml.dump_all(documents, None, _Dumper)

    def _manifests(self, app):
        children = [_kustomization(each) for each in self.apps if each.parent is app]
        files = {}
        for document in sorted([*map(_thing, app.things), *children], key=self._place):
            number = self._place(document)[0]
            files.setdefault(f"part{self.layout}-{number}.yaml", []).append(document)
        return files

    def _place(self, document):
        """Its file and its rank there, which only a reshuffle changes."""
        draw = random.Random(f"{self.layout} {document['metadata']['name']}")
        return draw.randrange(3), draw.random()


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True


def _flip(files, name, text):
    if files.pop(name, None) is None:
        files[name] = text


def _manifest(api_version, kind, name, namespace, **rest):
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **rest}


def _thing(thing):
    document = _manifest(KINDS.get(thing.kind, "v1"), thing.kind, thing.name, thing.namespace)
    document["metadata"]["annotations"] = {
        f"kustomize.toolkit.fluxcd.io/{name}": value for name, value in thing.marker.items()
    }
    if thing.kind == "HelmRelease":
        source = {"kind": "HelmRepository", "name": "charts"}
        document["spec"] = {"chart": {"spec": {"chart": thing.name, "sourceRef": source}}}
    return document


def _kustomization(app):
    spec = {
        "path": f"./{app.directory}",
        "sourceRef": {"kind": "GitRepository", "name": ROOT},
        "postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]},
        **app.spec,
    }
    return _manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", app.name, ROOT, spec=spec)
