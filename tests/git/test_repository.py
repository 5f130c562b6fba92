"""Opening a repository, naming commits, and reading their files."""

import random
import tracemalloc

import pytest

from clones import clone, every_byte
from fleet import DROP_SERVICE, Fleet
from prunelint import limits
from prunelint.errors import InputError
from prunelint.files import SUBMODULE, SYMLINK, FileTooLarge
from prunelint.git.repository import Repository

SERVICE = "apps/web/service.yaml"


def test_outside_a_repository_the_error_names_the_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    with pytest.raises(InputError, match=f"{tmp_path} is not in a Git repository"):
        Repository.open(tmp_path)


def test_a_directory_name_is_not_expanded(tmp_path, opened):
    assert opened(Fleet.create(tmp_path / "$HOME é")).find("base")


def test_an_isolated_repository_ignores_the_variables_of_a_hook(make_fleet, opened, monkeypatch):
    ours, other = make_fleet(), make_fleet(DROP_SERVICE)
    monkeypatch.setenv("GIT_DIR", str(other.path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other.path / ".git/index"))
    assert SERVICE in opened(ours, isolated=True).staged().files
    assert SERVICE not in opened(ours).staged().files


def test_revisions_are_those_of_git(fleet, opened):
    first, second = fleet.git("rev-parse", "HEAD"), fleet.commit(message="Second one")
    fleet.git("tag", "--annotate", "--message", "Release", "v1")
    names = ["HEAD", "main", "v1", second[:8], ":/Second one", "@"]
    repository = opened(fleet)
    assert {repository.resolve(name) for name in names} == {second}
    assert repository.resolve("v1~1") == first


@pytest.mark.parametrize(
    "name", ["", "nope", "HEAD:apps", "HEAD\nHEAD", "@{upstream}", "HEAD@{99}", "--output=made"]
)
def test_what_names_no_commit_is_unknown_and_does_no_harm(fleet, opened, name):
    repository, before = opened(fleet), every_byte(fleet.path)
    for ask in (repository.snapshot, lambda name: list(repository.history(name))):
        with pytest.raises(InputError, match="Unknown revision"):
            ask(name)
    assert repository.find("HEAD")
    assert every_byte(fleet.path) == before


def test_a_shallow_clone_tells_a_missing_commit_from_a_misspelling(fleet, opened):
    fleet.commit()
    fleet.git("branch", "release")
    repository = opened(clone(fleet, "shallow", "--depth=1", "--no-single-branch", "--no-tags"))
    for name in ("HEAD~1", fleet.git("rev-parse", "base")):
        with pytest.raises(InputError, match=r"shallow clone lacks(.|\n)*git fetch --unshallow"):
            repository.resolve(name)
    with pytest.raises(InputError, match="Unknown revision 'mian'"):
        repository.resolve("mian")
    with pytest.raises(InputError, match="Did you mean origin/release"):
        repository.resolve("release")


def test_ancestry_follows_the_commits_that_flux_sees_not_their_replacements(fleet, opened):
    base, left = fleet.git("rev-parse", "HEAD"), fleet.commit(DROP_SERVICE)
    fleet.git("switch", "--quiet", "--detach", base)
    fleet.commit(message="Aside")
    right = fleet.commit()
    fleet.git("replace", left, right)
    repository = opened(fleet)
    assert repository.merge_base(left, right) == base
    assert repository.is_ancestor(base, right)
    assert not repository.is_ancestor(left, right)
    assert SERVICE not in repository.snapshot(left).files


def test_origin_is_given_as_written_and_as_expanded(fleet, opened):
    fleet.git("remote", "set-url", "origin", "work:shop/fleet")
    fleet.git("config", "url.https://Git.example.com/.insteadOf", "work:")
    assert opened(fleet).origin_urls() == ("work:shop/fleet", "https://Git.example.com/shop/fleet")
    fleet.git("remote", "remove", "origin")
    assert opened(fleet).origin_urls() == ()


