"""`--live` in a team's repository, whose root the fleet declares."""

from fleet import fates
from flux_applied import config_map, git_repository, kustomization
from tenant_pair import TEAM_URL, repository

TEAM = kustomization("flux-system/team", "./deploy", "team")
OURS = config_map("web/ours")


def test_the_cluster_corrects_what_the_fleet_says(site, tmp_path, monkeypatch):
    source = git_repository("flux-system/team", TEAM_URL)
    site.start({"clusters/prod/team.yaml": [TEAM, source]}, {"flux-system/team": [OURS]})
    site.server.patch(TEAM, {"spec": {"suspend": True}})
    files = {"deploy/ours.yaml": [OURS], "deploy/more.yaml": [config_map("web/more")]}
    team = repository(tmp_path / "team", TEAM_URL, files)
    team.commit({"deploy/ours.yaml": None})
    monkeypatch.chdir(team.path)
    flag = ("--fleet", str(site.fleet.path))

    report = site.report("check", "HEAD", *flag)
    assert fates(report) == {"ConfigMap/web/ours": "blocked"}
    assert [each for each in report["notices"] if "has applied" in each] == []
    assert "could name other tenants" in site.run("audit", *flag).stderr
