"""An object as people type it: `deployment/web`, `deploy/web -n web`, or a full id."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from prunelint.errors import InputError
from prunelint.manifests.identity import ObjectId

_SHORT_NAMES = {
    "cert": "certificate",
    "cj": "cronjob",
    "cm": "configmap",
    "crd": "customresourcedefinition",
    "crds": "customresourcedefinition",
    "deploy": "deployment",
    "ds": "daemonset",
    "ep": "endpoints",
    "es": "externalsecret",
    "gitrepo": "gitrepository",
    "helmrepo": "helmrepository",
    "hpa": "horizontalpodautoscaler",
    "hr": "helmrelease",
    "ing": "ingress",
    "ks": "kustomization",
    "limits": "limitrange",
    "netpol": "networkpolicy",
    "ns": "namespace",
    "ocirepo": "ocirepository",
    "pc": "priorityclass",
    "pdb": "poddisruptionbudget",
    "po": "pod",
    "pv": "persistentvolume",
    "pvc": "persistentvolumeclaim",
    "quota": "resourcequota",
    "rs": "replicaset",
    "sa": "serviceaccount",
    "sc": "storageclass",
    "sts": "statefulset",
    "svc": "service",
    "vs": "virtualservice",
}
_NEAR = 0.75
_MOST_OFFERED = 5


class Query(NamedTuple):
    """The object that `why` is asked about. An empty field matches anything."""

    kind: str
    group: str
    namespace: str
    name: str

    @classmethod
    def parse(cls, text: str, namespace: str | None = None) -> Query:
        kind, group, written, name = ObjectId.parse(text if "/" in text else f"/{text}")
        if not name or (written and namespace not in (None, written)):
            raise InputError(
                f"{text!r} does not name one object.",
                "Write it like deployment/web, `deploy/web -n web` or Deployment.apps/web/web.",
            )
        kind = _SHORT_NAMES.get(kind.lower(), kind.lower())
        return cls(kind, group.lower(), written or namespace or "", name)

    def __str__(self) -> str:
        return str(ObjectId(*self)).lstrip("/")

    def matches(self, object_id: ObjectId) -> bool:
        return (
            object_id.name == self.name
            and self.is_of_kind(object_id.kind, object_id.group)
            # Like kubectl, this ignores a namespace for a kind that has none.
            and (not self.namespace or object_id.namespace in (self.namespace, ""))
        )

    def is_of_kind(self, kind: str, group: str) -> bool:
        """Whether the query names this kind, in the singular or the plural."""
        kind = kind.lower()
        spellings = ("", kind, f"{kind}s", f"{kind}es", f"{kind[:-1]}ies")
        return self.kind in spellings and (
            not self.group or f"{group}.".startswith(f"{self.group}.")
        )

    def near(self, ids: Iterable[ObjectId]) -> list[ObjectId]:
        """The ids with a similar name, likeliest first, to offer as suggestions."""
        scored = []
        for each in set(ids):
            likeness = SequenceMatcher(None, self.name.lower(), each.name.lower()).ratio()
            if likeness >= _NEAR or self.name in each.name:
                scored.append((-likeness - self.is_of_kind(each.kind, each.group) / 2, each))
        return [each for _, each in sorted(scored)[:_MOST_OFFERED]]
