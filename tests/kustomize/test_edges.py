"""Where the real kustomize is no guide: gaps, limits, Flux's lenience, and reuse."""

import copy
import json
import random

import pytest
import yaml

from oracle import build_files, build_in
from overlays import overlay_tree
from prunelint import limits
from prunelint.files import SUBMODULE, SYMLINK, Memory
from prunelint.kustomize import accumulate, accumulator
from prunelint.kustomize.build import build
from prunelint.kustomize.file import KustomizationFile, load, read_patches
from prunelint.kustomize.loader import Ref
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse
from trees import resources_of, tree_of

URL = "https://git.example.com/vendor/db//deploy?ref=v1"
SETTINGS = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: b}}"
LOST_PATCH = {"patch": "{apiVersion: v1, kind: Service, metadata: {name: db}}"}


def files_of(fields, others=()):
    file = json.dumps({"resources": ["a.yaml"], **fields})
    return {"kustomization.yaml": file, "a.yaml": SETTINGS, **dict(others)}


def outcome(built):
    assert built.failure is None
    return [r.name for r in built.resources], [(gap.code, gap.affects_others) for gap in built.gaps]


@pytest.mark.parametrize(
    "url", [URL, "github.com/a/b/c", "git@example.com:a/b", "example.com/a/b?ref=v1"]
)
def test_local_objects_are_built_beside_a_remote_base(url):
    built = build_files(files_of({"resources": [url, "a.yaml"], "patches": [LOST_PATCH]}))

    assert outcome(built) == (["settings"], [("remote-base", False)])
    assert built.gaps[0].subject == url


def test_the_password_in_a_url_is_not_kept():
    built = build_files(files_of({"resources": ["https://me:hunter2@example.com/a"]}))

    assert "hunter2" not in repr(built)
    assert built.gaps[0].subject == "https://example.com/a"


@pytest.mark.parametrize("fields", [{"components": [URL]}, {"patches": [{"path": URL}]}])
def test_a_remote_change_taints_the_local_objects(fields):
    assert outcome(build_files(files_of(fields))) == (["settings"], [("remote-base", True)])


def test_a_value_copied_from_a_remote_base_taints_the_build():
    replacement = {"source": {"kind": "Service"}, "targets": [{"select": {"name": "settings"}}]}

    built = build_files(files_of({"resources": [URL, "a.yaml"], "replacements": [replacement]}))

    assert outcome(built)[1] == [("remote-base", False), ("unsupported", True)]


def test_after_a_remote_component_only_a_fault_in_the_files_is_certain():
    doubtful = {"target": {}, "patch": "- {op: remove, path: /added}"}

    assert build_files(files_of({"components": [URL], "patches": [doubtful]})).failure is None
    assert build_files(files_of({"components": [URL, "gone"]})).failure.code == "missing-file"


def test_a_path_in_a_submodule_is_a_gap_but_a_link_is_missing():
    tree = tree_of(files_of({"resources": ["a.yaml", "vendor/b.yaml"]}))

    in_submodule = build_in(tree.changed({"vendor": SUBMODULE}))
    linked = build_in(tree.changed({"vendor/b.yaml": SYMLINK}))

    assert outcome(in_submodule) == (["settings"], [("unreadable", False)])
    assert "symbolic link" in linked.failure.message


@pytest.mark.parametrize("path", ["../a.yaml", "/a.yaml"])
def test_a_build_never_leaves_the_tree(path):
    assert "outside the source" in build_files(files_of({"resources": [path]})).failure.message


@pytest.mark.parametrize(
    ("fields", "others"),
    [
        ({"bases": ["b"]}, {"b/kustomization.yaml": "inventory: {type: ConfigMap}"}),
        ({"transformers": ["{apiVersion: builtin, kind: New, metadata: {name: a}}"]}, {}),
        ({"crds": ["c.json"]}, {"c.json": '{"x-kubernetes-object-ref-kind": "Secret"}'}),
        (
            {
                "bases": ["b.yaml"],
                "openapi": {"path": "s.yaml"},
                "patches": [{"path": "b.yaml"}],
            },
            {
                "b.yaml": "{apiVersion: x/v1, kind: B, metadata: {name: b}, parts: [{name: a}]}",
                "s.yaml": "{x-kubernetes-patch-strategy: merge, kind: B}",
            },
        ),
    ],
)
def test_what_the_builder_does_not_know_taints_the_build(fields, others):
    assert outcome(build_files(files_of(fields, others)))[1] == [("unsupported", True)]


