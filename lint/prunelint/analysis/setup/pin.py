"""Where a team's hook and workflow get prunelint from."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from prunelint.errors import InputError
from prunelint.git.repository import Repository
from prunelint.urls import without_credentials

_SSH = re.compile(r"(?:ssh://)?[\w.-]+@[\w.-]+[:/][\w./~-]+")
_PLAIN = re.compile(r"[\w/][\w.:/@%+~-]*")
HOW_TO_PIN = "`--repo URL --rev REVISION`"


class Pin(NamedTuple):
    """The Git URL of prunelint's own repository, and a tag or commit in it."""

    url: str
    revision: str


def given(url: str | None, revision: str | None) -> Pin | None:
    """The pin that the options name, or else that of the running copy."""
    pin = installed() if url is None else Pin(url, "")
    if url is None and revision is None:
        return pin
    if pin is None or revision is None:
        raise InputError("`--repo` and `--rev` go together.", f"Give {HOW_TO_PIN}.")
    if not all(map(_PLAIN.fullmatch, (pin.url, revision))):
        raise InputError(
            "`--repo` is not a Git URL, or `--rev` is not a tag or commit.",
            "Write them like `--repo https://github.com/OWNER/prunelint --rev v1.0.0`.",
        )
    if "://" in pin.url and urlsplit(pin.url).netloc.count("@") and not _SSH.fullmatch(pin.url):
        raise InputError(
            "`--repo` holds a login, which would be committed.", "Give the URL without it."
        )
    return pin._replace(revision=revision)


def installed() -> Pin | None:
    """The origin that pip recorded for the running copy, if other machines can reach it."""
    with suppress(metadata.PackageNotFoundError):
        return recorded_in(metadata.distribution("prunelint").read_text("direct_url.json") or "{}")
    return None


def recorded_in(direct_url: str) -> Pin | None:
    """The pin for the text of a `direct_url.json`: a Git URL, or the origin of a clone."""
    record = json.loads(direct_url)
    if commit := record.get("vcs_info", {}).get("commit_id"):
        return _shareable(record["url"], commit)
    folder = Path(url2pathname(urlsplit(record.get("url", "")).path))
    if "dir_info" not in record or not (folder / ".git").exists():
        return None
    with suppress(InputError), Repository.open(folder, isolated=True) as clone:
        # Commits that were never pushed cannot be fetched by others.
        commit = clone.merge_base("HEAD", "refs/remotes/origin/HEAD")
        return _shareable(next(iter(clone.origin_urls()), ""), commit) if commit else None
    return None


def _shareable(url: str, commit: str) -> Pin | None:
    if _SSH.fullmatch(url):
        return Pin(url, commit)
    url = without_credentials(url)
    return Pin(url, commit) if url.startswith("http") and _PLAIN.fullmatch(url) else None
