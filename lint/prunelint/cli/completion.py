"""What a shell offers for a cluster, an object and a namespace."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from prunelint.errors import InputError

if TYPE_CHECKING:
    from prunelint.analysis.project import Project
    from prunelint.files import Snapshot
    from prunelint.manifests.identity import ObjectId

# Bash puts an offer on the command line as it is, so it may hold nothing that a shell acts on.
_PLAIN = re.compile(r"[\w.][\w./:@+-]*")


def clusters(_: click.Context, __: click.Parameter, start: str) -> list[str]:
    def names() -> Iterator[str]:
        with _project(()) as (project, files):
            yield from (root.name for root in project.roots(files))

    return _offers(names, start)


def namespaces(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    return _offers(lambda: (each.namespace for each in _ids(context)), start)


def objects(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    """Completes an object: kinds until there is a slash, and then that kind's names."""
    from prunelint.analysis.query import Query

    def names() -> Iterator[str]:
        kind, slash, rest = start.partition("/")
        query = Query.parse(f"{kind if slash else ''}/_", context.params.get("namespace"))
        for each in _ids(context):
            if query._replace(name=each.name).matches(each):
                spelt = kind if slash else each.kind if kind[:1].isupper() else each.kind.lower()
                yield f"{spelt}/{each.qualified_name if '/' in rest else each.name}"

    offers = _offers(names, start)
    kinds = sorted({offer.partition("/")[0] + "/" for offer in offers})
    # A lone offer ends the word, so a lone kind comes with its names.
    return kinds if len(kinds) > 1 else offers


def _offers(names: Callable[[], Iterable[str]], start: str) -> list[str]:
    try:
        return sorted(
            {each for each in names() if each.startswith(start) and _PLAIN.fullmatch(each)}
        )
    except InputError:  # the command itself will say what is wrong
        return []


def _ids(context: click.Context) -> Iterator[ObjectId]:
    from prunelint.flux.desired_state import desired_state

    with _project(context.params.get("clusters") or ()) as (project, files):
        for cluster in project.clusters(files):
            yield from (key.id for key in desired_state(files, cluster).objects)


@contextmanager
def _project(paths: tuple[str, ...]) -> Iterator[tuple[Project, Snapshot]]:
    """The repository at HEAD, which is what `why` reads."""
    import prunelint_rules
    from prunelint.analysis.project import Project, Selection
    from prunelint.config.load import load_settings
    from prunelint.git.repository import Repository

    with Repository.open(Path()) as repository:
        settings = load_settings(repository.working_tree(), prunelint_rules.names())
        yield Project(repository, settings, Selection(paths)), repository.snapshot("HEAD")
