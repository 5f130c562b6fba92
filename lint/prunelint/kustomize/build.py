"""Builds a kustomization file as kustomize 5.8 does inside Flux: no plugins, and any local path."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from prunelint.files import Tree
from prunelint.kustomize import generators, variables
from prunelint.kustomize.accumulate import OnThisTrail, accumulate_top
from prunelint.kustomize.accumulator import Accumulator, ensure_distinct
from prunelint.kustomize.failures import Failure, Gap, Stop, fails, over_limit
from prunelint.kustomize.file import KustomizationFile
from prunelint.kustomize.references import follow_references
from prunelint.kustomize.resource import Resource
from prunelint.manifests.fields import dig

_LOCAL_CONFIG = ("metadata", "annotations", "config.kubernetes.io/local-config")
# These failures stand, whatever the parts that were not built would have done.
_FAILURES_OF_FILES = ("missing-file", "parse-error", "not-an-object", "cycle", "plugin-disabled")


class Build(NamedTuple):
    """The result of a kustomize build: its objects, its failure, and the parts not built."""

    resources: tuple[Resource, ...] = ()
    """The built objects. With a failure that older kustomize accepted, they are what it built."""
    failure: Failure | None = None
    gaps: tuple[Gap, ...] = ()


def build(tree: Tree, file: KustomizationFile) -> Build:
    """Builds a kustomization file. Failures and gaps are returned, not raised."""
    accumulator = Accumulator(tree)
    try:
        accumulate_top(accumulator, file)
        _finish(accumulator)
    except Stop as stop:
        return _stopped(accumulator, stop)
    except OnThisTrail as carrier:
        return _stopped(accumulator, carrier.args[0])
    except RecursionError:
        return _stopped(accumulator, over_limit("it is nested too deeply to build", file.place))
    return Build(
        tuple(accumulator.slots.values()), accumulator.late_failure, tuple(accumulator.gaps)
    )


def _stopped(accumulator: Accumulator, stop: Stop) -> Build:
    if isinstance(stop.reason, Gap):
        return Build(gaps=(*accumulator.gaps, stop.reason))
    if stop.reason.code not in _FAILURES_OF_FILES and any(
        gap.affects_others for gap in accumulator.gaps
    ):
        return Build(gaps=tuple(accumulator.gaps))
    return Build(failure=stop.reason, gaps=tuple(accumulator.gaps))


def _finish(accumulator: Accumulator) -> None:
    generators.add_hashes(accumulator)
    follow_references(accumulator)
    variables.fill_in(accumulator)
    for slot, resource in list(accumulator.slots.items()):
        if not resource.kind or not (resource.name or resource.kind.endswith("List")):
            place = resource.place_of("metadata", "name") if resource.kind else resource.origin
            raise fails("not-an-object", "an object is left without a kind or a name", place)
        if dig(resource.data, *_LOCAL_CONFIG) not in (None, "false"):
            del accumulator.slots[slot]
    ensure_distinct(accumulator.slots.values())
    _refuse_flaws(accumulator, accumulator.slots.values())


def _refuse_flaws(accumulator: Accumulator, resources: Iterable[Resource]) -> None:
    for resource in resources:
        if resource.past.flaw:
            accumulator.refuse(resource.past.flaw)
