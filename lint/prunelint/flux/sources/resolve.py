"""Decides which repository a source is, and gives its artifact if the files are at hand."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from prunelint.files import Snapshot, Tree
from prunelint.flux.sources.generator import generated
from prunelint.flux.sources.origin import Checkout, Origin, Wanted
from prunelint.flux.sources.packing import packed
from prunelint.flux.sources.refs import branch_of, choice_of_files, ref_of
from prunelint.manifests.fields import dig, text
from prunelint.manifests.identity import has_variable
from prunelint.model.kinds import spec_of
from prunelint.model.objects import Declared, Key
from prunelint.model.root import BOOTSTRAP_SOURCE, Root
from prunelint.model.state import State
from prunelint.model.unbuilt import UnbuiltKind
from prunelint.model.versions import ANY_FLUX, VersionRange
from prunelint.names import USUAL_BRANCHES
from prunelint.quoting import shown
from prunelint.urls import repository_of, without_credentials


class UnbuiltSource(NamedTuple):
    """A source whose files are not available, such as another repository."""

    kind: UnbuiltKind
    subject: str
    description: str
    folders: tuple[str, ...] = ()
    """Folders of this repository that the source may still be made from."""
    signatures: frozenset[str] = frozenset()
    """The settings that choose its files. If one changes, an object may go."""
    hides_tenants: bool = False
    """Whether it is the fleet, so that any folder of this repository may be built through it."""


_INCLUDES_ITSELF = UnbuiltSource("foreign-source", "", "a source that includes itself")


def assumed_in(state: State, named: Collection[str]) -> list[Key]:
    """The sources that were built from this repository on a guess. `named` are the user's."""
    return sorted(
        key
        for key in {owner.spec.source for owner in state.owners.values()} - {state.root.source}
        if key not in state.providers and state.root.assumed_folder(key) is not None
        if f"{key.id.kind}/{key.id.qualified_name}" not in named
    )


