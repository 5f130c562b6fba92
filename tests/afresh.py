"""Runs with and without everything that saves work, so that tests can compare the two."""

from inspect import isfunction

import prunelint_rules
from prunelint.analysis.history.replay import walk
from prunelint.analysis.history.steps import steps_of
from prunelint.analysis.project import Project, Selection
from prunelint.analysis.tenancy.repositories import Repositories
from prunelint.config.load import load_settings
from prunelint.files import Memory
from prunelint.git.arrivals import as_commits
from prunelint.git.repository import Repository

RULES = prunelint_rules.load()


class NoMemory(Memory):
    """Remembers no build and no state. Only what a blob parses to is kept, which is quicker."""

    def get(self, key, make):
        is_of_a_blob = isinstance(key, tuple) and len(key) == 2 and isfunction(key[0])
        return super().get(key, make) if is_of_a_blob else make()


def walked(fleet, memory, since, selection=None):
    """For each commit after `since`, what its plans say. None for one that needed no plan."""
    selection = selection or Selection()
    with Repository.open(fleet.path, memory, isolated=True) as repository:
        tip = repository.resolve("HEAD")
        settings = load_settings(repository.snapshot(tip), prunelint_rules.names())
        project = Project(repository, settings, selection, Repositories(repository, selection))
        commits = as_commits(repository, steps_of(project, tip, repository.resolve(since)))
        return [_said(step) if step.plans else None for step in walk(project, commits, bool)]


def same_walks(fleet, since, selection=None):
    """The walk, given that it says of each commit what it does with everything built afresh."""
    reused, fresh = (walked(fleet, each(), since, selection) for each in (Memory, NoMemory))
    assert [each or [] for each in reused] == fresh
    return reused


def _said(step):
    said = [step.problem] * bool(step.problem) + list(step.unseen)
    for each in (step, *step.doubts):
        for plan in each.plans.values():
            since = each.commit.parent
            said += [(since, o.key, o.object.place, *o[1:]) for o in plan.outcomes.values()]
            said += [(since, c.reason, [item.key for item in c.objects]) for c in plan.cases]
    return said
