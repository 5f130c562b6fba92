"""Operators that are deleted together with the objects that need their finalizers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from prunelint.model.apis import is_built_in
from prunelint.model.objects import HELM_RELEASE, Key
from prunelint.model.state import State
from prunelint.plan.helm_controller import chart_name
from prunelint.plan.records import Case, Cause, Change, Fate, Outcome, Reason

_WORKLOADS = (("Deployment", "apps"), ("StatefulSet", "apps"), HELM_RELEASE)

# Groups whose objects carry no finalizer, or whose controller is Flux.
_HARMLESS_GROUPS = (
    "k8s.io",
    "fluxcd.io",
    "coreos.com",
    "cert-manager.io",
    "cilium.io",
    "istio.io",
    "metallb.io",
    "traefik.io",
    "containo.us",
)
# Operators that are not named after their group's domain.
_OPERATOR_NAMES = {
    "cnpg": "cloudnative-pg",
    "integreatly": "grafana-operator",
    "backube": "volsync",
    "upbound": "crossplane",
}


def cases(change: Change, outcomes: Mapping[Key, Outcome]) -> Iterator[Case]:
    """A case for each custom resource that is deleted together with its likely operator."""
    deleted = [each for each in outcomes.values() if each.fate is Fate.DELETED]
    workloads = [each for each in deleted if each.key.kind in _WORKLOADS]
    operators: dict[tuple[str, tuple[str, str]], Outcome | None] = {}
    for outcome in deleted if workloads else ():
        group, kind = outcome.key.id.group, (outcome.key.target, outcome.key.kind)
        is_harmless = f".{group}".endswith(tuple(f".{end}" for end in _HARMLESS_GROUPS))
        if is_built_in(group) or (is_harmless and not outcome.object.has_finalizer):
            continue
        if kind not in operators:
            operators[kind] = _operator_of(outcome.key, workloads, change)
        if operator := operators[kind]:
            at = operator.object.at("kind")
            yield Case(
                Reason(Cause.OPERATOR_REMOVED, operator.key, at, certain=False), (outcome.object,)
            )


def _operator_of(key: Key, workloads: list[Outcome], change: Change) -> Outcome | None:
    """The deleted workload that is probably the operator of this object's kind.

    Git does not say which it is, so this guesses from its name, or from who owns the CRD.
    """
    base, head = change.base, change.head
    labels = key.id.group.split(".")
    domain = labels[-1] if labels[-1] in _OPERATOR_NAMES else labels[-2:][0]
    name = _OPERATOR_NAMES.get(domain, domain)
    nearby = [each for each in workloads if each.key.target == key.target]
    if named := [each for each in nearby if _is_named(each.key, name, base)]:
        # Another release of that name may be the operator, or its successor.
        remains = any(
            each.kind in _WORKLOADS and _is_named(each, name, head) for each in head.objects
        )
        return None if remains else named[0]
    definition = base.definitions.get((key.target, key.kind))
    if definition is None or definition.declared.key in head.objects:
        return None
    owners = {owner.key for owner in base.owners_of[definition.declared.key]}
    return next((each for each in nearby if each.owner in owners), None)


def _is_named(key: Key, name: str, state: State) -> bool:
    chart = chart_name(state.helm_releases[key], state) if key in state.helm_releases else ""
    return any(f"-{name}-" in f"-{each}-" for each in (key.id.name, chart))
