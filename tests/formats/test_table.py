"""The opening table and the shared trees, in text and in the comment."""

import json

import click
import pytest

from prunelint.records.check import ClusterRecord
from prunelint.report import json as json_format
from prunelint.report import markdown, saved, text
from prunelint.report.clusters import ClusterNames
from records import EMPTY, FAILING, FINDING, OBJECT, with_findings

STAGES = ("dev", "ithc", "prod", "stg")
FLEET = [f"clusters/{stage}/{number}" for stage in STAGES for number in ("00", "01")]
SHOP = "Kustomization.kustomize.toolkit.fluxcd.io/flux-system/shop"
CLAIM = "PersistentVolumeClaim/shop/data"


def shop(cluster, *more, fate="deleted", maps=12):
    item = OBJECT._replace(cluster=cluster, fate=fate, via=SHOP, owner=SHOP)
    ids = [*(f"ConfigMap/shop/map{number}" for number in range(maps)), *more]
    top = item._replace(id=SHOP, fate="deleted", via=None, owner=None)
    return [top, *(item._replace(id=each) for each in ids)]


def report_of(*plans):
    clusters = tuple(ClusterRecord(name, None, None) for name in FLEET)
    return EMPTY._replace(clusters=clusters, objects=tuple(item for plan in plans for item in plan))


def shown(report):
    return click.unstyle(text.render(report))


def rows(report):
    lines = [line for line in markdown.render(report).splitlines() if line.startswith("| ")]
    return [line.replace("`", "").replace("**", "")[2:-2].split(" | ") for line in lines[2:]]


@pytest.mark.parametrize(
    ("known", "chosen", "phrase"),
    [
        (FLEET, FLEET, "all 8 clusters, including clusters/prod/*"),
        (FLEET[:4], FLEET[:4], "all 4 clusters"),
        (FLEET, FLEET[4:6], "clusters/prod/*"),
        (FLEET, FLEET[:5], "clusters/prod/00, clusters/dev/* and clusters/ithc/*"),
        ([*FLEET, "lab"], FLEET[2:6], "clusters/prod/* and clusters/ithc/*"),
        (["c/dev", "c/prod", "lab"], ["c/dev", "c/prod"], "c/prod and c/dev"),
        (["c/prod-eu", "c/prod-us", "c/production"], ["c/prod-eu", "c/prod-us"], "c/prod-*"),
        (
            ["non-prod", "product", "x-prd"],
            ["non-prod", "product", "x-prd"],
            "x-prd, non-prod and product",
        ),
        ([*"abcdefghxyz", "prod"], [*"abcdefgh", "prod"], "prod, a, b, c, d and 4 more"),
        ([*"abcdefg", "prod"], [*"abcdef", "prod"], "7 of 8 clusters, including prod but not g"),
        ([*"abcdefg", "prod"], [*"abcdef"], "6 of 8 clusters, but not prod or g"),
    ],
)
def test_clusters_are_named_briefly_with_production_first(known, chosen, phrase):
    assert ClusterNames(known).phrase(chosen) == phrase


def test_one_row_and_one_tree_for_an_app_that_leaves_every_cluster():
    report = report_of(*(shop(name, CLAIM, f"Secret/shop/{name.split('/')[1]}") for name in FLEET))
    row = [
        *("Kustomization flux-system/shop", "all 8 clusters, including clusters/prod/*"),
        *("15 deleted in each", "Deleted: PersistentVolumeClaim shop/data"),
    ]
    assert rows(report) == [row]
    assert [line.split("  ") for line in shown(report).splitlines()[3:4]] == [
        [row[0], "all 8 clusters, including", *row[2:]]
    ]
    for output in (shown(report), markdown.render(report)):
        assert output.count("ConfigMap shop/map11") == 1
        assert "─ Secret shop/prod (in clusters/prod/*)" in output


def test_a_cluster_with_another_fate_gets_its_own_row_and_tree():
    report = report_of(shop(FLEET[0], CLAIM, fate="orphaned"), shop(FLEET[4], CLAIM))
    assert [row[1:] for row in rows(report)] == [
        ["clusters/prod/00", "14 deleted", "Deleted: PersistentVolumeClaim shop/data"],
        ["clusters/dev/00", "1 deleted, 13 orphaned", "Stays: PersistentVolumeClaim shop/data"],
    ]
    assert shown(report).count("ConfigMap shop/map11") == 2


def test_data_of_only_some_clusters_says_which():
    (row,) = rows(report_of(shop(FLEET[0], CLAIM), shop(FLEET[4], CLAIM, "Namespace/shop")))
    assert row[2:] == [
        "14 to 15 deleted in each",
        "Deleted: Namespace shop (in clusters/prod/00) and PersistentVolumeClaim shop/data",
    ]


