"""The roots of a fleet that stands still in a run, each at the ref that it follows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from prunelint.analysis.tenancy.clones import Clones, NamedClone
from prunelint.config.load import load_facts
from prunelint.config.settings import ClusterSettings, Settings
from prunelint.errors import InputError
from prunelint.files import Snapshot, clean
from prunelint.flux.roots.find import find_roots
from prunelint.flux.roots.scan import Topic, index_flux_files
from prunelint.flux.sources.origin import Fleet
from prunelint.flux.sources.refs import Ref, branch_of
from prunelint.git.tag_ranges import TAGS
from prunelint.manifests.fields import dig, text
from prunelint.manifests.identity import has_variable
from prunelint.model.root import Root
from prunelint.urls import repository_of


class FleetRoot(NamedTuple):
    """A root, the revision of the fleet that its cluster has, and what that says of the cluster."""

    root: Root
    fleet: Fleet
    facts: ClusterSettings


def fleet_roots(clones: Clones, fleet: NamedClone, selected: Sequence[str]) -> Iterator[FleetRoot]:
    """The roots on the fleet's default branch, or those of them that `--cluster` selects."""
    paths = tuple(map(clean, selected))

    @cache
    def survey(files: Snapshot) -> tuple[dict[str, Root], Settings]:
        facts = _facts(files, fleet)
        roots = find_roots(files, fleet.urls, (*paths, *facts.declared_roots(files)))
        return {root.directory: root for root in roots if not root.daemon}, facts

    default = fleet.clone.default()
    newest = clones.files(fleet, default) if default else None
    if newest is None or not (roots := survey(newest)[0]):
        raise InputError(
            f"--fleet: no Flux root is found in {fleet.name}.",
            "Give the clone that has the clusters. `prunelint tree` there shows what is found.",
        )
    if missing := [path for path in paths if path not in roots]:
        raise InputError(
            f"--cluster {missing[0]}: {fleet.name} has no such directory.",
            "With --fleet, give the path from the top of the fleet's repository.",
        )
    for directory in dict.fromkeys(paths or roots):
        root, files, lacks = roots[directory], newest, ""
        if ref := _ref_of(root):
            found = clones.checkout(fleet, ref)
            files, lacks = found.files or newest, found.lacks
            clones.lacking.update(filter(None, [lacks]))
        at_the_ref, facts = survey(files)
        if directory in at_the_ref:
            own = facts.for_cluster(directory)
            yield FleetRoot(
                _pinned(at_the_ref[directory], files.pin),
                Fleet(files, fleet.urls, own.sources, lacks),
                own._replace(sources={}),
            )


def tenant_branches(files: Snapshot, urls: Iterable[str]) -> set[str]:
    """The branches of this repository that its GitRepositories follow, as they are written."""
    own = {repository_of(url) for url in urls if url}
    return {
        branch
        for document, _ in index_flux_files(files).documents(files, Topic.GIT_SOURCE)
        if text(document, "kind") == "GitRepository"
        if repository_of(text(document, "spec", "url")) in own
        if (branch := branch_of(dig(document, "spec")))
    }


def _facts(files: Snapshot, fleet: NamedClone) -> Settings:
    """The roots, sources, variables and versions in the fleet's file. Its policy is not read."""
    try:
        return load_facts(files)
    except InputError as error:
        if type(error) is not InputError:  # Git itself failed
            raise
        # The cause may quote the file.
        raise InputError(
            f"--fleet: the configuration file of {fleet.name} cannot be read.",
            "`prunelint tree` in that clone says why.",
        ) from None


def _ref_of(root: Root) -> Ref | None:
    if has_variable(root.branch + root.tags):
        return None
    if root.tags:
        return Ref("pin" if root.tags.startswith(TAGS) else "semver", root.tags)
    return Ref("branch", root.branch) if root.branch else None


def _pinned(root: Root, pin: str) -> Root:
    return root._replace(
        place=root.place and root.place._replace(pin=pin),
        manifests=tuple(place._replace(pin=pin) for place in root.manifests),
    )
