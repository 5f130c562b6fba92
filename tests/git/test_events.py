"""The range that pre-commit or a CI event gives."""

import json
import re
import shlex

import pytest

from clones import clone
from prunelint.errors import InputError
from prunelint.git.events import event_revisions

ZEROS = "0" * 40


@pytest.fixture
def github(tmp_path):
    def environment(name, sha, prefix="GITHUB", **payload):
        path = tmp_path / "event.json"
        path.write_text(json.dumps({"repository": {"default_branch": "main"}, **payload}))
        variables = {"EVENT_NAME": name, "EVENT_PATH": str(path), "SHA": sha}
        return {"CI": "true", **{f"{prefix}_{key}": value for key, value in variables.items()}}

    return environment


@pytest.fixture(params=["github", "gitlab", "pre-commit"])
def push(request, github):
    """The environment of a push, in each system's terms."""

    def environment(branch, before, after):
        ref = f"refs/heads/{branch}"
        if request.param == "github":
            return github("push", after, ref=ref, before=before or ZEROS, after=after)
        if request.param == "gitlab":
            return gitlab(after, COMMIT_BRANCH=branch, COMMIT_BEFORE_SHA=before or ZEROS)
        refs = {"PRE_COMMIT_FROM_REF": before, "PRE_COMMIT_TO_REF": after} if before else {}
        return {"PRE_COMMIT_LOCAL_BRANCH": after, "PRE_COMMIT_REMOTE_BRANCH": ref, **refs}

    return environment


@pytest.fixture
def trial(forked):
    """The commit with which a forge tries the merge of topic into main."""
    forked.fleet.git("switch", "--quiet", "--create", "trial", "main")
    forked.fleet.git("merge", "--quiet", "topic", "--message", "Trial")
    return forked.fleet.git("rev-parse", "HEAD")


def gitlab(sha, **variables):
    variables = {"DEFAULT_BRANCH": "main", "PIPELINE_SOURCE": "push", **variables}
    named = {f"CI_{key}": value for key, value in variables.items()}
    return {"CI": "true", "GITLAB_CI": "true", "CI_COMMIT_SHA": sha, **named}


def pull_request(forked):
    return {"pull_request": {"base": {"sha": forked.main}, "head": {"sha": forked.topic}}}


def test_a_push_to_the_followed_branch_is_judged_before_to_after(forked, push, compare, ends):
    first = forked.fleet.git("rev-parse", "topic~1")
    comparison = compare(forked.fleet, env=push("topic", first, forked.topic), follows=["topic"])
    assert ends(comparison) == (first, forked.topic)


def test_a_forced_push_removes_what_the_old_tip_had(forked, push, compare, ends):
    comparison = compare(forked.fleet, env=push("main", forked.main, forked.topic))
    assert (ends(comparison), comparison.notices) == ((forked.main, forked.topic), ())


@pytest.mark.parametrize("follows", [["main"], []])
@pytest.mark.parametrize("before", ["topic~1", None])
def test_any_other_push_is_judged_as_its_merge(forked, push, compare, ends, before, follows):
    env = push("topic", before and forked.fleet.git("rev-parse", before), forked.topic)
    assert ends(compare(forked.fleet, env=env, follows=follows)) == (forked.main, forked.topic)


def test_a_new_branch_that_claims_to_be_followed_is_still_checked(forked, push, compare, ends):
    comparison = compare(forked.fleet, env=push("topic", None, forked.topic), follows=["topic"])
    assert ends(comparison) == (forked.fork, forked.topic)


def test_the_first_push_of_a_repository_has_no_base(forked, push, compare, ends):
    assert ends(compare(forked.fleet, env=push("main", None, forked.main))) == (None, forked.main)


def test_a_branch_with_a_history_of_its_own_removes_nothing(fleet, push, compare, ends):
    fleet.git("switch", "--quiet", "--orphan", "pages")
    pages = fleet.commit()
    assert ends(compare(fleet, env=push("pages", None, pages))) == (None, pages)


def test_the_default_branch_stands_in_for_one_that_is_not_here(forked, push, compare):
    comparison = compare(forked.fleet, env=push("main", forked.fork, forked.main), follows=["live"])
    assert comparison.base.commit == forked.fork
    assert "Flux follows live" in comparison.notices[0]


def test_prek_gives_only_the_end_of_a_first_push(forked, compare, ends):
    env = {"PRE_COMMIT_TO_REF": forked.main, "PRE_COMMIT_REMOTE_BRANCH": "refs/heads/main"}
    assert ends(compare(forked.fleet, env=env)) == (None, forked.main)


def test_a_push_of_a_whole_new_history_is_no_first_push(fleet, compare, ends):
    work = clone(fleet, "work")
    work.git("commit", "--quiet", "--amend", "--message", "Start again")
    env = {"PRE_COMMIT_LOCAL_BRANCH": "HEAD", "PRE_COMMIT_REMOTE_BRANCH": "refs/heads/main"}
    assert ends(compare(work, env=env)) == (*work.git("rev-parse", "origin/main", "HEAD").split(),)


