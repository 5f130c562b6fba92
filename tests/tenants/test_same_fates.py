"""A tenant's objects have the same fates in the fleet's repository as in one of its own."""

import re

import pytest
import yaml

from fleet import Fleet
from generated_fleets import GeneratedFleet
from tenant_pair import FLEET_URL, TEAM_URL, repository, source

STEPS = 3
SOURCE = "clusters/prod/team.yaml"
_ROOT_SOURCE = re.compile(r"(sourceRef:\n +kind: GitRepository\n +name:) flux-system")


class Split(GeneratedFleet):
    """A fleet whose apps come from the source `team`, which is the fleet's own repository."""

    def _files(self):
        files = {
            path: _ROOT_SOURCE.sub(r"\1 team", text) for path, text in super()._files().items()
        }
        return files | {SOURCE: yaml.dump(source(FLEET_URL, namespace="flux-system"))}

    def halves(self):
        """Draws a change, and returns its edits of `apps` and of the rest. It commits neither."""
        for name in self.random.choices(self.PLAIN, k=4):
            getattr(self, name)()
        old, new = self._written, self._files()
        self._written = new
        edits = {path: new.get(path) for path in {*old, *new} if old.get(path) != new.get(path)}
        apps = {path: text for path, text in edits.items() if path.startswith("apps/")}
        return apps, {path: text for path, text in edits.items() if path not in apps}


def outcome(repository, edits, *flags):
    """The fates and findings of the edits, which are then undone."""
    repository.edit(edits)
    repository.git("add", "--all")
    report = repository.verdict("--staged", *flags)
    repository.git("reset", "--quiet", "--hard")
    fields = ("id", "fate", "other_fate", "cause", "certain", "owner", "new_owner")
    return (
        [tuple(each[name] or "" for name in fields) for each in report["objects"]],
        sorted((each["rule"], each["severity"], each["cause"]) for each in report["findings"]),
    )


@pytest.mark.parametrize("seed", range(3))
def test_fates_do_not_depend_on_the_repository(tmp_path, seed):
    one = Split.start(tmp_path / "one", seed)
    apps = {path: text for path, text in one._written.items() if path.startswith("apps/")}
    team = repository(tmp_path / "team", TEAM_URL, apps)
    one.git("clone", "--quiet", ".", "../fleet")
    fleet = Fleet(tmp_path / "fleet")
    fleet.git("remote", "remove", "origin")
    fleet.commit({"apps": None, SOURCE: [source(namespace="flux-system")]})
    compared = 0
    for _ in range(STEPS):
        of_the_team, of_the_fleet = one.halves()
        for side, edits, flags in (
            (team, of_the_team, ("--fleet", "../fleet")),
            (fleet, of_the_fleet, ("--clone", "../team")),
        ):
            if edits:
                expected = outcome(one, edits)
                assert outcome(side, edits, *flags) == expected
                compared += len(expected[0])
        one.commit(of_the_team | of_the_fleet)
        team.commit(of_the_team)
        fleet.commit(of_the_fleet)
    assert compared
