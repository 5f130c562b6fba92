"""Where an object may come from that no cluster builds: a Helm chart, or a file that is unused."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from prunelint.analysis import notices
from prunelint.analysis.history.continuing import past_state
from prunelint.analysis.project import Project
from prunelint.analysis.query import Query
from prunelint.errors import InputError
from prunelint.files import FileTooLarge, Snapshot
from prunelint.git.history import Commit
from prunelint.manifests.documents import MANIFEST_ENDINGS, documents_of
from prunelint.manifests.encoding import as_utf8
from prunelint.manifests.fields import text
from prunelint.manifests.identity import ObjectId
from prunelint.model.helm_operator import operator_release
from prunelint.model.kinds import spec_of
from prunelint.model.state import State
from prunelint.words import listing

_NOT_FROM_CHARTS = ("HelmRelease", "Kustomization", "Namespace")


class Origins:
    """What Git shows of an object that no cluster builds now."""

    def __init__(
        self, query: Query, files: Snapshot, states: Mapping[str, State], has_charts: bool
    ) -> None:
        self._query = query
        self._flags = "`--live`" if has_charts else "`--charts` or `--live`"
        self._tree = "tree --objects" + " --charts" * has_charts
        self._releases = _probable_releases(query, states.values())
        self._removed_by = ""
        self._files = list(_files_declaring(query, files, states.values()))
        self._wrong_roots = list(notices.wrong_roots(states))
        near = query.near(key.id for state in states.values() for key in state.objects)
        self.where = "built by any cluster" if self._files else "in Git"
        """What the object is not, for a message."""
        self.guess = f"Did you mean {', '.join(map(str, near))}?" if near else ""

    @property
    def search(self) -> Query:
        """What to look for in history: the object, and its release unless Git has one now."""
        return self._query if self._releases else _OrItsRelease(*self._query)

    def note_releases(self, project: Project, commit: Commit, unwanted: Collection[str]) -> bool:
        """Notes the releases of the object that a commit removes, if `search` covers those."""
        if self._releases:
            return False
        old, new = (
            _probable_releases(self._query, _past_states(project, files, unwanted))
            for files in (commit.before, commit.after)
        )
        self._releases = [each for each in old if each not in new]
        self._removed_by = commit.id[:7]
        return True

    @property
    def hint(self) -> str:
        """The likeliest origin with the next step, or "" if there is none."""
        if self._files:
            return " ".join([self._unbuilt, *self._wrong_roots])
        if not self._releases:
            return " ".join([*self._wrong_roots, self.guess]).strip()
        left = f", and left Git in {self._removed_by}" if self._removed_by else ""
        return (
            f"{self._release} probably made it, to judge by the name{left}. Ask "
            f"`{shlex.join(['prunelint', 'why', str(self._releases[0])])}`, or add {self._flags}."
        )

    @property
    def elsewhere(self) -> str:
        """The next step where nothing suggests an origin."""
        return (
            f"`prunelint {self._tree}` lists what is built. For what a chart or a foreign source "
            f"made, add {self._flags}."
        )

    def notices(self) -> Iterator[str]:
        """Notices for an object that did leave Git, and may have another origin now."""
        if self._releases and not self._removed_by:
            yield f"If it is there today, {self._release} probably made it, to judge by the name."
        if self._files:
            yield self._unbuilt

    @property
    def _release(self) -> str:
        return listing([each.label for each in self._releases]).replace(" and ", " or ")

    @property
    def _unbuilt(self) -> str:
        return (
            f"It is written in {listing(self._files)}, which no cluster that was checked builds. "
            "`prunelint tree` shows what is built."
        )


class _OrItsRelease(Query):
    """A query that also matches a HelmRelease after which the object is named."""

    def matches(self, object_id: ObjectId) -> bool:
        is_release = object_id.kind == "HelmRelease" and _may_be_from_a_chart(self)
        return super().matches(object_id) or (is_release and _is_part(object_id.name, self.name))


def _probable_releases(query: Query, states: Iterable[State]) -> list[ObjectId]:
    """The HelmReleases that fit the object best. Charts name what they make after the release."""
    fits: dict[int, set[ObjectId]] = {}
    for state in states if _may_be_from_a_chart(query) else ():
        for item in state.objects.values():
            known = state.helm_releases.get(item.key)
            release = known.release if known else operator_release(item)
            if (owner := state.owners.get(item.key)) and not owner.unbuilt:
                continue  # its objects are known
            if release and query.namespace in ("", release.target_namespace):
                override = text(spec_of(item), "values", "fullnameOverride")
                for name in filter(None, (release.name, item.id.name, override)):
                    if _is_part(name, query.name):
                        fits.setdefault(len(name), set()).add(item.id)
    return sorted(fits[max(fits)]) if fits else []


def _files_declaring(query: Query, files: Snapshot, states: Iterable[State]) -> Iterator[str]:
    """The files that hold the object's manifest, and that no build uses."""
    used = {path for state in states for owner in state.owners.values() for path in owner.used}
    name = query.name.encode(errors="replace")
    for path in sorted(files.files.keys() - used):
        if path.endswith(MANIFEST_ENDINGS) and (blob := files.blob(path)):
            try:
                is_named = name in as_utf8(files.read(blob))
            except FileTooLarge:
                continue
            documents = documents_of(files, path, blob) if is_named else ()
            if any(query.matches(_written_id(document)) for document, _ in documents):
                yield path


def _past_states(project: Project, files: Snapshot, unwanted: Collection[str]) -> Iterator[State]:
    for root in project.roots(files):
        with suppress(InputError):
            yield from [] if root.name in unwanted else [past_state(project, files, root)]


def _written_id(document: object) -> ObjectId:
    group = text(document, "apiVersion").rpartition("/")[0]
    namespace, name = (text(document, "metadata", field) for field in ("namespace", "name"))
    return ObjectId(text(document, "kind"), group, namespace, name)


def _may_be_from_a_chart(query: Query) -> bool:
    return not query.kind or not any(query.is_of_kind(k, query.group) for k in _NOT_FROM_CHARTS)


def _is_part(part: str, name: str) -> bool:
    return f"-{part}-" in f"-{name}-"
