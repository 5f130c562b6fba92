"""Which of two Kustomizations reconciles a new revision first."""

from __future__ import annotations

from prunelint.model import versions
from prunelint.model.state import Owner
from prunelint.plan.records import Change


def waits_for(owner: Owner, other: Owner, change: Change) -> bool:
    """Whether a Kustomization starts on a revision only after another has applied it."""
    return (
        other.key in owner.spec.depends_on
        and other.spec.source == owner.spec.source
        and change.base.flux.has(versions.DEPENDENCY_WAITS_FOR_REVISION)
    )


def starts_with_new_spec(before: Owner, change: Change) -> bool:
    """Whether a Kustomization is sure to have its new spec when it builds the new revision.

    Usually it is not: a new revision starts parent and child together.
    """
    parent = change.base.owners[before.parent] if before.parent else None
    return before.spec.suspend or bool(parent and waits_for(before, parent, change))