def test_refs_given_to_pre_commit_win_over_the_event(forked, github, compare, ends):
    env = github("push", forked.main, before=forked.fork, after=forked.main, ref="refs/heads/main")
    env |= {"PRE_COMMIT_FROM_REF": "main", "PRE_COMMIT_TO_REF": "topic"}
    assert ends(compare(forked.fleet, env=env)) == (forked.main, forked.topic)


@pytest.mark.parametrize("branch", ["main", "topic"])
def test_the_fetch_that_an_error_advises_is_enough(forked, github, compare, branch):
    after = forked.fleet.git("rev-parse", branch)
    shallow = clone(forked.fleet, "shallow", "--depth=1", "--no-tags", f"--branch={branch}")
    env = github("push", after, ref=f"refs/heads/{branch}", before=forked.fork, after=after)
    with pytest.raises(InputError) as error:
        compare(shallow, env=env)
    shallow.git(*shlex.split(re.search(r"`git (.*)`", error.value.next_step)[1]))
    assert compare(shallow, env=env).base.commit == (
        forked.fork if branch == "main" else forked.main
    )


def test_a_deleted_branch_has_nothing_to_compare(forked, github, compare):
    env = github("push", forked.main, ref="refs/heads/old", before=forked.topic, after=ZEROS)
    comparison = compare(forked.fleet, env=env)
    assert comparison.base == comparison.head
    assert "deletes old" in comparison.description
    assert event_revisions(env) == ()


def test_a_tag_is_not_the_branch_of_the_same_name(forked, github, compare, ends):
    env = github("push", forked.topic, ref="refs/tags/main", before=ZEROS, after="1" * 40)
    assert ends(compare(forked.fleet, env=env)) == (forked.main, forked.topic)


def test_a_pull_request_is_its_trial_merge(forked, trial, github, compare, ends):
    env = github("pull_request", trial, **pull_request(forked))
    assert ends(compare(clone(forked.fleet, "two", "--depth=2"), env=env)) == (forked.main, trial)
    assert "First\n" in compare(forked.fleet, env=env).messages
    assert event_revisions(env) == (trial, forked.main, forked.topic)
    with pytest.raises(InputError, match="shallow clone lacks"):
        compare(clone(forked.fleet, "one", "--depth=1"), env=env)


def test_pull_request_target_does_not_check_the_default_branch(forked, trial, github, compare):
    env = github("pull_request_target", trial, **pull_request(forked))
    assert compare(forked.fleet, env=env).head.commit == forked.topic


@pytest.mark.parametrize("prefix", ["GITHUB", "FORGEJO"])
def test_a_head_that_is_a_merge_is_not_taken_for_a_trial(forked, github, compare, ends, prefix):
    forked.fleet.git("merge", "--quiet", "main", "--message", "Catch up")
    forked = forked._replace(topic=forked.fleet.git("rev-parse", "HEAD"))
    env = github("pull_request", forked.topic, prefix, **pull_request(forked))
    assert ends(compare(forked.fleet, env=env)) == (forked.main, forked.topic)


def test_a_merge_queue_names_both_ends(forked, trial, github, compare, ends):
    env = github("merge_group", trial, merge_group={"base_sha": forked.main, "head_sha": trial})
    assert ends(compare(forked.fleet, env=env)) == event_revisions(env) == (forked.main, trial)


def test_a_merge_request_starts_at_its_target_only_if_it_is_merged(forked, trial, compare, ends):
    variables = {"MERGE_REQUEST_DIFF_BASE_SHA": forked.fork, "COMMIT_BEFORE_SHA": ZEROS}
    detached = gitlab(forked.topic, **variables, MERGE_REQUEST_TARGET_BRANCH_SHA="")
    merged = gitlab(trial, **variables, MERGE_REQUEST_TARGET_BRANCH_SHA=forked.main)
    assert ends(compare(forked.fleet, env=detached)) == (forked.fork, forked.topic)
    assert ends(compare(forked.fleet, env=merged)) == (forked.main, trial)


def test_a_push_may_need_the_default_branch(forked, github):
    env = github("push", forked.topic, ref="refs/heads/topic", before=ZEROS, after=forked.topic)
    assert event_revisions(env) == (forked.topic, "refs/heads/main")


def test_in_ci_a_range_that_cannot_be_worked_out_is_an_error(forked, github, compare, tmp_path):
    def refused(env):
        with pytest.raises(InputError, match="prunelint check BASE"):
            compare(forked.fleet, env={**env, "PRE_COMMIT": "1"})

    refused({"CI": "true"})
    refused({"JENKINS_URL": "https://ci.example.com"})
    refused(github("schedule", forked.main))
    refused(github("push", forked.main))
    refused(github("pull_request", forked.main))
    refused(github("push", forked.main, before="--upload-pack=x", after=forked.main))
    refused({**github("push", forked.main), "GITHUB_EVENT_PATH": str(tmp_path / "missing")})
    refused(gitlab(forked.main, COMMIT_BRANCH="main", PIPELINE_SOURCE="schedule"))
    assert compare(forked.fleet, env={"CI": "false"}).base.commit == forked.main
