"""The options that commands share. The analyser is imported only when one of them runs."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from prunelint.cli import completion
from prunelint.config.versions import is_version
from prunelint.files import clean, join
from prunelint.names import SOURCE_KINDS
from prunelint.records.check import FailOn, Report

if TYPE_CHECKING:
    from prunelint.analysis.project import Selection
    from prunelint.analysis.releases.charts import Charts
    from prunelint.cluster.reader import Connect
    from prunelint.git.repository import Repository

Command = TypeVar("Command", bound=Callable[..., Any])


def _version(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    if value is not None and not is_version(value):
        raise click.BadParameter(f"{value!r} is no version. Write it like 1.33 or v2.8.8.")
    return value


def _sources(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    sources = {}
    for value in values:
        source, equals, folder = value.partition("=")
        kind, *names = source.split("/")
        spelt = next((each for each in SOURCE_KINDS if each.lower() == kind.lower()), None)
        if not equals or spelt is None or len(names) != 2 or not all(names):
            raise click.BadParameter(
                f"{value!r} is not like OCIRepository/flux-system/flux-system=kubernetes."
            )
        if join("", folder) is None or (
            os.path.isabs(folder) and folder != "/" and os.path.isdir(folder)
        ):
            raise click.BadParameter(
                f"{folder} is not a path in this repository. For a clone of another, use "
                f"`--clone {shlex.quote(folder)}`."
            )
        sources["/".join([spelt, *names])] = clean(folder)
    return sources


class _Clone(click.types.StringParamType):
    """A value of `--clone`. A URL has colons, so white space separates several in a variable."""

    name = "clone"

    def split_envvar_value(self, rv: str) -> list[str]:
        values = []
        for line in map(str.strip, rv.splitlines()):
            is_one = os.path.isdir(re.sub(r"^\S+?=", "", line))  # whose name has spaces
            values += [line] if is_one else line.split()
        return values


def _all(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


cluster_options = _all(
    click.option(
        "--cluster",
        "clusters",
        metavar="PATH",
        multiple=True,
        shell_complete=completion.clusters,
        help="Only the cluster with this root, declaring it if it was not found. Repeatable.",
    ),
    click.option(
        "--source",
        "sources",
        metavar="KIND/NAMESPACE/NAME=DIR",
        multiple=True,
        callback=_sources,
        help="This source is built from that folder of this repository. Repeatable.",
    ),
    click.option(
        "--clone",
        "clones",
        metavar="[URL=]DIR",
        type=_Clone(),
        multiple=True,
        envvar="PRUNELINT_CLONES",
        help="Build the sources that have this clone's URL from it. Repeatable.",
    ),
    click.option(
        "--fleet",
        metavar="DIR",
        envvar="PRUNELINT_FLEET",
        help="Take the roots from this clone, which declares this repository as a tenant.",
    ),
    click.option(
        "--flux-version",
        metavar="VERSION",
        callback=_version,
        help="Flux's version, in place of what Git shows.",
    ),
    click.option(
        "--kubernetes-version",
        metavar="VERSION",
        callback=_version,
        help="The cluster's version, which Git does not show.",
    ),
    click.option("--charts", is_flag=True, help="Render Helm charts, with `helm`."),
    click.option(
        "--chart-cache",
        metavar="DIR",
        type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
        help="The folder of chart archives for --charts.",
    ),
    click.option("--offline", is_flag=True, help="Download no chart."),
)

live_options = _all(
    click.option("--live", is_flag=True, help="Read the cluster too."),
    click.option(
        "--context", "kube_context", metavar="NAME", help="The kubeconfig context for --live."
    ),
)

check_options = _all(
    click.argument("revisions", metavar="[RANGE]", required=False),
    click.option("--base", metavar="REV", help="Check the working tree as its merge into REV."),
    click.option("--staged", is_flag=True, help="Check what is staged."),
    click.option(
        "--fail-on",
        type=click.Choice(["error", "warning", "never"]),
        help="The least severity that gives exit status 1.  [default: error]",
    ),
    cluster_options,
    live_options,
)


def format_option(*formats: str) -> Callable[[Command], Command]:
    return click.option(
        "--format", "format_name", type=click.Choice(formats), default="text", show_default=True
    )


def selection(
    clusters: tuple[str, ...],
    sources: dict[str, str],
    flux_version: str | None,
    kubernetes_version: str | None,
    kube_context: str | None = None,
    charts: bool = False,
    chart_cache: Path | None = None,
    offline: bool = False,
    clones: tuple[str, ...] = (),
    fleet: str | None = None,
) -> Selection:
    """The values of `cluster_options` and `--context`, as a Selection."""
    from prunelint.analysis.project import Selection
    from prunelint.config.settings import ClusterSettings

    overrides = ClusterSettings("", flux_version, kubernetes_version, kube_context, sources)
    renderer = _open_charts(chart_cache, offline) if charts else None
    return Selection(clusters, overrides, renderer, clones, fleet)


def _open_charts(cache: Path | None, offline: bool) -> Charts:
    """A way to render charts, until the command ends."""
    from prunelint.analysis.releases.charts import Charts
    from prunelint.cli.progress import status_line

    context = click.get_current_context()
    return context.with_resource(Charts(cache, offline, status_line))


def open_repository() -> Repository:
    from prunelint.git.repository import Repository

    return Repository.open(Path())


def open_clusters(live: bool) -> AbstractContextManager[Connect | None]:
    """A context manager that yields a way to connect to clusters, or None without `--live`."""
    if not live:
        return nullcontext()
    from prunelint.cluster.connections import connections

    return connections(os.environ)


def run_check(
    revisions: str | None,
    base: str | None,
    staged: bool,
    fail_on: FailOn | None,
    live: bool,
    needs_versions: bool = True,
    **options: Any,
) -> Report:
    """Runs `check` in the current directory, with the values of `check_options`."""
    import prunelint_rules
    from prunelint.analysis.quiet import quiet_report
    from prunelint.analysis.scope import Request, scope_of

    with open_repository() as repository, open_clusters(live) as connect:
        chosen = selection(**options)
        request = Request(revisions, base, staged, fail_on, chosen, os.environ, connect)
        rule_names = prunelint_rules.names()
        scope = scope_of(repository, request, rule_names)
        if report := quiet_report(scope, rule_names, needs_versions):
            return report
        from prunelint.analysis.check import report_of

        return report_of(scope, prunelint_rules.load())
