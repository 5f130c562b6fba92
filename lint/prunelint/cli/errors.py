"""The one error handler: every way of ending becomes an exit status, and never a traceback."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable

import click

from prunelint import __version__
from prunelint.errors import InputError

USAGE_OR_INPUT = 2
BUG = 3
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def exit_status(command: Callable[[], object]) -> int:
    """Runs a command, prints any error, and returns the exit status."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up too
    try:
        status = command()
        return status if isinstance(status, int) else 0
    except click.ClickException as error:
        error.show()
        return USAGE_OR_INPUT
    except InputError as error:
        _say(f"prunelint: {error.cause}", error.next_step)
        return USAGE_OR_INPUT
    except (KeyboardInterrupt, click.Abort):
        return _INTERRUPTED
    except BrokenPipeError:
        # Python would complain when it flushes the stream again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except Exception as error:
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

    sys.stderr.write("".join(f"{printable(line)}\n" for line in lines))
