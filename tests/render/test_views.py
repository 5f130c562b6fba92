import random
import subprocess
import tarfile

import pytest

from programs import program
from prunelint.errors import InputError
from prunelint.files import SUBMODULE, Memory, join
from prunelint.flux.sources.artifact import assembled, ignoring, including, sparse, subfolder
from prunelint.flux.sources.copies import Copy
from trees import tree_of

REPO = [
    "apps/web/a.yaml",
    "apps/web/README.md",
    "apps/web/sub/b.yaml",
    "apps/db/c.yaml",
    "top.yaml",
]


def tree_with(paths, **options):
    return tree_of({path: path for path in paths}, **options)


def listed(tree, directory=""):
    """Every file, and every empty directory with a final slash, found by listing."""
    found = set()
    for name in tree.entries(directory):
        path = join(directory, name)
        assert tree.is_directory(path) != bool(tree.blob(path)), path
        found |= {path} if tree.blob(path) else listed(tree, path) or {f"{path}/"}
    return found


def test_the_default_list_hides_tooling_and_pictures():
    hidden = [".github/ci.yaml", "a/.sops.yaml", "a/x.png", "a/.gitignore", "cloudbuild.yaml"]
    view = ignoring(tree_with([*hidden, "a/github/x.sops.yaml", "a/.github"]), None, ())
    assert listed(view) == {"a/github/x.sops.yaml", "a/.github"}
    assert not any(map(view.blob, hidden))
    assert not view.is_directory(".github")


def test_one_pattern_switches_the_default_list_off():
    tree = tree_with([".sops.yaml", ".gitignore", "a.md"])
    assert listed(ignoring(tree, "*.md", ())) == {".sops.yaml"}
    assert listed(ignoring(tree, "# only a comment\n\n", ())) == {"a.md"}


def test_a_deeper_ignore_file_wins_and_the_spec_wins_over_both():
    ignore_files = {"a/.sourceignore": "!/x.yaml\r\n!y.yaml\r\n", ".sourceignore": "*.yaml\n.s*\n"}
    tree = tree_of({**ignore_files, **dict.fromkeys(["x.yaml", "a/x.yaml", "a/y.yaml"], "")})
    assert listed(ignoring(tree, "y.yaml", tuple(ignore_files))) == {"a/x.yaml"}


def test_a_file_can_be_taken_back_from_an_ignored_directory():
    view = ignoring(tree_with(REPO), "/*\n!/apps/**/b.yaml", ())
    assert listed(view) == {"apps/web/sub/b.yaml"}
    assert not view.is_directory("apps/db")


def test_a_directory_whose_files_are_all_ignored_stays():
    assert ignoring(tree_with(REPO), "*.yaml", ()).is_directory("apps/db")


def test_an_ignored_submodule_is_no_gap():
    tree = tree_with(REPO).changed({"vendor": SUBMODULE})
    assert ignoring(tree, None, ()).unreadable("vendor/x") == "a submodule"
    assert ignoring(tree, "vendor/", ()).unreadable("vendor/x") is None


def test_too_many_patterns_are_refused():
    with pytest.raises(InputError, match="limit of 2000 patterns"):
        ignoring(tree_with(REPO), "x\n" * 2001, ())


