"""Builds a kustomization file as kustomize 5.8 does inside Flux: no plugins, and any local path."""

from __future__ import annotations

from collections.abc import Iterable

from prunelint.files import Tree
from prunelint.kustomize import generators, variables
from prunelint.kustomize.file import KustomizationFile
from prunelint.kustomize.gather import OnThisTrail, gather
from prunelint.kustomize.pile import Pile, ensure_distinct
from prunelint.kustomize.references import follow_references
from prunelint.kustomize.resource import Resource
from prunelint.kustomize.result import Build, Gap, Stop, fails, over_limit
from prunelint.manifests.fields import dig

_LOCAL_CONFIG = ("metadata", "annotations", "config.kubernetes.io/local-config")
# These hold whatever the parts that were not built would have done.
_FAILURES_OF_FILES = ("missing-file", "parse-error", "not-an-object", "cycle", "plugin-disabled")


def build(tree: Tree, file: KustomizationFile) -> Build:
    pile = Pile(tree)
    try:
        gather(pile, file, (file.directory,))
        _finish(pile)
    except Stop as stop:
        return _stopped(pile, stop)
    except OnThisTrail as carrier:
        return _stopped(pile, carrier.args[0])
    except RecursionError:
        return _stopped(pile, over_limit("it is nested too deeply to build", file.place))
    return Build(tuple(pile.slots.values()), pile.late_failure, tuple(pile.gaps))


def _stopped(pile: Pile, stop: Stop) -> Build:
    if isinstance(stop.reason, Gap):
        return Build(gaps=(*pile.gaps, stop.reason))
    if stop.reason.code not in _FAILURES_OF_FILES and any(gap.taints for gap in pile.gaps):
        return Build(gaps=tuple(pile.gaps))
    return Build(failure=stop.reason, gaps=tuple(pile.gaps))


def _finish(pile: Pile) -> None:
    generators.add_hashes(pile)
    follow_references(pile)
    variables.fill_in(pile)
    for slot, resource in list(pile.slots.items()):
        if not resource.kind or not (resource.name or resource.kind.endswith("List")):
            place = resource.place_of("metadata", "name") if resource.kind else resource.origin
            raise fails("not-an-object", "an object is left without a kind or a name", place)
        if dig(resource.data, *_LOCAL_CONFIG) not in (None, "false"):
            del pile.slots[slot]
    ensure_distinct(pile.slots.values())
    _refuse_flaws(pile, pile.slots.values())


def _refuse_flaws(pile: Pile, resources: Iterable[Resource]) -> None:
    for resource in resources:
        if resource.past.flaw:
            pile.refuse(resource.past.flaw)
