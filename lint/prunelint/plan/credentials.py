"""The service account and kubeconfig that a Kustomization or HelmRelease cleans up with."""

from __future__ import annotations

from functools import lru_cache

from prunelint.model import versions
from prunelint.model.helm_release import HelmRelease
from prunelint.model.kinds import SERVICE_ACCOUNT, OwnerSpec, bound_accounts
from prunelint.model.objects import Key
from prunelint.model.state import State
from prunelint.plan.losses import is_missing, taken_by
from prunelint.plan.records import Cause, Change, Fate, Plan, Reason, Verdict

User = OwnerSpec | HelmRelease

CAUSES = (Cause.ACCOUNT_REMOVED, Cause.BINDING_REMOVED, Cause.KUBECONFIG_REMOVED)
_GIVES_UP = {
    (OwnerSpec, Cause.ACCOUNT_REMOVED): versions.KUSTOMIZATION_GIVES_UP_WITHOUT_ACCOUNT,
    (OwnerSpec, Cause.ACCOUNT_ONLY_REMOTE): versions.KUSTOMIZATION_GIVES_UP_WITHOUT_ACCOUNT,
    (OwnerSpec, Cause.ACCOUNT_MISSING): versions.KUSTOMIZATION_GIVES_UP_WITHOUT_ACCOUNT,
    (OwnerSpec, Cause.KUBECONFIG_REMOVED): versions.KUSTOMIZATION_GIVES_UP_WITHOUT_KUBECONFIG,
    (HelmRelease, Cause.ACCOUNT_REMOVED): versions.RELEASE_GIVES_UP_WITHOUT_ACCOUNT,
    (HelmRelease, Cause.ACCOUNT_MISSING): versions.RELEASE_GIVES_UP_WITHOUT_ACCOUNT,
    (HelmRelease, Cause.KUBECONFIG_REMOVED): versions.RELEASE_GIVES_UP_WITHOUT_KUBECONFIG,
}


def at_deletion(user: User, change: Change) -> Verdict | None:
    """The verdict on the objects of a deleted Kustomization or HelmRelease that lacks credentials.

    None if its credentials are intact.
    """
    reason = lost(user, change) or _absent(user, change.base)
    if reason is None:
        return None
    gives_up = _GIVES_UP.get((type(user), reason.cause))
    fate = Fate.ORPHANED if gives_up and change.base.flux.may_have(gives_up) else Fate.BLOCKED
    is_a_race = reason.cause in CAUSES
    return Verdict(fate, reason._replace(certain=False).racing(Fate.DELETED if is_a_race else None))


def lost(user: User, change: Change) -> Reason | None:
    """The reason, if the change deletes the kubeconfig, service account or all its bindings."""
    kubeconfig, account = user.credentials.kubeconfig, _account(user, change.base)
    if kubeconfig and (taker := taken_by(kubeconfig, change)):
        return Reason(Cause.KUBECONFIG_REMOVED, user.key, user.at("kubeConfig"), other=taker)
    if account is None or not change.deleted_keys:
        return None
    at = user.at("serviceAccountName")
    # The account is looked up once, before the finalizer deletes anything of its own.
    own = change.base.owners[user.key].objects if user.key in change.base.owners else {}
    is_looked_up = isinstance(user, OwnerSpec) or not kubeconfig
    taker = taken_by(account, change) if is_looked_up else None
    if taker and (taker not in own or user.key not in change.deleted_keys):
        return Reason(Cause.ACCOUNT_REMOVED, user.key, at, other=taker)
    acting = account._replace(target=user.credentials.target or account.target)
    bindings = _bindings(change.base).get(acting, set())
    if bindings and (bindings | _bindings(change.head).get(acting, set())) <= change.deleted_keys:
        return Reason(Cause.BINDING_REMOVED, user.key, at, other=min(bindings))
    return None


def races_with_its_user(reason: Reason, plan: Plan) -> bool:
    """Whether the Kustomization or HelmRelease is removed in the same change as its credential."""
    return reason.culprit not in plan.head.objects


def is_deleted_by_its_user(reason: Reason, plan: Plan) -> bool:
    """Whether a lost credential is in the inventory of the very owner that needs it."""
    taken = plan.outcomes.get(reason.other) if reason.other else None
    return taken is not None and taken.owner == reason.culprit


def _account(user: User, state: State) -> Key | None:
    # The Flux Operator has a default of its own, which is not read.
    is_by_flux = not (isinstance(user, OwnerSpec) and user.kind.is_of_the_operator)
    default = state.installation.default_service_account if is_by_flux else ""
    name = user.credentials.service_account or default
    return user.key.beside(SERVICE_ACCOUNT, name) if name else None


def _absent(user: User, state: State) -> Reason | None:
    """The reason, if the service account was never declared on Flux's cluster.

    Impersonation needs only a name, but the finalizer looks the account up.
    """
    account = _account(user, state)
    is_looked_up = isinstance(user, OwnerSpec) or not user.credentials.kubeconfig
    if account is None or not is_looked_up or account.id.name == "default":
        return None
    target = user.credentials.target or user.key.target
    acting, at = account._replace(target=target), user.at("serviceAccountName")
    if account not in state.objects and acting in state.objects:
        return Reason(Cause.ACCOUNT_ONLY_REMOTE, user.key, at, other=account)
    if acting not in _bindings(state) or not is_missing(account, state):
        return None
    # A chart, or Flux's own installation, may make an account that Git only binds.
    may_be_made = account.id.name.endswith(("-controller", "-operator")) or any(
        each.release.target_namespace == account.id.namespace and each.key != user.key
        for each in state.helm_releases.values()
    )
    return None if may_be_made else Reason(Cause.ACCOUNT_MISSING, user.key, at, other=account)


@lru_cache(maxsize=2)
def _bindings(state: State) -> dict[Key, set[Key]]:
    """The RoleBindings and ClusterRoleBindings of each service account."""
    bindings: dict[Key, set[Key]] = {}
    for key, declared in state.objects.items():
        if key.id.kind in ("RoleBinding", "ClusterRoleBinding"):
            for account in bound_accounts(declared):
                bindings.setdefault(account, set()).add(key)
    return bindings
