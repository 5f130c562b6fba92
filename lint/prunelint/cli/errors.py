"""The one error handler: every way of ending becomes an exit status, and never a traceback."""

from __future__ import annotations

import errno
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

import click

from prunelint import __version__
from prunelint.errors import InputError

USAGE_OR_INPUT = 2
BUG = 3
INTERRUPTED = 130
_PIPE_CLOSED = 141
_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.EBADF)


def exit_status(command: Callable[[], object]) -> int:
    """Runs a command, prints any error, and returns the exit status."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up too
    try:
        if sys.stdout is None:
            raise InputError("Standard output is closed.", "Send it to a file, or to /dev/null.")
        status = command()
        sys.stdout.flush()
        return status if isinstance(status, int) else 0
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return USAGE_OR_INPUT
    except InputError as error:
        _say(f"prunelint: {error.cause}", error.next_step)
        return USAGE_OR_INPUT
    except (KeyboardInterrupt, click.Abort):
        return INTERRUPTED
    except BrokenPipeError:
        return _PIPE_CLOSED
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _CANNOT_WRITE:
            _say(
                f"prunelint: {error.filename or 'The output'} cannot be written: {error.strerror}.",
                "Make room, or send it elsewhere, and run again.",
            )
            return USAGE_OR_INPUT
        _say(
            f"prunelint {__version__} has a bug, so nothing was checked: {_describe(error)}.",
            "Please report that line, with the command and, if you can, the change that it ran on.",
        )
        return BUG


def _describe(error: Exception) -> str:
    """An exception's type and where it was raised, without its message: it may quote a secret."""
    import traceback

    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if "prunelint" in frame.filename
    ]
    places = [f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames[-3:]]
    return f"{type(error).__name__} at {' < '.join(reversed(places))}"


def _say(*lines: str) -> None:
    from prunelint.report.plain import printable

    with suppress(OSError):  # the exit status is then all that can be said
        sys.stderr.write("".join(f"{printable(line)}\n" for line in lines))
        sys.stderr.flush()
