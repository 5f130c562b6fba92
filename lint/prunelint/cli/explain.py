"""`prunelint explain`."""

from __future__ import annotations

from difflib import get_close_matches

import click

import prunelint_rules
from prunelint.cli.output import emit
from prunelint.cli.summaries import summaries
from prunelint.errors import InputError


@click.command()
@click.argument(
    "rule",
    required=False,
    shell_complete=lambda _, __, start: [
        name for name in prunelint_rules.names() if name.startswith(start)
    ],
)
def explain(rule: str | None) -> None:
    """Show a rule's page, or list the rules."""
    names = prunelint_rules.names()
    if rule is None:
        width = max(map(len, names))
        rows = (f"{name:{width}}  {line}\n" for name, line in summaries().items())
        emit("".join(rows))
    elif rule in names:
        emit(prunelint_rules.page(rule))
    else:
        guess = "".join(f"Did you mean {name}? " for name in get_close_matches(rule, names, 1))
        raise InputError(f"There is no rule {rule!r}.", f"{guess}`prunelint explain` lists them.")
