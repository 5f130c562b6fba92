"""Parses Flux and Kubernetes version numbers."""

import re

_NUMBER = r"([0-9]{1,9})"
_VERSION = re.compile(rf"[vV]?{_NUMBER}\.{_NUMBER}(?:\.{_NUMBER})?(?:[-+][0-9A-Za-z.+_-]*)?")


def parse_version(text: str) -> tuple[int, ...] | None:
    """The two or three numbers of `1.33`, `v1.33.9+k3s1` or `2.0.0-rc.1`."""
    found = _VERSION.fullmatch(text.strip())
    return tuple(int(number) for number in found.groups() if number) if found else None


def is_version(text: str) -> bool:
    """Whether a user may give this as a version: what `parse_version` reads, or `2.8.x`."""
    return bool(parse_version(text) or re.fullmatch(r"v?[0-9]{1,4}\.[0-9]{1,4}\.[xX*]", text))
