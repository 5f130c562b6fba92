"""Analyses once, and makes the annotations, summary, outputs and comment from that report."""

from __future__ import annotations

import os
import re
import sys
import tempfile

import click

from prunelint.cli.action.history import fetch, scratch_repository
from prunelint.cli.action.inputs import Inputs, read_inputs
from prunelint.cli.errors import exit_status
from prunelint.cli.options import run_check
from prunelint.cli.output import emit
from prunelint.errors import InputError
from prunelint.forge.destination import files_url_of_job, locate, read_token
from prunelint.git.events import event_revisions
from prunelint.records.check import Report
from prunelint.report import github, json, markdown

_SUMMARY_BYTES = 2**20
_COMMIT_ID = re.compile(r"\b(?:[0-9a-f]{64}|[0-9a-f]{40})\b")


def main() -> int:
    try:
        inputs = read_inputs(os.environ)
        report = _analyse(inputs)
    except InputError as error:
        _annotate("error", str(error))
        return 2
    _append("GITHUB_OUTPUT", _outputs(report))
    summary = markdown.render(report, limit=_SUMMARY_BYTES, files_url=files_url_of_job(os.environ))
    _append("GITHUB_STEP_SUMMARY", summary)
    # Before the findings, which could use up the ten warnings that a step may show.
    if inputs.comment:
        _comment(report, inputs.comment_key)
    emit(github.render(report))
    return int(report.fails)


def _analyse(inputs: Inputs) -> Report:
    try:
        os.chdir(inputs.working_directory)
    except OSError as error:
        raise InputError(
            f"Cannot enter the working directory {inputs.working_directory}: {error.strerror}.",
            "Set `working-directory` to the `path` of actions/checkout.",
        ) from None
    commits = _COMMIT_ID.findall(" ".join([*event_revisions(os.environ), *inputs.arguments]))
    server_url = os.environ.get("GITHUB_SERVER_URL", "")
    with scratch_repository(os.environ.get("RUNNER_TEMP"), server_url, inputs.token) as git:
        # The checkout may have all that is needed. If it does not, the check says so.
        for complaint in fetch(git, commits):
            _annotate("warning", f"Could not fetch: {complaint}")
        with click.Context(click.Command("prunelint")):  # closes what the options open
            return run_check(**inputs.options)


def _outputs(report: Report) -> str:
    # Each report has a name of its own, so that those of many jobs can share a folder.
    descriptor, path = tempfile.mkstemp(".json", "prunelint-", os.environ.get("RUNNER_TEMP"))
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(json.render(report))
    outputs = {
        "errors": report.total("error"),
        "warnings": report.total("warning"),
        "deleted": report.fate_total("deleted"),
        "orphaned": report.fate_total("orphaned"),
        "report": path,
    }
    return "".join(f"{name}={value}\n" for name, value in outputs.items())


def _comment(report: Report, key: str) -> None:
    """Posts the pull-request comment. A failure only warns: a fork's token can never write."""
    from prunelint.forge.publish import publish

    if not os.environ.get("GITHUB_EVENT_NAME", "").startswith("pull_request"):
        emit("There is no comment: this run is not for a pull request.\n")
        return
    try:
        destination = locate(os.environ, key)
        emit(publish(report, destination, read_token(os.environ, destination.forge)) + "\n")
    except InputError as error:
        _annotate("warning", f"The comment could not be posted.\n{error}")


def _annotate(command: str, message: str) -> None:
    emit(github.annotation(command, message.split("\n")) + "\n")


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as file:
            file.write(text)


if __name__ == "__main__":
    sys.exit(exit_status(main))
