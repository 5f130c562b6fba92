"""Deletions that need another object to finish, which the same change deletes.

Flux sends every deletion at once, and does not follow `dependsOn` backwards.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from prunelint.manifests.fields import text
from prunelint.manifests.identity import ObjectId
from prunelint.model.helm_release import HelmRelease
from prunelint.model.holders import cleans_up
from prunelint.model.kinds import SERVICE_ACCOUNT, spec_of
from prunelint.model.objects import NAMESPACE, Key
from prunelint.model.references import Use
from prunelint.plan import operators
from prunelint.plan.records import Case, Cause, Change, Fate, Outcome, Reason
from prunelint.plan.references import Lost


def cases(change: Change, outcomes: Mapping[Key, Outcome], lost: Lost) -> Iterator[Case]:
    """A case for each deletion that may hang, or leave something behind, for that reason."""
    deleted = {key: each for key, each in outcomes.items() if each.fate is Fate.DELETED}
    yield from operators.cases(change, deleted)
    for outcome in deleted.values():
        if cleans_up(outcome.object):
            yield from _needs(outcome, deleted, lost)
    known = change.base.helm_releases
    releases = {key: known[key] for key in deleted if key in known and not known[key].suspend}
    yield from _chained(releases, deleted, lost, change)
    for each in releases.values():
        home = Key(each.release.cluster, ObjectId(*NAMESPACE, "", each.release.storage_namespace))
        if home in deleted:
            at = deleted[home].object.at("kind")
            yield Case(Reason(Cause.STORAGE_NAMESPACE_DELETED, home, at, False), (each.declared,))


def _needs(outcome: Outcome, deleted: Mapping[Key, Outcome], lost: Lost) -> Iterator[Case]:
    """The case, if an object that cleans up loses something that it names or runs with."""
    item, key = outcome.object, outcome.key
    needed = [taker for _, _, taker in lost.named_by(item)]
    if key.id.kind == "Terraform":
        # `destroy` runs in a new pod, and its state is a Secret beside it.
        account = key.beside(
            SERVICE_ACCOUNT, text(spec_of(item), "serviceAccountName") or "tf-runner"
        )
        needed += (deleted[each] for each in (account, key.namespace_key) if each in deleted)
    # What it deletes itself goes in the right order.
    if objects := tuple(each.object for each in needed if each.via != key):
        yield Case(Reason(Cause.NEEDED_FOR_CLEANUP, key, item.at("kind"), False), objects)


def _chained(
    releases: Mapping[Key, HelmRelease], deleted: Mapping[Key, Outcome], lost: Lost, change: Change
) -> Iterator[Case]:
    """A case for each deleted release that another deleted release depends on."""
    base = change.base
    # One release stands for each Kustomization: an operator, if it has one.
    ranked = sorted(releases.values(), key=lambda each: operators.serves_others(each, base))
    of_owner = {deleted[each.key].owner: each.key for each in ranked}
    for key, each in releases.items():
        named = (
            needed for to, needed, _ in lost.named_by(each.declared) if to.use is Use.RECONCILING
        )
        owners = base.owners[deleted[key].owner].spec.depends_on
        for needed in (*named, *(of_owner[owner] for owner in owners if owner in of_owner)):
            if needed in releases and needed != key:
                at = releases[needed].declared.at("kind")
                yield Case(Reason(Cause.RELEASES_CHAINED, needed, at, False), (each.declared,))
