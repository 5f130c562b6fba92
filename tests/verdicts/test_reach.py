"""Which changes are passed without a build, and that no build reads what the filter passes."""

import random

import pytest

from generated_fleets import GeneratedFleet
from prunelint.analysis.project import Project, Selection
from prunelint.analysis.reach import Reach
from prunelint.config.settings import Settings
from prunelint.flux.desired_state import desired_state
from prunelint.git.repository import Repository

NOTES = {"apps/db/NOTES.md": "Old\n"}
EDIT = {"apps/db/NOTES.md": "New\n"}
LISTING = "apps/db/kustomization.yaml"
GENERATOR = {"configMapGenerator": [{"name": "notes", "files": ["text=NOTES.md"]}]}
ARTIFACTS = [{"apiVersion": "source.extensions.fluxcd.io/v1beta1", "kind": "ArtifactGenerator"}]
INCLUDE = '{"kind": "GitRepository", "spec": {"include": [{"repository": {}, "fromPath": "x"}]}}'
DESCRIPTION = "apiVersion: x/v1\nkind: CustomResourceDefinition\nspec: {fromPath: x}\n"


def values(*names):
    return {**NOTES, "release.yaml": [{"spec": {"chart": {"spec": {"valuesFiles": list(names)}}}}]}


CHANGES = {
    "an edit": (NOTES, EDIT, False),
    "a removal beside other files": (NOTES, {"apps/db/NOTES.md": None}, False),
    "a hidden file of another tool": ({}, {".gitignore": "*.pyc\n"}, False),
    "the last file of a directory": ({"apps/old/NOTES.md": "x"}, {"apps/old": None}, True),
    "the first file of a directory": ({}, {"apps/new/NOTES.md": "x"}, True),
    "a generator's input": ({**NOTES, LISTING: GENERATOR}, EDIT, True),
    "the namesake of a generator's input": ({LISTING: GENERATOR}, {"NOTES.md": "x"}, False),
    "a name written with an escape": (
        {**NOTES, LISTING: 'resources: ["NOT\\x45S.md"]'},
        EDIT,
        True,
    ),
    "what a plugin may name": ({**NOTES, LISTING: {"generators": ["notes.conf"]}}, EDIT, True),
    "a plugin's field in capitals": ({**NOTES, LISTING: {"Transformers": ["t.yaml"]}}, EDIT, True),
    "what an artifact may rename": ({**NOTES, "artifacts.yaml": ARTIFACTS}, EDIT, True),
    "an include in a listed file of any name": (
        {**NOTES, "apps/db/source.txt": INCLUDE, LISTING: {"resources": ["source.txt"]}},
        EDIT,
        True,
    ),
    "an include written with an escape": (
        {**NOTES, "source.yaml": '"from\\x50ath": x'},
        EDIT,
        True,
    ),
    "a CRD that describes an include": ({**NOTES, "crd.yaml": DESCRIPTION}, EDIT, False),
    "a file of a chart": ({**NOTES, "apps/Chart.yaml": "name: apps\n"}, EDIT, True),
    "a chart's archive": ({}, {"apps/chart.tgz": "x"}, True),
    "a chart's values": (values("./apps/db/NOTES.md"), EDIT, True),
    "values that a variable names": (values("${NAME}"), EDIT, True),
    "beside a chart's values": (values("values.yaml"), EDIT, False),
    "ignore rules": ({}, {"apps/.sourceignore": "web\n"}, True),
    "the settings": ({}, {".prunelint": "fail-on: never\n"}, True),
    "a file that becomes a directory": (
        {"apps/db/x": "x"},
        {"apps/db/x": None, "apps/db/x/y": "y"},
        True,
    ),
}


@pytest.mark.parametrize(("before", "after", "reaches"), CHANGES.values(), ids=CHANGES)
def test_only_a_file_that_nothing_can_read_is_out_of_reach(make_fleet, before, after, reaches):
    fleet = make_fleet(before)
    fleet.commit(after)
    with Repository.open(fleet.path, isolated=True) as repository:
        assert Reach(*map(repository.snapshot, ("base", "HEAD"))).is_nothing is not reaches


