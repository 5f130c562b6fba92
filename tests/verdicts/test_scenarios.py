"""Every scenario in fixtures/scenarios. fixtures/README.md describes their form."""

import json
from collections import Counter

import pytest
import yaml

from fleet import PROJECT, short
from remedies import DESTROYED, errors, fix, follow

SCENARIOS = [
    scenario
    for path in sorted((PROJECT / "fixtures" / "scenarios").glob("*.yaml"))
    for scenario in yaml.load(path.read_bytes(), yaml.CSafeLoader)
]
SET_UP = {"name", "starter", "flux", "before", "after", "commits", "message", "range", "args"}
OF_OBJECTS = {"fates", "others", "causes"}
OF_FINDINGS = {"rules", "may", "severities", "findings", "at"}
EXPECTED = OF_OBJECTS | OF_FINDINGS | {"says", "hides", "exit"}

# `fix` must cure an error with one of these causes, but for the scenarios below.
CURABLE = {
    *("prune-disabled", "deleted-while-suspended", "owner-label-overwritten", "applies-itself"),
    *("inventory-lost", "skipped-at-apply", "target-changed", "release-abandoned"),
    *("owner-changed", "owner-replaced", "declared-twice", "former-path-emptied"),
    *("former-inputs-applied", "data-deleted", "declared-deleted", "undeletable-namespace"),
    *("account-removed", "binding-removed", "kubeconfig-removed", "dependency-removed"),
    *("account-missing", "account-only-remote", "paths-changed"),
}
NO_WAY = {
    # What would have to change is not a manifest that Flux applies.
    *("undeclared-root-configured-not-to-prune", "root-that-leaves-out-its-own-kustomization"),
    *("bootstrap-kustomization-kept-outside-its-root", "flux-instance-drops-the-image-controllers"),
    *("flux-instance-patch-turns-prune-off", "flux-instance-chart-patch-turns-prune-off"),
    *("flux1-not-declared-in-git", "flux1-declared-by-a-file-of-chart-values"),
    "flux1-file-ignored-for-a-named-root",
    # This Flux lacks the switch, or applies nothing at the base.
    *("flux1-namespace-takes-its-contents", "flux1-before-garbage-collection-existed"),
    *("policy-delete-before-flux-2.5", "flux1-path-dropped-from-the-list"),
}
KEEPS_A_LEFTOVER = {  # since it is guarded, or may hold storage
    *("no-delete-command-for-a-guard-behind-prune-off", "marker-with-prune-off"),
    *("no-delete-command-for-a-release-with-storage", "reconcile-disabled-on-flux-2.8.6"),
}


def test_scenarios_have_distinct_names_and_known_keys():
    assert [name for name, n in Counter(each["name"] for each in SCENARIOS).items() if n > 1] == []
    assert {key for each in SCENARIOS for key in each} <= SET_UP | EXPECTED


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario["name"])
def test_scenario(scenario, make_fleet):
    fleet = make_fleet(
        scenario.get("before"), scenario.get("starter", "flux2"), scenario.get("flux")
    )
    for edits in scenario.get("commits") or [scenario["after"]]:
        fleet.commit(edits, scenario.get("message", "Change"))

    arguments = [scenario.get("range", "base..HEAD"), *scenario.get("args", ())]
    done = fleet.call(*arguments, "--format", "json")

    output = done.stdout + done.stderr
    problems = [f"never says {text!r}" for text in scenario.get("says", ()) if text not in output]
    problems += [f"says {text!r}" for text in scenario.get("hides", ()) if text in output]
    if done.returncode != scenario["exit"]:
        problems.append(f"exits with {done.returncode}")
    if done.stdout:
        report = json.loads(done.stdout)
        problems += [*wrong_fates(scenario, report), *wrong_findings(scenario, report, fleet)]
    if problems:
        shown = done.stderr or fleet.call(*arguments).stdout
        pytest.fail("\n".join([*problems, "", shown]), pytrace=False)
    if done.stdout and errors(report):
        follow_the_remedy(scenario, report, fleet, arguments)


def follow_the_remedy(scenario, report, fleet, arguments):
    """Runs `fix --branch`, checks each stage, and holds the fates to the default goal."""
    if report["remedy"] is None:
        is_curable = {each["cause"] for each in errors(report)} <= CURABLE
        assert not is_curable or scenario["name"] in NO_WAY
        return
    options = [each for each in arguments[1:] if each not in ("--fail-on", "warning", "never")]
    prepared = fix(fleet, arguments[0], *options, "--branch", "safe")
    assert [e["edits"] for e in prepared["stages"]] == [
        e["edits"] for e in report["remedy"]["stages"]
    ]
    met = follow(fleet, prepared, *options)
    named = {key for each in errors(report) for key in each["objects"]}
    for item in (each for each in report["objects"] if each["id"] in named):
        fates = met.get(short(item["id"]), set())
        if item["holds_data"] or item["new_owner"]:
            assert not fates & DESTROYED, item["id"]
        elif item["fate"] == "orphaned" and "deleted" not in fates:
            assert scenario["name"] in KEEPS_A_LEFTOVER, item["id"]


def wrong_fates(scenario, report):
    expected, causes = scenario.get("fates", {}), scenario.get("causes", {})
    named = expected.keys() | causes.keys()
    names_clusters = any(" " in key for key in named)
    listed = [
        (f"{item['cluster']} " * names_clusters + short(item["id"]), item)
        for item in report["objects"]
    ]
    for key, item in listed:
        fate = expected.get(key) or scenario.get("others", "not listed")
        if ", or " in fate:
            found = f"{item['fate']}, or {item['other_fate']}"
            if found != fate or item["certain"]:
                yield f"{key} is {found}, and should be {fate}"
        elif item["fate"] not in fate.rstrip("?!").split("|"):
            yield f"{key} is {item['fate']}, and should be {fate}"
        elif fate.endswith("?" if item["certain"] else "!"):
            yield f"{key} has certain: {item['certain']}, and should be {fate}"
        if item["cause"] != causes.get(key, item["cause"]):
            yield f"{key} has the cause {item['cause']}, and should have {causes[key]}"
    yield from (f"{key} is not listed" for key in named - dict(listed).keys())


def wrong_findings(scenario, report, fleet):
    findings, required = report["findings"], set(scenario.get("rules", ()))
    yield from (f"{rule} is silent" for rule in required - {each["rule"] for each in findings})
    loud = {each["rule"] for each in findings if each["severity"] != "note"}
    yield from (f"{rule} cries wolf" for rule in loud - required - set(scenario.get("may", ())))
    for rule, stated in scenario.get("severities", {}).items():
        found = {each["severity"] for each in findings if each["rule"] == rule}
        if found != ({stated} if isinstance(stated, str) else set(stated)):
            yield f"{rule} has the severities {sorted(found)}, and should have {stated}"
    if len(findings) != scenario.get("findings", len(findings)):
        yield f"has {len(findings)} findings"
    if len({each["fingerprint"] for each in findings}) != len(findings):
        yield "repeats a fingerprint"
    if "at" in scenario:
        path, text = scenario["at"]
        lines = [
            fleet.git("show", f"{report[each['revision']]}:{path}").splitlines()[each["line"] - 1]
            for each in findings
            if each["path"] == path
        ]
        if not any(text in line for line in lines):
            yield f"points at {lines} in {path}, and not at {text!r}"
