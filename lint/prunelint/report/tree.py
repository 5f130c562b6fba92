"""The report of `tree`, for a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prunelint.manifests.identity import ObjectId
from prunelint.records.check import ClusterRecord
from prunelint.records.tree import OwnerRecord, RootRecord, TreeReport
from prunelint.report.plain import printable, where
from prunelint.report.style import branches, coloured, dim, notes, wrapped
from prunelint.report.text import heading
from prunelint.words import count

_ASSUMED = "It is assumed to be {name}."
_FOUND_BY = {
    "kustomization": "Found by the Kustomization at {place}, which builds its own file.",
    "flux-instance": "Found by the Flux Operator's sync settings at {place}.",
    "flux-v1": "Found by Flux v1's settings at {place}.",
    "named": f"Named by --cluster or the configuration. {_ASSUMED}",
    "assumed": f"Found because it holds Kustomizations, and nothing refers to it. {_ASSUMED}",
}
_PARTS_SHOWN = 3
_OTHER_KINDS = ("ResourceSet", "HelmRelease")


class _Node(NamedTuple):
    text: str
    children: Sequence[_Node] = ()


def render(report: TreeReport, width: int | None = None) -> str:
    owners = [owner for root in report.clusters for owner in root.kustomizations]
    others = Counter(filter(None, map(_other_kind, owners)))
    totals = [
        count(len(report.clusters), "cluster"),
        count(len(owners) - others.total(), "Kustomization"),
        *(count(others[kind], kind) for kind in _OTHER_KINDS if others[kind]),
        count(sum(owner.object_count for owner in owners), "object"),
    ]
    troubles = [
        f" {number} {what}."
        for number, what in [
            (sum(owner.failure is not None for owner in owners), "failing"),
            (sum(bool(owner.not_built) for owner in owners), "not wholly built"),
        ]
        if number
    ]
    blocks = ["\n".join(_cluster(root, width)) for root in report.clusters]
    blocks += map("\n".join, notes(report.notices, width))
    return "\n\n".join([*blocks, f"{', '.join(totals)}.{''.join(troubles)}"]) + "\n"


def switches(owner: OwnerRecord) -> str:
    """An owner's settings that affect pruning, such as `prune: false`, each after two spaces.

    Settings at their harmless value are left out.
    """
    words = [
        coloured("error", "prune: false") * (owner.prune is False),
        coloured("warning", "prune: a variable") * (owner.prune is None),
        coloured("error", "suspended") * owner.suspend,
    ]
    named = {
        "deletionPolicy: ": owner.deletion_policy,
        "as ": owner.service_account,
        "on ": owner.target,
    }
    words += [coloured("note", printable(lead + value)) for lead, value in named.items() if value]
    return "".join(f"  {word}" for word in words if word)


def _other_kind(owner: OwnerRecord) -> str:
    """An owner's kind, or "" for one that counts as a Kustomization."""
    kind = ObjectId.parse(owner.id).kind
    return kind if kind in _OTHER_KINDS else ""


def _cluster(root: RootRecord, width: int | None) -> Iterator[str]:
    yield heading([ClusterRecord(root.name, root.flux_version, root.kubernetes_version)])
    top = ObjectId.parse(root.kustomizations[0].id).qualified_name
    at = where(root.path or "", root.line, root.repository)
    found_by = _FOUND_BY[root.found_by].format(place=at, name=top)
    yield from map(dim, wrapped(found_by, width, "  "))
    for source in root.assumed_sources:
        label = printable(ObjectId.parse(source).label)
        assumption = f"{label} is assumed to be this repository: its paths exist here."
        yield from map(dim, wrapped(assumption, width, "  "))
    # Identity is per target, so two Kustomizations may share an id. Each is shown once.
    below: dict[str | None, list[OwnerRecord]] = {}
    for owner in root.kustomizations:
        below.setdefault(owner.parent, []).append(owner)

    def node(owner: OwnerRecord) -> _Node:
        children = sorted(below.pop(owner.id, ()), key=lambda child: child.id)
        owner_id = ObjectId.parse(owner.id)
        name = owner_id.label if _other_kind(owner) else owner_id.qualified_name
        about = dim(f"{owner.builds}, {count(owner.object_count, 'object')}")
        text = f"{printable(name)}  {about}{switches(owner)}"
        return _Node(text, [*_remarks(owner, {c.id for c in children}), *map(node, children)])

    for stem, each in branches([node(root.kustomizations[0])], lambda each: each.children):
        yield f"  {dim(stem)}{each.text}"


def _remarks(owner: OwnerRecord, children: set[str]) -> Iterator[_Node]:
    if owner.failure:
        yield _Node(f"{coloured('error', 'fails')}: {printable(owner.failure)}")
    most = len(owner.not_built) if owner.objects is not None else _PARTS_SHOWN
    parts = [*owner.not_built[:most]]
    parts += [f"{len(rest)} more parts"] if (rest := owner.not_built[most:]) else []
    for part in parts:
        yield _Node(f"{coloured('warning', 'not built')}: {printable(part)}")
    for item in owner.objects or ():
        if item.id not in children:
            markers = "".join(f"  {coloured('note', printable(each))}" for each in item.markers)
            yield _Node(printable(ObjectId.parse(item.id).label) + markers)
