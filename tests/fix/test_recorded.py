"""What Flux's controllers did with the stages of `fix`. docs/lab.md describes the recordings."""

import pytest

from lab import scenarios
from recorded import RUNS
from remedies import fix

PLAYED = scenarios.load([scenarios.RECORDINGS / "scenarios" / "remedies.yaml"])
CLAIM = "PersistentVolumeClaim/db/data"


@pytest.mark.parametrize("name", PLAYED)
def test_the_commits_that_were_played_are_the_branches_of_fix(name, tmp_path):
    scenario, release = PLAYED[name], scenarios.STARTER_RELEASE
    played = scenarios.build(scenario, release, tmp_path / "played")
    written = scenarios.build(
        {**scenario, "commits": [scenario["change"]]}, release, tmp_path / "own"
    )
    last = fix(written, "HEAD", "--branch", "safe")["branches"][-1]["name"]
    assert written.git("log", "--format=%T", last) == played.git("log", "--format=%T")


@pytest.mark.parametrize(
    "name",
    [
        "fix-renames-a-kustomization",
        "fix-splits-a-kustomization",
        "fix-moves-a-claim-between-owners",
        "fix-moves-a-component-to-the-spec",
    ],
)
def test_the_claim_kept_its_uid_in_every_run(name):
    runs = RUNS[f"{name}@2.8.8"]
    assert len(runs) >= 20
    for run in runs:
        assert len(set(run["uids"])) == 1
        assert run["uids"][0]
        assert run["outcomes"][CLAIM] in ("kept", "moved")
        assert run["failing"] == {}


@pytest.mark.parametrize(
    ("name", "outcomes"),
    [
        ("fix-turns-prune-on", {"Service/web/web": "gone", "Deployment.apps/web/web": "kept"}),
        (
            "fix-resumes-before-a-removal",
            {"Service/web/web": "gone", "Deployment.apps/web/web": "gone"},
        ),
        (
            "fix-keeps-a-claim-of-a-shared-component",
            {CLAIM: "untracked", "ConfigMap/db/settings": "gone"},
        ),
    ],
)
def test_the_leftovers_went_and_the_data_stayed(name, outcomes):
    for run in RUNS[f"{name}@2.8.8"]:
        assert outcomes.items() <= run["outcomes"].items()
