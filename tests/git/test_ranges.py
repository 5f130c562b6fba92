"""What is compared, given the arguments and the state of a clone."""

import subprocess

import pytest

from clones import clone
from fleet import DROP_SERVICE, PRUNE_OFF, Fleet
from prunelint.errors import InputError
from prunelint.git.ranges import history_range

SERVICE = "apps/web/service.yaml"
HOOK = {"GIT_INDEX_FILE": ".git/index"}


def test_two_dots_compare_the_ends(forked, compare):
    comparison = compare(forked.fleet, "base..topic")
    assert comparison.description == f"Comparing {forked.fork[:7]} to {forked.topic[:7]}"
    assert comparison.messages == ("Second\n", "First\n")
    assert (comparison.notices, comparison.committed) == ((), None)


def test_two_dots_across_a_fork_suggest_three(forked, compare, ends):
    comparison = compare(forked.fleet, "main..")
    assert ends(comparison) == (forked.main, forked.topic)
    assert "use main...HEAD" in comparison.notices[0]


def test_three_dots_compare_the_target_with_the_merge(forked, compare):
    comparison = compare(forked.fleet, "main...topic")
    assert comparison.description == (
        f"Comparing {forked.main[:7]} (main) to its merge with {forked.topic[:7]}"
    )


def test_one_revision_is_compared_with_its_first_parent(forked, compare, ends):
    forked.fleet.git("merge", "--quiet", "main", "--message", "Merge")
    merge = compare(forked.fleet, "HEAD")
    assert (merge.base.commit, len(merge.messages)) == (forked.topic, 2)
    assert ends(compare(forked.fleet, "base")) == (None, forked.fork)


@pytest.mark.parametrize("revisions", ["HEAD", "origin/main...HEAD", "HEAD~2..HEAD"])
def test_a_shallow_clone_that_lacks_the_base_is_an_error(forked, compare, revisions):
    shallow = clone(forked.fleet, "shallow", "--depth=1", "--no-single-branch", "--no-tags")
    with pytest.raises(InputError, match=r"shallow clone lacks(.|\n)*--unshallow"):
        compare(shallow, revisions)


def test_a_shallow_clone_says_that_it_may_lack_allowances(forked, compare):
    shallow = clone(forked.fleet, "shallow", "--depth=1", "--no-tags")
    shallow.git("fetch", "--quiet", "--depth=1", "origin", forked.fork)
    (notice,) = compare(shallow, f"{forked.fork}..HEAD").notices
    assert "Prunelint-Allow" in notice
    shallow.git("fetch", "--quiet", "--deepen=1")
    assert compare(shallow, f"{forked.fork}..HEAD").notices == ()


def test_unrelated_histories_have_no_merge_base(fleet, compare):
    fleet.git("switch", "--quiet", "--orphan", "pages")
    fleet.commit()
    with pytest.raises(InputError, match="no commit in common"):
        compare(fleet, "main...pages")


@pytest.mark.parametrize(
    "arguments",
    [
        {"revisions": "HEAD", "staged": True},
        {"revisions": "HEAD", "base": "main"},
        {"base": "main", "staged": True},
    ],
)
def test_only_one_argument_may_say_what_to_compare(fleet, compare, arguments):
    with pytest.raises(InputError, match="only one"):
        compare(fleet, **arguments)


@pytest.mark.parametrize("arguments", [{"base": "origin/main"}, {}])
def test_the_working_tree_is_merged_into_the_target(forked, compare, arguments):
    work = clone(forked.fleet, "work", "--branch=main")
    work.git("remote", "set-head", "origin", "main")
    work.git("switch", "--quiet", "topic")
    work.edit({"new.yaml": "new"})
    comparison = compare(work, **arguments)
    assert comparison.description == (
        f"Comparing {forked.main[:7]} (origin/main) to its merge with the working tree"
    )
    assert comparison.head.snapshot.differences(comparison.base.snapshot) == {SERVICE, "new.yaml"}
    assert (comparison.head.commit, len(comparison.messages)) == (None, 2)


def test_the_default_branch_is_the_one_that_the_remote_names(forked, compare):
    assert "merge base with origin/topic" in compare(clone(forked.fleet, "work")).description


