"""The kinds of change. Each edits one app of a layout, and may find that it has nothing to do."""

import copy
from collections.abc import Callable
from random import Random

from lab.drawing.bases import GUARD, MARKERS, NAMES, POLICIES
from lab.drawing.layout import ROOT, App, Item, Layout

Change = Callable[[Layout, App, Random], None]


def draw_changes(layout: Layout, random: Random) -> list[str]:
    """Makes one change that can remove objects, and up to two more, often to the same app."""
    kinds, app = [], None
    extras = random.choices(_SWITCHES * 2 + _REMOVALS + _REFACTORS, k=random.choice((0, 1, 1, 2)))
    for change in [random.choice(_REMOVALS + _REFACTORS), *extras]:
        apps = [each for each in layout.apps if each.folder != "apps/idle"]
        if apps:
            if app is None or app not in apps or random.random() < 0.4:
                app = random.choice(apps)
            before = copy.deepcopy(layout)
            change(layout, app, random)
            kinds += [change.__name__.strip("_").replace("_", " ")] * (layout != before)
    return kinds


def _remove_object(layout: Layout, app: App, random: Random) -> None:
    if app.items:
        app.items.remove(random.choice(app.items))


def _remove_shared_object(layout: Layout, app: App, random: Random) -> None:
    for items in (layout.root_items, *(each.items for each in layout.apps)):
        shared = ("Namespace", "CustomResourceDefinition", "ServiceAccount")
        items[:] = [item for item in items if item.kind not in shared]


def _remove_kustomization(layout: Layout, app: App, random: Random) -> None:
    family = layout.family(app)
    if random.random() < 0.3:
        for each in family:
            layout.left_behind |= layout.files_of(each)
    layout.apps = [each for each in layout.apps if each not in family]


def _rename_kustomization(layout: Layout, app: App, random: Random) -> None:
    name = _free_name(layout, random)
    for each in layout.apps:
        if each.parent == app.name:
            each.parent = name
        if each.spec.get("dependsOn") == [{"name": app.name}] and random.random() < 0.8:
            each.spec["dependsOn"] = [{"name": name}]
    app.name = name


def _move_object(layout: Layout, app: App, random: Random) -> None:
    others = [each.items for each in layout.apps if each is not app and each.folder != "apps/idle"]
    target = random.choice([layout.root_items, *others, *others])
    if app.items and (item := random.choice(app.items)).name not in (x.name for x in target):
        app.items.remove(item)
        target.append(item)


def _split_kustomization(layout: Layout, app: App, random: Random) -> None:
    if app.items:
        name = _free_name(layout, random)
        parent = random.choice([ROOT, app.parent, ROOT if app.settings else app.name])
        new = App(name, parent, f"apps/{name}", {"prune": True}, [app.items.pop(0)])
        new.settings = {key: value for key, value in app.settings.items() if key != "components"}
        waiting, awaited = random.sample([app, new], 2)
        if random.random() < 0.4:
            waiting.spec["dependsOn"] = [{"name": awaited.name}]
        layout.apps.append(new)


def _merge_into_parent(layout: Layout, app: App, random: Random) -> None:
    target = next((x.items for x in layout.apps if x.name == app.parent), layout.root_items)
    target += [item for item in app.items if item.name not in [each.name for each in target]]
    for child in layout.children(app.name):
        child.parent = app.parent
    layout.apps.remove(app)


def _move_kustomization(layout: Layout, app: App, random: Random) -> None:
    others = [x for x in layout.apps if x not in layout.family(app) and x.folder != "apps/idle"]
    app.parent = random.choice([ROOT, *(each.name for each in others if not each.settings)])


def _move_folder(layout: Layout, app: App, random: Random) -> None:
    if random.random() < 0.5:
        layout.left_behind[f"{app.folder}/README.md"] = "Moved.\n"
    app.folder += "-new"


def _move_setting_between_files_and_spec(layout: Layout, app: App, random: Random) -> None:
    if holders := [each for each in layout.apps if each.settings]:
        app = app if app.settings else random.choice(holders)
        app.in_spec ^= {random.choice(list(app.settings))}


def _move_object_to_a_component(layout: Layout, app: App, random: Random) -> None:
    if app.items and "components" not in app.settings:
        app.settings["components"] = [f"../../parts/{app.name}"]
        app.items[0].in_component = True
        if random.random() < 0.7:
            app.in_spec.add("components")


def _write_variable_another_way(layout: Layout, app: App, random: Random) -> None:
    if holders := [each for each in layout.apps if any(item.has_suffix for item in each.items)]:
        app = app if app in holders else random.choice(holders)
        app.suffix_from = random.choice(("text", "spec", "config-map"))
        app.variable = random.choice(("SITE", "ZONE"))


def _rename_objects(layout: Layout, app: App, random: Random) -> None:
    if any(item.has_suffix for item in app.items):
        app.suffix = "-us"
    elif not layout.children(app.name):
        key, value = random.choice((("namespace", "web"), ("namePrefix", "new-")))
        app.settings[key] = value
        if random.random() < 0.5:
            app.in_spec.add(key)


def _switch_prune(layout: Layout, app: App, random: Random) -> None:
    app.spec["prune"] = not app.spec["prune"]


def _switch_suspend(layout: Layout, app: App, random: Random) -> None:
    if not app.spec.pop("suspend", False):
        app.spec["suspend"] = True


def _set_deletion_policy(layout: Layout, app: App, random: Random) -> None:
    app.spec["deletionPolicy"] = random.choice(POLICIES)


def _switch_marker(layout: Layout, app: App, random: Random) -> None:
    if app.items and random.random() < 0.7:
        item: Item = random.choice(app.items)
        item.markers = {} if item.markers else dict([random.choice(MARKERS)])
    elif not app.spec.pop("commonMetadata", None):
        app.spec["commonMetadata"] = GUARD


def _switch_dependency(layout: Layout, app: App, random: Random) -> None:
    if not app.spec.pop("dependsOn", None):
        others = [each.name for each in layout.apps if each is not app]
        app.spec["dependsOn"] = [{"name": random.choice([app.parent, *others])}]


def _break_build(layout: Layout, app: App, random: Random) -> None:
    app.is_broken = True


def _free_name(layout: Layout, random: Random) -> str:
    taken = {name for app in layout.apps for name in (app.name, app.folder.removeprefix("apps/"))}
    return random.choice([name for name in NAMES if name not in taken])


_REMOVALS: list[Change] = [
    _remove_object,
    _remove_object,
    _remove_shared_object,
    _remove_kustomization,
    _remove_kustomization,
    _rename_objects,
]
# Both ends of these build the same objects, if the owners' settings are the same.
_REFACTORS: list[Change] = [
    _rename_kustomization,
    _move_object,
    _split_kustomization,
    _merge_into_parent,
    _move_kustomization,
    _move_folder,
    _move_setting_between_files_and_spec,
    _move_object_to_a_component,
    _write_variable_another_way,
]
_SWITCHES: list[Change] = [
    _switch_prune,
    _switch_prune,
    _switch_suspend,
    _set_deletion_policy,
    _switch_marker,
    _switch_dependency,
    _break_build,
]