def test_a_snapshot_derived_from_another_equals_one_listed_afresh(fleet, opened):
    (fleet.path / "link.yaml").symlink_to(SERVICE)
    fleet.edit({"apps/db": None})
    fleet.commit({"apps/db": "now a file", 'a "é"\t\n.yaml': "odd name"})
    fleet.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    fleet.git("commit", "--quiet", "--message", "Add a submodule")
    repository = opened(fleet, "apps/web")
    repository.snapshot("base")
    files = repository.snapshot("HEAD").files
    assert files == opened(fleet, "apps/web").snapshot("HEAD").files
    assert (files["link.yaml"], files["vendor"]) == (SYMLINK, SUBMODULE)
    assert repository.snapshot("HEAD").read(files['a "é"\t\n.yaml']) == b"odd name"
    assert repository.snapshot(None).files == {}


def test_contents_are_exact_and_come_from_one_process(fleet, opened, processes):
    contents = {
        f"many/{n}": random.Random(n).randbytes(n * 9) + b"\n" * (n % 3) for n in range(300)
    }
    fleet.commit(contents)
    tree = opened(fleet).snapshot("HEAD")
    tree.blobs.prefetch(tree.blob(path) for path in list(contents)[:200])
    assert {path: tree.read(tree.blob(path)) for path in contents} == contents
    assert sum("cat-file" in process.args for process in processes) == 1


def test_a_blob_over_the_limit_is_refused_without_being_held(fleet, opened, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    fleet.commit({"big.yaml": b"#" * 2**23})
    tree = opened(fleet).snapshot("HEAD")
    tracemalloc.start()
    tree.blobs.prefetch([tree.blob("big.yaml"), tree.blob(SERVICE)])
    with pytest.raises(FileTooLarge):
        tree.read(tree.blob("big.yaml"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20
    assert b"kind: Service" in tree.read(tree.blob(SERVICE))


def test_blobs_that_are_prefetched_and_never_read_do_not_pile_up(fleet, opened):
    fleet.commit({f"data/{n}": bytes([n]) * 2**20 for n in range(24)})
    tree = opened(fleet).snapshot("HEAD")
    tracemalloc.start()
    for blob in tree.files.values():
        tree.blobs.prefetch([blob])
    tree.blobs.prefetch(tree.files.values())
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 9 * 2**20


def test_a_lost_blob_is_an_error_not_an_empty_file(fleet, opened):
    blob = fleet.git("rev-parse", f"HEAD:{SERVICE}")
    (fleet.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    with pytest.raises(InputError, match="git fsck"):
        opened(fleet).snapshot("HEAD").read(blob)


def test_closing_ends_every_process_even_of_an_abandoned_walk(fleet, processes):
    for number in range(3):
        fleet.commit(message=f"{number} " + "long enough to fill a pipe " * 4000)
    with Repository.open(fleet.path) as repository:
        walk = repository.history("HEAD", oldest_first=False)
        next(walk)
        assert sum(process.poll() is None for process in processes) == 2
    assert all(process.returncode is not None for process in processes)


@pytest.mark.parametrize("left_out", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_the_manifests_of_a_walk_at_once(
    fleet, opened, processes, left_out
):
    for number in range(4):
        fleet.commit({f"apps/{number}.yaml": f"n: {number}\n", "photo.jpg": f"photo {number}"})
    partial = clone(fleet, "partial", f"--filter={left_out}", "--no-checkout")
    refs = partial.git("for-each-ref")
    for commit in opened(partial).history("HEAD"):
        for path in commit.changed - {"photo.jpg"}:
            assert commit.after.read(commit.after.blob(path))
    assert sum("fetch" in process.args for process in processes) == 1
    assert partial.git("rev-list", "--objects", "--missing=print", "HEAD").count("?") == 4
    assert commit.after.read(commit.after.blob("photo.jpg")) == b"photo 3"
    assert partial.git("for-each-ref") == refs


def test_a_partial_clone_never_fetches_a_commit(fleet, opened):
    partial = clone(fleet, "partial", "--filter=blob:none")
    later, before = fleet.commit(DROP_SERVICE), every_byte(partial.path)
    assert opened(partial).find(later) is None
    assert every_byte(partial.path) == before


def test_a_partial_clone_whose_remote_is_gone_says_so(fleet, opened):
    partial = clone(fleet, "partial", "--filter=blob:none", "--no-checkout")
    fleet.path.rename(fleet.path.with_name("moved"))
    tree = opened(partial).snapshot("HEAD")
    with pytest.raises(InputError, match="partial clone lacks files"):
        tree.read(tree.blob(SERVICE))
