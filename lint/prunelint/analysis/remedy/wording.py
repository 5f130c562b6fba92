"""A remedy in words: its edits, and why a problem remains."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from prunelint.analysis.remedy.backlog import Backlog, is_resume
from prunelint.analysis.remedy.placing import Placed
from prunelint.analysis.remedy.search import Remedy, Unsolved
from prunelint.analysis.remedy.stages import Stage
from prunelint.findings.judging import Judgement
from prunelint.plan.records import Cause, Outcome
from prunelint.words import count, listing

_UPGRADE = "That takes another release of Flux"
_CONVERT = "It takes more than a new `apiVersion` to convert the manifest"
_UNINSTALL = "Only an uninstall would end that, which `--goal delete` asks for"
_NO_SWITCH = "`fix` has no edit that prevents that"
_BY_HAND = "Helm does not delete that, so it must be deleted by hand"
_WITHOUT_CURE = {
    Cause.CUSTOM_RESOURCES_NOT_LISTED: _UPGRADE,
    Cause.SNAPSHOT_NOT_MIGRATED: _UPGRADE,
    Cause.CHECKSUM_UNCHANGED: _UPGRADE,
    Cause.NAMELESS_ENTRY: _UPGRADE,
    Cause.PREFERRED_VERSION_ONLY: _UPGRADE,
    Cause.NEVER_COLLECTED: "Flux never deletes that, so it must be deleted by hand",
    Cause.DECLARED_DELETED: "Only keeping it, or removing those from Git too, avoids that",
    Cause.API_NOT_SERVED: _CONVERT,
    Cause.API_STOPS_APPLY: _CONVERT,
    Cause.TARGET_CHANGED: _UNINSTALL,
    Cause.RELEASE_ABANDONED: _UNINSTALL,
    Cause.CLAIM_RETAINED: _BY_HAND,
    Cause.CRD_FOLDER: _BY_HAND,
    Cause.HOOK_LEFT: _BY_HAND,
}


def edits_in_words(placed: Sequence[Placed], undone: bool = False) -> list[str]:
    """A clause for each kind of edit, such as "set `prune: true` in a.yaml", or for its undoing."""
    groups: dict[tuple[str, bool], list[Placed]] = {}
    for each in placed:
        setting = each.wants[0].setting
        verb = "restore" if setting.value is None else "undo"
        undoing = f"{'remove the patch of' if each.is_patch else verb} `{setting.line}`"
        groups.setdefault((undoing if undone else setting.action, each.is_patch), []).append(each)
    return [_clause(action, group, undone) for (action, _), group in groups.items()]


def stage_in_words(stage: Stage) -> list[str]:
    """What a stage does beyond the change as it was written."""
    if stage.name == "finish":
        return edits_in_words(stage.placed, undone=True)
    return [*edits_in_words(stage.placed), *(each.words for each in stage.corrections)]


def side_effects(placed: Sequence[Placed], backlogs: Sequence[Backlog]) -> Iterator[str]:
    """What the edits make Flux do to objects that Git no longer shows."""
    settings = [want.setting for each in placed for want in each.wants if want.role == "repair"]
    if resumed := sorted({each.key.id.label for each in settings if is_resume(each)}):
        yield f"Resuming {listing(resumed)} also applies and prunes all that changed meanwhile."
    yield from dict.fromkeys(f"{e.words}." for e in backlogs if e.resume.setting in settings)
    if any("garbage" in f"{each.field}{each.value}".lower() for each in settings):
        yield "Turning garbage collection on also deletes every earlier leftover."


def unsolved_in_words(remedy: Remedy) -> list[str]:
    """Each error that remains, then each fate that none of those explains, with the reason."""
    errors = [each for each in remedy.unsolved if not isinstance(each.problem.about, Outcome)]
    named = {(each.problem.cluster, key) for each in errors for key in each.problem.keys}
    fates: dict[tuple[str, str], dict[str, None]] = {}
    refusals: dict[object, str] = {}
    for each in remedy.unsolved:
        problem, about = each.problem, each.problem.about
        if isinstance(about, Outcome) and (problem.cluster, about.key) in named:
            refusals[problem.cluster, about.key] = each.refusal
        elif isinstance(about, Outcome):
            fate = f"{'would' if about.reason.certain else 'may'} be {about.fate.value}"
            what = f"{fate} ({about.cause.value})"
            fates.setdefault((what, _why(each)), {})[about.key.id.label] = None
    lines = []
    for each in errors:
        problem, about = each.problem, each.problem.about
        refused = (refusals.get((problem.cluster, key)) for key in problem.keys)
        why = next(filter(None, [each.refusal, *refused]), _why(each))
        lines.append(
            f"{about.finding.message}. {why}" if isinstance(about, Judgement) else str(about)
        )
    lines += [f"{listing(list(labels))} {what}. {why}" for (what, why), labels in fates.items()]
    return list(dict.fromkeys(lines))


def _why(unsolved: Unsolved) -> str:
    cause, about = unsolved.problem.cause, unsolved.problem.about
    if known := unsolved.refusal or (cause and _WITHOUT_CURE.get(cause)):
        return known
    steps = about.finding.fix if isinstance(about, Judgement) else ()
    advice = next((each.prose for each in steps if not (each.commands or each.is_allowance)), "")
    return (
        f"That takes a decision, or a step outside Git. {advice.rstrip('.')}"
        if advice
        else _NO_SWITCH
    )


def _clause(action: str, group: Sequence[Placed], undone: bool) -> str:
    wants = [want for each in group for want in each.wants]
    labels = listing(list(dict.fromkeys(want.setting.key.id.label for want in wants)))
    files = listing(sorted({each.edit.place.path for each in group}), 8)
    if not wants[0].setting.field:
        what = f"{'declare' if wants[0].setting.value else 'remove'} {labels}"
    elif group[0].is_patch or any(each.edit.place.document for each in group):
        what = f"{action} for {labels}"
    else:
        is_guard = wants[0].role == "guard"
        is_switch = is_guard and wants[0].setting.field[0] == "spec"
        what = f"{action} on {labels}" if is_switch else action
        # A marker is often on another object than the one that it keeps, such as its HelmRelease.
        if is_guard and not is_switch and wants[0].setting.value:
            files += f" (on {labels})"
    others = {where for each in group for where in each.others}
    reach = f" (that also reaches {count(len(others), 'other object')})" * bool(others)
    return f"{what} {'by a patch ' * (group[0].is_patch and not undone)}in {files}{reach}"
