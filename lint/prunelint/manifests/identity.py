"""The identity of a Kubernetes object: what makes two manifests the same object."""

from __future__ import annotations

import re
from typing import NamedTuple

PLACEHOLDER = re.compile(r"\$\{(\w+)\}")
"""What a build leaves in place of a variable that only the cluster knows."""


def has_variable(text: str) -> bool:
    """Whether a text still holds a `${VARIABLE}`."""
    return "${" in text


class ObjectId(NamedTuple):
    """An object's kind, API group, namespace and name.

    The API version is no part of it. A cluster-scoped object has no namespace.
    """

    kind: str
    group: str
    namespace: str
    name: str

    def __str__(self) -> str:
        kind = f"{self.kind}.{self.group}" if self.group else self.kind
        return f"{kind}/{self.qualified_name}"

    @property
    def group_kind(self) -> tuple[str, str]:
        """The kind and its API group."""
        return self.kind, self.group

    @property
    def namespaced_name(self) -> tuple[str, str]:
        return self.namespace, self.name

    @property
    def without_group(self) -> ObjectId:
        """The id as Flux v1 sees it, which knows no API groups."""
        return self._replace(group="")

    @property
    def has_variable(self) -> bool:
        """Whether a part of it is a post-build variable that only the cluster knows."""
        return has_variable("/".join(self))

    @property
    def qualified_name(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @property
    def label(self) -> str:
        """The id as reports show it: `Deployment web/web`."""
        return f"{self.kind} {self.qualified_name}"

    @classmethod
    def parse(cls, text: str) -> ObjectId:
        """The reverse of `str`."""
        kind, _, rest = text.partition("/")
        kind, _, group = kind.partition(".")
        namespace, _, name = rest.partition("/") if "/" in rest else ("", "", rest)
        return cls(kind, group, namespace, name)
