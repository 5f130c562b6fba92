"""Which pull request to comment on, and with which token: from flags, else from the CI job."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from prunelint import files
from prunelint.errors import InputError
from prunelint.forge.forges import FORGES, Forge

_REPOSITORY = re.compile(r"(?!\.+/)[\w.-]+(/(?!\.+(/|$))[\w.-]+)+|[0-9]+", re.ASCII)
_KEY = re.compile(r"(?!.*--)[\w./:-]+", re.ASCII)
_TOKEN = re.compile(r"[!-~]+")
_GITHUB_API = "https://api.github.com"


class PullRequestHead(NamedTuple):
    """The head of a pull request whose number is not known."""

    label: str
    """`OWNER:BRANCH`"""
    commit: str


class Destination(NamedTuple):
    """Where a comment goes: the forge, repository and pull request."""

    forge: Forge
    api_url: str
    repository: str
    pull_request: int | PullRequestHead
    key: str
    """Tells this comment from prunelint's others on the same pull request."""
    files_url: str | None


class _Job(NamedTuple):
    """What a CI job's environment says."""

    forge_name: str | None = None
    api_url: str | None = None
    repository: str | None = None
    pull_request: int | PullRequestHead | None = None
    web_url: str | None = None


def locate(
    environment: Mapping[str, str],
    key: str,
    forge_name: str | None = None,
    api_url: str | None = None,
    repository: str | None = None,
    pull_request: int | None = None,
) -> Destination:
    """The comment's destination, from the flags given and else from the CI job's environment."""
    if not _KEY.fullmatch(key):
        raise InputError(
            "The comment's key is not valid.",
            "Use letters, digits and `_ . / : -`, with no `--`.",
        )
    job = _job(environment)
    if forge_name and forge_name != job.forge_name:
        job = _Job(forge_name, _GITHUB_API if forge_name == "github" else None)
    if job.forge_name is None:
        raise InputError(
            "Cannot tell where to comment: this is no job of GitHub, GitLab, Gitea or Forgejo.",
            "Give --forge, --api-url, --repo and --pr.",
        )
    forge = FORGES[job.forge_name]
    web_url = None if api_url or repository else job.web_url
    api_url = _checked_url(api_url or job.api_url, forge)
    repository = repository or job.repository or ""
    if not _REPOSITORY.fullmatch(repository):
        raise InputError("Cannot tell which repository is meant.", "Give --repo OWNER/NAME.")
    number = pull_request or job.pull_request
    if number is None:
        raise InputError(
            "There is no pull request to comment on: this job was not started by one.",
            "Give --pr N, or use `prunelint check` for pushes and merge queues.",
        )
    web_url = web_url or _web_url(api_url, repository, forge)
    return Destination(forge, api_url, repository, number, key, _files_url(web_url, forge))


def default_key(clusters: Iterable[str]) -> str:
    """A comment key made of the cluster paths, so that each cluster's job has its own comment."""
    names = "-".join(sorted(map(files.clean, clusters)))
    return re.sub(r"[^\w./]+", "-", names, flags=re.ASCII).strip("-") or "default"


def files_url_of_job(environment: Mapping[str, str]) -> str | None:
    """The base URL for links to files in the CI job's repository, if it is known."""
    job = _job(environment)
    return job.forge_name and _files_url(job.web_url, FORGES[job.forge_name])


def read_token(environment: Mapping[str, str], forge: Forge) -> str:
    """The forge's token, from the first of its environment variables that is set."""
    names = ["PRUNELINT_TOKEN", *forge.token_variables]
    if forge is FORGES["gitea"] and _job(environment).forge_name == "gitea":
        names.append("GITHUB_TOKEN")  # Anywhere else, this is a token for another host.
    for name in names:
        if token := environment.get(name, "").strip():
            if not _TOKEN.fullmatch(token):
                raise InputError(
                    f"{name} holds a space or another character that no token has.",
                    "Set it to the token alone.",
                )
            return token
    raise InputError(
        f"There is no token for {forge.name} in {' or '.join(names)}.", forge.token_advice
    )


def _job(environment: Mapping[str, str]) -> _Job:
    get = environment.get
    if get("GITLAB_CI") or get("CI_API_V4_URL"):
        return _Job(
            "gitlab",
            get("CI_API_V4_URL"),
            get("CI_MERGE_REQUEST_PROJECT_ID") or get("CI_PROJECT_ID"),
            _number(get("CI_MERGE_REQUEST_IID")),
            get("CI_MERGE_REQUEST_PROJECT_URL") or get("CI_PROJECT_URL"),
        )
    if not (get("GITHUB_ACTIONS") or get("GITHUB_REPOSITORY")):
        return _Job()
    # The runners of Gitea and Forgejo set GitHub's variables too.
    server, repository = get("GITHUB_SERVER_URL"), get("GITHUB_REPOSITORY")
    api_url = get("GITHUB_API_URL", "").rstrip("/")
    is_gitea = get("GITEA_ACTIONS") or get("FORGEJO_ACTIONS") or api_url.endswith("/api/v1")
    return _Job(
        "gitea" if is_gitea else "github",
        api_url,
        repository,
        _pull_request(get("GITHUB_EVENT_PATH", "")),
        server and f"{server.rstrip('/')}/{repository}",
    )


def _pull_request(event_path: str) -> int | PullRequestHead | None:
    try:
        with open(event_path, "rb") as file:
            event = json.load(file)
        if run := event.get("workflow_run"):
            # The event lists no pull request from a fork, and an artifact could name any.
            owner = run["head_repository"]["owner"]["login"]
            return PullRequestHead(f"{owner}:{run['head_branch']}", run["head_sha"])
        return _number(event["pull_request"]["number"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def _number(value: Any) -> int | None:
    return int(value) if re.fullmatch(r"[1-9][0-9]{0,17}", str(value)) else None


def _checked_url(url: str | None, forge: Forge) -> str:
    advice = f"Give --api-url, such as https://HOST{forge.api_path}."
    if not url:
        raise InputError(f"Cannot tell where the API of this {forge.name} is.", advice)
    # The address is not quoted back: it may hold a password.
    if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:[0-9]+)?(/[\w./%~-]*)?", url):
        raise InputError("The API's address must be a plain http or https URL.", advice)
    return url.rstrip("/")


def _files_url(web_url: str | None, forge: Forge) -> str | None:
    return web_url and quote(web_url.rstrip("/") + forge.files_path, safe="/:%[]")


def _web_url(api_url: str, repository: str, forge: Forge) -> str | None:
    if repository.isdigit():  # GitLab has no page of files under a project's number.
        return None
    if api_url.endswith(forge.api_path) or not urlsplit(api_url).netloc.startswith("api."):
        return f"{api_url.removesuffix(forge.api_path)}/{repository}"
    return f"{api_url.replace('://api.', '://', 1)}/{repository}"
