"""Starts the lab's programs, and waits for conditions."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent / ".venv" / "tools" / "bin"


class NotPlayed(Exception):
    """The lab could not stage the base, or the cluster never settled. Nothing is recorded."""


def tool(name: str) -> Path:
    """A program that scripts/test installed, or else one on PATH."""
    found = shutil.which(name, path=TOOLS) or shutil.which(name)
    if found is None:
        raise SystemExit(f"{name} is missing: put it on PATH, or run scripts/test to install it.")
    return Path(found)


@contextmanager
def running(folder: Path, program: Path, flags: Mapping[str, object], **env: str) -> Iterator[None]:
    """Runs a program in `folder`, with its log there. It sees none of the user's credentials."""
    call = [str(program), *(f"--{name}={value}" for name, value in flags.items())]
    env = {"PATH": os.defpath, "HOME": str(folder), "TMPDIR": str(folder), "GOGC": "400", **env}
    with (folder / f"{program.name}.log").open("a") as log:
        process = subprocess.Popen(call, cwd=folder, stdout=log, stderr=log, env=env)
        try:
            yield
        finally:
            process.kill()
            process.wait()


def until(holds: Callable[[], object], what: str, seconds: float = 180) -> None:
    """Waits for `holds`, and gives up the play if it takes too long."""
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise NotPlayed(f"waited {seconds:.0f} s for {what}")
        time.sleep(0.15)