@pytest.mark.parametrize("seed", range(20))
def test_flux_leaves_the_same_files_out_of_an_artifact(seed, tmp_path):
    chance = random.Random(seed)
    folders, names = ["a", "b", "ab"], ["x.yaml", "y.md", "c"]
    paths = {
        "/".join([*chance.choices(folders, k=chance.randrange(4)), chance.choice(names)])
        for _ in range(50)
    }
    parts = [*folders, *folders, *names, "*", "**", "**", "*.yaml", "?", "[a-b]", "[^a]*", "a**"]
    patterns = [
        chance.choice(["", "", "!"])
        + chance.choice(["", "/"])
        + "/".join(chance.choices(parts, k=chance.randint(1, 3)))
        + chance.choice(["", "", "/"])
        for _ in range(6)
    ]
    for path in paths:
        (tmp_path / "in" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / path).touch()
    command = ["build", "artifact", "-p", "in", "-o", "out.tgz", "--ignore-paths"]
    subprocess.run(
        [program("flux"), *command, ",".join(patterns)],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    with tarfile.open(tmp_path / "out.tgz") as archive:
        members = [member for member in archive if member.name != "."]
    view = ignoring(tree_with(paths), "\n".join(patterns), ())
    ours = {path for path in listed(view) if not path.endswith("/")}
    assert ours == {member.name for member in members if member.isfile()}, patterns
    assert all(view.is_directory(member.name) for member in members if member.isdir())


def test_a_subfolder_becomes_the_top():
    view = subfolder(tree_with(REPO), "./apps/web/")
    assert listed(view) == {"a.yaml", "README.md", "sub/b.yaml"}
    assert view.origin("sub/b.yaml") == "apps/web/sub/b.yaml"
    assert view.origin("missing.yaml") == "apps/web/missing.yaml"
    assert view.read(view.blob("a.yaml")) == b"apps/web/a.yaml"


def test_a_sparse_checkout_keeps_only_its_directories():
    view = sparse(tree_with(REPO), ("./apps/db", "apps/web/sub"))
    assert listed(view) == {"apps/db/c.yaml", "apps/web/sub/b.yaml"}
    assert view.blob("top.yaml") is None


@pytest.mark.parametrize(
    ("copy", "expected"),
    [
        (("apps/web/**", "site/"), {"site/a.yaml", "site/README.md", "site/sub/b.yaml"}),
        (("apps/db/", "site/"), {"site/db/c.yaml"}),
        (("apps/db", "site"), {"site/db/c.yaml"}),
        (("top.yaml", "site/"), {"site/top.yaml"}),
        (("top.yaml", ""), {"top.yaml"}),
        (("top.yaml", "site/new.yaml"), {"site/new.yaml"}),
        (("apps/web/*.yaml", "site"), {"site/apps/web/a.yaml"}),
        (("apps/*/sub/**", ""), {"apps/web/sub/b.yaml"}),
        (("**", "", ("apps/web",)), {"apps/db/c.yaml", "top.yaml"}),
        (("apps/web/**", "", ("*.{md,txt}", "sub/**")), {"a.yaml"}),
        (("apps/web", "", ("**/*.yaml",)), {"web/README.md", "web/sub/"}),
        (("top.yaml", "", ("*.yaml",)), set()),
    ],
)
def test_a_copy_lands_where_source_watcher_puts_it(copy, expected):
    assert listed(assembled([Copy(tree_with(REPO), *copy)])) == expected


def test_a_later_copy_wins_and_a_file_goes_into_a_directory_that_exists():
    tree = tree_with(REPO)
    sources = [("apps/web/**", "site/"), ("top.yaml", "site/a.yaml"), ("top.yaml", "site/sub")]
    view = assembled([Copy(tree, *source) for source in sources])
    assert view.origin("site/a.yaml") == view.origin("site/sub/top.yaml") == "top.yaml"
    assert view.blob("site/a.yaml") == tree.blob("top.yaml")


@pytest.mark.parametrize("missing", ["gone", "gone/**", "apps/*/*.json"])
def test_there_is_no_artifact_when_a_copy_finds_nothing(missing):
    tree = tree_with(REPO)
    view = assembled([Copy(tree, "apps/**", ""), Copy(tree, missing, "")])
    assert not view.is_directory("")


def test_what_a_foreign_source_may_supply_is_unreadable():
    view = assembled([Copy(None, "base/**", "site/"), Copy(tree_with(REPO), "top.yaml", "site/")])
    assert view.unreadable("site/x.yaml") == "copied from another source"
    assert view.unreadable("site") == "copied from another source"
    assert view.unreadable("site/top.yaml") is None
    assert view.unreadable("elsewhere") is None


def test_an_include_adds_to_the_repository():
    tree = tree_with(REPO)
    view = including(subfolder(tree, "apps/db"), [(tree, "apps/web/sub", "x/y"), (None, "", "z")])
    assert view.entries("") == ("c.yaml", "x", "z")
    assert view.origin("x/y/b.yaml") == "apps/web/sub/b.yaml"
    assert view.unreadable("z/any") == "copied from another source"


VIEWS = [
    lambda tree: ignoring(tree, None, ()),
    lambda tree: ignoring(tree, "/*\n!/apps/db/*.yaml", ()),
    lambda tree: subfolder(tree, "apps"),
    lambda tree: subfolder(ignoring(tree, "*.md", ()), "apps"),
    lambda tree: sparse(tree, ("apps/db",)),
    lambda tree: assembled([Copy(tree, "apps/*/*.yaml", "")]),
    lambda tree: including(subfolder(tree, "apps/web"), [(tree, "apps/db", "db")]),
]


def test_a_remembered_result_is_kept_apart_by_view_and_follows_the_files():
    before = tree_with(REPO, memory=Memory())
    after = before.changed({"apps/db/new.yaml": before.blob("top.yaml")})
    builds = []
    for tree in (before, after, before):
        for view in [make(tree) for make in VIEWS]:
            result = view.remember("key", lambda view=view: builds.append(1) or listed(view))
            assert result == listed(view)
    assert len(builds) == 2 * len(VIEWS)
