"""The record of what a build read, and builds that draw on several snapshots."""

import random

import pytest

from prunelint.files import Memory, overlay
from prunelint.flux.builds.render import Options, render
from prunelint.flux.sources.artifact import including, subfolder
from trees import tree_of


def config_map(name):
    return f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}"


FILES = {
    "app/kustomization.yaml": "{resources: [../base], patches: [{path: patch.yaml}], "
    "configMapGenerator: [{name: env, envs: [app.env]}]}",
    "app/patch.yaml": config_map("a"),
    "app/app.env": "A=1",
    "app/unlisted.yaml": config_map("unlisted"),
    "base/kustomization.yaml": "resources: [a.yaml]",
    "base/a.yaml": config_map("a"),
    "scanned/deep/b.yaml": config_map("b"),
    "scanned/README.md": "",
}


def built(tree, path):
    return render(tree, path, None, None, Options())


def test_the_inputs_of_a_build_are_recorded_again_when_it_is_reused():
    tree = tree_of(FILES)
    expected = {path for path in FILES if "unlisted" not in path and "scanned" not in path}
    for _ in range(2):
        assert tree.record(lambda: built(tree, "app"))[1].used == expected


def test_inputs_are_named_by_their_path_in_the_repository():
    tree = tree_of(FILES)
    _, reads = tree.record(lambda: built(subfolder(tree, "scanned"), ""))
    assert reads.used == {"scanned/deep/b.yaml"}


def test_a_build_that_fails_has_used_the_files_before_the_failure():
    tree = tree_of({**FILES, "base/kustomization.yaml": "resources: [a.yaml, gone.yaml]"})
    result, reads = tree.record(lambda: built(tree, "base"))
    assert result.failure.code == "missing-file"
    assert reads.used == {"base/kustomization.yaml", "base/a.yaml"}


def test_a_build_spans_a_pinned_snapshot_with_another_object_store():
    memory = Memory()
    own = tree_of({"a.yaml": config_map("a"), "b.yaml": config_map("b")}, memory)
    first, second = (tree_of({"c.yaml": config_map(name)}, memory).pinned("v1") for name in "cd")

    def pins(tree, library):
        view = including(tree, [(library, "", "lib")])
        result, reads = tree.record(lambda: built(view, ""))
        assert reads.used == tree.files.keys()
        return {each.name: each.place_of("kind").pin for each in result.resources}

    assert pins(own, first) == {"a": "", "b": "", "c": "v1"}
    assert pins(own.changed({"b.yaml": None}), first) == {"a": "", "c": "v1"}
    assert pins(own, second) == {"a": "", "b": "", "d": "v1"}


def is_note(path):
    return path.endswith(".md")


def test_a_search_of_the_whole_snapshot_is_a_read():
    before = tree_of(FILES)
    after = before.changed({"far/away.md": before.blob("app/app.env")})
    for tree in (before, after):
        found, reads = tree.record(lambda t=tree: t.remember("notes", lambda: t.select(is_note)))
        assert len(found) == 1 + (tree is after)
    assert after.changes_since(before).touch(reads)


@pytest.mark.parametrize("path", ["app", "scanned", "missing/deep"])
def test_a_build_is_the_same_wherever_its_reads_are(path):
    choose = random.Random(path)
    names = [*FILES, "app/new.yaml", "scanned/new/c.yaml", "missing/deep/d.yaml", "other/e.yaml"]
    before = tree_of(FILES)
    result, reads = before.record(lambda: built(before, path))
    answers = set()
    for _ in range(80):
        edits = {name: choose.choice([None, config_map("z")]) for name in choose.sample(names, 2)}
        after = tree_of({name: text for name, text in (FILES | edits).items() if text is not None})
        differs = after.changes_since(before).touch(reads)
        answers.add(differs)
        assert differs or built(after, path)[1:] == result[1:]
        assert differs or [r.data for r in built(after, path)[0]] == [r.data for r in result[0]]
    assert answers == {True, False}


def test_a_large_snapshot_shares_its_files_and_answers_like_a_small_one(monkeypatch):
    monkeypatch.setattr(overlay, "LARGE", 4)
    monkeypatch.setattr(overlay, "MOST_EDITS", 12)
    choose = random.Random(1)
    names = [f"{top}/{folder}/{name}.md" for top in "ab" for folder in "cd" for name in "ef"]
    expected = dict.fromkeys(names, "0")
    history = [(tree_of({}).changed(expected), expected)]
    for step in range(60):
        edits = {name: choose.choice([None, str(step)]) for name in choose.sample(names, 2)}
        expected = {name: blob for name, blob in (expected | edits).items() if blob}
        history.append((history[-1][0].changed(edits), expected))
    assert not all(isinstance(snapshot.files, dict) for snapshot, _ in history)
    for snapshot, files in history:
        fresh = tree_of({}).changed(files)
        assert snapshot.files == files and len(snapshot.files) == len(files)
        assert snapshot.select(is_note) == fresh.select(is_note)
        assert not snapshot.changes_since(fresh).paths
        for directory in ("", "a", "a/c", "b/d"):
            assert snapshot.entries(directory) == fresh.entries(directory)
            assert snapshot.is_directory(directory) == fresh.is_directory(directory)