class Sources:
    """Resolves one cluster's Flux sources to their artifacts."""

    def __init__(
        self,
        snapshot: Snapshot,
        root: Root,
        origin: Origin,
        folders: Mapping[str, str],
        look_up: Callable[[Key], Declared | None],
        flux: VersionRange = ANY_FLUX,
    ) -> None:
        self._snapshot = snapshot
        self._home = origin.fleet.files if origin.fleet else snapshot
        self._root = root
        self._origin = origin
        self._folders = folders
        self._look_up = look_up
        self._flux = flux
        self._resolved: dict[Key, tuple[Declared | None, Tree | UnbuiltSource]] = {}

    def artifact(self, key: Key) -> Tree | UnbuiltSource:
        """The files of a source, or why they are not available."""
        declared = self._look_up(key)
        if key not in self._resolved or self._resolved[key][0] is not declared:
            # Stands in while the source is resolved.
            self._resolved[key] = declared, _INCLUDES_ITSELF
            self._resolved[key] = declared, self._resolve(key, declared)
        return self._resolved[key][1]

    def _resolve(self, key: Key, declared: Declared | None) -> Tree | UnbuiltSource:
        spec, root, fleet = spec_of(declared), self._root, self._origin.fleet
        name = f"{key.id.kind}/{key.id.qualified_name}"
        if fleet and fleet.lacks:
            return UnbuiltSource("unfetched-ref", "fleet", fleet.lacks, hides_tenants=True)
        if fleet and name in fleet.folders:
            return self._named(self._home, fleet.folders[name], key, spec)
        if name in self._folders and not (fleet and key == root.source):
            return self._named(self._snapshot, self._folders[name], key, spec)
        if declared is not None and declared.key != key:
            return generated(key, declared, self.local, self._flux) or _foreign(key, {})
        is_bootstrap = (
            declared is None and key.id.namespaced_name == BOOTSTRAP_SOURCE.id.namespaced_name
        )
        if key == root.source or is_bootstrap:
            return self._filtered(self._home, root.folder, key, spec)
        if declared is None and (folder := root.assumed_folder(key)) is not None:
            return self._filtered(self._home, folder, key, spec)
        if declared is None:
            description = f"{key.id.label}, which Git does not define"
            return UnbuiltSource(
                "undefined-source", str(key.id), description, self._folders_for(key)
            )

        root_spec = spec_of(self._look_up(root.source))
        own_urls = [*(fleet or self._origin).urls, text(root_spec, "url"), root.url]
        known = {repository_of(url) for url in own_urls if url}
        is_home = repository_of(text(spec, "url")) in known
        if is_home and key.id.kind == "GitRepository":
            return self._of_the_root_repository(key, spec, root_spec)
        if is_home and (not root_spec or dig(spec, "ref") == dig(root_spec, "ref")):
            return self._filtered(self._home, root.folder, key, spec)
        if found := self._origin.find(Wanted(text(spec, "url"), ref_of(key.id.kind, spec))):
            return self._checked_out(found, key, spec)
        foreign = _foreign(key, spec)
        # A fork or a renamed repository mostly keeps its name. An artifact may have any.
        is_namesake = not known or any(url.endswith(f"/{foreign.subject}") for url in known)
        if not is_home and (is_namesake or key.id.kind != "GitRepository"):
            return foreign._replace(folders=self._folders_for(key))
        return foreign

    def _folders_for(self, key: Key) -> tuple[str, ...]:
        """The folders that a source may be made from: the top and, unless it is Git, the root's."""
        if self._origin.fleet:
            return ()  # they would be the fleet's, which does not change
        parts = [] if key.id.kind == "GitRepository" else self._root.directory.split("/")
        return tuple(dict.fromkeys("/".join(parts[:depth]) for depth in range(len(parts) + 1)))

    def _of_the_root_repository(self, key: Key, spec: Any, root_spec: Any) -> Tree | UnbuiltSource:
        root_is_git = root_spec and self._root.source.id.kind == "GitRepository"
        followed = branch_of(root_spec) if root_is_git else self._root.branch
        branch, ref = branch_of(spec), ref_of(key.id.kind, spec)
        same_ref = root_is_git and dig(spec, "ref") == dig(root_spec, "ref")
        if same_ref or branch in ([followed] if followed else USUAL_BRANCHES):
            return self._filtered(self._home, "", key, spec)
        # Where Git does not say which branch the root follows, this may be the one.
        may_be_followed = branch and not (followed or self._root.tags or self._origin.fleet)
        directory = self._root.directory if may_be_followed else None
        if found := self._origin.find(Wanted(text(spec, "url"), ref, followed, directory)):
            return self._checked_out(found, key, spec)
        description = f"{key.id.label}, which is this repository at {ref.label}"
        folders = ("",) if may_be_followed else ()
        return _foreign(key, spec)._replace(description=description, folders=folders)

    def _checked_out(self, found: Checkout, key: Key, spec: Any) -> Tree | UnbuiltSource:
        if not found.lacks:
            return self._named(found.files or self._snapshot, found.folder, key, spec)
        ref, foreign = ref_of(key.id.kind, spec), _foreign(key, spec)
        if has_variable(ref.name):
            return foreign._replace(
                kind="unknown-variable",
                description=f"{key.id.label}, whose ref has a variable of unknown value",
                folders=("",) if found.is_own else (),
            )
        return foreign._replace(
            kind="unfetched-ref",
            description=found.lacks,
            signatures=foreign.signatures if found.is_own else foreign.signatures | {ref.name},
        )

    def _named(self, files: Snapshot, folder: str, key: Key, spec: Any) -> Tree | UnbuiltSource:
        """The artifact of a folder that the user names. Where that is missing, it is not known."""
        if files.is_directory(folder):
            return self._filtered(files, folder, key, spec)
        where = files.pin or "this revision"
        description = f"{key.id.label}, whose folder {shown(folder)} is not in {where}"
        return _foreign(key, spec)._replace(kind="undefined-source", description=description)

    def _filtered(self, snapshot: Snapshot, folder: str, key: Key, spec: Any) -> Tree:
        return packed(snapshot, folder, key, spec, self.local)

    def local(self, key: Key) -> Tree | None:
        """The files of a source, or None if they are not available."""
        found = self.artifact(key)
        return None if isinstance(found, UnbuiltSource) else found


def _foreign(key: Key, spec: Any) -> UnbuiltSource:
    url = without_credentials(text(spec, "url"))
    # The name alone matches it across revisions: what else changes is told by the signatures.
    subject = repository_of(url).rpartition("/")[2] if url else str(key.id)
    description = f"{key.id.label}{f' ({url})' if url else ''}, a foreign source"
    return UnbuiltSource("foreign-source", subject, description, (), choice_of_files(key, spec))
