"""Which Kustomization applies a revision first, where `dependsOn` settles it."""

from __future__ import annotations

from prunelint.model import versions
from prunelint.model.objects import Key
from prunelint.model.state import Owner
from prunelint.plan.records import Change


def waits_for(owner: Owner, other: Key, change: Change) -> bool:
    """Whether a Kustomization starts on a revision only after another has applied it.

    Each link of the chain must have the same source, and hold both before and after the change.
    """
    if not change.base.flux.has(versions.DEPENDENCY_WAITS_FOR_REVISION):
        return False
    pending, seen = list(owner.spec.depends_on), set(owner.spec.depends_on)
    while pending:
        key = pending.pop()
        specs = [each.owners[key].spec for each in (change.base, change.head) if key in each.owners]
        if not specs or any(spec.source != owner.spec.source for spec in specs):
            continue
        if key == other:
            return True
        further = set(specs[0].depends_on).intersection(specs[-1].depends_on) - seen
        seen |= further
        pending += further
    return False