def test_flux_drops_unknown_fields_and_takes_numbers_for_text():
    tree = tree_of(
        {"kustomization.yaml": "resource: [a.yaml]\nnamespace: 7", "b/Kustomization": ""}
    )

    assert load(tree, "", lenient=True).fields == {"namespace": "7"}
    assert outcome(build(tree, load(tree, "b", lenient=True))) == ([], [])
    assert load(tree, "c") is None


def test_a_file_can_be_made_without_being_read():
    place = Place("sync.yaml", "", 0, ("spec", "patches"))
    patches = read_patches([{"target": {}, "patch": "- {op: add, path: /a, value: 1}"}], place)
    file = KustomizationFile("", (Ref("a.yaml", None),), namespace="shop", patches=patches)

    (resource,) = build(tree_of({"a.yaml": SETTINGS}), file).resources

    assert resource.namespace == "shop"
    assert resource.place_of("a") == place.at(0, "patch", 0)
    assert read_patches("text", place).code == "invalid-patch"


def test_an_item_of_a_list_remembers_where_it_is():
    tree = tree_of({"list.yaml": f"{{kind: List, items: [{SETTINGS}]}}"})

    assert resources_of(tree, "list.yaml")[0].origin.keys == ("items", 0)


def test_a_generator_may_merge_into_a_components_object_as_it_once_could():
    generator = {"name": "settings", "behavior": "merge", "literals": ["c=d"]}
    fields = {"resources": [], "components": ["c"], "configMapGenerator": [generator]}
    component = {"c/kustomization.yaml": "{kind: Component, resources: [../a.yaml]}"}

    assert build_files(files_of(fields, component)).resources[0].data["data"] == {
        "a": "b",
        "c": "d",
    }


STRAY_REPLACEMENT = {"sourceValue": "a", "targets": [{"select": {}, "fieldPaths": ["gone"]}]}


@pytest.mark.parametrize(
    ("code", "fields", "others"),
    [
        ("empty-kustomization", {"bases": ["b"]}, {"b/kustomization.yaml": "resources:"}),
        ("duplicate-key", {}, {"a.yaml": SETTINGS.replace("a: b", "a: b, a: c")}),
        ("outdated-field", {"patches": ["a.yaml"]}, {}),
        ("replacement-target-missing", {"replacements": [STRAY_REPLACEMENT]}, {}),
    ],
)
def test_what_only_later_releases_refuse_is_built_beside_its_failure(code, fields, others):
    built = build_files(files_of(fields, others))

    assert (built.failure.code, built.failure.depends_on_release) == (code, True)
    assert [resource.name for resource in built.resources] == ["settings"]


def test_encrypted_input_gets_a_stand_in_hash_that_follows_it():
    def built(cipher):
        fields = {"resources": [], "secretGenerator": [{"name": "s", "envs": ["a.env", "b.env"]}]}
        envs = {f"{k}.env": f"{k}=ENC[AES256_GCM,data:{cipher}]\nsops_version=3" for k in "ab"}
        return outcome(build_files(files_of(fields, envs)))

    assert built("one") == built("one") != built("two")
    assert built("one")[1] == [("encrypted-input", False)]


def test_a_replacement_reaches_into_yaml_text():
    target = {"select": {}, "fieldPaths": ["data.a.c"]}
    fields = {"replacements": [{"sourceValue": "new", "targets": [target]}]}
    manifest = {"a.yaml": SETTINGS.replace("a: b", "a: 'c: old'")}

    assert build_files(files_of(fields, manifest)).resources[0].data["data"] == {"a": "c: new"}


def test_a_pattern_cannot_stall_the_build():
    patch = {"target": {"name": "(a+)+b"}, "patch": "- {op: remove, path: /gone}"}
    manifest = {"a.yaml": SETTINGS.replace("settings", "a" * 200)}

    assert outcome(build_files(files_of({"patches": [patch]}, manifest))) == (["a" * 200], [])


def chain(length, fields_of):
    files = {
        f"d{n}/kustomization.yaml": json.dumps(fields_of(f"../d{n + 1}")) for n in range(length)
    }
    last = {**fields_of(""), "resources": ["../a.yaml"], "components": []}
    return {**files, f"d{length}/kustomization.yaml": json.dumps(last)}


