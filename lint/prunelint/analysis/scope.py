"""What a check is about: its range, its settings and its clusters. Nothing is built to find it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from prunelint.analysis.project import NO_ROOT, Project, Selection, name_the_root
from prunelint.analysis.reach import Reach
from prunelint.analysis.tenancy.repositories import Repositories
from prunelint.config.load import load_settings
from prunelint.errors import InputError
from prunelint.files import Snapshot
from prunelint.flux.roots.pairing import Pair, pair_roots
from prunelint.git.comparison import Comparison
from prunelint.git.landing import Landing
from prunelint.git.ranges import choose
from prunelint.git.repository import Repository
from prunelint.model.root import Root
from prunelint.model.versions import parse_range
from prunelint.records.check import FailOn, Threshold

if TYPE_CHECKING:
    from prunelint.cluster.reader import Connect


class Request(NamedTuple):
    """What `check` is asked to compare, and with which options."""

    revisions: str | None = None
    base: str | None = None
    staged: bool = False
    fail_on: FailOn | None = None
    selection: Selection = Selection()
    environment: Mapping[str, str] = {}
    connect: Connect | None = None
    """Opens a cluster. Set only for `--live`."""


class Scope(NamedTuple):
    """A request, with the range and the clusters that it comes to."""

    request: Request
    project: Project
    comparison: Comparison
    found: list[Pair]
    """The roots of the selected clusters, before and after the change."""
    pairs: list[Pair]
    """Those of them that get the change."""
    reach: Reach | None
    """None where builds also read a cluster or another repository, or are those of Flux v1."""

    @property
    def fail_on(self) -> FailOn:
        return self.request.fail_on or self.project.settings.fail_on or "error"

    def fail_on_in(self, root: Root) -> FailOn:
        return self.request.fail_on or self.project.cluster(root).settings.fail_on or self.fail_on

    def thresholds(self, roots: Collection[Root]) -> tuple[Threshold, ...]:
        """The clusters among these that have a `fail-on` of their own."""
        levels = (Threshold(root.name, self.fail_on_in(root)) for root in roots)
        return tuple(each for each in levels if each.fail_on != self.fail_on)

    def notices(self) -> Iterator[str]:
        """Notices about the range, and that there is no root."""
        yield from self.comparison.notices
        if not self.found:
            next_step = name_the_root(self.comparison.head.snapshot)
            yield f"{NO_ROOT}, so nothing was checked. {next_step}"


def scope_of(repository: Repository, request: Request, rule_names: Collection[str]) -> Scope:
    """Chooses the range, reads the settings and finds the roots. Raises InputError."""
    landing = Landing(repository, request.revisions or request.base, request.environment)
    repositories = Repositories(repository, request.selection, landing)
    comparison = choose(
        repository,
        request.revisions,
        base=request.base,
        staged=request.staged,
        environment=request.environment,
        followed=repositories.followed,
    )
    base, head = comparison.base.snapshot, comparison.head.snapshot
    project = Project(repository, load_settings(head, rule_names), request.selection, repositories)
    found = _pairs(project, base, head)
    pairs = [pair for pair in found if repositories.tenancy or _gets_the_change(comparison, pair)]
    has_flux1 = any(_runs_flux1(project, pair, base, head) for pair in pairs)
    is_plain = not (request.connect or repositories.reads_others or has_flux1)
    reach = Reach(base, head) if is_plain else None
    return Scope(request, project, comparison, found, pairs, reach)


def _runs_flux1(project: Project, pair: Pair, base: Snapshot, head: Snapshot) -> bool:
    clusters = (
        project.cluster(root, end) for root, end in zip(pair, (base, head), strict=True) if root
    )
    return any(c.root.runs_flux1(parse_range(c.settings.flux_version or "")) for c in clusters)


def _pairs(project: Project, base: Snapshot, head: Snapshot) -> list[Pair]:
    old, new = project.roots(base), project.roots(head)
    project.check_selection([*old, *new], (base, head))
    if not old:
        from prunelint.analysis.root_changes import removes_without_a_root

        if removes_without_a_root(old, new, base, head):
            cause = f"{NO_ROOT}, and this change removes a Kubernetes object."
            raise InputError(cause, name_the_root(base))
    return [pair for pair in pair_roots(base, old, head, new) if project.selects(*pair)]


def _gets_the_change(comparison: Comparison, pair: Pair) -> bool:
    """Whether a cluster is to be judged. A release does not reach one that follows another ref."""
    root = pair.before or pair.after
    ref = root and (root.tags or root.branch)
    return not comparison.only_for or not ref or ref in comparison.only_for
