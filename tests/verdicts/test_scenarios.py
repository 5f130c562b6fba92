"""Every scenario in fixtures/scenarios. fixtures/README.md describes their form."""

import json
from collections import Counter

import pytest
import yaml

from fleet import PROJECT, short

SCENARIOS = [
    scenario
    for path in sorted((PROJECT / "fixtures" / "scenarios").glob("*.yaml"))
    for scenario in yaml.load(path.read_bytes(), yaml.CSafeLoader)
]
SET_UP = {"name", "starter", "flux", "before", "after", "commits", "message", "range", "args"}
OF_OBJECTS = {"fates", "others", "causes"}
OF_FINDINGS = {"rules", "may", "severities", "findings", "at"}
EXPECTED = OF_OBJECTS | OF_FINDINGS | {"says", "hides", "exit"}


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
