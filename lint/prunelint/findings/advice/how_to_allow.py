"""Words the step that allows a finding, to suit a commit hook, a push hook or any other run."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping, Sequence
from posixpath import basename

from prunelint.config.trailers import TRAILER, VARIABLE, from_environment
from prunelint.findings.judging import Judgement
from prunelint.records.check import FAILING, FailOn


def advice(
    judgements: Sequence[Judgement],
    fail_on: FailOn,
    environment: Mapping[str, str],
    committed_paths: Callable[[], Sequence[str]] | None,
) -> Callable[[str, str], str]:
    """A function that takes a rule and a purpose, and returns the step that allows the finding.

    `committed_paths` is given only in a commit hook.
    """
    failing = [j for j in judgements if j.allowed is None and j.severity in FAILING[fail_on]]
    already = {each.rule for each in from_environment(environment)}
    # One command must get past every finding, not only its own.
    rules = sorted({each.rule for each in failing} | already)
    trailers = [word for rule in rules for word in ("-m", f"{TRAILER}: {rule} REASON")]

    def word(rule: str, purpose: str) -> str:
        if rule in rules and committed_paths:
            subject = f"Remove {failing[0].keys[0].id.label}" if failing else "Remove"
            command = ["git", "commit", "-m", " ".join(subject.split()), *trailers]
            command += _commit_options(environment, committed_paths)
            line = f"{VARIABLE}={','.join(rules)} {shlex.join(command)}"
            return f"{purpose}: commit like this, with your own subject and reason.\n{line}"
        if rule in rules and environment.get("PRE_COMMIT_REMOTE_NAME"):
            line = shlex.join(
                ["git", "commit", "--allow-empty", "--only", "-m", "Allow a removal", *trailers]
            )
            return f"{purpose}: add a commit with your reason, and push again.\n{line}"
        return f"{purpose}: add `{TRAILER}: {rule} REASON` to the commit message."

    return word


def _commit_options(
    environment: Mapping[str, str], paths: Callable[[], Sequence[str]]
) -> list[str]:
    """The `git commit` arguments that select the same files as the commit being checked.

    For `commit -a` and `commit PATH`, Git gives the hook an index that it then drops.
    """
    index = basename(environment.get("GIT_INDEX_FILE", ""))
    if index.startswith("next-index"):
        return ["--", *(f":(top,literal){path}" for path in paths() if path.isprintable())]
    return ["--all"] if index == "index.lock" else []
