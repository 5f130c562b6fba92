"""`prunelint comment`, as a process."""

import json

import pytest

from fleet import DROP_SERVICE, PRUNE_OFF, Fleet
from forge_server import TOKEN, GitLab, serving
from prunelint.report import json as json_format
from records import BASE, FAILING, HEAD, with_findings


@pytest.fixture
def nowhere(tmp_path):
    """A folder that is no repository, with the reports of two clusters."""
    other = with_findings({"cluster": "clusters/test"})
    reports = {"prod": FAILING, "test": other, "old": FAILING._replace(head=BASE)}
    for name, report in reports.items():
        (tmp_path / f"{name}.json").write_text(json_format.render(report))
    return Fleet(tmp_path)


def comment(fleet, forge, *args, **env):
    flags = [f"--forge={forge.name}", f"--api-url={forge.api_url}", "--repo=shop/fleet", "--pr=7"]
    return fleet.run("comment", *args, *flags, env={"PRUNELINT_TOKEN": TOKEN, **env})


def test_exits_as_check_would_or_with_2_if_it_could_not_post(make_fleet, github):
    fleet = make_fleet(PRUNE_OFF)
    fleet.commit(DROP_SERVICE)
    assert comment(fleet, github, "base..HEAD").returncode == 1
    assert comment(fleet, github, "base..HEAD", "--fail-on=never").returncode == 0
    assert len(github.comments) == 1
    github.read_only = True
    done = comment(fleet, github, "base..HEAD")
    assert done.returncode == 2
    assert "prune-disabled" in done.stdout
    assert "403" in done.stderr
    assert TOKEN not in done.stdout + done.stderr


def test_a_gitlab_job_needs_no_arguments(make_fleet):
    fleet = make_fleet(PRUNE_OFF)
    with serving(GitLab) as gitlab:
        env = {
            "GITLAB_CI": "true",
            "GITLAB_TOKEN": TOKEN,
            "CI_API_V4_URL": gitlab.api_url,
            "CI_COMMIT_SHA": fleet.commit(DROP_SERVICE),
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": fleet.git("rev-parse", "base"),
            "CI_MERGE_REQUEST_IID": "7",
            "CI_MERGE_REQUEST_PROJECT_ID": "42",
        }
        assert fleet.run("comment", env=env).returncode == 1
    assert "1 orphaned. 1 error." in gitlab.bodies[0]


def test_saved_reports_are_merged_with_no_repository_and_no_analyser(nowhere, github):
    reports = ("--report=prod.json", "--report=test.json")
    done = comment(nowhere, github, *reports, PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 1
    assert "In `clusters/prod` and `clusters/test`" in github.bodies[0]
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "urllib3" in imported
    assert not imported & {"git", "yaml", "prunelint.analysis", "prunelint_rules"}
    assert comment(nowhere, github, *reports, "--fail-on=never").returncode == 0


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("--report=old.json", "different ranges"),
        ("--report=absent.json", "absent.json"),
        ("--cluster=clusters/prod", "--cluster"),
        ("main..HEAD", "RANGE"),
    ],
)
def test_nothing_is_posted_on_bad_input(nowhere, github, argument, cause):
    done = comment(nowhere, github, "--report=prod.json", argument)
    assert (done.returncode, github.requests) == (2, [])
    assert cause in done.stderr


def test_a_workflow_run_comments_only_on_the_pull_request_at_its_commit(nowhere, github):
    run = {"head_repository": {"owner": {"login": "fork"}}, "head_branch": "a&b", "head_sha": HEAD}
    (nowhere.path / "event").write_text(json.dumps({"workflow_run": run}))
    env = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_API_URL": github.api_url,
        "GITHUB_REPOSITORY": "shop/fleet",
        "GITHUB_EVENT_PATH": "event",
        "GITHUB_TOKEN": TOKEN,
    }
    github.pulls = [
        {"number": 6, "head": {"label": "shop:a&b", "sha": HEAD}},
        {"number": 7, "head": {"label": "fork:a&b", "sha": BASE}},
    ]
    assert nowhere.run("comment", "--report=prod.json", env=env).returncode == 2
    assert github.writes == []
    github.pulls[1]["head"]["sha"] = HEAD
    assert nowhere.run("comment", "--report=prod.json", env=env).returncode == 1
    assert len(github.comments) == 1
