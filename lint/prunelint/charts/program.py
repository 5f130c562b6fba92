"""Runs `helm`, within bounds on time, memory and output."""

from __future__ import annotations

import mmap
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from prunelint.charts import bounds
from prunelint.charts.installed import HOW_TO_GET_IT, find_helm
from prunelint.errors import InputError
from prunelint.flux.helm.unknown import Unavailable

_OLDEST = (3, 16)
_WATCH_SECONDS = 0.01


class Result(NamedTuple):
    """What Helm printed. Both streams can quote values: never show them."""

    succeeded: bool
    output: bytes
    errors: bytes


class Helm:
    """The `helm` program. Its version is asked only after a failure, which saves a process."""

    def __init__(self, name: str, scratch: Path) -> None:
        self._path = find_helm(name)
        self._scratch = scratch
        self._is_recent = False
        self.bare_environment = {"HOME": str(scratch), "KUBECONFIG": "/dev/null"}
        """An environment without the user's plugins, logins and clusters."""

    def run(
        self,
        arguments: Sequence[str],
        environment: Mapping[str, str],
        seconds: float,
        given: bytes = b"",
    ) -> Result:
        """Runs Helm. Raises Unavailable over a bound, and InputError if Helm is too old."""
        result = self._run(arguments, environment, seconds, given)
        if not result.succeeded and not self._is_recent:
            self._check_version()
        return result

    def _check_version(self) -> None:
        said = self._run(["version", "--short"], self.bare_environment, bounds.RENDER_SECONDS, b"")
        match = re.search(rb"v([0-9]+)\.([0-9]+)", said.output)
        if not match:
            raise InputError(f"`{self._path} version` gives no version.", HOW_TO_GET_IT)
        if (int(match[1]), int(match[2])) < _OLDEST:
            cause = f"{self._path} is Helm {match[0].decode()}, too old to render a chart safely."
            raise InputError(cause, HOW_TO_GET_IT)
        self._is_recent = True

    def _run(
        self, arguments: Sequence[str], environment: Mapping[str, str], seconds: float, given: bytes
    ) -> Result:
        with TemporaryFile() as source, TemporaryFile() as output, TemporaryFile() as errors:
            source.write(given)
            source.flush()
            source.seek(0)
            deadline = time.monotonic() + seconds
            with subprocess.Popen(
                [self._path, *arguments],
                stdin=source,
                stdout=output,
                stderr=errors,
                env=environment,
                cwd=self._scratch,
            ) as process:
                try:
                    while process.returncode is None:
                        time.sleep(_WATCH_SECONDS)  # `wait` with a timeout would spin
                        process.poll()
                        _check_bounds(process, deadline, output.tell() + errors.tell())
                finally:
                    process.kill()
            output.seek(0)
            errors.seek(0)
            return Result(process.returncode == 0, output.read(), errors.read(2**16))


def _check_bounds(process: subprocess.Popen[bytes], deadline: float, printed: int) -> None:
    if printed > bounds.OUTPUT_BYTES:
        raise Unavailable("limit", f"it renders to over {bounds.OUTPUT_BYTES >> 20} MiB")
    if process.returncode is not None:
        return
    if time.monotonic() > deadline:
        raise Unavailable("limit", "Helm ran past its time limit")
    # Watched, because Go reserves far more than it uses and so evades or trips `ulimit`.
    with suppress(OSError):
        pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
        if pages * mmap.PAGESIZE > bounds.MEMORY_BYTES:
            raise Unavailable("limit", f"Helm needs over {bounds.MEMORY_BYTES >> 20} MiB of memory")
