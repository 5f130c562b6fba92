"""The documented jobs for code scanning and Code Quality, with their commands run."""

import json
import os
import re
import subprocess

import yaml

from fleet import DROP_SERVICE, ENV, PROJECT, PRUNE_OFF, PRUNELINT


def recipe(page, word):
    blocks = re.findall(r"(?ms)^```yaml\n(.*?)^```", (PROJECT / "docs" / page).read_text())
    return yaml.safe_load(next(block for block in blocks if word in block))


def shell(fleet, command, **env):
    path = os.pathsep.join([os.path.dirname(PRUNELINT), ENV["PATH"]])
    subprocess.run(command, shell=True, cwd=fleet.path, env=ENV | env | {"PATH": path}, check=True)


def test_an_alert_outlives_the_next_push_and_ends_when_it_is_allowed(make_fleet, tmp_path):
    steps = recipe("github-action.md", "upload-sarif")["jobs"]["sarif"]["steps"]
    (command,) = [step["run"] for step in steps if "--format sarif" in step.get("run", "")]
    fleet = make_fleet(PRUNE_OFF)

    def run_after(*commit):
        fleet.commit(*commit)
        shell(fleet, command, RUNNER_TEMP=str(tmp_path))
        return json.loads((tmp_path / "prunelint.sarif").read_text())["runs"][0]

    first = run_after(DROP_SERVICE)
    assert [result["ruleId"] for result in first["results"]] == ["prune-disabled"]
    assert first["tool"]["driver"]["rules"][0]["fullDescription"]["text"].endswith(".")
    assert run_after({"README.md": "Later\n"})["results"] == first["results"]
    allow = "allow: [{rule: prune-disabled, object: 'Service/*', reason: Meant}]\n"
    assert run_after({".prunelint": allow})["results"] == []


def test_the_target_branch_has_a_report_that_hides_no_finding(make_fleet):
    jobs = recipe("pull-request-comment.md", "codequality").values()
    (job,) = [job for job in jobs if "$CI_DEFAULT_BRANCH" in job["rules"][0]["if"]]
    fleet = make_fleet(PRUNE_OFF)
    fleet.commit(DROP_SERVICE)
    shell(fleet, "\n".join(job["script"]))
    assert json.loads((fleet.path / job["artifacts"]["reports"]["codequality"]).read_text()) == []
