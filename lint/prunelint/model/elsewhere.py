"""The revision of files that a check reads, but that its change does not touch."""

from __future__ import annotations

from typing import Literal

Role = Literal["fleet", "clone", "own"]

OF_THE_SOURCE = "source "
"""Starts the signature of a field of a source that was not built, as in `source ref=main`."""


class Elsewhere(str):
    """The `pin` of files from another repository, or from another branch of this one.

    Like every pin it reads as a phrase, such as `git.example.com/shop/fleet at main (1a2b3c4)`.
    """

    role: Role
    """`fleet` holds the roots, `clone` is what `--clone` names, and `own` is this repository."""
    repository: str
    """Its URL as `host/path`, or the clone's folder if it has no `origin`."""
    ref: str
    date: str
    """The day of its commit."""

    @classmethod
    def of(cls, role: Role, repository: str, ref: str, commit: str, date: str) -> Elsewhere:
        pin = cls(f"{repository} at {ref} ({commit[:7]})")
        pin.role, pin.repository, pin.ref, pin.date = role, repository, ref, date
        return pin

    @property
    def name(self) -> str:
        """What to call it in advice."""
        if self.role == "own":
            return f"this repository at {self.ref}"
        return f"the fleet, {self.repository}" if self.role == "fleet" else self.repository
