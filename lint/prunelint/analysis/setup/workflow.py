"""The GitHub Actions workflow that checks each pull request."""

from __future__ import annotations

import re
from pathlib import Path

from prunelint.analysis.setup.pin import HOW_TO_PIN, Pin
from prunelint.config import writing
from prunelint.errors import InputError
from prunelint.urls import repository_of

_FOLDER = ".github/workflows"
FILE = f"{_FOLDER}/prunelint.yaml"
_RUNS_IT = re.compile(rb"(?m)^[^#\n]*(?:/prunelint@|\bprunelint (?:check|comment)\b)")
_START = """\
name: prunelint
on: [pull_request, merge_group]
permissions:
  contents: read
{permission}jobs:
  prunelint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
"""
_ACTION = """\
      - uses: {name}@{revision}
        with:
          comment: true
"""
_COMMAND = """\
        with:
          fetch-depth: 0
      - run: pipx install git+{url}@{revision}
      - run: prunelint check --format github
"""


def existing(top: Path) -> str | None:
    """The path of a workflow that runs prunelint already."""
    for file in sorted((top / _FOLDER).glob("*.y*ml")):
        path = f"{_FOLDER}/{file.name}"
        if not file.is_symlink() and _RUNS_IT.search(writing.read(top, path)):
            return path
    return None


def text(pin: Pin | None) -> str:
    """The workflow. GitHub runs only Actions that it hosts, so any other copy is installed."""
    if pin is None:
        raise InputError(
            "A workflow must say where to get prunelint, and this copy does not come from a "
            "Git URL.",
            f"Nothing changed. Add {HOW_TO_PIN}, with prunelint's repository and a tag or commit.",
        )
    host, _, name = repository_of(pin.url).partition("/")
    if host == "github.com":
        start = _START.format(permission="  pull-requests: write\n")
        return start + _ACTION.format(name=name, revision=pin.revision)
    if "://" in pin.url:
        url = pin.url
    elif "@" in pin.url:
        url = f"ssh://{pin.url.replace(':', '/', 1)}"
    else:
        raise InputError(
            f"A workflow cannot reach the folder {pin.url}.",
            "Nothing changed. Give `--repo` a URL.",
        )
    return _START.format(permission="") + _COMMAND.format(url=url, revision=pin.revision)
