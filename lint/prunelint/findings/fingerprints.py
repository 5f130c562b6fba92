"""The fingerprint by which tools recognise a finding from one run to the next."""

import hashlib


def fingerprint(identity: str) -> str:
    """A hash of what identifies a finding. Users store it, so `identity` must not change."""
    return hashlib.sha256(identity.encode()).hexdigest()[:32]
