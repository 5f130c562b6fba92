"""The notices that a report prints beside its findings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from prunelint.analysis.unseen import finds_no_path
from prunelint.findings.advice.steps import Command, Step, flux
from prunelint.flux.roots.pairing import Pair
from prunelint.flux.sources.resolve import assumed_in
from prunelint.model.kinds import OwnerKind
from prunelint.model.objects import RESOURCE_SET
from prunelint.model.state import State
from prunelint.plan.records import Plan
from prunelint.words import count, listing

_PAUSED_SETS = (
    *("kubectl", "get", "resourcesets", "-A", "-o"),
    "custom-columns=NAME:.metadata.name,ANNOTATIONS:.metadata.annotations",
)


def about_root(pair: Pair) -> Iterator[str]:
    """A notice if the change removes or moves a cluster's root."""
    before, after = pair
    if before and not after and before.kind != "named":  # which has a finding
        yield (
            f"The root {before.name} is removed, and stops following Git. If the cluster still "
            "runs, its other Kustomizations go on applying and pruning."
            if before.owner_kind is OwnerKind.KUSTOMIZATION
            else f"Flux v1 no longer syncs {before.name}. What it applied stays in the cluster."
        )
    elif (
        before
        and after
        and before.directory != after.directory
        and before.owner_kind is not OwnerKind.FLUX1
    ):
        yield (
            f"The root {before.name} moves to {after.name}. This report holds once Flux is "
            "pointed there, and only if the old directory is not left empty in the meantime."
        )


def about_plans(
    plans: Mapping[str, Plan], contexts: Mapping[str, str | None], read: Collection[str] = ()
) -> Iterator[str]:
    """Notices of what the plans assume, and of builds that fail.

    `read` names the clusters whose root was read live.
    """
    yield from assumed_roots(
        [
            name
            for name, plan in plans.items()
            if (plan.outcomes or plan.cases) and assumes_prune(plan.base) and name not in read
        ]
    )
    for plan in plans.values():
        for key in dict.fromkeys(outcome.owner for outcome in plan.outcomes.values()):
            if commit := plan.base.owners[key].built_at:
                yield (
                    f"{key.id.label} does not build at the base, so it is compared from its last "
                    f"good build, at {commit[:7]}."
                )
        yield from _failing_new_owners(plan)
        yield from _undeclared_root(plan)
    if assuming := {name: plan for name, plan in plans.items() if plan.assumed_not_suspended}:
        context = contexts[next(iter(assuming))] if len(assuming) == 1 else None
        yield _suspension(assuming.values(), context)


def about_guesses(
    plans: Mapping[str, Plan], sources: Mapping[str, Collection[str]], read: Collection[str]
) -> Iterator[str]:
    """Notices of roots that look wrong, and of sources assumed for the objects that are listed.

    `sources` has the sources that the settings name, by cluster. `read` names the clusters that
    were read live, and so showed their sources.
    """
    yield from wrong_roots({name: plan.base for name, plan in plans.items()})
    yield from assumed_sources((plans[name], sources[name]) for name in plans if name not in read)


def assumes_prune(state: State) -> bool:
    """Whether the root is taken to prune, although Git does not declare it."""
    spec = state.root_owner.spec
    return bool(spec.prune) and not (state.root.is_declared or spec.declared)


def assumed_roots(names: Sequence[str]) -> Iterator[str]:
    """A notice for the clusters of which `assumes_prune` holds, if there are any."""
    if names:
        yield (
            f"Git does not declare the root of {listing(names)}. It is assumed to be "
            "flux-system/flux-system, with prune on."
        )


def wrong_roots(states: Mapping[str, State]) -> Iterator[str]:
    """A notice of the clusters whose root looks like a wrong guess."""
    if wrong := [name for name, state in states.items() if finds_no_path(state)]:
        yield (
            f"No path that the Kustomizations of {listing(wrong)} build exists here, so that root "
            "or its source is probably a wrong guess. Name them with `--cluster PATH` and "
            "`--source KIND/NAMESPACE/NAME=DIR`, or in .prunelint."
        )


def assumed_sources(plans: Iterable[tuple[Plan, Collection[str]]]) -> Iterator[str]:
    """Notices of the sources assumed for plans' objects. Each comes with the sources named."""
    assumed = {
        key.id.label
        for plan, named in plans
        for owners in [{each.owner for each in plan.outcomes.values()}]
        for key in assumed_in(plan.base, named)
        if any(plan.base.owners[owner].spec.source == key for owner in owners)
    }
    for label in sorted(assumed):
        yield (
            f"Git does not define {label}. It is assumed to be this repository, because its paths "
            "exist here."
        )


def _undeclared_root(plan: Plan) -> Iterator[str]:
    """A notice if the file that declares the root goes while its folder stays."""
    root = plan.head.root
    place = root.place if root.is_declared and plan.outcomes else None
    if place and not place.pin and place.path not in plan.head.files:
        yield (
            f"This change deletes {place.path}, which declares a cluster's root. The report "
            f"assumes that this cluster still runs, and still syncs {root.path or '.'}/. If it is "
            "retired or pointed elsewhere first, its findings do not apply."
        )


def _failing_new_owners(plan: Plan) -> Iterator[str]:
    """Notices of new Kustomizations that fail. Removed objects may have been moved to them."""
    for key, owner in plan.head.owners.items() if plan.outcomes else ():
        if owner.failure and owner.parent and key not in plan.base.owners:
            yield (
                f"{key.id.label} is new, and takes nothing over because it fails: "
                f"{owner.failure.message}."
            )


def _suspension(plans: Iterable[Plan], context: str | None) -> str:
    """One line on what the plans assume not to be suspended, with the command that shows it."""
    keys = sorted({key for plan in plans for key in plan.assumed_not_suspended})
    if len(keys) == 1:
        subject, commands = f"{keys[0].id.label} is", [flux("get", keys[0])]
    else:
        kinds = Counter(key.id.kind for key in keys)
        numbers = listing([count(number, kind) for kind, number in kinds.items()])
        subject = f"{numbers} are"
        by_flux = [key for key in keys if key.kind != RESOURCE_SET]
        nouns = {f"{key.id.kind.lower()}s" for key in by_flux}
        noun = nouns.pop() if len(nouns) == 1 else "all"
        targets = dict.fromkeys(key.target for key in by_flux)
        commands = [Command(target, ("flux", "get", noun, "-A")) for target in targets]
        of_sets = dict.fromkeys(key.target for key in keys if key.kind == RESOURCE_SET)
        commands += [Command(target, _PAUSED_SETS) for target in of_sets]
    see = listing([f"`{command.text(context)}`" for command in commands])
    return Step(f"This assumes that {subject} not suspended in the cluster: see {see}.").text()
