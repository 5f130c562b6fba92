"""A team's report quotes no line of the fleet, and names no other tenant."""

import json

import pytest

from fleet import fates
from prunelint import limits
from prunelint.cli.audit import audit
from prunelint.cli.tree import tree
from prunelint.cli.why import why
from prunelint.report import formats, saved
from remedies import fix
from tenant_pair import (
    FLEET_URL,
    SERVICE,
    TENANT,
    TILL,
    answer,
    manifest,
    repository,
    source,
    tenant,
)

CRD = manifest(
    "CustomResourceDefinition",
    "widgets.example.com",
    "",
    "apiextensions.k8s.io/v1",
    spec={"group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget"}},
)
RIVAL_URL = "https://git.example.com/rival/apps"
BOTH = ("--fleet", "../fleet", "--clone", "../second")


def rival(kind, name, api="v1", **rest):
    return manifest(kind, f"rival-{name}", "rival", api, **rest)


def on_a_branch(name):
    return source(FLEET_URL, name, "rival", ref={"branch": name}), tenant(
        name, "rival", name, path="apps/db"
    )


@pytest.fixture(scope="module")
def crowded(first_pair, tmp_path_factory):
    """Every name of the other tenants has `rival` in it. They lean on the team in many ways."""
    pair = first_pair.copy(folder := tmp_path_factory.mktemp("crowded"))
    chart = {
        "chart": {"spec": {"chart": "x", "sourceRef": {"kind": "HelmRepository", "name": "x"}}}
    }
    theirs = [
        rival("Widget", "widget", "example.com/v1"),
        rival("HelmRelease", "release", "helm.toolkit.fluxcd.io/v2", spec=chart),
        manifest("PersistentVolumeClaim", "rival-claim", "shared"),
    ]
    repository(folder / "second", RIVAL_URL, {"rival/all.yaml": theirs})
    needs = [{"name": "nested", "namespace": "shop"}]
    pair.fleet.commit(
        {
            TENANT: [tenant(dependsOn=[{"name": "rival-app", "namespace": "rival"}])],
            "clusters/prod/rival.yaml": [
                manifest("Namespace", "rival", ""),
                source(RIVAL_URL, "rival-source", "rival"),
                tenant("rival-app", "rival", "rival-source", path="rival"),
                tenant("rival-next", "rival", "rival-source", path="rival-none", dependsOn=needs),
                source(f"{RIVAL_URL}-more", "rival-more", "rival"),
                tenant("rival-unbuilt", "rival", "rival-more", targetNamespace="shop"),
                *on_a_branch("rival-fetched"),
                *on_a_branch("rival-lacking"),
            ],
        }
    )
    pair.fleet.git("branch", "rival-fetched")
    pair.team.commit(
        {
            "deploy/prod/shared.yaml": [CRD, manifest("Namespace", "shared", "")],
            "deploy/prod/nested.yaml": [tenant("nested", path="nested", prune=False)],
            "nested/map.yaml": [manifest("ConfigMap", "map")],
        }
    )
    pair.team.commit({"deploy/prod/shared.yaml": None, "deploy/prod/nested.yaml": None})
    return pair


def test_what_a_change_does_to_other_tenants_is_reported_without_their_names(crowded, tmp_path):
    done = crowded.team.call("HEAD", *BOTH, "--format", "json")
    report = json.loads(done.stdout)
    hidden = {name.partition("/")[0]: fate for name, fate in fates(report).items() if "[" in name}
    assert hidden == {"Widget.example.com": "deleted", "PersistentVolumeClaim": "deleted"}
    assert {"destructive-prune", "prune-blocked"} <= {each["rule"] for each in report["findings"]}
    (tmp_path / "report.json").write_text(done.stdout)
    record = saved.load(tmp_path / "report.json")
    for name in formats.FORMATS:
        assert "rival" not in formats.render(record, name, dict, None), name


def test_fix_names_no_other_tenant_and_says_so_once(crowded):
    text = json.dumps(fix(crowded.team, "HEAD", *BOTH, "--goal", "delete"))
    assert ("rival" in text, text.count("belongs to the fleet, or to another")) == (False, 1)


def test_the_allowance_that_is_offered_works_without_the_names(crowded, tmp_path):
    team = crowded.copy(tmp_path).team
    both = [str(crowded.team.path / each) if "/" in each else each for each in BOTH]
    steps = (step for each in team.verdict("HEAD", *both)["findings"] for step in each["fix"])
    lines = [step.split("`")[1] for step in steps if "Prunelint-Allow" in step]
    assert team.call("HEAD", *both).returncode == 1
    team.git("commit", "--quiet", "--amend", "--message", "\n".join(["Remove", "", *lines]))
    assert team.call("HEAD", *both).returncode == 0


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        (tree, ["--objects"]),
        (audit, []),
        (why, ["ks/flux-system"]),
        (why, ["crd/widgets.example.com"]),
    ],
)
def test_no_command_names_another_tenant(crowded, command, arguments):
    text = json.dumps(answer(crowded.team, command, *arguments, *BOTH))
    assert "shop" in text
    assert "rival" not in text


@pytest.mark.parametrize("name", ["ks/rival-app", "ks/rival-ap", "deploy/rival-release-web"])
def test_why_neither_finds_nor_suggests_another_tenants_object(crowded, name):
    done = crowded.team.call(name, *BOTH, command=why)
    assert (done.returncode, done.stderr.count("rival")) == (2, 1), done.stderr
    assert "is not in Git" in done.stderr


def test_a_tenant_that_holds_the_team_up_is_not_named_nor_is_its_patch(pair):
    needs = [{"name": "rival-app", "namespace": "rival"}]
    pair.fleet.commit(
        {
            TENANT: "".join([json.dumps(tenant(dependsOn=needs)), " # The fleet's remark\n"]),
            "clusters/prod/rival.yaml": [tenant("rival-app", "rival", "flux-system", path="rival")],
            "clusters/prod/rival-source.yaml": [source(FLEET_URL, "flux-system", "rival")],
            "rival/kustomization.yaml": "resources: [rival-gone.yaml]\n",
        }
    )
    pair.team.edit({SERVICE: None})
    report = pair.in_the_team()
    assert fates(report) == {TILL: "blocked"}
    assert [each for each in ("rival", "remark") if each in json.dumps(report)] == []


def test_a_limit_that_another_tenant_passes_does_not_name_it(pair, monkeypatch):
    monkeypatch.setattr(limits, "OWNER_DEPTH", 0)
    theirs = tenant("rival", "rival", path="apps/db")
    pair.fleet.commit({"clusters/prod/a-rival.yaml": [theirs]})
    pair.team.commit({SERVICE: None})
    done = pair.team.call("HEAD", "--fleet", "../fleet")
    assert (done.returncode, "nested deeper" in done.stderr) == (2, True)
    assert "rival" not in done.stderr
