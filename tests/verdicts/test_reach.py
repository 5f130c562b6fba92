"""Which changes are passed without a build."""

import pytest

from prunelint.analysis.changed_files import may_reach_a_build
from prunelint.git.repository import Repository

NOTES = {"apps/db/NOTES.md": "Old\n"}
EDIT = {"apps/db/NOTES.md": "New\n"}
LISTING = "apps/db/kustomization.yaml"
GENERATOR = {"configMapGenerator": [{"name": "notes", "files": ["text=NOTES.md"]}]}
ARTIFACTS = [{"apiVersion": "source.extensions.fluxcd.io/v1beta1", "kind": "ArtifactGenerator"}]

CHANGES = {
    "an edit": (NOTES, EDIT, False),
    "a removal beside other files": (NOTES, {"apps/db/NOTES.md": None}, False),
    "the last file of a directory": ({"apps/old/NOTES.md": "x"}, {"apps/old": None}, True),
    "the first file of a directory": ({}, {"apps/new/NOTES.md": "x"}, True),
    "a generator's input": ({**NOTES, LISTING: GENERATOR}, EDIT, True),
    "a name written with an escape": (
        {**NOTES, LISTING: 'resources: ["NOT\\x45S.md"]'},
        EDIT,
        True,
    ),
    "what a plugin may name": ({**NOTES, LISTING: {"generators": ["notes.conf"]}}, EDIT, True),
    "what an artifact may rename": ({**NOTES, "artifacts.yaml": ARTIFACTS}, EDIT, True),
    "ignore rules": ({}, {"apps/.sourceignore": "web\n"}, True),
    "a file that becomes a directory": (
        {"apps/db/x": "x"},
        {"apps/db/x": None, "apps/db/x/y": "y"},
        True,
    ),
}


@pytest.mark.parametrize(("before", "after", "reaches"), CHANGES.values(), ids=CHANGES)
def test_only_a_file_that_nothing_can_read_is_out_of_reach(make_fleet, before, after, reaches):
    fleet = make_fleet(before)
    fleet.commit(after)
    with Repository.open(fleet.path, isolated=True) as repository:
        assert may_reach_a_build(*map(repository.snapshot, ("base", "HEAD"))) is reaches
