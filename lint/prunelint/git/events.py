"""The pull request or push that CI or pre-commit reports. This reads no repository."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from prunelint.errors import InputError

NAME_A_RANGE = "Name the range: `prunelint check BASE...HEAD`."
_CI_MARKS = ("CI", "GITHUB_ACTIONS", "GITLAB_CI", "JENKINS_URL", "TEAMCITY_VERSION", "TF_BUILD")


class Proposal(NamedTuple):
    """A pull request to merge `head` into `target`. `merge` may be the forge's test merge."""

    target: str | None
    head: str | None
    merge: str | None = None
    branch: str | None = None
    """The name of the target branch, which may have moved on from `target`."""
    is_merge_base: bool = False
    """Whether `target` is not the branch's tip at the time, but already the merge base."""


class ResolvedRange(NamedTuple):
    """A range whose base and head the forge supplies, as for a merge queue or merged results."""

    base: str
    head: str
    base_label: str


class Push(NamedTuple):
    """A push that moves a branch or a tag from `before` to `after`."""

    ref: str
    before: str | None
    """None for a new branch, or where it is not known."""
    after: str | None
    """None if the push deletes the branch."""
    default_branch: str | None = None
    knows_before: bool = True
    is_local: bool = False
    """Whether this is a pre-push hook, run in a clone that has all the branches its user needs."""
    remote: str = ""
    """In a pre-push hook, the remote's URL."""


Event = Proposal | ResolvedRange | Push


def in_ci(environment: Mapping[str, str]) -> bool:
    return any(environment.get(name, "").lower() not in ("", "0", "false") for name in _CI_MARKS)


def pre_commit_event(environment: Mapping[str, str]) -> Event | None:
    """The push or range in pre-commit's PRE_COMMIT_* variables, if any."""
    start, end, local, remote = (
        environment.get(f"PRE_COMMIT_{name}") or None
        for name in ("FROM_REF", "TO_REF", "LOCAL_BRANCH", "REMOTE_BRANCH")
    )
    if start and end and not remote:
        return Proposal(start, end)
    if remote or end:  # With a root commit in the push, FROM is unset, and TO may be.
        url = environment.get("PRE_COMMIT_REMOTE_URL", "") if remote else ""
        return Push(remote or "", start, end or local or "HEAD", is_local=True, remote=url)
    return None


def ci_event(environment: Mapping[str, str]) -> Event | None:
    """The event of this CI run. None outside CI, or if it has no range, as for a schedule."""
    for prefix in ("GITHUB_", "FORGEJO_"):  # Gitea uses GitHub's names
        if environment.get(f"{prefix}EVENT_NAME"):
            return _actions_event(_without_prefix(environment, prefix))
    marks = ("GITLAB_CI", "CI_MERGE_REQUEST_DIFF_BASE_SHA", "CI_COMMIT_BEFORE_SHA")
    if any(map(environment.get, marks)):
        return _gitlab_event(_without_prefix(environment, "CI_"))
    return None


def event_revisions(environment: Mapping[str, str]) -> tuple[str, ...]:
    """The commit ids and `refs/heads/` names that the CI event's range may need.

    A branch is looked for under `refs/remotes/`. Merge bases and allowances need history too.
    """
    event = ci_event(environment)
    needed: tuple[str | None, ...] = ()
    if isinstance(event, Proposal):
        needed = (event.merge, event.target, event.head)
    elif isinstance(event, ResolvedRange):
        needed = (event.base, event.head)
    elif event and event.after:
        default = event.default_branch and f"refs/heads/{event.default_branch}"
        needed = (event.before, event.after, None if default == event.ref else default)
    return tuple(dict.fromkeys(revision for revision in needed if revision and revision != "HEAD"))


def _actions_event(variables: Mapping[str, str]) -> Event | None:
    name, checked_out = variables["EVENT_NAME"], _commit(variables.get("SHA"))
    if name not in ("push", "merge_group") and not name.startswith("pull_request"):
        return None
    payload = _payload(variables.get("EVENT_PATH"))
    if name == "push":
        if _text(payload, "before") is None and _text(payload, "after") is None:
            return None
        ref = _text(payload, "ref") or variables.get("REF", "")
        after = _commit(_text(payload, "after") or checked_out)
        if after and ref.startswith("refs/tags/"):
            after = checked_out or after  # the payload names the tag's own object
        before = _text(payload, "before")
        default = _text(payload, "repository", "default_branch")
        return Push(ref, _commit(before), after, default, knows_before=before is not None)
    if name == "merge_group":
        base, head = (_commit(_text(payload, name, key)) for key in ("base_sha", "head_sha"))
        return ResolvedRange(base, head, "base of the merge queue") if base and head else None
    target, head = (_commit(_text(payload, "pull_request", end, "sha")) for end in ("base", "head"))
    # Under pull_request_target the default branch is checked out, and on Gitea the head itself.
    is_trial = name != "pull_request_target" and (checked_out is None or checked_out != head)
    is_open = _text(payload, "pull_request", "state") != "closed"
    branch = _text(payload, "pull_request", "base", "ref") if is_open else None
    return Proposal(target, head, (checked_out or "HEAD") if is_trial else None, branch)


def _gitlab_event(variables: Mapping[str, str]) -> Event | None:
    head = _commit(variables.get("COMMIT_SHA")) or "HEAD"
    if target := _commit(variables.get("MERGE_REQUEST_TARGET_BRANCH_SHA")):
        return ResolvedRange(target, head, "target of the merge request")
    if base := _commit(variables.get("MERGE_REQUEST_DIFF_BASE_SHA")):
        branch = variables.get("MERGE_REQUEST_TARGET_BRANCH_NAME")
        return Proposal(base, head, None, branch, is_merge_base=True)
    if tag := variables.get("COMMIT_TAG"):
        ref = f"refs/tags/{tag}"
    elif branch := variables.get("COMMIT_BRANCH") or variables.get("COMMIT_REF_NAME"):
        ref = f"refs/heads/{branch}"
    else:
        return None
    # Scheduled and manual pipelines give zeros too, although the branch is not new.
    before = _commit(variables.get("COMMIT_BEFORE_SHA"))
    knows_before = before is not None or variables.get("PIPELINE_SOURCE") == "push"
    return Push(ref, before, head, variables.get("DEFAULT_BRANCH") or None, knows_before)


def _without_prefix(environment: Mapping[str, str], prefix: str) -> dict[str, str]:
    return {
        name.removeprefix(prefix): value
        for name, value in environment.items()
        if name.startswith(prefix)
    }


def _payload(path: str | None) -> Any:
    if not path:
        return {}
    try:
        with open(path, "rb") as file:
            return json.load(file)
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"The CI event in {path} cannot be read: {error}", NAME_A_RANGE) from None


def _text(payload: Any, *keys: str) -> str | None:
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload if isinstance(payload, str) and payload else None


def _commit(text: str | None) -> str | None:
    """A commit id, or None for the zeros that stand for no commit."""
    if not text or not text.strip("0"):
        return None
    if not re.fullmatch(r"[0-9a-f]{7,64}", text):
        raise InputError(f"The CI event gives {text!r} as a commit id.", NAME_A_RANGE)
    return text