@pytest.mark.parametrize(
    ("change", "lead"),
    [
        ({"fate": "recreated"}, "Deleted"),
        ({"fate": "deleted", "certain": False, "other_fate": "recreated"}, "Deleted"),
        ({"fate": "deleted", "certain": False, "other_fate": "orphaned"}, "May be deleted"),
        ({"fate": "unknown"}, "May be deleted"),
        ({"fate": "blocked"}, "Deleted once unblocked"),
        ({"fate": "moved"}, "Stays"),
    ],
)
def test_the_fate_of_data_is_as_certain_as_the_plan(change, lead):
    (row,) = rows(report_of([OBJECT._replace(id=CLAIM, **change)]))
    assert row[3] == f"{lead}: PersistentVolumeClaim shop/data"


def test_objects_dropped_from_one_namespace_are_named_for_their_workload():
    ids = ["ConfigMap/web/a", "Deployment.apps/web/web", "Namespace/web", "Service/mail/smtp"]
    report = report_of([OBJECT._replace(id=each, owner=SHOP) for each in ids])
    assert [(row[0], row[2]) for row in rows(report)] == [
        ("Deployment web/web and more", "3 orphaned"),
        ("Service mail/smtp", "1 orphaned"),
    ]


def test_the_last_row_sums_up_many_apps():
    report = report_of([OBJECT._replace(id=f"Service/team{n}/web") for n in range(30)])
    assert rows(report)[8:] == [["22 more", "clusters/prod", "22 orphaned", "None seen"]]


def test_text_never_folds_away_what_holds_data():
    claims = [f"{CLAIM}{number}" for number in range(20)]
    plans = [shop(name, *claims, maps=50) for name in FLEET]
    # Another app in each cluster, so that no tree is shared.
    others = [[OBJECT._replace(cluster=name, id=f"Role/{n}")] for n, name in enumerate(FLEET)]
    output = shown(report_of(*plans, *others))
    assert output.count("─ PersistentVolumeClaim shop/data") == 20 * len(FLEET)
    assert output.count("… 50 more: 50 ConfigMap") == len(FLEET)


def test_the_record_says_what_holds_data_and_for_an_older_one_the_kind(tmp_path):
    database = OBJECT._replace(id="Cluster.postgresql.cnpg.io/shop/db", holds_data=True)
    report = report_of([database, OBJECT._replace(id=CLAIM, holds_data=False)])
    assert rows(report)[0][3] == "Stays: Cluster shop/db"
    assert "  orphaned  Cluster shop/db (holds data)" in shown(report)

    older = json.loads(json_format.render(report))
    for item in older["objects"]:
        del item["holds_data"], item["probable_id"]
    (tmp_path / "old.json").write_text(json.dumps(older))
    assert rows(saved.load(tmp_path / "old.json"))[0][3] == "Stays: PersistentVolumeClaim shop/data"


def test_a_small_change_has_no_table_in_text():
    assert shown(FAILING).splitlines()[2:4] == [
        "clusters/prod (Flux 2.8.8)",
        "  orphaned  Service web/web",
    ]


def test_findings_are_counted_as_they_are_shown():
    report = with_findings(*({"cluster": name, "fingerprint": name} for name in FLEET))
    assert report.summary == "1 orphaned. 1 error."


@pytest.mark.parametrize(
    ("line", "is_shown"), [("kind: Namespace", False), (FINDING.excerpt, True)]
)
def test_an_excerpt_that_only_names_the_kind_is_left_out(line, is_shown):
    report = with_findings({"excerpt": line})
    assert (line in shown(report), line in markdown.render(report)) == (is_shown, is_shown)


def test_a_long_list_of_clusters_is_not_repeated():
    apps = ([*shop(name), OBJECT._replace(cluster=name, fate="deleted")] for name in FLEET[2:])
    assert [row[1] for row in rows(report_of(*apps))] == [
        "clusters/prod/*, clusters/ithc/* and clusters/stg/*",
        "as above",
    ]


def test_what_was_not_analysed_is_not_said_to_hold_no_data():
    finding = FINDING._replace(rule="not-analysed", cluster=FLEET[0], objects=(SHOP,))
    (row,) = rows(report_of(shop(FLEET[0]))._replace(findings=(finding,)))
    assert row[3] == "Unknown: a part was not analysed"


@pytest.mark.parametrize(
    ("context", "commands"),
    [
        ("CONTEXT_OF_THE_CLUSTER", ["get --context CONTEXT_OF_THE_CLUSTER"]),
        ("aks-{}", ["get --context aks-prod", "get --context aks-dev"]),
    ],
)
def test_findings_that_differ_only_in_their_context_are_one(context, commands):
    fix = "See:\nget --context " + context
    report = with_findings(*({"cluster": n, "fix": (fix.format(n),)} for n in ("dev", "prod")))
    for output in (shown(report), markdown.render(report)):
        assert [line.strip() for line in output.splitlines() if "--context" in line] == commands
        assert "1 error." in output
