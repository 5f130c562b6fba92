"""The `prunelint` command."""

from __future__ import annotations

import gc
import io
import os
import sys
from importlib import import_module

import click

from prunelint import __version__
from prunelint.cli.errors import exit_status

_COMMANDS = ("init", "check", "fix", "comment", "tree", "why", "audit", "explain", "demo")


class _LazyGroup(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"prunelint.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        # click would turn a closed pipe into status 1, which means findings.
        return exit_status(lambda: self._status(ctx))

    def _status(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.exceptions.Exit as done:
            return done.exit_code


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="prunelint", message="%(prog)s %(version)s")
def prunelint() -> None:
    """Say what Flux will do with everything that a change removes.

    Exit status: 0 passed, 1 findings, 2 bad usage or input, 3 a bug.
    """


def run() -> None:
    """The entry point: runs the command line and exits the process."""
    # Parsed YAML is a great many small objects that stay alive, which collection only slows.
    gc.disable()
    sys.stderr = sys.stderr or io.StringIO()  # None if it is closed
    status = exit_status(lambda: prunelint.main(prog_name="prunelint", standalone_mode=False))
    os._exit(status)  # freeing them one by one would take as long as a small check
