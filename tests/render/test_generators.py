"""ArtifactGenerators. The expected answers are from source-watcher's code; it was not run."""

import json

import pytest
import yaml

from prunelint.files import files_under
from prunelint.flux.sources.generator import generated, outputs
from prunelint.kustomize.resource import Resource
from prunelint.manifests.place import Place
from prunelint.model.inventory import declare
from prunelint.model.versions import parse_range
from trees import tree_of


def generator(*copies, name="out", **spec):
    spec["sources"] = [{"alias": "repo", "kind": "GitRepository", "name": "repo"}]
    spec["artifacts"] = [{"name": name, "copy": list(copies)}]
    manifest = {
        "apiVersion": "source.extensions.fluxcd.io/v1beta1",
        "kind": "ArtifactGenerator",
        "metadata": {"name": "apps", "namespace": "flux-system"},
        "spec": spec,
    }
    return declare(Resource.of(manifest, Place("generator.yaml", "")), "")


def copy(source, target="", **more):
    return {"from": f"@repo/{source}", "to": f"@artifact/{target}", **more}


def artifact(declared, files, flux="2.9.0"):
    tree = tree_of(files)
    key = outputs(declared, lambda _: tree)[0].key
    return generated(key, declared, lambda _: tree, parse_range(flux))


def paths(tree):
    return {path for path, _ in files_under(tree, "")}


def test_a_path_pattern_names_and_labels_an_artifact_for_each_folder():
    files = dict.fromkeys(["apps/My-Shop-eu/prod/a.yaml", "apps/db/prod/a.yaml", "apps/x-y/a"], "")
    declared = generator(
        copy("apps/{app}-{region}/{env}/**"),
        name="{app}-{env}",
        pathPattern="@repo/apps/{app}-{region}/{env}",
        commonMetadata={"labels": {"team": "shop", "env": "overridden"}},
    )
    (output,) = outputs(declared, lambda _: tree_of(files))
    assert output.key.id.name == "my-shop-prod"
    assert output.labels == {
        "team": "shop",
        "app": "my-shop",
        "region": "eu",
        "env": "prod",
        "app.kubernetes.io/managed-by": "source-watcher",
    }
    assert paths(artifact(declared, files)) == {"a.yaml"}
    assert outputs(declared, lambda _: None) is None


@pytest.mark.parametrize("folder", ["Web", "_old"])
def test_a_repeated_or_invalid_name_leaves_every_artifact_in_doubt(folder):
    declared = generator(copy("apps/{app}/**"), name="{app}", pathPattern="@repo/apps/{app}")
    (caveat,) = artifact(declared, {"apps/web/a": "", f"apps/{folder}/a": ""}).caveats
    assert "updates no artifact" in caveat.message


@pytest.mark.parametrize(
    ("source", "exclude", "in_old", "in_new"),
    [
        ("app/**", "extra/**", True, False),
        ("app/**", "app/extra/deep/*", True, False),
        ("app/**", "deep/*", False, True),
        ("app/**", "app/extra", False, False),
        ("app/**", "*.txt", False, False),
        ("app", "extra/**", False, False),
        ("app", "app/extra/**", True, False),
    ],
)
def test_what_is_excluded_depends_on_the_release(source, exclude, in_old, in_new):
    files = {"app/a.yaml": "", "app/extra/deep/b.txt": ""}
    declared = generator(copy(source, exclude=[exclude]))
    found = [len(paths(artifact(declared, files, flux))) == 2 for flux in ("2.8.8", "2.9.0")]
    assert found == [in_old, in_new]
    assert bool(artifact(declared, files, "2.x").caveats) == (in_old != in_new)


def test_a_merge_joins_mappings_replaces_lists_and_does_not_descend_into_folders():
    files = {
        "base/v.yaml": "a: {b: 1, c: [1]}\n---\nd: 1",
        "base/sub/v.yaml": "a: 1",
        "prod/v.yaml": "a: {c: [2]}",
        "prod/sub/v.yaml": "b: 1",
    }
    tree = artifact(generator(copy("base/**"), copy("prod/**", strategy="Merge")), files)
    assert json.loads(tree.read(tree.blob("v.yaml"))) == {"a": {"b": 1, "c": [2]}, "d": 1}
    assert yaml.safe_load(tree.read(tree.blob("sub/v.yaml"))) == {"b": 1}
    assert tree.snapshots[0].record(lambda: tree.use("v.yaml"))[1].used == {
        "base/v.yaml",
        "prod/v.yaml",
    }


def test_an_archive_is_not_extracted_and_a_change_to_it_shows():
    declared = generator(copy("app.tgz", strategy="Extract"))
    one, other = (artifact(declared, {"app.tgz": content}).caveats for content in "ab")
    assert one[0].subject == other[0].subject
    assert not one[0].signatures <= other[0].signatures
