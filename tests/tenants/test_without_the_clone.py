"""What each side says when it has only its own repository."""

import pytest

from fleet import fates, rules
from tenant_pair import (
    CLAIM,
    ORDERS,
    SERVICE,
    SOURCE,
    TEAM_FILES,
    TENANT,
    TILL,
    manifest,
    source,
    tenant,
)

NAMED = {".prunelint": "clusters: [{path: deploy/*}]\n"}
NOT_ANALYSED = ("not-analysed", "warning")


@pytest.mark.parametrize(
    "edit",
    [{"ref": {"branch": "next"}}, {"url": "https://git.example.com/fork/team"}, {"ignore": "*"}],
)
def test_another_choice_of_files_may_prune(pair, edit):
    pair.fleet.commit({SOURCE: [source(**edit)]})
    (finding,) = pair.fleet.verdict("HEAD")["findings"]
    assert finding["rule"] == "not-analysed"
    assert f"edits that source's `{next(iter(edit))}`" in finding["detail"]
    assert "--clone" in finding["fix"][0]


def test_a_new_tag_or_another_spelling_of_the_url_is_quiet(pair):
    pair.fleet.commit({SOURCE: [source(ref={"tag": "v1"})]})
    pair.fleet.commit(
        {SOURCE: [source("ssh://git@git.example.com/shop/team.git", ref={"tag": "v2"})]}
    )
    assert rules(pair.fleet.verdict("HEAD")) == []


def test_a_guarded_namespace_does_not_keep_what_the_tenant_applied(pair):
    namespace = "clusters/prod/namespace-shop.yaml"
    guard = {"metadata": {"annotations": {"kustomize.toolkit.fluxcd.io/prune": "disabled"}}}
    declared = [tenant(serviceAccountName="shop"), manifest("ServiceAccount", "shop")]
    pair.fleet.commit({namespace: guard, TENANT: declared})
    pair.fleet.commit({namespace: None, TENANT: None, SOURCE: None})
    assert NOT_ANALYSED in rules(pair.fleet.verdict("HEAD"))


def test_a_folder_that_only_one_end_has_is_not_empty_at_the_other(pair):
    flag = ("--source", "GitRepository/shop/team=vendor")
    pair.fleet.commit({f"vendor/{path}": content for path, content in TEAM_FILES.items()})
    assert NOT_ANALYSED in rules(pair.fleet.verdict("HEAD", *flag))
    pair.fleet.commit({"vendor": None})
    assert fates(pair.fleet.verdict("HEAD", *flag)) == {ORDERS: "unknown", TILL: "unknown"}


def test_a_team_with_no_root_is_offered_the_flag(pair):
    pair.team.commit({SERVICE: None})
    done = pair.team.call("HEAD")
    assert (done.returncode, "--fleet DIR" in done.stderr) == (2, True)


def test_removing_a_named_root_blocks_what_syncs_it(pair):
    pair.team.commit(NAMED)
    pair.team.commit({"deploy": None})
    report = pair.team.verdict("HEAD")
    assert fates(report) == {ORDERS: "blocked", TILL: "blocked"}
    assert rules(report) == [("prune-blocked", "warning")]


def test_a_named_root_may_set_the_namespace(pair):
    pair.team.commit({**NAMED, CLAIM: [manifest("PersistentVolumeClaim", "orders", "")]})
    assert fates(pair.team.verdict("HEAD", "--cluster", "deploy/prod")) == {ORDERS: "unknown"}
    pair.team.commit({CLAIM: None})
    report = pair.team.verdict("HEAD")
    assert fates(report) == {"PersistentVolumeClaim/orders": "deleted"}
    assert "kubectl get -n TARGET_NAMESPACE" in "".join(report["findings"][0]["fix"])