def doubling(levels):
    files = chain(levels, lambda below: {"resources": [f"{below}x", f"{below}y"]})
    for level in range(1, levels + 1):
        for side in "xy":
            fields = {"resources": [f"../d{level}"], "namePrefix": side}
            files[f"d{level}{side}/kustomization.yaml"] = json.dumps(fields)
    return files


def operations(items):
    return {"patches": [{"target": {}, "patch": json.dumps(items)}]}


MANY = "\n---\n".join(SETTINGS.replace("settings", f"c{n}") for n in range(50))
PAST_A_LIMIT = {
    "MiB": ({}, {"a.yaml": "#" * 20_000}),
    "levels": ({}, {"a.yaml": "[" * 300}),
    "directories": ({"resources": ["d0"]}, chain(70, lambda below: {"resources": [below]})),
    "objects": ({"resources": ["d0"]}, doubling(25)),
    "components": (
        {"resources": [], "components": ["d0"]},
        {
            **chain(40, lambda below: {"kind": "Component", "components": [below, below]}),
            "a.yaml": "",
        },
    ),
    "nodes": (operations([{"op": "copy", "from": "", "path": f"/{n}"} for n in range(60)]), {}),
    "nests": (operations([{"op": "copy", "from": "/data", "path": "/data/a"}] * 210), {}),
    "steps": ({"commonLabels": {f"k{n}": "v" for n in range(200)}}, {"a.yaml": MANY}),
}


@pytest.mark.parametrize("word", PAST_A_LIMIT)
def test_a_build_past_a_limit_is_a_gap_that_names_it(word, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 19_000)
    monkeypatch.setattr(limits, "OBJECTS_PER_CLUSTER", 100)
    monkeypatch.setattr(limits, "YAML_NODES", 100_000)
    monkeypatch.setattr(accumulate, "COMPONENTS_PER_DIRECTORY", 100)
    monkeypatch.setattr(accumulator, "WORKED_NODES", 10_000)

    built = build_files(files_of(*PAST_A_LIMIT[word]))

    assert built.failure is None
    assert built.gaps[0].code == "limit"
    assert word in built.gaps[0].message
    assert built.gaps[0].message.startswith(built.gaps[0].place.path)


def test_a_base_is_built_again_only_when_its_files_change():
    memory = Memory()
    base = {"base/kustomization.yaml": "{resources: [../a.yaml], namePrefix: x}"}

    def first(others):
        files = files_of({"resources": ["base"]}, {**base, **others})
        return build_in(tree_of(files, memory)).resources[0]

    assert first({}) is first({"README.md": "new"})
    assert first({"a.yaml": SETTINGS.replace("settings", "other")}).name == "xother"


@pytest.mark.parametrize("target", [{"name": "c7"}, {"name": "c7.*"}, {"labelSelector": "a=c7"}])
def test_a_patch_looks_only_at_objects_that_may_match(target):
    objects = MANY.replace("{name: c7}", "{name: c7, labels: {a: c7}}")
    gathered = accumulator.Accumulator(tree_of({"a.yaml": objects}))
    gathered.add(resources_of(gathered.tree, "a.yaml"), None)
    selector = read_patches([{"target": target}], Place("", ""))[0].target

    assert [found.name for _, found in gathered.candidates(selector.clues())] == ["c7"]


@pytest.mark.parametrize("seed", range(60))
def test_damaged_input_never_raises_and_is_never_changed(seed):
    chance = random.Random(seed)
    files = overlay_tree(seed)
    path = chance.choice(sorted(files))
    files[path] = yaml.safe_dump_all(damaged(list(parse(files[path].encode()).documents), chance))
    tree = tree_of(files)
    parsed = [tree.derive(blob, parse) for blob in tree.files.values()]
    before = copy.deepcopy(parsed)

    built = build_in(tree, "top")

    assert parsed == before
    assert not (built.failure and built.resources) or built.failure.depends_on_release
    assert all(r.place_of("metadata", "labels", "tier").path in files for r in built.resources)


def damaged(data, chance):
    def part(value):
        is_hit = chance.random() < 0.05
        return chance.choice([None, 1, "", "a", [], [1], {}]) if is_hit else damaged(value, chance)

    if isinstance(data, dict):
        return {key: part(value) for key, value in data.items()}
    return list(map(part, data)) if isinstance(data, list) else data
