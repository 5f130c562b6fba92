"""Why a release's objects are not known, and digests that tell whether its inputs changed."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, Literal

Code = Literal[
    "blocked",  # helm-controller fails too, and so upgrades nothing
    "hidden-values",
    "unknown-chart",
    "invalid",
    "limit",
    "not-cached",
    "host-refused",
    "download-failed",
    "render-failed",
]


@dataclass(frozen=True)
class Unknown:
    """A part of a release that cannot be had, and why."""

    code: Code
    message: str = field(compare=False)
    """A clause. It never quotes a value or Helm, but may hold a name from the repository."""
    fingerprint: str = field(default="", repr=False)
    """A digest of what Git does show of the part, which changes when that is edited."""


class Unavailable(Exception):
    """The exception that carries an `Unknown` to the function that returns it."""

    def __init__(self, code: Code, message: str, *shown: Any) -> None:
        super().__init__(message)
        self.unknown = Unknown(code, message, digest_of(shown))


def digest_of(data: Any) -> str:
    """A digest of YAML data. The order of keys does not count, and `true` is not `1`."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
