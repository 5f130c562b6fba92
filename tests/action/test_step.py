"""The Action's last step, run directly on a shallow clone."""

import os

import pytest

from actions_job import Job
from fleet import DROP_SERVICE, PRUNE_OFF, TOOLS, fates
from forge_server import TOKEN, GitHub, serving

ORPHANED = {"Service/web/web": "orphaned"}
ZEROS = "0" * 40


@pytest.fixture
def origin(make_fleet):
    """The branch `change` orphans a Service, and main has since gained an object."""
    fleet = make_fleet(PRUNE_OFF)
    later = {"$from": "apps/web/service.yaml", "metadata": {"name": "later"}}
    fleet.commit({"apps/web/later.yaml": later})
    fleet.git("switch", "--quiet", "--create", "change", "base")
    fleet.commit(DROP_SERVICE)
    fleet.commit({"README.md": "Later\n"})
    return fleet


@pytest.fixture
def job(origin, tmp_path):
    return Job.for_pull_request(origin, tmp_path)


@pytest.fixture
def github(job):
    with serving(GitHub) as server:
        server.login = "github-actions[bot]"
        job.env["GITHUB_API_URL"] = server.api_url
        yield server


def test_a_pull_request_gets_annotations_a_summary_and_outputs(job, origin):
    before = job.files()
    done = job.run()
    assert (done.returncode, done.stderr) == (1, "")
    assert "::error file=clusters/prod/web.yaml," in done.stdout
    assert "::warning" not in done.stdout
    assert f"https://forge.example/shop/fleet/blob/{origin.git('rev-parse', 'main')}" in job.summary
    counts = {"errors": "1", "warnings": "0", "deleted": "0", "orphaned": "1"}
    assert job.outputs == counts | {"report": str(*job.temp.iterdir())}
    assert fates(job.report) == ORPHANED
    assert job.files() == before


def test_an_allowance_deep_in_the_pull_request_is_seen(origin, tmp_path):
    origin.commit(message="Hand over\n\nPrunelint-Allow: prune-disabled Handed over")
    origin.commit()
    job = Job.for_pull_request(origin, tmp_path)
    assert job.run().returncode == 0
    assert job.outputs["errors"] == "0"
    assert "Reason: Handed over" in job.summary


def test_a_new_branch_is_judged_as_its_merge(origin, tmp_path):
    event = {"ref": "refs/heads/change", "before": ZEROS, "after": origin.git("rev-parse", "HEAD")}
    job = Job(origin, tmp_path, "push", event)
    assert job.run().returncode == 1
    assert (job.report["base"], fates(job.report)) == (origin.git("rev-parse", "main"), ORPHANED)


@pytest.mark.parametrize("forced", [False, True])
def test_a_push_to_main_is_judged_from_what_it_replaced(origin, tmp_path, forced):
    before, after = origin.git("rev-parse", "main" if forced else "base", "change").split()
    origin.git("branch", "--force", "main", after)
    event = {"ref": "refs/heads/main", "before": before, "after": after}
    job = Job(origin, tmp_path, "push", event)
    done = job.run(comment="true")
    assert done.returncode == 1, done.stdout
    assert fates(job.report) == ORPHANED | ({"Service/web/later": "orphaned"} if forced else {})
    assert "this run is not for a pull request" in done.stdout


def test_a_lost_commit_is_an_error_and_not_a_pass(origin, tmp_path):
    event = {"ref": "refs/heads/main", "before": "1" * 40, "after": origin.git("rev-parse", "main")}
    done = Job(origin, tmp_path, "push", event, "main").run()
    assert done.returncode == 2
    assert "::error " in done.stdout
    assert "1111111" in done.stdout.splitlines()[-1]


def test_a_merge_queue_is_judged_from_its_base(origin, tmp_path):
    origin.git("switch", "--quiet", "--create", "gh-readonly-queue/main/pr-7", "main")
    origin.git("merge", "--quiet", "--no-edit", "change")
    base, head = origin.git("rev-parse", "main", "HEAD").split()
    event = {"merge_group": {"base_sha": base, "head_sha": head}}
    job = Job(origin, tmp_path, "merge_group", event)
    assert job.run().returncode == 1
    assert (job.report["base"], fates(job.report)) == (base, ORPHANED)


def test_another_event_needs_a_range(origin, tmp_path):
    job = Job(origin, tmp_path, "schedule", {})
    assert job.run().returncode == 2
    assert job.run(range="origin/main...HEAD").returncode == 1
    assert job.run(args="--base base").returncode == 1
    assert fates(job.report) == ORPHANED


def test_inputs_become_options(job):
    done = job.run(
        cwd="..",
        working_directory="workspace",
        cluster="clusters/prod\n",
        fail_on="never",
        args="--flux-version '2.7.0'",
    )
    assert done.returncode == 0, done.stdout
    assert job.outputs["errors"] == "1"
    assert job.report["clusters"][0]["flux_version"] == "2.7.0"


def test_the_input_charts_renders_a_release(make_fleet, tmp_path):
    release = {"apps/web/shop.yaml": {"$from": "samples/chart-release.yaml"}}
    origin = make_fleet({"charts/shop": {"$from": "samples/chart"}, **release})
    origin.git("switch", "--quiet", "--create", "change")
    origin.commit({"apps/web/shop.yaml": {"spec": {"values": {"settings": False}}}})
    job = Job.for_pull_request(origin, tmp_path)
    job.env["PATH"] = os.pathsep.join([str(TOOLS), os.environ["PATH"]])
    assert job.run(charts="true").returncode == 0
    assert fates(job.report) == {"ConfigMap/web/shop": "deleted"}


def test_a_bad_input_is_an_error_annotation(job):
    for inputs, cause in [
        ({"args": "--format json"}, "--format"),
        ({"args": "'open"}, "`args`"),
        ({"fail_on": "always"}, "--fail-on"),
        ({"comment": "yes"}, "`comment`"),
        ({"charts": "yes"}, "`charts`"),
        ({"working_directory": "absent"}, "absent"),
        ({"working_directory": ".."}, "not in a Git repository"),
        ({"range": "--staged"}, "Unknown revision"),
    ]:
        done = job.run(**inputs)
        assert (done.returncode, done.stderr) == (2, "")
        assert done.stdout.startswith("::error ")
        assert cause in done.stdout


def test_comments_under_its_key(job, github):
    for _ in range(2):
        assert job.run(TOKEN, comment="true", comment_key="eu").returncode == 1
    assert github.writes == ["POST"]
    assert github.bodies[0].startswith("<!-- prunelint:1 key=eu -->")


def test_a_read_only_token_costs_only_the_comment(job, github):
    github.read_only = True
    done = job.run(TOKEN, comment="true", fail_on="never")
    assert done.returncode == 0
    (warning,) = [line for line in done.stdout.splitlines() if line.startswith("::warning")]
    assert "could not be posted" in warning
    assert "fork" in warning
    assert TOKEN not in done.stdout + done.stderr + job.summary


def test_a_workspace_that_another_user_owns_is_read_as_in_a_container(job, origin, tmp_path):
    trusted = "".join(f"directory = {origin.path}{end}\n" for end in ("", "/.git"))
    (tmp_path / "gitconfig").write_text(f"[safe]\n{trusted}")
    job.env["GIT_CONFIG_GLOBAL"] = str(tmp_path / "gitconfig")
    job.env["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    done = job.run(working_directory="apps")
    assert done.returncode == 1, done.stdout
    assert fates(job.report) == ORPHANED

    job.env["GITHUB_WORKSPACE"] = str(job.temp)  # no other clone is trusted
    assert "dubious ownership" in job.run().stdout
