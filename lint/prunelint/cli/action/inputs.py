"""The Action's inputs, which action.yml puts in the environment."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

import click

from prunelint.cli.options import check_options
from prunelint.errors import InputError
from prunelint.forge.destination import default_key

_ADVICE = "Correct the `with:` of this step. `args` takes the options of `check` but --format."


class Inputs(NamedTuple):
    """The Action's `with:` values, parsed."""

    arguments: list[str]
    """The inputs as command-line arguments of `check`."""
    options: dict[str, Any]
    comment: bool
    comment_key: str
    token: str
    working_directory: str


@click.command(add_help_option=False)
@check_options
def _parser(**options: Any) -> None:
    """A command that parses the `args` input. It is never run."""


def read_inputs(environment: Mapping[str, str]) -> Inputs:
    def value(name: str) -> str:
        return environment.get(f"INPUT_{name}", "").strip()

    def is_on(name: str) -> bool:
        said = value(name.upper()).lower()
        if said not in ("true", "false", ""):
            raise InputError(f"The input `{name}` is neither `true` nor `false`.", _ADVICE)
        return said == "true"

    try:
        arguments = shlex.split(value("ARGS"))
    except ValueError as error:
        raise InputError(f"The input `args` cannot be split: {error}.", _ADVICE) from None
    arguments += [f"--cluster={line.strip()}" for line in value("CLUSTER").split("\n") if line]
    # These are given from the workspace, and the check may run in a folder of it.
    for line in filter(None, map(str.strip, value("CLONES").split("\n"))):
        url, equals, folder = line.partition("=") if "=" in line else ("", "", line)
        arguments.append(f"--clone={url}{equals}{folder and os.path.abspath(folder)}")
    if value("FLEET"):
        arguments.append(f"--fleet={os.path.abspath(value('FLEET'))}")
    if value("FAIL_ON"):
        arguments.append(f"--fail-on={value('FAIL_ON')}")
    if is_on("charts"):
        arguments.append("--charts")
    if value("RANGE"):
        arguments += ["--", value("RANGE")]
    try:
        options = _parser.make_context("prunelint", list(arguments)).params
    except click.ClickException as error:
        raise InputError(error.format_message(), _ADVICE) from None
    return Inputs(
        arguments,
        options,
        is_on("comment"),
        value("COMMENT_KEY") or default_key(options["clusters"]),
        environment.get("PRUNELINT_TOKEN", "").strip(),
        value("WORKING_DIRECTORY") or ".",
    )
