"""The real programs that tests run against. scripts/test installs them."""

import os
import shutil
from pathlib import Path

import pytest

TOOLS = Path(__file__).resolve().parent.parent / ".venv" / "tools" / "bin"


def program(name):
    """A program's path. Without it the test is skipped, or fails in CI."""
    found = shutil.which(name, path=TOOLS) or shutil.which(name)
    if found is None:
        unavailable(f"{name} is missing: put it on PATH, or install micromamba for scripts/test")
    return found


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
