"""The steps in which a history reached a repository's clusters."""

from __future__ import annotations

from prunelint.analysis.project import Project
from prunelint.git.arrivals import Arrival, arrivals
from prunelint.git.tag_ranges import release_commits


def steps_of(project: Project, tip: str, since: str | None = None) -> list[Arrival]:
    """The steps of `since..tip`, oldest first: releases, if every selected root follows tags."""
    repository = project.repository
    if project.repositories.tenancy:
        followed = project.repositories.followed(repository.snapshot(tip))
        tags = () if followed.branches else release_commits(repository, followed.tags)
        return arrivals(repository, tip, since, followed.branches, repository.origin_urls(), tags)
    roots = project.roots(repository.snapshot(tip))
    selectors = {root.tags for root in roots if project.selects(root)}
    releases = release_commits(repository, selectors) if all(selectors) else ()
    branches = {root.branch for root in roots if root.branch}
    return arrivals(repository, tip, since, branches, {root.url for root in roots}, releases)
