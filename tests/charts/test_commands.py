"""What each command does with `--charts`, and says without it."""

import json
import os

import pytest

from fleet import TOOLS, fates, rules, short
from programs import program
from prunelint.analysis.planning import plan_clusters, whole_plan
from prunelint.analysis.project import Selection
from prunelint.analysis.releases.charts import Charts
from prunelint.analysis.scope import Request, scope_of
from prunelint.cli.audit import audit
from prunelint.cli.tree import tree
from prunelint.cli.why import why
from prunelint.git.repository import Repository
from releases import manifest

RELEASE, CLAIM = "apps/web/shop.yaml", "PersistentVolumeClaim/web/data-db-0"
REMOTE, SOURCE = "apps/web/cache.yaml", "apps/web/charts.yaml"


def values(**given):
    return {RELEASE: {"spec": {"values": given}}}


@pytest.fixture
def shop(make_fleet):
    release = {"$from": "samples/chart-release.yaml", **values(database=True)[RELEASE]}
    return make_fleet({"charts/shop": {"$from": "samples/chart"}, RELEASE: release})


def repository(url):
    metadata = {"name": "charts", "namespace": "web"}
    source = {"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "HelmRepository"}
    return {SOURCE: source | {"metadata": metadata, "spec": {"interval": "1h", "url": url}}}


def chart(**spec):
    return {"spec": {"chart": {"spec": spec}}}


@pytest.fixture
def remote(make_fleet, server):
    server.publish("1.0.0", "1.1.0")
    release = {"$from": "samples/release.yaml", **chart(chart="shop", version="1.0.0")}
    return make_fleet({REMOTE: release, **repository(server.url)})


def report_of(fleet, command, *args):
    done = fleet.call(*args, "--format", "json", command=command)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def test_a_bump_downloads_both_versions_and_only_with_the_flag(remote, server, cache):
    remote.commit({REMOTE: chart(version="1.1.0")})
    said = remote.call("HEAD").stdout
    assert "The chart of web/cache was not looked into: `--charts` does that." in said
    assert "Nothing is removed" not in said
    assert not server.asked
    report = remote.verdict("HEAD", "--charts", "--chart-cache", str(cache))
    assert (fates(report), rules(report)) == ({"ConfigMap/web/shop-1.0.0": "deleted"}, [])
    assert report["unrendered"] == []
    assert {path.suffix for path in cache.rglob("*") if path.is_file()} == {".tgz"}


def test_a_release_that_does_not_change_is_not_downloaded(remote, server):
    remote.commit({REMOTE: {"spec": {"interval": "1h"}}, "apps/web/service.yaml": None})
    assert fates(remote.verdict("HEAD", "--charts")) == {"Service/web/web": "deleted"}
    assert not server.asked


def test_a_host_that_only_the_change_names_is_not_contacted(remote, other_server):
    other_server.publish("1.0.0")
    remote.commit({"README.md": "First"})
    remote.commit(repository(other_server.url) | {REMOTE: chart(version="1.0.x")})
    remote.commit({REMOTE: chart(version="1.x")}, "Next\n\nPrunelint-Allow: not-analysed Meant")
    (finding,) = remote.verdict("base..HEAD", "--charts")["findings"]
    assert finding["rule"] == "not-analysed"
    assert not other_server.asked


def test_nor_by_a_remedys_stage_that_starts_from_the_change(remote, other_server, monkeypatch):
    other_server.publish("1.0.0", "1.1.0")
    remote.commit(repository(other_server.url))
    remote.commit({REMOTE: chart(version="1.1.0")})
    monkeypatch.setenv("PATH", str(TOOLS), prepend=os.pathsep)
    with Repository.open(remote.path) as git, Charts(None, False, print) as charts:
        request = Request("base..HEAD", selection=Selection(charts=charts))
        scope = scope_of(git, request, ())
        plan_clusters(scope, {})
        stage = scope_of(git, request._replace(revisions="HEAD"), ()).comparison
        assert whole_plan(scope.project, stage, scope.pairs[0]).unrendered
    assert not other_server.asked


def test_the_configuration_cannot_turn_rendering_on(remote, server):
    remote.commit({".prunelint": "charts: true\n", REMOTE: None})
    assert remote.call("HEAD").returncode == 2
    assert not server.asked


def test_without_helm_the_flag_is_an_error_even_if_no_release_changes(shop, tmp_path):
    (tmp_path / "git").symlink_to(program("git"))
    done = shop.run("check", "HEAD", "--charts", env={"PATH": str(tmp_path)})
    assert done.returncode == 2
    assert "https://helm.sh/docs/intro/install/" in done.stderr


def test_a_chart_file_of_any_name_is_not_taken_for_unrelated(shop):
    shop.commit({"charts/shop/templates/more.tpl": manifest("more")})
    shop.commit({"charts/shop/templates/more.tpl": None})
    assert "not-analysed" in shop.call("HEAD").stdout


def test_the_table_does_not_vouch_for_an_unrendered_release(remote):
    remote.commit({REMOTE: None})
    plain = remote.call("HEAD", "--format", "markdown").stdout
    assert "a chart was not rendered" in plain
    assert "None seen" not in plain
    assert "not rendered" not in remote.call("HEAD", "--format", "markdown", "--charts").stdout


def test_tree_shows_a_release_as_an_owner(shop):
    shown = shop.call("--charts", "--objects", command=tree).stdout
    assert "HelmRelease web/shop  chart, 3 objects" in shown
    assert "StatefulSet web/db" in shown
    assert "3 Kustomizations, 1 HelmRelease," in shown


def test_why_finds_an_object_of_a_chart(shop):
    assert "`--charts`" in shop.call("cm/shop", command=why).stderr
    (answer,) = report_of(shop, why, "sts/db", "--charts")["answers"]
    assert "HelmRelease/web/shop" in [short(each["id"]) for each in answer["owners"]]
    assert fates(answer) == {"StatefulSet.apps/web/db": "deleted"}


def test_why_says_what_goes_with_a_release(shop):
    assert "was not looked into" in shop.call("hr/shop", command=why).stdout
    (answer,) = report_of(shop, why, "hr/shop", "--charts")["answers"]
    assert fates(answer)[CLAIM] == "orphaned"


def test_why_finds_the_upgrade_that_left_a_claim(shop):
    commit = shop.commit(values(database=False))
    shop.commit({"README.md": "Later"})
    (answer,) = report_of(shop, why, "pvc/data-db-0", "--charts")["answers"]
    assert (answer["removed_by"]["id"], answer["cause"]) == (commit, "claim-retained")


def test_audit_lists_a_claim_until_a_release_has_it_again(shop):
    release = (shop.path / RELEASE).read_text()
    shop.commit({RELEASE: None})
    plain = shop.call(command=audit)
    assert plain.returncode == 0
    assert "1 removed HelmRelease was not looked into" in plain.stdout
    found = shop.call("--charts", command=audit)
    assert found.returncode == 1
    assert "web/data-db-0" in found.stdout
    shop.commit({RELEASE: release})
    assert report_of(shop, audit, "--charts")["leftovers"] == []
