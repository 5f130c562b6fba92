"""Checks each first-parent commit of a repository, with no flags, and tallies the results.

A miss is a commit that drops a manifest or a list entry while its report says that nothing is
removed. The checks run in one process, and each starts from the states of the one before.
"""

import argparse
import gc
import json
import re
import traceback
from collections import Counter
from pathlib import Path

import prunelint_rules
from prunelint.analysis.changed_files import files_that_lose_objects
from prunelint.analysis.check import report_of
from prunelint.analysis.history.replay import with_bounded_memory
from prunelint.analysis.scope import Request, scope_of
from prunelint.errors import InputError
from prunelint.files import FileTooLarge
from prunelint.git.history import Commit, first_parent_log, span
from prunelint.git.ranges import history_range
from prunelint.git.repository import Repository
from prunelint.report import formats

NOTHING = "Nothing is removed."
BOT = re.compile(r"(?i)bot\b|bot\]|renovate|^flux|weave flux|github.actions")
BOT_BRANCH = re.compile(r"^Merge .*[/'](renovate|dependabot)/")
VERSION = re.compile(rb"[\w.+-]*\d[\w.+-]*")
VERSION_LINE = re.compile(rb"(?i)image|tag|(?<!api)version|digest|sha256|semver|chart|newName|ref")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("range", nargs="?", help="A..B, or all history up to one revision")
    parser.add_argument("--last", type=int, metavar="N", help="only the newest N commits")
    parser.add_argument("--save", type=Path, metavar="FILE", help="a JSON line for each commit")
    args = parser.parse_args()
    try:
        with Repository.open(args.repository) as repository:
            results = list(replay(repository, args.range, args.last))
    except InputError as error:
        parser.exit(2, f"{error}\n")
    if args.save:
        args.save.write_text("".join(json.dumps(result) + "\n" for result in results))
    for name, number in tally(results).items():
        print(f"{number:7}  {100 * number / len(results):5.1f}%  {name}")
    for result in filter(is_a_miss, results):
        print(f"miss {result['commit'][:10]}: {', '.join(result['drops'][:3])}")
    return int(any(result["status"] == 3 for result in results))


def replay(repository, revisions, last):
    rules = prunelint_rules.load()
    gc.disable()
    for commit in with_bounded_memory(repository.memory, commits(repository, revisions, last)):
        yield {
            "commit": commit.id,
            "subject": commit.subject,
            "by_bot": bool(BOT.search(commit.author) or BOT_BRANCH.match(commit.subject)),
            "is_bump": all(only_bumps(commit, path) for path in commit.changed),
            "drops": files_that_lose_objects(commit.before, commit.after),
            **verdict(repository, commit, rules),
        }


def commits(repository, revisions, last):
    """The commits, oldest first, with the very snapshots that their checks will get."""
    since, tip = history_range(repository, revisions)
    limit = [] if last is None else [f"--max-count={last}"]
    for entry in first_parent_log(repository.git, "--reverse", *limit, *span(tip, since)):
        parent = entry.parents[0] if entry.parents else None
        if parent or not repository.parents(entry.id):  # else a shallow clone starts here
            before, after = repository.snapshot(parent), repository.snapshot(entry.id)
            about = entry.id, parent, entry.date, entry.author, entry.subject
            yield Commit(*about, before, after, after.differences(before))


def verdict(repository, commit, rules):
    try:
        scope = scope_of(repository, Request(commit.id), [rule.name for rule in rules])
        # To build a part of each cluster pays only in a new process. The report is the same.
        report = report_of(scope._replace(reach=None), rules)
        for name in formats.FORMATS if report.objects or report.findings else ():
            formats.render(report, name)
    except InputError as error:
        return {"status": 2, "problem": error.cause, "findings": []}
    except Exception:
        return {"status": 3, "problem": traceback.format_exc(), "findings": []}
    return {
        "status": int(report.fails),
        "findings": [each._asdict() for each in report.findings],
        "objects": len(report.objects),
        "summary": report.summary,
        "notices": report.notices,
        "unseen": report.unseen,
    }


def is_a_miss(result):
    return bool(result["drops"]) and result.get("summary") == NOTHING


def told_by(result):
    """The strongest thing that a check said of a commit that drops something."""
    if result["status"] > 1:
        return "refused"
    if result["objects"] or result["findings"]:
        return "objects or findings"
    if is_a_miss(result):
        return "misses"
    is_named = set(result["drops"]) & set(result["unseen"])
    return "named as not seen" if is_named else "other files named as not seen"


def only_bumps(commit, path):
    """Whether a file differs in nothing but the versions of images and charts, and digests."""
    blobs = commit.before.blob(path), commit.after.blob(path)
    if not all(blobs):
        return False
    try:
        old, new = (commit.after.read(blob).splitlines() for blob in blobs)
    except (InputError, FileTooLarge):
        return False
    return len(old) == len(new) and all(
        VERSION_LINE.search(before) and VERSION.sub(b"", before) == VERSION.sub(b"", after)
        for before, after in zip(old, new, strict=True)
        if before != after
    )


def tally(results):
    """Everything is counted in commits."""
    totals, details = Counter(), Counter()
    for result in results:
        findings = result["findings"]
        severities = {finding["severity"] for finding in findings}
        totals["commits"] += 1
        totals["by people"] += not result["by_bot"]
        totals["by people, blocked"] += not result["by_bot"] and result["status"] > 0
        totals["bumps"] += result["is_bump"]
        for severity in ("error", "warning"):
            totals[f"bumps, {severity}"] += result["is_bump"] and severity in severities
        totals["not-analysed"] += any(each["rule"] == "not-analysed" for each in findings)
        totals["drops"] += bool(result["drops"])
        totals["drops, misses"] += 0
        if result["drops"]:
            totals[f"drops, {told_by(result)}"] += 1
        details[f"exit {result['status']}"] += 1
        details.update({f"{each['severity']} {each['rule']}" for each in findings})
        details.update({f"on a bump: {each['rule']}" for each in findings if result["is_bump"]})
        details.update(
            {
                f"not-analysed: {each['cause']}"
                for each in findings
                if each["rule"] == "not-analysed"
            }
        )
    return {**totals, **dict(sorted(details.items()))}


if __name__ == "__main__":
    raise SystemExit(main())
