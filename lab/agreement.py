"""Says where a report of `check` contradicts the runs of a scenario."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from lab.recordings import Run
from lab.scenarios import Scenario
from tests.fleet import Fleet

# The outcomes that bear out each fate. An object that the report does not list is `kept`.
_AGREES = {
    "kept": {"kept", "stays", "moved"},
    "deleted": {"gone"},
    "orphaned": {"untracked", "stays"},
    "blocked": {"kept", "terminating"},
    "moved": {"moved", "kept", "stays"},
    "recreated": {"recreated"},
}
_STAND_IN = "/release-"  # the one object of a stand-in chart, which is in no repository
_NOT_LISTED = {"fate": "kept", "certain": True}


class Difference(NamedTuple):
    """An object with an outcome that none of its fates allows."""

    id: str
    fates: list[str]
    certain: bool
    seen: Counter[str]

    def __str__(self) -> str:
        said = ", or ".join(self.fates) + ("" if self.certain else " (not certain)")
        seen = ", ".join(f"{name} in {count}" for name, count in self.seen.items())
        return f"{self.id}: prunelint says {said}; it was {seen} of {self.seen.total()} runs"


def report_on(scenario: Scenario, fleet: Fleet, run: Run) -> Any:
    """The JSON report of `check`, told the version of Kubernetes that the run had.

    Commits that are pushed alone are checked alone, and the last fate of each object counts.
    """
    ranges = [scenario.get("range", "base..HEAD")]
    if scenario["staging"].get("each-commit"):
        ranges = fleet.git("rev-list", "--reverse", "base..HEAD").split()
    options = [*scenario.get("args", ()), "--kubernetes-version", run["kubernetes"]]
    reports = [fleet.verdict(each, *options) for each in ranges]
    return reports[-1] | {"objects": [item for report in reports for item in report["objects"]]}


def differences(report: Any, runs: list[Run]) -> Iterator[Difference]:
    """A certain fate must match every run, and an uncertain one must name each outcome seen."""
    listed = {
        _name_in_runs(item): item
        for item in report["objects"]
        if len(report["clusters"]) == 1 or item["cluster"] == "clusters/prod"
    }
    for name in sorted({name for run in runs for name in run["outcomes"] if _STAND_IN not in name}):
        item = listed.get(name, _NOT_LISTED)
        fates = list(filter(None, [item["fate"], item.get("other_fate")]))
        if "unknown" not in fates:
            seen = Counter(
                _outcome(run, name, item, fates) for run in runs if name in run["outcomes"]
            )
            if seen.keys() - {outcome for fate in fates for outcome in _AGREES[fate]}:
                yield Difference(name, fates, item["certain"], seen)


def _name_in_runs(item: dict[str, Any]) -> str:
    return (
        f"{item['target'].rpartition('/')[2]} {item['id']}" if item["target"] else str(item["id"])
    )


def _outcome(run: Run, name: str, item: dict[str, Any], fates: list[str]) -> str:
    # A HelmRelease that is `moved` or `recreated` speaks of its release, which the stand-in shows.
    marks = [seen for key, seen in run["outcomes"].items() if _STAND_IN in key]
    if name.startswith("HelmRelease.") and fates[0] in ("moved", "recreated") and len(marks) == 1:
        return "recreated" if marks == ["gone"] else marks[0]  # installed under another name
    seen: str = run["outcomes"][name]
    if seen == "untracked" and "blocked" in fates and _is_held(run, item["owner"]):
        return "kept"
    has_inventory = tuple(map(int, run["flux"].split("."))) >= (0, 18)
    return "stays" if seen == "kept" and "orphaned" in fates and not has_inventory else seen


def _is_held(run: Run, owner: str) -> bool:
    """Whether an owner has left the root's inventories, but its finalizer still wants its own."""
    return bool(run["outcomes"].get(owner) == "terminating")
