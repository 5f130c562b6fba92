"""Runs Git so that it only reads, starts nothing of the repository's and leaves no process."""

from __future__ import annotations

import os
import subprocess
import threading
from collections import deque
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from prunelint.errors import InputError

_SETTINGS = (
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "gc.auto=0",
    "maintenance.auto=false",
    "diff.relative=false",
    "log.diffMerges=first-parent",
)
# Flux sees neither replacement refs nor grafts.
_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_GRAFT_FILE": ""}
_NO_USER_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
# A hook or a CI step sets these for its own repository.
_OF_ONE_REPOSITORY = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_SHALLOW_FILE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_PREFIX"),
)

# Stops a partial clone from fetching. The second is for releases of Git that lack the first.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


class GitFailed(InputError):
    """The error for a Git command that failed. `complaint` is its standard error."""

    def __init__(self, command: str, complaint: bytes, status: int | None = None) -> None:
        self.status = status
        self.complaint = " ".join(decode(complaint).split()).removeprefix("fatal: ")
        super().__init__(
            f"git {command} failed: {self.complaint or 'it gave no reason'}",
            "Mend what Git complains of; `git fsck` shows whether the repository is damaged.",
        )


class Stream:
    """A Git process whose output is read while it runs."""

    def __init__(self, command: str, handle: Any) -> None:
        self._command = command
        self._handle = handle  # GitPython ends the process when this is dropped
        self.stdin: IO[bytes] = handle.proc.stdin
        self.stdout: IO[bytes] = handle.proc.stdout
        # Left unread, standard error would fill up and stall Git.
        self._last_words: deque[bytes] = deque(maxlen=5)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def fields(self) -> Iterator[str]:
        """The output, which is a series of fields that each end in a NUL."""
        pending: list[bytes] = []
        while chunk := os.read(self.stdout.fileno(), 2**16):
            whole, separator, rest = chunk.rpartition(b"\0")
            if separator:
                yield from decode(b"".join([*pending, whole])).split("\0")
                pending.clear()
            pending.append(rest)
        if self._handle.proc.wait():
            raise self.failure()

    def failure(self) -> GitFailed:
        """Stops the process, and returns an error with the last lines of its standard error."""
        self.stop()
        return GitFailed(self._command, b"".join(self._last_words))

    def stop(self) -> None:
        process = self._handle.proc
        process.terminate()
        for pipe in (self.stdin, self.stdout):
            with suppress(OSError):
                pipe.close()
        process.wait()
        self._listener.join(timeout=1)  # an SSH connection that Git shared may hold the pipe

    def _listen(self) -> None:
        with self._handle.proc.stderr as complaints:
            self._last_words.extend(complaints)


class Git:
    """Runs Git commands in one directory. `isolated` ignores GIT_* variables and user settings."""

    def __init__(self, directory: Path, isolated: bool = False, is_other: bool = False) -> None:
        """`is_other` says that this is not the repository that prunelint was started in."""
        self.is_other = is_other
        try:
            self.directory = directory.absolute()
        except FileNotFoundError:
            raise InputError(
                "The working directory no longer exists.",
                "Change to the repository, and run again.",
            ) from None
        try:
            import git
        except ImportError:
            raise InputError(
                "Git was not found.", "Install Git, and make sure that `git` is on PATH."
            ) from None
        self._runner: Any = git.Git()
        # The directory goes in -C because GitPython would expand `$NAME` in it.
        self._prefix = [self._runner.GIT_PYTHON_GIT_EXECUTABLE, "-C", str(self.directory)]
        self._prefix += [word for setting in _SETTINGS for word in ("-c", setting)]
        self._isolated = isolated
        self._streams: set[Stream] = set()

    def run(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] = {}, also: Container[int] = ()
    ) -> str:
        """A command's output. Raises GitFailed, unless its status is 0 or in `also`."""
        status, output, complaint = self._complete(args, stdin, env)
        if status and status not in also:
            raise GitFailed(args[0], complaint, status)
        return decode(output)

    def ask(self, *args: str) -> str | None:
        """A command's output, or None if it exits with 1 to say that there is no answer."""
        status, output, complaint = self._complete(args, b"", {})
        if status not in (0, 1):
            raise GitFailed(args[0], complaint)
        return None if status else decode(output).strip()

    def fields(self, *args: str) -> Iterator[str]:
        """The NUL-terminated fields of a command's output, as they come."""
        stream = self.start(*args)
        try:
            yield from stream.fields()
        finally:
            self.stop(stream)

    def start(self, *args: str, env: Mapping[str, str] = {}) -> Stream:
        stream = Stream(args[0], self._spawn(args, env))
        self._streams.add(stream)
        return stream

    def stop(self, stream: Stream) -> None:
        if stream in self._streams:
            self._streams.remove(stream)
            stream.stop()

    def close(self) -> None:
        for stream in list(self._streams):
            self.stop(stream)

    @cached_property
    def settings(self) -> dict[str, str]:
        """Git's configuration. Sections and keys are in lower case."""
        entries = (item.partition("\n") for item in self.run("config", "-z", "--list").split("\0"))
        return {key: value if has_value else "true" for key, has_value, value in entries if key}

    def overriding(self, settings: Mapping[str, str]) -> dict[str, str]:
        """The `env` that gives one command these settings. Unlike -c, it takes any key."""
        if not settings:
            return {}
        inherited = "" if self._isolated else os.environ.get("GIT_CONFIG_PARAMETERS", "")
        quoted = [f"{_quote(key)}={_quote(value)}" for key, value in settings.items()]
        return {"GIT_CONFIG_PARAMETERS": " ".join([inherited, *quoted]).strip()}

    def is_on(self, setting: str) -> bool:
        """Whether a Git setting is set to anything but false."""
        return self.settings.get(setting, "").lower() not in ("", "false", "no", "off", "0")

    def _complete(
        self, args: tuple[str, ...], stdin: bytes, env: Mapping[str, str]
    ) -> tuple[int, bytes, bytes]:
        handle = self._spawn(args, env)
        with handle.proc as process:
            try:
                output, complaint = process.communicate(stdin)
            finally:
                process.terminate()
        return process.returncode, output, complaint

    def _spawn(self, args: tuple[str, ...], env: Mapping[str, str]) -> Any:
        hidden = ("GIT_",) if self._isolated else _OF_ONE_REPOSITORY * self.is_other
        with _variables_hidden(hidden):
            return self._runner.execute(
                [*self._prefix, *args],
                as_process=True,
                istream=subprocess.PIPE,
                env={**_VARIABLES, **(_NO_USER_SETTINGS if self._isolated else {}), **env},
            )


@contextmanager
def _variables_hidden(prefixes: tuple[str, ...]) -> Iterator[None]:
    # GitPython can add to a process's environment, but not take from it.
    names = [name for name in os.environ if name.startswith(prefixes)] if prefixes else []
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _quote(text: str) -> str:
    return "'" + text.replace("'", r"'\''") + "'"


def decode(output: bytes) -> str:
    return output.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