def an_object(kind, name):
    return f"apiVersion: v1\nkind: {kind}\nmetadata: {{name: {name}, namespace: db}}\n"


def plugin(kind, **settings):
    return [{"apiVersion": "builtin", "kind": kind, "metadata": {"name": "x"}, **settings}]


# Ways to have `shared/input.txt` read: the fields of a kustomization file, and the file's text.
INPUT, PATCH = "../../shared/input.txt", "- {op: add, path: /data/a, value: b}\n"
TARGET = {"kind": "ConfigMap"}
READERS = [
    ({"resources": ["settings.yaml", INPUT]}, an_object("Service", "extra")),
    ({"Bases": [INPUT]}, an_object("Service", "extra")),
    ({"patches": [{"path": INPUT, "target": TARGET}]}, PATCH),
    ({"patchesJson6902": [{"path": INPUT, "target": TARGET | {"name": "settings"}}]}, PATCH),
    ({"patchesStrategicMerge": [INPUT]}, an_object("ConfigMap", "settings")),
    ({"configMapGenerator": [{"name": "a", "files": [f"key={INPUT}"]}]}, "text\n"),
    ({"secretGenerator": [{"name": "a", "envs": [INPUT]}]}, "A=b\n"),
    ({"configurations": [INPUT]}, "images: []\n"),
    ({"crds": [INPUT]}, "{}\n"),
    ({"openapi": {"path": INPUT}}, "{}\n"),
    ({"replacements": [{"path": INPUT}]}, "[]\n"),
    ({"components": ["../../shared/component"]}, PATCH),
    ({"transformers": ["../../shared/patcher.yaml"]}, PATCH),
    ({"Generators": ["../../shared/generator.yaml"]}, "text\n"),
]
SHARED = {
    "shared/component/kustomization.yaml": {
        "kind": "Component",
        "patches": [{"path": "../input.txt", "target": TARGET}],
    },
    "shared/patcher.yaml": plugin("PatchTransformer", path=INPUT, target=TARGET),
    "shared/generator.yaml": plugin("ConfigMapGenerator", files=[INPUT]),
}


def hold_to_the_record(repository, paths):
    """Edits each path in turn. What the filter says is out of reach, no build may have read."""
    base = repository.snapshot("HEAD")
    (cluster,) = Project(repository, Settings(), Selection()).clusters(base)
    owners = desired_state(base, cluster).owners.values()
    passed = 0
    for path in paths:
        head = base.changed({path: repository.keep(base.read(base.files[path]) + b"\n# More\n")})
        reach = Reach(base, head)
        readers = [owner for owner in owners if path in owner.used]
        if reach.files is None:
            continue
        assert path in reach.files or not readers, path
        assert not any(reach.spares(owner.spec.path) for owner in readers), path
        for owner in owners:
            assert not (owner.inventory.children and reach.spares(owner.spec.path)), path
        if reach.is_nothing:
            passed += 1
            assert list(desired_state(head, cluster).owners.values()) == list(owners), path
    return passed, {path for owner in owners for path in owner.used}


def test_the_filter_knows_every_way_in_which_kustomize_reads_a_file(make_fleet):
    fleet = make_fleet(SHARED)
    for fields, content in READERS:
        listing = [{"resources": ["settings.yaml"], **fields}]
        fleet.commit({LISTING: listing, "shared/input.txt": content})
        with Repository.open(fleet.path, isolated=True) as repository:
            _, used = hold_to_the_record(repository, repository.snapshot("HEAD").files)
        assert "shared/input.txt" in used, fields


@pytest.mark.parametrize("seed", range(3))
def test_no_build_reads_what_the_filter_passes(tmp_path, seed):
    fleet, passed = GeneratedFleet.start(tmp_path / "fleet", seed), 0
    for _ in range(5):
        fleet.step(), fleet.step()
        with Repository.open(fleet.path, isolated=True) as repository:
            files = sorted(repository.snapshot("HEAD").files)
            passed += hold_to_the_record(repository, random.Random(seed).sample(files, 10))[0]
    assert passed
