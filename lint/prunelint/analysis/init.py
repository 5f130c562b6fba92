"""`init`: adds the hooks, the workflow and any root that cannot be found to a repository."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from prunelint.analysis import notices
from prunelint.analysis.project import Project, Selection
from prunelint.analysis.setup import hook, roots, workflow
from prunelint.analysis.setup.pin import Pin
from prunelint.config import writing
from prunelint.config.load import FILE_NAMES, load_settings
from prunelint.errors import InputError
from prunelint.flux.desired_state import desired_state
from prunelint.git.repository import Repository
from prunelint.model.state import State
from prunelint.records.init import FileRecord, FoundRecord, InitReport

_IGNORE_FILE = ".sourceignore"


def init(
    repository: Repository,
    paths: Sequence[str],
    pin: Pin | None,
    with_workflow: bool,
    ask: roots.Ask,
    rule_names: Collection[str],
) -> InitReport:
    """Sets a repository up. Every file is worked out before the first is written."""
    top, files = repository.checkout("init"), repository.working_tree()
    new: dict[str, bytes] = {}
    done: list[FileRecord] = []

    def add(path: str, content: bytes, what: str) -> None:
        new[path] = content
        done.append(FileRecord(path, what, "extended" if (top / path).exists() else "created"))

    def states() -> dict[str, State]:
        trial = files.changed({path: repository.keep(content) for path, content in new.items()})
        project = Project(repository, load_settings(trial, rule_names), Selection())
        return {each.root.name: desired_state(trial, each) for each in project.clusters(trial)}

    found = Project(repository, load_settings(files, rule_names), Selection()).roots(files)
    paths = paths if paths or found else roots.asked(files, ask)
    if entries := roots.entries(files, paths, [root.directory for root in found]):
        name = next((each for each in FILE_NAMES if files.blob(each)), FILE_NAMES[0])
        content = writing.extended(name, writing.read(top, name), {"clusters": entries})
        add(name, content, "the roots" if entries[1:] else "the root")
    before, settled = states(), set(new)

    content, remarks = hook.with_hooks(old := writing.read(top, hook.FILE), pin)
    if content == old:
        done.append(FileRecord(hook.FILE, "a hook", "kept"))
    else:
        add(hook.FILE, content, "the hooks")
    if with_workflow and (path := workflow.existing(top)):
        done.append(FileRecord(path, "a check", "kept"))
    elif with_workflow:
        add(workflow.FILE, _new_workflow(top, pin), "the check of pull requests")

    # Flux fails on a YAML file that is no manifest, in a folder that it scans.
    if (added := sorted(new.keys() - settled)) and any(_newly_failing(before, states())):
        lines = [f"/{path}" for path in added]
        content = writing.with_lines(writing.read(top, _IGNORE_FILE), lines)
        add(_IGNORE_FILE, content, "a rule without which Flux would fail on the new YAML")
        for problem in _newly_failing(before, states()):
            raise InputError(
                f"The new files would stop Flux, even if {_IGNORE_FILE} listed them: {problem}.",
                f"Nothing changed. Add {' and '.join(lines)} to `ignore` in its source.",
            )
    for path, content in new.items():
        writing.write(top, path, content)
    return InitReport(
        clusters=tuple(_found(name, state) for name, state in before.items()),
        files=tuple(done),
        notices=(*notices.wrong_roots(before), *remarks, *_ignored(repository, new)),
    )


def _new_workflow(top: Path, pin: Pin | None) -> bytes:
    if writing.read(top, workflow.FILE).strip():
        raise InputError(
            f"{workflow.FILE} exists, and does not run prunelint.",
            "Nothing changed. Give that file another name, and run again.",
        )
    return workflow.text(pin).encode()


def _newly_failing(before: Mapping[str, State], after: Mapping[str, State]) -> Iterator[str]:
    for name, state in after.items():
        for key, owner in state.owners.items():
            old = before[name].owners.get(key) if name in before else None
            if owner.failure and old and not old.failure:
                yield f"{key.id.label} fails, as {owner.failure.message}"


def _ignored(repository: Repository, written: Collection[str]) -> Iterator[str]:
    """Notices of the files that `git add` would pass over."""
    files = repository.working_tree()
    for path in written:
        if not files.blob(path):
            yield f"Git ignores {path}, so add it with `git add --force`."


def _found(name: str, state: State) -> FoundRecord:
    owners = state.owners.values()
    return FoundRecord(
        name=name,
        flux_version=state.flux.stated,
        found_by=state.root.kind,
        owners=len(owners),
        objects=sum(len(owner.objects) for owner in owners),
        failing=sum(owner.failure is not None for owner in owners),
        not_built=sum(bool(owner.inventory.unbuilt) for owner in owners),
    )
