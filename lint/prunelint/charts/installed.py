"""Finds the `helm` program."""

from __future__ import annotations

import shutil
from pathlib import Path

from prunelint.errors import InputError

HOW_TO_GET_IT = "Install Helm 3.16 or later (https://helm.sh/docs/intro/install/), on PATH."


def find_helm(name: str) -> str:
    """The program's absolute path. Raises InputError."""
    if (found := shutil.which(name)) is None:
        raise InputError("`--charts` needs `helm`, which is not on PATH.", HOW_TO_GET_IT)
    return str(Path(found).absolute())
