"""Walking first-parent history."""

from itertools import pairwise

import pytest

from clones import clone, tripwire
from fleet import DROP_SERVICE
from prunelint.git.arrivals import arrivals


@pytest.fixture
def merged(fleet):
    """Before, Drop, Empty, and a merge of a branch of two commits."""
    fleet.git("switch", "--quiet", "--create", "topic")
    fleet.commit({"one.yaml": "1"}, "One\n\nPrunelint-Allow: retargeted Moved by hand")
    fleet.commit({"apps/db": None}, "Two")
    fleet.git("switch", "--quiet", "main")
    fleet.commit(DROP_SERVICE, "Drop\n\n:100644 looks like a change")
    fleet.commit(message="Empty")
    fleet.git("merge", "--quiet", "topic", "--message", "Merge")
    return fleet


def subjects(commits):
    return [commit.subject for commit in commits]


@pytest.mark.parametrize("oldest_first", [True, False])
def test_each_commit_comes_with_the_files_on_both_sides(merged, opened, oldest_first):
    commits = list(opened(merged).history("HEAD", oldest_first=oldest_first))
    commits = commits if oldest_first else commits[::-1]
    assert subjects(commits) == ["Before", "Drop", "Empty", "Merge"]
    assert [commit.parent for commit in commits] == [None, *(commit.id for commit in commits[:-1])]
    assert all(old.after is new.before for old, new in pairwise(commits))
    for commit in commits:
        assert commit.after.files == opened(merged).snapshot(commit.id).files
        assert commit.changed == commit.before.differences(commit.after)
    assert commits[0].before.files == {}
    assert (commit.author, commit.date) == ("Test", merged.git("log", "-1", "--format=%cs"))


def test_a_walk_can_be_bounded(merged, opened):
    repository = opened(merged)
    assert subjects(repository.history("HEAD~1", since="base")) == ["Drop", "Empty"]
    assert subjects(repository.history("HEAD", limit=2)) == ["Empty", "Merge"]
    assert subjects(repository.history("HEAD", limit=2, oldest_first=False)) == ["Merge", "Empty"]


def test_the_messages_of_a_range_are_those_of_every_parent(merged, opened):
    found = sorted(each.text.split()[0] for each in opened(merged).messages("base", "HEAD"))
    assert found == ["Drop", "Empty", "Merge", "One", "Two"]


@pytest.mark.parametrize("oldest_first", [True, False])
def test_a_shallow_boundary_is_not_taken_for_a_first_commit(merged, opened, oldest_first):
    repository = opened(clone(merged, "shallow", "--depth=2"))
    (commit,) = repository.history("HEAD", oldest_first=oldest_first)
    assert commit.before.files == opened(merged).snapshot("HEAD~1").files
    assert [move.id for move in arrivals(repository, commit.id, None)] == [commit.id]
    assert repository.shallow_boundary("HEAD") == commit.parent
    assert repository.shallow_boundary("HEAD", since="HEAD~1") is None


def test_user_settings_change_nothing_and_run_nothing(merged, opened, tmp_path):
    def walk():
        repository = opened(merged, "clusters")
        commits = [(*commit[:5], commit.changed) for commit in repository.history("HEAD")]
        return [*repository.messages(None, "HEAD"), *commits]

    merged.git("mv", "one.yaml", "é.yaml")
    merged.commit({".gitattributes": "* diff=own"}, "Déplacé")
    signed = merged.git("cat-file", "commit", "HEAD").replace(
        "\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----\n\n", 1
    )
    (tmp_path / "signed").write_text(signed, "utf-8")
    merged.git("reset", merged.git("hash-object", "-w", "-t", "commit", str(tmp_path / "signed")))
    merged.git("notes", "add", "--message", "A note")
    expected = walk()
    program, trace = tripwire(tmp_path)
    for key in ("gpg.program", "diff.external", "diff.own.textconv", "core.pager"):
        merged.git("config", key, str(program))
    settings = """
        color.ui=always diff.renames=copies diff.relative=true diff.orderFile=missing
        log.showSignature=true log.showRoot=false log.diffMerges=combined log.date=relative
        log.decorate=full format.pretty=oneline i18n.logOutputEncoding=latin1 core.abbrev=5
    """
    for setting in settings.split():
        merged.git("config", *setting.split("="))
    assert walk() == expected
    assert not trace.exists()
