import pytest

from clones import clone, every_byte, tripwire
from prunelint.errors import InputError
from prunelint.git.writing import NewBranch, create_branches, trial

SERVICE = "apps/web/service.yaml"
STAGES = [
    NewBranch("safe-1", "Prepare", {SERVICE: b"a: 1\r\n", 'new/é "\n.yaml': b""}),
    NewBranch("safe-2", "Remove", {SERVICE: None, "apps/web/deployment.yaml": None}),
]


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_branches_are_stacked_and_nothing_else_is_touched(make_fleet, opened, tmp_path, algorithm):
    fleet = make_fleet(init=[f"--object-format={algorithm}"])
    (fleet.path / SERVICE).chmod(0o755)
    base = fleet.commit({".gitattributes": "* text filter=trap\n"})
    program, trace = tripwire(tmp_path)
    (fleet.path / ".git/hooks").mkdir(exist_ok=True)
    (fleet.path / ".git/hooks/reference-transaction").symlink_to(program)
    fleet.git("config", "filter.trap.clean", str(program))
    before = every_byte(fleet.path)

    first, second = create_branches(opened(fleet, "apps"), "HEAD", STAGES)

    assert before.items() <= every_byte(fleet.path).items()
    assert not trace.exists()
    assert fleet.git("rev-list", "-3", "safe-2").split() == [second.commit, first.commit, base]
    assert fleet.git("ls-tree", "safe-1", SERVICE).startswith("100755")
    assert fleet.git("cat-file", "-s", f"safe-1:{SERVICE}") == "6"
    assert fleet.git("ls-tree", "--name-only", "safe-2:apps") == "db"
    assert fleet.git("cat-file", "-s", 'safe-2:new/é "\n.yaml') == "0"
    fleet.git("fsck", "--strict")


def test_a_second_run_changes_nothing(fleet, opened, monkeypatch):
    made = create_branches(opened(fleet), "HEAD", STAGES)
    before = every_byte(fleet.path)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z")
    again = create_branches(opened(fleet), "HEAD", STAGES)
    assert again == [branch._replace(is_new=False) for branch in made]
    assert every_byte(fleet.path) == before


@pytest.mark.parametrize(
    ("taken", "error"), [("safe-2", "other content"), ("safe-2/x", "No branch")]
)
def test_a_branch_in_the_way_stops_them_all(fleet, opened, taken, error):
    fleet.git("branch", taken)
    refs = fleet.git("for-each-ref")
    with pytest.raises(InputError, match=error):
        create_branches(opened(fleet), "HEAD", STAGES)
    assert fleet.git("for-each-ref") == refs


def test_a_commit_can_take_its_files_from_another(fleet, opened):
    (fleet.path / "link").symlink_to("apps")
    head = fleet.commit()
    create_branches(opened(fleet), "base", [NewBranch("safe", "Carry", {SERVICE: None}, head)])
    assert fleet.git("diff", "--name-only", head, "safe") == SERVICE
    assert fleet.git("rev-parse", "safe^") == fleet.git("rev-parse", "base")


def test_a_partial_clone_needs_no_blobs(fleet, opened):
    partial = clone(fleet, "partial", "--bare", "--filter=blob:none")
    partial.git("remote", "set-url", "origin", str(fleet.path / "gone"))
    create_branches(opened(partial), "HEAD", STAGES)
    assert partial.git("log", "-2", "--format=%s", "safe-2").split() == ["Remove", "Prepare"]


@pytest.mark.parametrize("name", ["a b", "a..b", "-a", "HEAD", "", "a\nb"])
def test_a_bad_name_is_refused(fleet, opened, name):
    with pytest.raises(InputError, match="not a valid name"):
        create_branches(opened(fleet), "HEAD", [NewBranch(name, "Prepare", {})])


@pytest.mark.parametrize("path", ["apps", f"{SERVICE}/below", "../out", ".git/config"])
def test_a_path_that_cannot_be_a_file_is_refused(fleet, opened, path):
    with pytest.raises(InputError, match="cannot be"):
        create_branches(opened(fleet), "HEAD", [NewBranch("safe", "Prepare", {path: b""})])


def test_a_missing_identity_says_what_to_set(fleet, opened, monkeypatch):
    fleet.git("config", "user.useConfigOnly", "true")
    monkeypatch.delenv("GIT_AUTHOR_EMAIL")
    with pytest.raises(InputError, match=r"git config user\.email"):
        create_branches(opened(fleet), "HEAD", STAGES)


def test_a_trial_writes_nothing(fleet, opened):
    before, repository = every_byte(fleet.path), opened(fleet)
    contents = {SERVICE: None, "new/a.yaml": b"a: 1\n"}
    snapshot = trial(repository, repository.snapshot("HEAD"), contents)
    assert snapshot.read(snapshot.blob("new/a.yaml")) == b"a: 1\n"
    assert snapshot.blob(SERVICE) is None
    assert every_byte(fleet.path) == before
