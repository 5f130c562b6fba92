"""The index and the working tree. The oracle is the commit that Git makes of them."""

import os
import subprocess

import pytest

from clones import clone, every_byte, tripwire
from fleet import DROP_SERVICE, Fleet
from prunelint import limits
from prunelint.errors import InputError
from prunelint.files import SYMLINK, FileTooLarge

SERVICE = "apps/web/service.yaml"


def contents(tree):
    return {path: (blob, tree.blob(path) and tree.read(blob)) for path, blob in tree.files.items()}


@pytest.fixture
def assert_as_committed(opened):
    def check(fleet, folder="."):
        before = every_byte(fleet.path)
        seen = contents(opened(fleet, folder).working_tree())
        assert every_byte(fleet.path) == before
        assert seen == contents(opened(fleet).snapshot(fleet.commit()))

    return check


def make_stale(fleet):
    """Makes Git unsure, from their timestamps, whether the files have changed."""
    for path in fleet.git("ls-files", "-z").strip("\0").split("\0"):
        os.utime(fleet.path / path, (1, 1))


def test_the_index_holds_what_is_staged_and_nothing_else(fleet, opened):
    fleet.edit({**DROP_SERVICE, "new.yaml": "staged"})
    fleet.git("add", "--all")
    fleet.edit({"new.yaml": "edited since", "apps/db": None, "intended.yaml": "later"})
    fleet.git("add", "--intent-to-add", "intended.yaml")
    repository = opened(fleet, "clusters/prod")
    staged = repository.staged()
    assert staged.differences(repository.snapshot("HEAD")) == {SERVICE, "new.yaml"}
    assert staged.read(staged.blob("new.yaml")) == b"staged"
    assert repository.working_tree().blob("intended.yaml")


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_there_is_an_index_before_the_first_commit(tmp_path, opened, algorithm):
    fleet = Fleet(tmp_path)
    fleet.git("init", "--quiet", f"--object-format={algorithm}")
    fleet.edit({"a.yaml": "a", "b.yaml": "b"})
    assert opened(fleet).working_tree().files.keys() == {"a.yaml", "b.yaml"}
    fleet.git("add", "a.yaml")
    assert opened(fleet).staged().files == {"a.yaml": fleet.git("hash-object", "a.yaml")}


@pytest.mark.parametrize("folder", [".", "apps/db"])
@pytest.mark.parametrize("relative", [True, False])
def test_the_index_is_the_one_that_a_hook_is_given(fleet, opened, monkeypatch, folder, relative):
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/next" if relative else f"{fleet.path}/.git/next")
    for command in (["read-tree", "HEAD"], ["rm", "--quiet", "--cached", SERVICE]):
        subprocess.run(["git", *command], cwd=fleet.path, check=True)
    assert SERVICE not in opened(fleet, folder).staged().files


def test_an_index_with_conflicts_names_them(fleet, opened):
    fleet.git("switch", "--quiet", "--create", "topic")
    fleet.commit({SERVICE: "ours"})
    fleet.git("switch", "--quiet", "main")
    fleet.commit({SERVICE: "theirs"})
    subprocess.run(["git", "merge", "topic"], cwd=fleet.path, capture_output=True)
    for ask in (opened(fleet).staged, opened(fleet).working_tree):
        with pytest.raises(InputError, match=f"unresolved conflicts, in {SERVICE}"):
            ask()


@pytest.mark.parametrize("option", ["--bare", "--no-checkout"])
def test_a_clone_with_no_checkout_has_not_deleted_everything(fleet, opened, option):
    repository = opened(clone(fleet, "empty", option))
    assert repository.working_tree().files == repository.snapshot("HEAD").files != {}


