"""What a change can reach, judged from the files alone, for a check that has built nothing yet.

It errs only on the side of building. Where it does not follow how a repository reads its files, it
says that anything may be reached.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from posixpath import basename, dirname

from prunelint.analysis.signs import Signs, scalars, signs_in
from prunelint.config.load import FILE_NAMES
from prunelint.files import FileTooLarge, Snapshot, ancestors, join
from prunelint.flux.roots.scan import FOUND_BY_ENDING
from prunelint.manifests.documents import MANIFEST_ENDINGS, documents_of
from prunelint.names import KUSTOMIZATION_FILES

_READ_BY_NAME = (".sourceignore", *FILE_NAMES)
_ARCHIVES = (".tgz", ".gz")
_READ_AS_YAML = (*MANIFEST_ENDINGS, *KUSTOMIZATION_FILES)
# A plugin's settings may name any file, and may be patched.
_PLUGIN_FIELDS = frozenset({"generators", "transformers", "validators"})


class Reach:
    """The files and directories through which a change may affect a Flux v2 build."""

    def __init__(self, base: Snapshot, head: Snapshot) -> None:
        self._base, self._head = base, head
        self._changed = base.differences(head)
        self._ends: list[tuple[Snapshot, Iterable[str]]] = [
            (head, head.files),
            (base, self._changed),
        ]

    @cached_property
    def files(self) -> frozenset[str] | None:
        """The changed files that a build may read. None if it may be affected in other ways too."""
        directories = {dirname(path) for path in self._changed}
        if not all(map(self._is_plain, self._changed)) or any(map(self._is_special, directories)):
            return None
        names = {"*", *map(basename, self._changed)}
        for _, signs in self._signs if self._changed else ():
            if signs.redirects or not names.isdisjoint(signs.values_files):
                return None
        return frozenset(
            path
            for path in self._changed
            if path.endswith(FOUND_BY_ENDING) or path in self._users or self._with_plugins
        )

    @property
    def is_nothing(self) -> bool:
        """Whether the change certainly leaves every build as it is."""
        has_manifest = any(path.endswith(FOUND_BY_ENDING) for path in self._changed)
        return not has_manifest and self.files == frozenset()

    @property
    def may_show_a_version(self) -> bool:
        """Whether any file may tell which release of Flux a cluster runs."""
        return any(signs.shows_a_version for _, signs in self._signs)

    def spares(self, directory: str) -> bool:
        """Whether the build of a directory neither reads a changed file nor steers other builds."""
        return directory not in self._needed

    @cached_property
    def _needed(self) -> set[str]:
        steering = (path for path, signs in self._signs if signs.steers)
        found = {*self._changed, *steering, *self._with_plugins}
        found |= {dirname(path) for path in found if path.endswith(KUSTOMIZATION_FILES)}
        pending = list(found)
        while pending:
            new = self._users.get(pending.pop(), set()) - found
            found |= new
            pending += new
        # Flux may scan any directory above them.
        return found.union(*map(ancestors, set(map(dirname, found))))

    def _is_plain(self, path: str) -> bool:
        """Whether a path is a regular file or absent at each end, and means nothing by its name."""
        return (
            basename(path) not in _READ_BY_NAME
            and not path.endswith(_ARCHIVES)
            and all(
                end.blob(path) or not (path in end.files or end.is_directory(path))
                for end in (self._base, self._head)
            )
        )

    def _is_special(self, directory: str) -> bool:
        """Whether a directory comes or goes, or may be part of a chart, which is read whole."""
        return any(
            not end.is_directory(directory)
            or any(
                basename(each) == "templates" or f"{each}/Chart.yaml".lstrip("/") in end.files
                for each in ancestors(directory)
            )
            for end in (self._base, self._head)
        )

    @cached_property
    def _signs(self) -> list[tuple[str, Signs]]:
        """The signs in each file that a build may read as YAML, at either end."""
        found = []
        for end, paths in self._ends:
            read = [path for path in paths if path.endswith(_READ_AS_YAML) or path in self._users]
            end.prefetch(filter(None, map(end.blob, read)), signs_in)
            found += [(path, _signs(end, path)) for path in read]
        return found

    @cached_property
    def _users(self) -> dict[str, set[str]]:
        """The directories whose kustomization file may name each path, in whichever field."""
        users: dict[str, set[str]] = {}
        for directory, document in self._listings:
            for _, value in scalars(document):
                # A generator's file may be written as `KEY=PATH`.
                for name in (value, value.partition("=")[2]) if "=" in value else (value,):
                    if name and (path := join(directory, name)) is not None:
                        users.setdefault(path, set()).add(directory)
        return users

    @cached_property
    def _with_plugins(self) -> set[str]:
        return {
            directory
            for directory, document in self._listings
            if any(value and key.casefold() in _PLUGIN_FIELDS for key, value in document.items())
        }

    @cached_property
    def _listings(self) -> list[tuple[str, dict[str, object]]]:
        """Each kustomization file of either end, with its directory."""
        return [
            (dirname(path), document)
            for end, paths in self._ends
            for path in paths
            if path.endswith(KUSTOMIZATION_FILES) and (blob := end.blob(path))
            for document, _ in documents_of(end, path, blob)
            if isinstance(document, dict)
        ]


def _signs(snapshot: Snapshot, path: str) -> Signs:
    blob = snapshot.blob(path)
    try:
        return snapshot.derive(blob, signs_in) if blob else Signs()
    except FileTooLarge:
        return Signs()  # no build reads it either
