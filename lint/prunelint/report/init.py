"""The report of `init`, for a terminal."""

from __future__ import annotations

from prunelint.records.init import FoundRecord, InitReport
from prunelint.report.plain import printable
from prunelint.report.style import bold, coloured, dim, notes, step, wrapped
from prunelint.words import count

_DID = {
    "created": "Created {path}, with {what}.",
    "extended": "Added {what} to {path}.",
    "kept": "{path} has {what} already, and is left as it is.",
}
_NEXT = """\
Next, turn the hooks on in this clone, and see what history has left behind:
pre-commit install
prunelint audit --since '6 months ago'"""


def render(report: InitReport, width: int | None = None) -> str:
    longest = max(len(printable(each.name)) for each in report.clusters)
    found = [
        f"Found {count(len(report.clusters), 'cluster')}. `prunelint tree` shows what each builds.",
        *(f"  {bold(each.name.ljust(longest))}  {_about(each)}" for each in report.clusters),
    ]
    did = [_DID[each.action].format(path=each.path, what=each.what) for each in report.files]
    last = "Add `--write-baseline` to accept what that finds. Then commit the files."
    blocks = [
        found,
        [line for sentence in did for line in wrapped(sentence, width)],
        *notes(report.notices, width),
        [*step(_NEXT, width, indent=""), *wrapped(last, width)],
    ]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _about(cluster: FoundRecord) -> str:
    facts = [f"Flux {cluster.flux_version}"] if cluster.flux_version else []
    facts += [count(cluster.owners, "Kustomization")] * (cluster.owners > 1)
    facts += [count(cluster.objects, "object")]
    doubts = [
        coloured("warning", "root assumed") * (cluster.found_by == "assumed"),
        coloured("error", f"{cluster.failing} failing") * bool(cluster.failing),
        coloured("warning", f"{cluster.not_built} not wholly built") * bool(cluster.not_built),
    ]
    return ", ".join([dim(", ".join(facts)), *filter(None, doubts)])