@pytest.mark.parametrize(("algorithm", "folder"), [("sha1", "."), ("sha256", "clusters/prod")])
def test_the_working_tree_is_what_git_would_commit(
    make_fleet, assert_as_committed, algorithm, folder
):
    fleet = make_fleet({"was-a-file": "x"}, init=[f"--object-format={algorithm}"])
    make_stale(fleet)
    fleet.edit({**DROP_SERVICE, "apps/db": None, "was-a-file": None})
    fleet.edit({"apps/db": "a file", "was-a-file/a é.yaml": "new", ":(top)*": "odd"})
    fleet.edit({"apps/web/deployment.yaml": "edited", ".gitignore": "*.tmp", "a.tmp": "ignored"})
    Fleet.create(fleet.path / "nested", init=[f"--object-format={algorithm}"])
    os.mkfifo(fleet.path / "pipe.yaml")
    assert_as_committed(fleet, folder)


def test_no_symlink_is_followed(fleet, opened, assert_as_committed, tmp_path):
    (fleet.path / "apps/db").rename(tmp_path / "outside")
    (fleet.path / "apps/db").symlink_to(tmp_path / "outside")
    fleet.edit(DROP_SERVICE)
    (fleet.path / SERVICE).symlink_to(tmp_path / "outside/volume.yaml")
    files = opened(fleet).working_tree().files
    assert files["apps/db"] == files[SERVICE] == SYMLINK
    assert_as_committed(fleet)


@pytest.mark.parametrize(
    ("autocrlf", "attributes"),
    [
        ("false", ""),
        ("true", ""),
        ("input", ""),
        ("true", "* -text"),
        ("false", "* text=auto"),
        ("false", "* text"),
        ("false", "* eol=crlf"),
        ("false", "* text=auto eol=crlf\nwide working-tree-encoding=UTF-16 text"),
    ],
)
def test_line_ends_are_those_that_git_would_commit(
    make_fleet, assert_as_committed, autocrlf, attributes
):
    fleet = make_fleet({"saved-as-crlf": b"a\r\nb\r\n", "saved-as-lf": b"a\nb\n"})
    fleet.git("config", "core.autocrlf", autocrlf)
    fleet.edit({".gitattributes": attributes, "wide": "a\r\n".encode("utf-16")})
    fleet.edit({"saved-as-crlf": b"a\r\nc\r\n", "saved-as-lf": b"a\r\nb\r\n", "new": b"a\r\nb\n"})
    fleet.edit({"binary": b"a\r\n\0", "lone-return": b"a\r\nb\rc"})
    assert_as_committed(fleet, "apps")


@pytest.mark.parametrize("index", ["--no-sparse-index", "--sparse-index"])
def test_files_outside_a_sparse_checkout_come_from_the_index(fleet, assert_as_committed, index):
    fleet.git("sparse-checkout", "set", index, "apps/web")
    fleet.git("rm", "--quiet", SERVICE)
    fleet.edit({"apps/web/new.yaml": "new"})
    assert not (fleet.path / "clusters").exists()
    assert_as_committed(fleet)


@pytest.mark.parametrize("option", ["--split-index", "--index-version=4", "--untracked-cache"])
def test_every_form_of_index_is_read(fleet, assert_as_committed, option):
    fleet.git("update-index", option)
    fleet.git("rm", "--quiet", SERVICE)
    assert_as_committed(fleet)


def test_no_filter_monitor_or_hook_is_run(fleet, opened, tmp_path):
    fleet.commit({".gitattributes": "apps/** filter=it's=odd\nclusters/** filter=long"})
    os.utime(fleet.path / ".git/index", (1, 1))  # Git now doubts every file, and compares contents
    program, trace = tripwire(tmp_path)
    (fleet.path / ".git/hooks").mkdir(exist_ok=True)
    (fleet.path / ".git/hooks/post-index-change").symlink_to(program)
    for key in ("filter.it's=odd.clean", "filter.long.process", "core.fsmonitor"):
        fleet.git("config", key, str(program))
    fleet.git("config", "filter.long.required", "true")
    repository = opened(fleet)
    assert repository.working_tree().files == repository.snapshot("HEAD").files
    assert not trace.exists()


def test_a_file_over_the_limit_is_listed_but_not_read(fleet, opened):
    with open(fleet.path / "huge.yaml", "wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    tree = opened(fleet).working_tree()
    tree.blobs.prefetch(tree.files.values())
    with pytest.raises(FileTooLarge):
        tree.read(tree.blob("huge.yaml"))
