"""Checks each first-parent commit of a repository, with no flags, and tallies the results.

A possible miss is a commit that drops a manifest or a list entry, and passes with nothing said.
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
from prunelint.analysis.check import Request, check
from prunelint.analysis.history.replay import forgetting
from prunelint.errors import InputError
from prunelint.files import FileTooLarge
from prunelint.git.ranges import history_range
from prunelint.git.repository import Repository
from prunelint.report import formats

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
        print(f"{number:7}  {name}")
    return int(any(result["status"] == 3 for result in results))


def replay(repository, revisions, last):
    since, tip = history_range(repository, revisions)
    rules = prunelint_rules.load()
    gc.disable()
    for commit in forgetting(repository.memory, repository.history(tip, since, last)):
        yield {
            "commit": commit.id,
            "subject": commit.subject,
            "by_bot": bool(BOT.search(commit.author) or BOT_BRANCH.match(commit.subject)),
            "is_bump": all(only_bumps(commit, path) for path in commit.changed),
            "drops": files_that_lose_objects(commit.before, commit.after),
            **verdict(repository, commit, rules),
        }


def verdict(repository, commit, rules):
    try:
        report = check(repository, Request(commit.id), rules)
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
        "notices": report.notices,
        "unseen": report.unseen,
    }


def told_by(result):
    """The strongest thing that a check said of a commit that drops something."""
    if result["status"] > 1:
        return "refused"
    if result["objects"] or result["findings"]:
        return "objects or findings"
    if set(result["drops"]) & set(result["unseen"]):
        return "named as not seen"
    return "only a notice" if result["notices"] else "nothing said"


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
        totals["drops"] += bool(result["drops"])
        totals["drops, nothing said"] += 0
        if result["drops"]:
            totals[f"drops, {told_by(result)}"] += 1
        details[f"exit {result['status']}"] += 1
        details.update({f"{each['severity']} {each['rule']}" for each in findings})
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