def test_with_no_remote_the_default_branch_is_a_local_one(forked, compare, ends):
    assert ends(compare(forked.fleet)) == (forked.main, None)
    assert ends(compare(clone(forked.fleet, "bare", "--bare"))) == (forked.main, forked.topic)
    forked.fleet.git("branch", "--move", "main", "live")
    assert ends(compare(forked.fleet, follows=["live"])) == (forked.main, None)
    with pytest.raises(InputError, match="No default branch"):
        compare(forked.fleet, follows=[])
    forked.fleet.edit({"new.yaml": "new"})
    assert "No default branch" in compare(forked.fleet, follows=[]).notices[0]


def test_staged_changes_come_before_the_working_tree(forked, compare):
    forked.fleet.git("rm", "--quiet", "apps/web/deployment.yaml")
    comparison = compare(forked.fleet)
    assert comparison.description.endswith("(main) to its merge with the staged changes")
    assert (comparison.committed, comparison.in_commit_hook) == (None, False)


def test_a_commit_hook_checks_the_index_even_in_ci(forked, compare, ends):
    comparison = compare(forked.fleet, env={**HOOK, "CI": "true", "GITHUB_EVENT_NAME": "push"})
    assert (ends(comparison), comparison.in_commit_hook) == ((forked.topic, None), True)


@pytest.mark.parametrize("env", [HOOK, {}])
def test_before_the_first_commit_the_base_is_empty(tmp_path, compare, ends, env):
    fleet = Fleet(tmp_path)
    fleet.git("init", "--quiet")
    assert ends(compare(fleet, env=env)) == (None, None)


def test_a_clone_with_no_checkout_has_nothing_staged(fleet, compare):
    with pytest.raises(InputError, match="no checkout"):
        compare(clone(fleet, "empty", "--no-checkout"), staged=True)


def test_staged_changes_start_from_what_flux_has_seen(fleet, compare):
    work = clone(fleet, "work")
    unpushed = work.commit(PRUNE_OFF, "Not pushed")
    comparison = compare(work, staged=True)
    assert comparison.base.commit == fleet.git("rev-parse", "HEAD")
    assert (comparison.committed.commit, comparison.messages) == (unpushed, ("Not pushed\n",))


@pytest.mark.parametrize(
    ("follows", "seen"),
    [(["live"], "base"), (["live", "main"], "HEAD"), (["elsewhere"], "HEAD"), ([], "HEAD")],
)
def test_flux_has_seen_only_the_branch_that_it_follows(fleet, compare, follows, seen):
    fleet.git("branch", "live")
    fleet.commit(PRUNE_OFF)
    comparison = compare(clone(fleet, "work"), staged=True, follows=follows)
    assert comparison.base.commit == fleet.git("rev-parse", seen)


def test_in_a_fork_flux_follows_the_upstream_of_the_branch(fleet, compare):
    work = clone(fleet, "work")
    newer = fleet.commit(DROP_SERVICE)
    work.git("remote", "add", "upstream", fleet.path.as_uri())
    work.git("pull", "--quiet", "--ff-only", "--set-upstream", "upstream", "main")
    assert compare(work, staged=True).base.commit == newer


@pytest.mark.parametrize("known_from", ["MERGE_HEAD", "GITHEAD"])
def test_a_merge_of_the_followed_branch_is_not_blamed_for_it(forked, compare, known_from):
    work = clone(forked.fleet, "work")
    subprocess.run(["git", "merge", "-q", "--no-commit", "origin/main"], cwd=work.path, check=True)
    env = dict(HOOK)
    if known_from == "GITHEAD":
        (work.path / ".git/MERGE_HEAD").unlink()
        env[f"GITHEAD_{forked.main}"] = "origin/main"
    assert compare(work, env=env).base.commit == forked.main


def test_a_merge_brings_the_messages_of_its_branch(forked, compare):
    forked.fleet.git("switch", "--quiet", "main")
    forked.fleet.git("merge", "--quiet", "--no-commit", "topic")
    assert compare(forked.fleet, env=HOOK).messages == ("Second\n", "First\n")


def test_the_range_of_an_audit(forked, opened):
    repository = opened(forked.fleet)
    assert history_range(repository, None) == (None, forked.topic)
    assert history_range(repository, "main") == (None, forked.main)
    assert history_range(repository, "main..") == (forked.main, forked.topic)
    assert history_range(repository, "topic...main") == (forked.fork, forked.main)
