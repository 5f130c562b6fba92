"""Words the step that allows a finding, to suit a commit hook, a push hook or any other run."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Sequence

from prunelint.config.settings import Allowance
from prunelint.config.trailers import TRAILER, VARIABLE, as_pattern, spell
from prunelint.findings.allowances import to_allow
from prunelint.findings.judging import Judgement
from prunelint.git.hooks import Committing, Pushing
from prunelint.records.check import SEVERITIES

_MOST_OBJECTS = 6
"""For more, the advice names none: that covers less than a pattern, which later commits can use."""


def advice(
    failing: Sequence[Judgement] = (),
    hook: Committing | Pushing | None = None,
    given: Iterable[Allowance] = (),
) -> Callable[[Judgement, str], str]:
    """A function that takes a finding and a purpose, and returns the step that allows it.

    In a hook, that is a command that allows all of `failing`, and keeps the allowances `given`.
    """
    # One command must get past every finding, not only its own.
    objects: dict[str, list[str | None]] = {}
    for judgement in failing:
        objects.setdefault(judgement.rule, []).extend(_objects(judgement))
    for each in given:
        objects.setdefault(each.rule, []).append(each.object)
    entries = [_entry(rule, objects[rule]) for rule in sorted(objects)]
    command = _command(failing, entries, hook) if failing and hook else None
    stopping = set(map(id, failing))

    def word(judgement: Judgement, purpose: str) -> str:
        if command and id(judgement) in stopping:
            return f"{purpose}: {command}"
        entry = _entry(judgement.rule, _objects(judgement))
        return f"{purpose}: add `{TRAILER}: {entry} REASON` to the commit message."

    return word


def _objects(judgement: Judgement) -> list[str]:
    return [as_pattern(str(key.id)) for key in to_allow(judgement.case)]


def _entry(rule: str, objects: Sequence[str | None]) -> str:
    named = sorted(set(filter(None, objects)))
    return spell(rule, named if all(objects) and len(named) <= _MOST_OBJECTS else ())


def _command(
    failing: Sequence[Judgement], entries: Sequence[str], hook: Committing | Pushing
) -> str:
    lines = [f"{TRAILER}: {entry} REASON" for entry in entries]
    worst = min(failing, key=_worst_first)
    label = " ".join(worst.keys[0].id.label.split())
    # A finding that lists no object is about an owner that stays, such as one that stops building.
    is_removal = bool(worst.case.objects) and worst.rule != "recreate-risk"
    if isinstance(hook, Pushing):
        what = "the removal of" if is_removal else "the change to"
        return _before_pushing(hook, f"Allow {what} {label}", lines)
    subject = f"{'Remove' if is_removal else 'Change'} {label}"
    prose = "commit like this, with your own subject and reason."
    line = f"{VARIABLE}={shlex.quote(','.join(entries))} git commit {_message(subject, lines)}"
    if hook.paths is not None:
        paths = (f":(top,literal){path}" for path in hook.paths if path.isprintable())
        line += f" --only -- {shlex.join(paths)}"
    elif hook.write_tree:
        prose += " The last part first stages what you had chosen, and nothing else."
        line += f" $(git reset --quiet {hook.write_tree()} -- :/)"
    return f"{prose}\n{line}"


def _worst_first(each: Judgement) -> tuple[int, bool, str]:
    loses_data = each.rule in ("destructive-prune", "recreate-risk")
    return SEVERITIES.index(each.severity), not loses_data, each.rule


def _before_pushing(push: Pushing, subject: str, lines: Sequence[str]) -> str:
    prose = "add a commit with your reason, and push again."
    message = _message(subject, lines)
    if push.is_checked_out:
        return f"{prose}\ngit commit --allow-empty --only {message}"
    if not push.ref.startswith("refs/heads/"):
        quoted = " and ".join(f"`{line}`" for line in lines)
        return f"add a commit with {quoted} in its message on top of what you push, and push that."
    # Unlike `git switch`, this works beside uncommitted changes and other worktrees.
    ref, tree = shlex.quote(push.ref), shlex.quote(f"{push.ref}^{{tree}}")
    return f'{prose}\ngit update-ref {ref} "$(git commit-tree {tree} -p {ref} {message})"'


def _message(subject: str, lines: Sequence[str]) -> str:
    return shlex.join(word for paragraph in (subject, *lines) for word in ("-m", paragraph))
