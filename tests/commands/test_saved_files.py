"""However a file is saved, the verdict is that of the clean file."""

import pytest

from fleet import Fleet, fates, rules

OWNER, LISTING, SETTINGS = "clusters/prod/db.yaml", "apps/db/kustomization.yaml", ".prunelint"
SYNC, COMPONENTS = (
    f"clusters/prod/flux-system/gotk-{name}.yaml" for name in ("sync", "components")
)
BEFORE = {
    OWNER: {"spec": {"prune": False}},
    SETTINGS: "rules:\n  prune-disabled: warning\n",
    # Only the header is left to show the release.
    COMPONENTS: {"$replace": {"version: v2.8.8": "version: latest"}},
}
SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big end first": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "no final newline": lambda text: text.rstrip().encode(),
    "comments": lambda text: text.replace("\n", "  # é: {\n").encode(),
    "empty documents": lambda text: f"{text}---\n# The end\n---\n".encode(),
}


@pytest.fixture
def fleet(make_fleet):
    return make_fleet(BEFORE)


def assert_the_clean_verdict(fleet: Fleet, listing=LISTING):
    before = (fleet.path / listing).read_bytes()
    fleet.commit({listing: "namespace: db\nresources: [volume.yaml]\n"})
    assert before != (fleet.path / listing).read_bytes()
    report = fleet.verdict("HEAD")
    assert fates(report) == {"ConfigMap/db/settings": "orphaned"}
    assert rules(report) == [("prune-disabled", "warning")]
    assert report["findings"][0]["excerpt"].startswith("  prune: false")
    assert (report["clusters"][0]["flux_version"], report["notices"]) == ("2.8.8", [])


@pytest.mark.parametrize("form", SAVED)
def test_the_way_that_every_file_is_saved(fleet, form):
    paths = set(fleet.git("ls-files").split())
    if form.startswith("UTF-16"):
        paths.remove(SYNC)  # kustomize sees only the first document of such a file
    fleet.commit({path: SAVED[form]((fleet.path / path).read_text()) for path in paths})
    assert fleet.call("HEAD").stdout.splitlines()[1].startswith("Nothing is removed.")
    assert_the_clean_verdict(fleet)


@pytest.mark.parametrize("name", ["kustomization.yml", "Kustomization"])
def test_the_names_of_files(fleet, name):
    fleet.git("mv", LISTING, f"apps/db/{name}")
    fleet.git("mv", OWNER, "clusters/prod/base de données.yml")
    fleet.commit()
    assert_the_clean_verdict(fleet, f"apps/db/{name}")


@pytest.mark.parametrize("spelling", ["./{}/", "{}", "/{}", "{}/.", "./apps/../{}"])
def test_the_spelling_of_a_path(fleet, spelling):
    fleet.git("mv", "apps/db", "apps/mes données")
    fleet.commit(
        {
            OWNER: {"spec": {"path": spelling.format("apps/mes données")}},
            SYNC: {"$replace": {"./clusters/prod": spelling.format("clusters/prod")}},
        }
    )
    assert_the_clean_verdict(fleet, "apps/mes données/kustomization.yaml")
