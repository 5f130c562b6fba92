"""`prunelint explain`."""

from __future__ import annotations

from difflib import get_close_matches

import click

import prunelint_rules
from prunelint.cli.output import emit
from prunelint.cli.summaries import summaries
from prunelint.errors import InputError
from prunelint.records import causes


def _names() -> list[str]:
    return sorted({*prunelint_rules.names(), *causes.entries()})


@click.command()
@click.argument(
    "name",
    metavar="[RULE|CAUSE]",
    required=False,
    shell_complete=lambda _, __, start: [name for name in _names() if name.startswith(start)],
)
def explain(name: str | None) -> None:
    """Show a rule's page or a cause's meaning, or list the rules."""
    rules = prunelint_rules.names()
    if name is None:
        width = max(map(len, rules))
        emit("".join(f"{rule:{width}}  {line}\n" for rule, line in summaries().items()))
    elif name in rules:
        emit(prunelint_rules.page(name))
    elif entry := causes.entries().get(name):
        emit(f"{', '.join(entry.codes)}: {entry.meaning}\n")
        if entry.rule:
            emit(f"The rule {entry.rule} reports it.\n\n{prunelint_rules.page(entry.rule)}")
    else:
        guess = "".join(f"Did you mean {each}? " for each in get_close_matches(name, _names(), 1))
        raise InputError(
            f"There is no rule or cause {name!r}.", f"{guess}`prunelint explain` lists the rules."
        )
