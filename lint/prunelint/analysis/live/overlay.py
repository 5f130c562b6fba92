"""Builds and plans one root with what its live cluster shows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping

from prunelint.analysis.live import inputs
from prunelint.analysis.live.inventories import LiveInventories
from prunelint.analysis.live.objects import with_objects
from prunelint.analysis.live.releases import removed_releases
from prunelint.analysis.live.served import with_served
from prunelint.analysis.project import Project
from prunelint.analysis.states import following
from prunelint.cluster import flux_version, revisions
from prunelint.cluster.cache import CachedReader
from prunelint.cluster.kustomizations import LiveKustomization
from prunelint.cluster.matching import LiveRoot
from prunelint.cluster.reader import LiveObject, Unreadable
from prunelint.files import Snapshot
from prunelint.flux.builds.flux1 import spec_of_daemon
from prunelint.flux.desired_state import Cluster, desired_state
from prunelint.manifests.fields import dig
from prunelint.manifests.identity import ObjectId
from prunelint.model.objects import HELM_RELEASE, Declared, Key
from prunelint.model.root import Root
from prunelint.model.state import State, with_common_scopes
from prunelint.plan import live_switches
from prunelint.plan.planner import Interim, make_plan
from prunelint.plan.records import Case, Cause, Plan, Reason
from prunelint.words import listing


class ClusterOverlay:
    """One root's live cluster, which supplies build inputs and corrects plans."""

    def __init__(self, project: Project, cache: CachedReader, match: LiveRoot | Unreadable) -> None:
        self.cache = cache
        self.match = match
        """The root in the cluster. If Unreadable, nothing else is read: it may be any cluster."""
        self._project = project
        self._unread: dict[Key, Unreadable] = {}
        self.absent: set[Key] = set()
        """Objects that Git declares but the cluster lacks. They are taken out of the base."""

    @property
    def is_read(self) -> bool:
        return not isinstance(self.match, Unreadable)

    def with_live_inputs(
        self, base: Snapshot, before: Cluster, head: Snapshot, after: Cluster
    ) -> tuple[Cluster, Cluster]:
        """`before` and `after` with the live versions, and the variables and sources Git lacks."""
        if isinstance(self.match, Unreadable):
            return before, after

        def ends() -> tuple[State, State]:
            old = desired_state(base, before)
            return old, old if head is base else following(old, head, after)

        before, after = self._with_live_root(before), self._with_live_root(after)
        old, new = ends()
        flux = self._project.overrides.flux_version or self._flux_version(self.match)
        before = self._with_versions(before, flux)
        after = self._with_versions(after, flux if old.flux.stated == new.flux.stated else None)

        asked: set[Key] = set()
        # A variable may spell the path of a Kustomization, which has variables of its own.
        while wanted := {k: v for k, v in inputs.missing(*ends()).items() if k not in asked}:
            asked.update(wanted)
            found = dict(before.live_objects)
            for key, live_object in self._read({key: key.id for key in wanted}, whole=True).items():
                if item := inputs.stand_in(key, live_object, wanted[key]):
                    found[key] = item
            before, after = (each._replace(live_objects=found) for each in (before, after))
        return before, after

    def plan(self, base: State, head: State, interim: Interim = tuple) -> Plan:
        """The plan, corrected by the cluster: it reads the affected objects and plans again."""
        if isinstance(self.match, Unreadable):
            plan = make_plan(base, head, interim)
            unread = self._not_readable(self.match, ())
            return plan._replace(cases=(*plan.cases, unread))
        if base.owners == head.owners:
            return Plan(base, head)
        base, head = with_common_scopes(base, head)
        kustomizations: Mapping[Key, LiveKustomization] = {}
        id_in_cluster: Callable[[Declared], ObjectId | None] = self.cache.id_of
        if isinstance(self.match, Root):
            base, head = _with_daemon(base, head, self.match)
        else:
            kustomizations, inventories = (
                self.cache.kustomizations,
                LiveInventories(base, head, self.cache),
            )
            base, head, id_in_cluster = (
                inventories.base,
                inventories.head,
                inventories.id_in_cluster,
            )

        read: dict[Key, LiveObject | None] = {}
        asked: set[Key] = set()
        while True:
            old = with_objects(base, read, kustomizations)
            plan = make_plan(*with_served(old, head, self.cache.reader.catalogue), interim)
            if releases := list(removed_releases(plan, read, self.cache)):
                base = base.with_owners([*base.owners.values(), *releases])
                continue
            affected = {key for key in _affected(plan) - asked if key in base.objects}
            if not affected:
                break
            asked |= affected
            ids = {key: id_in_cluster(base.objects[key]) for key in sorted(affected)}
            read.update(self._read({key: id for key, id in ids.items() if id}))
            head = self._with_suspended_sources(head, plan) if kustomizations else head

        self.absent |= {key for key, live_object in read.items() if live_object is None}
        has_work = plan.outcomes or plan.cases
        return plan._replace(
            cases=(*plan.cases, *(self._unread_kinds(base) if has_work else ())),
            assumed_not_suspended=tuple(
                key for key in plan.assumed_not_suspended if key not in read
            ),
        )

    def notices(self, name: str, base: str | None, called: str = "the base") -> Iterator[str]:
        """Notices of another applied revision than `base`, and of objects the cluster lacks."""
        if self._project.repositories.tenancy:
            base = None  # the root applies the fleet's commits, not this repository's
        if isinstance(self.match, LiveKustomization) and (
            notice := revisions.notice(self.match, name, base, called, self._project.repository)
        ):
            yield notice
        if self.absent:
            names = listing([key.id.label for key in sorted(self.absent)])
            verb = "is" if len(self.absent) == 1 else "are"
            yield f"{names} {verb} not in the cluster of {name}, and so not listed."

    def _with_live_root(self, cluster: Cluster) -> Cluster:
        """The cluster with its root and source named as they are live, unless Git declares them."""
        if cluster.root.is_declared or not isinstance(self.match, LiveKustomization):
            return cluster
        spec = self.match.spec
        return cluster._replace(root=cluster.root._replace(key=spec.key, source=spec.source))

    def _flux_version(self, match: LiveRoot) -> str | None:
        if isinstance(match, Root):
            return match.flux.stated if match.flux else None
        found = flux_version.flux_version(match.spec.key.id.namespace, self.cache)
        if not isinstance(found, Unreadable):
            return found
        self._unread[Key("", flux_version.KUSTOMIZATION_CRD)] = found
        return None

    def _with_versions(self, cluster: Cluster, flux: str | None) -> Cluster:
        settings = cluster.settings
        kubernetes = self._project.overrides.kubernetes_version or self.cache.reader.version
        return cluster._replace(
            settings=settings._replace(
                flux_version=flux or settings.flux_version,
                kubernetes_version=kubernetes or settings.kubernetes_version,
            )
        )

    def _read(self, ids: dict[Key, ObjectId], whole: bool = False) -> dict[Key, LiveObject | None]:
        """The live objects by key, with None for an absent one.

        It leaves out what is on another cluster, has no known name, or may not be read.
        """
        ids = {k: id for k, id in ids.items() if not k.target and not id.has_variable}
        kinds = [key.kind for key in ids] if whole else [HELM_RELEASE]
        read = {}
        for key, answer in zip(ids, self.cache.get_all(ids.values(), kinds), strict=True):
            if isinstance(answer, Unreadable):
                self._unread[key] = answer
            else:
                read[key] = answer
        return read

    def _with_suspended_sources(self, head: State, plan: Plan) -> State:
        pruning = {each.owner for each in plan.outcomes.values()} & head.owners.keys()
        sources = {head.owners[key].spec.source for key in pruning} - pruning
        read = self._read({key: key.id for key in sorted(sources)}, whole=True)
        suspended = {
            key
            for key, live_object in read.items()
            if live_object and dig(live_object.body, "spec", "suspend") is True
            if not live_switches.is_resumed_by_git(
                plan.base.objects.get(key), head.objects.get(key)
            )
        }
        return head.with_owners(
            owner._replace(spec=owner.spec._replace(source_is_suspended=True))
            if owner.spec.source in suspended
            else owner
            for owner in head.owners.values()
        )

    def _unread_kinds(self, base: State) -> Iterator[Case]:
        by_kind: dict[tuple[str, str], list[Key]] = {}
        for key in sorted(self._unread):
            by_kind.setdefault(key.kind, []).append(key)
        for keys in by_kind.values():
            objects = (base.objects.get(key) or Declared(key, "", None) for key in keys)
            yield self._not_readable(self._unread[keys[0]], objects)

    def _not_readable(self, problem: Unreadable, objects: Iterable[Declared]) -> Case:
        items, kind = tuple(objects), Key("", ObjectId(*problem.kind, "", "*"))
        note = f"{self.cache.resource(problem.kind)}: {problem.why}"
        at = items[0].place if items else None
        return Case(Reason(Cause.NOT_READABLE, kind, at, False, note=note), items)


def _affected(plan: Plan) -> set[Key]:
    return {*plan.outcomes, *(item.key for case in plan.cases for item in case.objects)}


def _with_daemon(base: State, head: State, live: Root) -> tuple[State, State]:
    """Both states with the live Flux v1 daemon's garbage collection setting.

    The head keeps its own setting if the change alters it.
    """
    spec = spec_of_daemon(live)
    old = base.root_owner._replace(spec=live_switches.as_observed(base.root_owner.spec, spec))
    is_set = head.root_owner.spec.prune != base.root_owner.spec.prune
    new = (
        head.root_owner
        if is_set
        else head.root_owner._replace(spec=live_switches.as_observed(head.root_owner.spec, spec))
    )
    return base.with_owners([old]), head.with_owners([new])
