"""Clones of a Fleet, and ways to see what a run did to one."""

import hashlib
import os
from pathlib import Path

from fleet import Fleet


def clone(fleet, name, *options):
    """A clone beside the fleet, made through a URL: a path ignores --depth and --filter."""
    fleet.git("config", "uploadpack.allowFilter", "true")
    fleet.git("config", "uploadpack.allowAnySHA1InWant", "true")
    path = fleet.path.with_name(name)
    fleet.git("clone", "--quiet", *options, fleet.path.as_uri(), str(path))
    return Fleet(path)


def every_byte(directory):
    """Each path in a directory, .git included, with a digest of what it holds."""
    return {
        path: os.readlink(path) if path.is_symlink() else path.is_file() and _digest(path)
        for path in Path(directory).rglob("*")
    }


def tripwire(directory):
    """A program, and the file that it makes if it is ever run."""
    program, trace = directory / "tripwire", directory / "tripped"
    program.write_text(f"#!/bin/sh\necho \"$@\" >>'{trace}'\ncat\n")
    program.chmod(0o755)
    return program, trace


def _digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()
