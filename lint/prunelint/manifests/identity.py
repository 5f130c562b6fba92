"""What makes two manifests the same object."""

from __future__ import annotations

from typing import NamedTuple


class ObjectId(NamedTuple):
    """The API version is no part of an identity. A cluster-scoped object has no namespace."""

    kind: str
    group: str
    namespace: str
    name: str

    def __str__(self) -> str:
        kind = f"{self.kind}.{self.group}" if self.group else self.kind
        return f"{kind}/{self.qualified_name}"

    @property
    def qualified_name(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @property
    def label(self) -> str:
        """For people: `Deployment web/web`."""
        return f"{self.kind} {self.qualified_name}"

    @classmethod
    def parse(cls, text: str) -> ObjectId:
        """The reverse of `str`."""
        kind, _, rest = text.partition("/")
        kind, _, group = kind.partition(".")
        namespace, _, name = rest.partition("/") if "/" in rest else ("", "", rest)
        return cls(kind, group, namespace, name)
