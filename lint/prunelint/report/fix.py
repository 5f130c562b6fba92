"""The report of `fix`, for a terminal. Its patches are left as they are, for `git apply`."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.records.check import Report, StageRecord
from prunelint.records.fix import FixReport
from prunelint.report import text
from prunelint.report.style import bold, dim, notes, step, wrapped
from prunelint.words import count, listing

_TITLES = {
    "prepare": "prepare",
    "withdraw": "remove what must go first",
    "change": "the change",
    "finish": "finish",
}


def render(report: FixReport, width: int | None = None) -> str:
    """The stages with their patches, or their branches if there are any, then the fates."""
    blocks = [list(map(dim, wrapped(report.compared, width)))]
    for number, stage in enumerate(report.stages, 1):
        blocks += _stage(report, number, stage, width)
    if report.unsolved:
        reasons = [line for each in report.unsolved for line in wrapped(f"{each}.", width, "  ")]
        blocks.append([bold("No edit of this repository was found for:"), *reasons])
    elif report.objects:
        fates = Report("", None, None, "never", (), report.clusters, report.objects, ())
        first, *others = text.trees(fates)
        blocks += [[bold("At the end:"), *first], *others]
    blocks += [*notes(report.notices, width), list(map(bold, wrapped(_summary(report), width)))]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _stage(
    report: FixReport, number: int, stage: StageRecord, width: int | None
) -> Iterator[list[str]]:
    lines = [bold(f"Stage {number} of {len(report.stages)}: {_TITLES[stage.name]}")]
    for edit in stage.edits:
        lines += wrapped(f"{edit[0].upper()}{edit[1:]}.", width, "  ")
    if report.branches:
        name, commit, is_new = report.branches[number - 1]
        state = "" if is_new else ", which was there already"
        yield lines + wrapped(f"On the branch {name} ({commit[:7]}){state}.", width, "  ")
    else:
        if stage.withheld:
            why = "a patch cannot hold it, or would show a secret. `--branch` has it all."
            lines += wrapped(f"Left out: {listing(stage.withheld, 8)}, since {why}", width, "  ")
        if "\nGIT binary patch\n" in stage.patch:
            why = "A binary patch is for a file that is not text, or whose lines may show a secret."
            lines += wrapped(why, width, "  ")
        yield lines
        yield from [[stage.patch.removesuffix("\n")]] if stage.patch else ()
    wait = ", and wait for Flux" if number < len(report.stages) else ""
    checks = [line for each in stage.verify for line in step(each, width)]
    yield [f"  Merge this alone{wait}.", *checks]


def _summary(report: FixReport) -> str:
    if report.unsolved:
        return "Nothing was prepared. `prunelint check` has the advice for each finding."
    if not report.stages and report.notices:
        return "Nothing to prepare for what was analysed. Read the notes before you merge."
    if not report.stages:
        return "Nothing to prepare: the change can be merged as it is."
    planned = f"{count(len(report.stages), 'stage')}, each planned with no error."
    if report.branches:
        return f"{planned} Nothing was pushed."
    return f"{planned} Nothing was written: `--branch NAME` makes a branch for each."
