import pytest

from fleet import PRUNE_OFF, short

BOOTSTRAP = "clusters/prod/flux-system"


@pytest.mark.parametrize(
    ("starter", "before", "name", "found_by"),
    [
        ("flux2", {}, "clusters/prod", "kustomization"),
        ("flux2", {BOOTSTRAP: None}, "clusters/prod", "assumed"),
        (
            "flux2",
            {BOOTSTRAP: None, "setup/flux.yaml": {"$from": "samples/instance.yaml"}},
            "clusters/prod",
            "flux-instance",
        ),
        ("flux1", {}, ".", "flux-v1"),
    ],
)
def test_it_says_why_each_cluster_was_found(make_fleet, starter, before, name, found_by):
    clusters = make_fleet(before, starter).report("tree")["clusters"]
    assert [(each["name"], each["found_by"]) for each in clusters] == [(name, found_by)]


def test_it_shows_switches_failures_and_what_is_not_built(make_fleet):
    fleet = make_fleet(
        {
            "clusters/prod/web.yaml": {"spec": {"prune": False, "suspend": True}},
            "apps/web/kustomization.yaml": {"resources": ["https://example.com/web.yaml"]},
            "apps/db/settings.yaml": None,
        }
    )
    done = fleet.run("tree")
    assert done.returncode == 0
    assert "flux-system/web  apps/web, 0 objects  prune: false  suspended" in done.stdout
    assert "not built: https://example.com/web.yaml is remote" in done.stdout
    assert "apps/db/settings.yaml does not exist" in done.stdout
    assert done.stdout.endswith("1 failing. 1 not wholly built.\n")


def test_objects_are_listed_with_their_markers_when_asked_for(make_fleet):
    marker = {"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/prune": "disabled"}}}
    fleet = make_fleet({"apps/web/service.yaml": marker})
    assert "Service web/web" not in fleet.run("tree").stdout
    listed = fleet.run("tree", "--objects").stdout
    assert "Service web/web  kustomize.toolkit.fluxcd.io/prune: disabled" in listed


def test_it_reads_the_working_tree_unless_given_a_revision(make_fleet):
    fleet = make_fleet()
    fleet.edit(PRUNE_OFF)

    def prunes(*args):
        report = fleet.report("tree", *args)
        assert report["kind"] == "tree"
        owners = report["clusters"][0]["kustomizations"]
        return {short(each["id"]): each["prune"] for each in owners}[
            "Kustomization/flux-system/web"
        ]

    assert (prunes(), prunes("HEAD")) == (False, True)


def test_no_root_is_an_error_that_names_the_flag(make_fleet):
    done = make_fleet({"clusters": None}).run("tree")
    assert done.returncode == 2
    assert "--cluster" in done.stderr


def test_it_names_a_source_that_is_assumed(make_fleet):
    fleet = make_fleet({"clusters/prod/web.yaml": {"spec": {"sourceRef": {"name": "platform"}}}})
    said = "GitRepository flux-system/platform is assumed to be this repository"
    assert said in fleet.run("tree").stdout
