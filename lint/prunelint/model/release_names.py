"""The name that helm-controller gives a release."""

import hashlib

from prunelint.manifests.identity import has_variable

_LONGEST_NAME = 53


def shortened(name: str) -> str:
    """A release's name, cut to Helm's limit as helm-controller cuts it."""
    if len(name) <= _LONGEST_NAME or has_variable(name):
        return name
    return f"{name[:40]}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:12]}"
