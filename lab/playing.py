"""Plays one scenario to a cluster."""

import re
from typing import Any

import yaml

from lab import outside_git, served_repository, settling, stand_ins
from lab.flux_cluster import FluxCluster
from lab.objects import Files, Object, dig, documents, is_suspended, owner
from lab.outcomes import failures, outcomes
from lab.processes import NotPlayed
from lab.scenarios import Scenario
from tests.fleet import Fleet

_SYNC = "clusters/prod/flux-system/gotk-sync.yaml"
_PAUSES = {
    rb"(suspend\"?:) true": rb"\1 false",
    rb"(fluxcd\.controlplane\.io/reconcile:) disabled": rb"\1 enabled",
}


def play(scenario: Scenario, fleet: Fleet, cluster: FluxCluster, watch: str | None) -> Object:
    """What a run records. With `watch`, that includes this object's UID after each push."""
    staging = scenario["staging"]
    has_new_apis = True
    try:
        history, change = _pushes(scenario, fleet, cluster)
        before = _stage(history, change, staging, cluster)
        for step in staging.get("steps", ()):
            outside_git.take(step, cluster)
            before = cluster.settle()
        states = [_follow(files, cluster) for files in change]
        after = cluster.reconcile(*settling.OWNERS)  # what a race lost comes back at an interval
        has_new_apis = any(name.startswith("CustomResourceDefinition.") for name in before | after)
    finally:
        # A controller remembers the APIs that it has seen, and that decides some outcomes.
        cluster.empty(restart=has_new_apis)
    final, first = outcomes(before, after), outcomes(before, states[-1])
    run: dict[str, Any] = {
        "outcomes": final,
        "at_first": {name: seen for name, seen in first.items() if seen != final[name]},
        "failing": failures(after),
    }
    if watch:
        run["uids"] = [dig(each, watch, "metadata", "uid") for each in (before, *states, after)]
    return run


def _pushes(
    scenario: Scenario, fleet: Fleet, cluster: FluxCluster
) -> tuple[list[Files], list[Files]]:
    """The commits to push up to the base, and those of the change."""
    staging, checked = scenario["staging"], scenario.get("range", "base..HEAD")
    if checked not in ("base..HEAD", "HEAD"):
        raise NotPlayed(f"the lab cannot play the range {checked}")
    revisions = fleet.git("rev-list", "--reverse", "main").split()
    commits = [served_repository.files_at(fleet.path, each, cluster) for each in revisions]
    split = len(commits) - 1 if checked == "HEAD" else 1
    history, change = commits[:split], commits[split:]
    if "earlier" in staging:
        fleet.git("switch", "--quiet", "--detach", "base")
        history.insert(
            0, served_repository.files_at(fleet.path, fleet.commit(staging["earlier"]), cluster)
        )
        fleet.git("switch", "--quiet", "main")
    # What is suspended at the start was applied before it was suspended.
    if (running := _resumed(history[0])) != history[0]:
        history.insert(0, running)
    return history, change if staging.get("each-commit") else change[-1:]


def _stage(
    history: list[Files], change: list[Files], staging: Object, cluster: FluxCluster
) -> dict[str, Object]:
    """Brings the cluster to the base. Only the first commit has to reconcile."""
    first = history[0]
    sync = documents({_SYNC: first.get(_SYNC, b"")})
    source = next((x for x in sync if dig(x, "spec", "url") == served_repository.URL), None)
    if source is None:
        raise NotPlayed("clusters/prod is not bootstrapped from this repository")
    text = served_repository.localised(
        yaml.safe_dump_all(staging.get("given", ())).encode(), cluster
    )
    given = list(yaml.safe_load_all(text))
    items = [*given, *(item for files in history + change for item in documents(files))]
    for plane in (cluster.plane, *cluster.remotes.values()):
        stand_ins.provide(plane, items)
        if not any(b"RoleBinding" in text for text in first.values()):
            plane.apply(stand_ins.ACCOUNTS_ARE_ADMINS)
    repositories = stand_ins.publish_charts(cluster.served / "charts", items, source["apiVersion"])
    cluster.plane.apply(*given, *repositories)
    cluster.controllers.start_for(history + change)
    served_repository.create(cluster)
    served_repository.push(cluster, first)
    manifests = filter(None, yaml.safe_load_all(first[_SYNC]))
    cluster.plane.apply(*manifests, manager="kustomize-controller")
    objects = cluster.settle()
    if failing := failures(objects):
        raise NotPlayed("{}: {}".format(*min(failing.items())))
    for files in history[1:]:
        objects = _follow(files, cluster)
        if first == _resumed(files):
            objects = _finish_suspending(files, cluster)
    return objects


def _finish_suspending(files: Files, cluster: FluxCluster) -> dict[str, Object]:
    """Suspends each child whose parent was suspended by the same push, before it could do so."""
    wanted = {
        (item.get("kind"), dig(item, "metadata", "name"))
        for item in documents(files)
        if dig(item, "spec", "suspend") == "true"
    }
    live = cluster.plane.storage.objects().values()
    stopped = {item["metadata"]["name"] for item in live if is_suspended(item)}
    for item in live:
        is_late = (item["kind"], item["metadata"]["name"]) in wanted and not is_suspended(item)
        if is_late and (parent := owner(item)) and parent[2] in stopped:
            cluster.plane.patch(item, {"spec": {"suspend": True}}, manager="kustomize-controller")
    return cluster.settle()


def _follow(files: Files, cluster: FluxCluster) -> dict[str, Object]:
    served_repository.push(cluster, files)
    return cluster.reconcile("GitRepository")


def _resumed(files: Files) -> Files:
    for pattern, replacement in _PAUSES.items():
        files = {path: re.sub(pattern, replacement, text) for path, text in files.items()}
    return files
