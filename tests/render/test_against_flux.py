"""Each case is built by prunelint and by the real flux, and the objects are compared whole."""

import random

import pytest
import yaml

from fleet import PROJECT
from flux_oracle import compare, kustomization, manifest, render_in, tree_with
from prunelint.flux.sources.artifact import ignoring
from prunelint.manifests.reader import parse
from trees import tree_of_folder

A, B = manifest("a"), manifest("b")
COMPONENT = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
EXTRA = {"x/kustomization.yaml": {**COMPONENT, "resources": ["b.yaml"]}, "x/b.yaml": B}
LOCAL = {"annotations": {"config.kubernetes.io/local-config": "true"}}
OPTED_OUT = {"labels": {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}}
DELETE_A = yaml.safe_dump({**A, "$patch": "delete"})
VARIABLES = {"postBuild": {"substitute": {"V": "b", "NUMBER": "12"}}}


def listing(*resources, **fields):
    return {"app/kustomization.yaml": {"resources": list(resources), **fields}, "app/a.yaml": A}


# The files, the spec, and the objects or the code of the failure.
CASES = {
    "scan": (
        {
            "app/a.yaml": A,
            "app/.hidden/b.yml": B,
            "app/c.json": manifest("c"),
            "app/d.YAML": manifest("d"),
            "app/dir.yaml/git@host:e.yaml": manifest("e"),
            "app/empty.yaml": "# nothing\n",
            "app/sub/Kustomization": {"resources": ["f.yaml"]},
            "app/sub/f.yaml": manifest("f"),
            "app/sub/unlisted.yaml": "no: object",
        },
        {},
        "web/a web/b web/e web/f",
    ),
    "scan-meets-values": ({"app/values.yaml": "replicas: 1"}, {}, "not-an-object"),
    "scan-meets-a-duplicate": ({"app/a.yaml": A, "app/b.yaml": A}, {}, "duplicate-id"),
    "scan-finds-nothing": ({"app/README.md": ""}, {}, ""),
    "scan-finds-nothing-but-a-component-adds": (
        {"app/README.md": "", **EXTRA},
        {"components": ["../x"]},
        "_placeholder/b",
    ),
    "path-missing": ({"a.yaml": A}, {}, "path-not-found"),
    "path-is-a-file": ({"app": A}, {}, "path-not-found"),
    "file-of-no-bytes": ({"app/kustomization.yaml": "", "app/a.yaml": A}, {}, ""),
    "misspelt-key": ({"app/kustomization.yaml": "resource: [a.yaml]", "app/a.yaml": A}, {}, ""),
    "two-files": ({**listing(), "app/Kustomization": ""}, {}, "several-kustomization-files"),
    "spec-replaces-names": (
        listing("a.yaml", namespace="file", namePrefix="file-", nameSuffix="-file"),
        {"targetNamespace": "spec", "namePrefix": "spec-"},
        "spec/spec-a-file",
    ),
    "namespace-renamed": (
        {"app/a.yaml": {**manifest("a", "Namespace"), "metadata": {"name": "a"}}},
        {"targetNamespace": "spec"},
        "/spec",
    ),
    "patch-deletes": (
        {"app/a.yaml": A, "app/b.yaml": B},
        {"patches": [{"patch": DELETE_A}]},
        "web/b",
    ),
    "patch-without-target": (
        {"app/b.yaml": B},
        {"patches": [{"patch": DELETE_A}]},
        "patch-target-missing",
    ),
    "patch-options-are-not-in-the-api": (
        {"app/a.yaml": A},
        {
            "patches": [
                {
                    "patch": yaml.safe_dump(B),
                    "target": {"kind": "ConfigMap"},
                    "options": {"allowNameChange": True},
                }
            ]
        },
        "web/a",
    ),
    "component": ({"app/a.yaml": A, **EXTRA}, {"components": ["../x"]}, "web/a web/b"),
    "component-missing": ({"app/a.yaml": A}, {"components": ["../x"]}, "missing-file"),
    "component-may-be-missing": (
        {"app/a.yaml": A, **EXTRA},
        {"components": ["../gone", "../x"], "ignoreMissingComponents": True},
        "web/a web/b",
    ),
    "component-absolute": ({"app/a.yaml": A}, {"components": ["/x"]}, "invalid-kustomization"),
    "images": (
        {
            **listing("a.yaml", images=[{"name": "web", "newName": "old", "newTag": "1"}]),
            "app/a.yaml": manifest("a", "Pod", spec={"containers": [{"image": "web:0"}]}),
        },
        {"images": [{"name": "web", "newName": "new", "newTag": "2"}]},
        "web/a",
    ),
    "dropped": (
        {
            "app/a.yaml": manifest("a", metadata=LOCAL),
            "app/k.yaml": manifest("k", "Kustomization", "kustomize.config.k8s.io/v1beta1"),
            "app/l.yaml": manifest("l", "AllowList", "example.com/v1"),
            "app/n.yaml": manifest(12),
        },
        {},
        "web/l",
    ),
    "items-of-any-kind": ({"app/a.yaml": manifest("a", "Box", "x/v1", items=[B])}, {}, "web/b"),
    "common-metadata": (
        {"app/a.yaml": manifest("a", metadata={"labels": {"own": "x", "both": "own"}})},
        {"commonMetadata": {"labels": {"both": "${V}"}, "annotations": {"a": "b"}}, **VARIABLES},
        "web/a",
    ),
    "variable-names": ({"app/a.yaml": manifest("a-${V}-${W:=c}${X}")}, VARIABLES, "web/a-b-c"),
    "variable-empties-a-name": ({"app/a.yaml": manifest("${X}")}, VARIABLES, ""),
    "variable-makes-a-number": ({"app/a.yaml": manifest("${NUMBER}")}, VARIABLES, ""),
    "variable-collides": (
        {"app/a.yaml": manifest("${V}"), "app/b.yaml": B},
        VARIABLES,
        "duplicate-id",
    ),
    "variable-malformed": ({"app/a.yaml": manifest("${V.x}")}, VARIABLES, "substitution"),
    "opted-out": ({"app/a.yaml": manifest("${V.x}", metadata=OPTED_OUT)}, VARIABLES, "web/${V.x}"),
    "no-variables": ({"app/a.yaml": manifest("${V:=a}")}, {"postBuild": {}}, "web/${V:=a}"),
    "bad-variable-name": (
        {"app/a.yaml": A},
        {"postBuild": {"substitute": {"a-b": ""}}},
        "substitution",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_case(name, tmp_path):
    files, spec, expected = CASES[name]
    built = compare(tree_with(files), kustomization(**spec), tmp_path)
    names = " ".join(sorted(f"{each.namespace}/{each.name}" for each in built.resources))
    assert (built.failure.code if built.failure else names) == expected
    assert not built.gaps


def test_strict_substitution_fails_on_an_unset_variable(tmp_path):
    tree = tree_with({"app/a.yaml": manifest("a${X}")})
    assert compare(tree, kustomization(**VARIABLES), tmp_path, strict=True).failure


TEXTS = [
    "@",
    "x@",
    '"@"',
    "'@'",
    "*.@",
    "@: x",
    "@ #x",
    " @",
    "-@",
    "a\n@ z\n",
    "a \n@",
    "\t@",
    "@😀",
]
VALUES = [
    *("true", "no", "On", "null", "~", "", "00", "010", "1e3", "0x1F", "1_000", "1.10", "1:30"),
    *("2024-02-03", '"5"', "'a''b'", "it's", 'a"b', "a\\tb", "a\\qb", "[a, on]", "{a: 1}", "[a"),
    *("a: b", "- a", "a #b", "#a", " a ", "*a", "&a b", "!x a", "@a", "|", "--- a", "a\nb", "é"),
]


def test_a_value_is_read_back_as_flux_reads_it(tmp_path):
    variables = {f"V{index}": value for index, value in enumerate(VALUES)}
    document = kustomization(postBuild={"substitute": variables})
    texts = [text.replace("@", f"${{{name}}}") for text in TEXTS for name in variables]
    shapes = [shape for text in texts for shape in ({"k": text}, [text])]
    shapes += [{f"k${{{name}}}": "v"} for name in variables if " #" not in variables[name]]
    shapes += [{"${V1}": "v"}, {"${V7}": "v"}]
    accepted, refused = [], []
    for shape in shapes:
        tree = tree_with({"app/a.yaml": manifest("a", spec=shape)})
        (refused if render_in(tree, document).failure else accepted).append(shape)
    assert len(accepted) > 800
    tree = tree_with({"app/a.yaml": manifest("a", spec=accepted)})
    assert compare(tree, document, tmp_path).resources
    for shape in random.Random(1).sample(refused, 20):
        compare(tree_with({"app/a.yaml": manifest("a", spec=shape)}), document, tmp_path)


def test_the_kustomizations_of_the_rendering_scenarios(make_fleet, tmp_path):
    scenarios = yaml.safe_load((PROJECT / "fixtures/scenarios/rendering.yaml").read_bytes())
    seen = set()
    for scenario in [{}, *scenarios]:
        fleet = make_fleet(scenario.get("before"))
        for edits in [{}, *scenario.get("commits", []), scenario.get("after", {})]:
            fleet.edit(edits)
            tree = ignoring(tree_of_folder(fleet.path), None, (".sourceignore",))
            if any(b"?ref=" in tree.read(blob) for blob in _blobs(tree, "apps")):
                continue  # flux would fetch it
            for document in _kustomizations(tree):
                built = render_in(tree, document)
                outcome = repr((document, [each.data for each in built.resources], built.failure))
                if outcome not in seen:
                    seen.add(outcome)
                    compare(tree, document, tmp_path / str(len(seen)))
    assert len(seen) > 50


def _blobs(tree, directory):
    for path in [f"{directory}/{name}" for name in tree.entries(directory)]:
        yield from [tree.blob(path)] if tree.blob(path) else _blobs(tree, path)


def _kustomizations(tree):
    return [
        document
        for blob in _blobs(tree, "clusters")
        for document in parse(tree.read(blob)).documents
        if document.get("apiVersion", "").startswith("kustomize.toolkit.fluxcd.io/")
        if isinstance(document["spec"]["prune"], bool)
    ]
