"""Draws a repository that reconciles: nesting, switches, markers and dependencies."""

import copy
from random import Random

from lab.drawing.layout import ROOT, App, Item, Layout

# Flux queues by name, so some sort before the root's and some after it.
NAMES = ("api", "batch", "cache", "db", "edge", "mail", "queue", "search", "shop", "web")
POLICIES = ("Delete", "Orphan", "MirrorPrune", "WaitForTermination")
MARKERS = (
    ("prune", "disabled"),
    ("prune", "disabled"),
    ("prune", "Disabled"),
    ("reconcile", "disabled"),
    ("ssa", "Ignore"),
    ("ssa", "IfNotPresent"),
    ("ssa", "Merge"),
)
GUARD = {"annotations": {"kustomize.toolkit.fluxcd.io/prune": "disabled"}}
_KINDS = ("PersistentVolumeClaim", "PersistentVolumeClaim", "ConfigMap", "Service", "Deployment")


def draw_base(random: Random) -> Layout:
    """Two to four apps, at times in a crowd of more than kustomize-controller has workers."""
    layout = Layout([])
    for name in random.sample(NAMES, random.randint(2, 4)):
        earlier = [app.name for app in layout.apps]
        parent = random.choice(earlier) if earlier and random.random() < 0.45 else ROOT
        app = _app(name, parent, random)
        if random.random() < 0.3:
            app.spec["dependsOn"] = [{"name": random.choice([parent, *earlier])}]
        if random.random() < 0.1:
            app.spec["serviceAccountName"] = name
            holder = next((x.items for x in layout.apps if x.name == parent), layout.root_items)
            holder.append(Item("ServiceAccount", name, ROOT))
        layout.apps.append(app)
    _share(layout, random)
    for app in layout.apps:
        is_plain = all(item.kind in _KINDS for item in app.items)
        if is_plain and not layout.children(app.name):
            _add_settings(app, random)
    if random.random() < 0.12:
        for name in ("a", "c", "g", "k", "n", "r", "v"):
            layout.apps.append(App(name, ROOT, "apps/idle", {"prune": True}))
    return layout


def _app(name: str, parent: str, random: Random) -> App:
    app = App(name, parent, f"apps/{name}", {"prune": random.random() < 0.75})
    app.is_listed = random.random() < 0.4
    if random.random() < 0.1:
        app.spec["suspend"] = True
    if random.random() < 0.2:
        app.spec["deletionPolicy"] = random.choice(POLICIES)
    if random.random() < 0.06:
        app.spec["commonMetadata"] = GUARD
    for number in range(random.randint(1, 3)):
        item = Item(random.choice(_KINDS), f"{name}{number}", random.choice(("web", "db")))
        if random.random() < 0.2:
            item.markers = dict([random.choice(MARKERS)])
        app.items.append(item)
    return app


def _share(layout: Layout, random: Random) -> None:
    """Adds what ties two apps together: a Namespace, a CRD, or an object that both declare."""
    first, other = layout.apps[0], random.choice(layout.apps)
    holder = random.choice([layout.root_items, first.items])
    chance = random.random()
    if chance < 0.15:
        holder.append(Item("Namespace", "team"))
        other.items[0].namespace = "team"
    elif chance < 0.22:
        holder.append(Item("CustomResourceDefinition", "queues.shop.example.com"))
        other.items.append(Item("Queue", "orders", "web"))
    elif chance < 0.32:
        first.items.append(copy.deepcopy(layout.apps[-1].items[0]))


def _add_settings(app: App, random: Random) -> None:
    choices = {"namespace": "db", "namePrefix": "old-", "components": [f"../../parts/{app.name}"]}
    for key, value in choices.items():
        if random.random() < 0.22:
            app.settings[key] = value
            if random.random() < 0.4:
                app.in_spec.add(key)
    app.items[0].in_component = "components" in app.settings
    if random.random() < 0.3:
        app.items[0].has_suffix = True
        app.suffix_from = random.choice(("text", "spec", "config-map", "config-map"))
