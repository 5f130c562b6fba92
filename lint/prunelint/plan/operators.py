"""Operators that are deleted together with the objects that need their finalizers.

Git does not say which workload serves a kind, so this goes by names, or by who owns the CRD.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from prunelint.model.apis import is_built_in
from prunelint.model.helm_release import HelmRelease
from prunelint.model.holders import cleans_up
from prunelint.model.objects import HELM_RELEASE, Key
from prunelint.model.references import fields
from prunelint.model.state import State
from prunelint.plan.helm_controller import chart_name
from prunelint.plan.records import Case, Cause, Change, Outcome, Reason

UNSURE = "unsure"
"""The note of a reason whose culprit is only one of the workloads that may be the operator."""

_WORKLOADS = (("Deployment", "apps"), ("StatefulSet", "apps"), HELM_RELEASE)
_OPERATOR = re.compile(r"(^|-)(operator|controller)(-|$)")
_DEFINITIONS = re.compile(r"(^|-)crds?(-|$)")

# Groups whose objects mostly carry no finalizer, or whose controller is Flux.
_HARMLESS_GROUPS = (
    *(".k8s.io", ".fluxcd.io", ".coreos.com", ".cert-manager.io", ".cilium.io"),
    *(".istio.io", ".metallb.io", ".traefik.io", ".containo.us"),
)
# Operators that are not named after their group's domain.
_OPERATOR_NAMES = {
    "cnpg": "cloudnative-pg",
    "integreatly": "grafana-operator",
    "backube": "volsync",
    "upbound": "crossplane",
    "istio": "istio-operator",
    "fluxcd": "tf-controller|tofu-controller",
    "x-k8s": "capi|cluster-api",
}


def cases(change: Change, deleted: Mapping[Key, Outcome]) -> Iterator[Case]:
    """A case for each custom resource that is deleted together with its likely operator."""
    # A HelmRelease that goes stands for the workloads of its chart.
    workloads = [
        each
        for each in deleted.values()
        if each.key.kind in _WORKLOADS
        and not (each.owner.kind == HELM_RELEASE and each.owner in deleted)
    ]
    reasons: dict[tuple[str, tuple[str, str]], Reason | None] = {}
    for key, outcome in deleted.items() if workloads else ():
        item, group = outcome.object, key.id.group
        has_finalizer = item.has_finalizer or cleans_up(item)
        if is_built_in(group) or (f".{group}".endswith(_HARMLESS_GROUPS) and not has_finalizer):
            continue
        if (key.target, key.kind) not in reasons:
            reasons[key.target, key.kind] = _operator_of(key, workloads, change)
        if reason := reasons[key.target, key.kind]:
            yield Case(reason, (item,))


def serves_others(release: HelmRelease, state: State) -> bool:
    """Whether its name, chart or values show a release to be an operator, or to install CRDs."""
    names = _names(release.key, state)
    values = fields(release.values, ()) if isinstance(release.values, dict) else ()
    return any(_OPERATOR.search(each) or _DEFINITIONS.search(each) for each in names) or any(
        value is True and "crd" in ".".join(map(str, keys)).lower() for keys, value in values
    )


def _operator_of(key: Key, workloads: list[Outcome], change: Change) -> Reason | None:
    base, head = change.base, change.head
    labels = key.id.group.split(".")
    domain = labels[-1] if labels[-1] in _OPERATOR_NAMES else labels[-2:][0]
    name = _OPERATOR_NAMES.get(domain) or re.escape(domain)
    has_name = re.compile(f"(^|-)({name})(-|$)").search

    def is_named(each: Key, state: State) -> bool:
        return each.kind in _WORKLOADS and any(map(has_name, _names(each, state)))

    def is_likely(each: Key) -> bool:
        return any(_OPERATOR.search(x) or re.fullmatch(name, x) for x in _names(each, base))

    nearby = [each for each in workloads if each.key.target == key.target]
    if found := [each for each in nearby if is_named(each.key, base)]:
        # Another workload of that name may be the operator, or its successor.
        if any(is_named(each, head) for each in head.objects):
            return None
    else:
        definition = base.definitions.get((key.target, key.kind))
        if definition is None or definition.declared.key in head.objects:
            return None
        owners = {owner.key for owner in base.owners_of[definition.declared.key]}
        found = [each for each in nearby if each.owner in owners]
    if not found:
        return None
    likely = [each for each in found if is_likely(each.key)]
    operator, is_sure = (likely or found)[0], len(likely or found) == 1
    at = operator.object.at("kind")
    return Reason(Cause.OPERATOR_REMOVED, operator.key, at, False, note="" if is_sure else UNSURE)


def _names(key: Key, state: State) -> tuple[str, ...]:
    release = state.helm_releases.get(key)
    return (key.id.name, chart_name(release, state)) if release else (key.id.name,)
