import json

import pytest

from prunelint.errors import InputError
from prunelint.forge.destination import default_key, files_url_of_job, locate, read_token
from prunelint.forge.forges import GITEA, GITHUB, GITLAB

FLAGS = {"key": "default", "forge_name": "github", "repository": "shop/fleet", "pull_request": 7}


@pytest.fixture
def actions(tmp_path):
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"pull_request": {"number": 7}}))
    return {
        "GITHUB_ACTIONS": "true",
        "GITHUB_API_URL": "https://git.example/api/v3",
        "GITHUB_SERVER_URL": "https://git.example",
        "GITHUB_REPOSITORY": "shop/fleet",
        "GITHUB_EVENT_PATH": str(event),
        "GITHUB_TOKEN": "of-the-job",
    }


def test_a_github_job_needs_no_flags(actions):
    assert locate(actions, "default") == (
        GITHUB,
        "https://git.example/api/v3",
        "shop/fleet",
        7,
        "default",
        "https://git.example/shop/fleet/blob",
    )


@pytest.mark.parametrize(
    "sign",
    [
        {"GITEA_ACTIONS": "true"},
        {"FORGEJO_ACTIONS": "true"},
        {"GITHUB_API_URL": "https://git.example/api/v1"},
    ],
)
def test_a_gitea_job_is_told_from_githubs(actions, sign):
    assert files_url_of_job(actions | sign) == "https://git.example/shop/fleet/src/commit"
    assert read_token(actions | sign, GITEA) == "of-the-job"


def test_a_gitlab_job_comments_in_the_merge_requests_project():
    environment = {
        "GITLAB_CI": "true",
        "CI_API_V4_URL": "https://git.example/api/v4",
        "CI_PROJECT_ID": "99",
        "CI_MERGE_REQUEST_PROJECT_ID": "42",
        "CI_MERGE_REQUEST_PROJECT_URL": "https://git.example/shop/ops/fleet",
        "CI_MERGE_REQUEST_IID": "7",
    }
    destination = locate(environment, "default")
    assert destination[:4] == (GITLAB, "https://git.example/api/v4", "42", 7)
    assert destination.files_url == "https://git.example/shop/ops/fleet/-/blob"


def test_flags_win(actions):
    destination = locate(actions, "default", repository="shop/other", pull_request=8)
    assert destination.pull_request == 8
    assert destination.files_url == "https://git.example/shop/other/blob"


def test_github_is_the_public_one_by_default():
    destination = locate({}, **FLAGS)
    assert destination.api_url == "https://api.github.com"
    assert destination.files_url == "https://github.com/shop/fleet/blob"


def test_a_job_lends_another_forge_neither_its_address_nor_its_token(actions):
    with pytest.raises(InputError, match="--api-url"):
        locate(actions, "default", forge_name="gitea")
    with pytest.raises(InputError, match="no token for Gitea"):
        read_token(actions, GITEA)


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ({"forge_name": None}, "--forge"),
        ({"repository": None}, "--repo"),
        ({"repository": "shop/../../user"}, "--repo"),
        ({"repository": "shop/fleet?x"}, "--repo"),
        ({"pull_request": None}, "--pr"),
        ({"api_url": "git.example"}, "--api-url"),
        ({"api_url": "https://me:hunter2@git.example"}, "--api-url"),
        ({"key": "a --> b"}, "letters"),
    ],
)
def test_what_is_missing_or_wrong_is_named(flags, advice):
    with pytest.raises(InputError) as raised:
        locate({}, **FLAGS | flags)
    assert advice in raised.value.next_step
    assert "hunter2" not in str(raised.value)


def test_the_default_key_tells_clusters_apart():
    assert default_key([]) == default_key(["."]) == "default"
    assert default_key(["./clusters/prod/", "a --> b"]) == "a-b-clusters/prod"


def test_its_own_variable_wins_and_is_trimmed(actions):
    assert read_token(actions | {"PRUNELINT_TOKEN": "own\n"}, GITHUB) == "own"


def test_a_malformed_token_is_refused_and_not_shown():
    with pytest.raises(InputError) as raised:
        read_token({"GITLAB_TOKEN": "hunter2\nmore"}, GITLAB)
    assert "hunter2" not in str(raised.value)
