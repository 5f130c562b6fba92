"""How the APIs of GitHub, GitLab and Gitea differ."""

from __future__ import annotations

from typing import NamedTuple


class Forge(NamedTuple):
    """One forge's API paths, field names, token settings and limit on a comment's size."""

    name: str
    api_path: str
    """The path of the API on a self-hosted server."""
    files_path: str
    """What stands between a repository's address and `/COMMIT/PATH`."""
    token_variables: tuple[str, ...]
    token_advice: str
    token_header: tuple[str, str]
    comments_path: str
    list_query: str
    edit_method: str
    edit_path: str
    author_field: str
    login_field: str
    body_bytes: int


GITHUB = Forge(
    name="GitHub",
    api_path="/api/v3",
    files_path="/blob",
    token_variables=("GITHUB_TOKEN", "GH_TOKEN"),
    token_advice=(
        "Give a token with `pull-requests: write`, in PRUNELINT_TOKEN or the Action's `token`. "
        "A pull request from a fork or from Dependabot gets a read-only one: comment on it from "
        "a `workflow_run` job."
    ),
    token_header=("Authorization", "Bearer {token}"),
    comments_path="/repos/{repository}/issues/{number}/comments",
    list_query="?per_page=100",
    edit_method="PATCH",
    edit_path="/repos/{repository}/issues/comments/{id}",
    author_field="user",
    login_field="login",
    body_bytes=65_536,
)

GITLAB = Forge(
    name="GitLab",
    api_path="/api/v4",
    files_path="/-/blob",
    token_variables=("GITLAB_TOKEN",),
    token_advice=(
        "Set PRUNELINT_TOKEN to an access token with the `api` scope. "
        "CI_JOB_TOKEN cannot write notes."
    ),
    token_header=("PRIVATE-TOKEN", "{token}"),
    comments_path="/projects/{project}/merge_requests/{number}/notes",
    list_query="?per_page=100&order_by=created_at&sort=asc",
    edit_method="PUT",
    edit_path="/projects/{project}/merge_requests/{number}/notes/{id}",
    author_field="author",
    login_field="username",
    body_bytes=1_000_000,
)

# Gitea and Forgejo follow GitHub's API. They document no limit on a comment, so its limit stays.
GITEA = GITHUB._replace(
    name="Gitea",
    api_path="/api/v1",
    files_path="/src/commit",
    token_variables=("GITEA_TOKEN", "FORGEJO_TOKEN"),
    token_advice="Set PRUNELINT_TOKEN to a token with the scope `write:issue`.",
    token_header=("Authorization", "token {token}"),
    list_query="",
)

FORGES = {"github": GITHUB, "gitlab": GITLAB, "gitea": GITEA}
