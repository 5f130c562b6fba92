"""Decides whether a source is this repository, and if so gives its artifact."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from prunelint.files import Snapshot, Tree
from prunelint.flux.sources.generator import generated
from prunelint.flux.sources.packing import packed
from prunelint.manifests.fields import dig, text
from prunelint.model.kinds import spec_of
from prunelint.model.objects import Declared, Key
from prunelint.model.root import BOOTSTRAP_SOURCE, Root
from prunelint.model.state import State
from prunelint.model.unbuilt import UnbuiltKind
from prunelint.model.versions import ANY_FLUX, VersionRange
from prunelint.names import USUAL_BRANCHES
from prunelint.quoting import shown
from prunelint.urls import repository_of, without_credentials


class Origin(NamedTuple):
    """The repository's remote URLs, and a way to read its files at a tag or commit."""

    urls: tuple[str, ...] = ()
    at_ref: Callable[[str], Snapshot | None] = lambda ref: None


class UnbuiltSource(NamedTuple):
    """A source whose files are not available, such as another repository."""

    kind: UnbuiltKind
    subject: str
    description: str
    folders: tuple[str, ...] = ()
    """Folders of this repository that the source may still be made from."""


def branch_of(source_spec: Any) -> str:
    """The branch that a GitRepository follows, or "" if it is pinned."""
    if _pin_of(source_spec) or text(source_spec, "ref", "semver"):
        return ""
    name = text(source_spec, "ref", "name").removeprefix("refs/heads/")
    return name or text(source_spec, "ref", "branch") or "master"


def tags_of(source_spec: Any) -> str:
    """The semver range or the tag that a GitRepository follows, or "" if it follows neither."""
    if text(source_spec, "ref", "commit"):
        return ""
    is_named = text(source_spec, "ref", "name")
    return _pin_of(source_spec) or ("" if is_named else text(source_spec, "ref", "semver"))


def _pin_of(source_spec: Any) -> str:
    commit, name, semver, tag = (
        text(source_spec, "ref", field) for field in ("commit", "name", "semver", "tag")
    )
    if commit or name:
        return commit or (name if name.startswith("refs/tags/") else "")
    return f"refs/tags/{tag}" if tag and not semver else ""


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
            # Stands in while the source is resolved, in case it includes itself.
            self._resolved[key] = declared, _foreign(key, {})
            self._resolved[key] = declared, self._resolve(key, declared)
        return self._resolved[key][1]

    def _resolve(self, key: Key, declared: Declared | None) -> Tree | UnbuiltSource:
        spec, root = spec_of(declared), self._root
        folder = self._folders.get(f"{key.id.kind}/{key.id.qualified_name}")
        if folder is not None:
            return self._filtered(self._snapshot, folder, key, spec)
        if declared is not None and declared.key != key:
            return generated(key, declared, self.local, self._flux) or _foreign(key, {})
        is_bootstrap = (
            declared is None and key.id.namespaced_name == BOOTSTRAP_SOURCE.id.namespaced_name
        )
        if key == root.source or is_bootstrap:
            return self._filtered(self._snapshot, root.folder, key, spec)
        if declared is None and (folder := root.assumed_folder(key)) is not None:
            return self._filtered(self._snapshot, folder, key, spec)
        if declared is None:
            description = f"{key.id.label}, which Git does not define"
            return UnbuiltSource(
                "undefined-source", str(key.id), description, self._folders_for(key)
            )

        root_spec = spec_of(self._look_up(root.source))
        own_urls = [*self._origin.urls, text(root_spec, "url"), root.url]
        known = {repository_of(url) for url in own_urls if url}
        if repository_of(text(spec, "url")) not in known:
            foreign = _foreign(key, spec)
            # A fork or a renamed repository mostly keeps its name. An artifact may have any.
            is_namesake = not known or any(url.endswith(f"/{foreign.subject}") for url in known)
            if is_namesake or key.id.kind != "GitRepository":
                return foreign._replace(folders=self._folders_for(key))
            return foreign
        if key.id.kind != "GitRepository":
            same_ref = not root_spec or dig(spec, "ref") == dig(root_spec, "ref")
            return (
                self._filtered(self._snapshot, root.folder, key, spec)
                if same_ref
                else _foreign(key, spec)
            )
        return self._this_repository(key, spec, root_spec)

    def _folders_for(self, key: Key) -> tuple[str, ...]:
        """The folders that a source may be made from: the top and, unless it is Git, the root's."""
        parts = [] if key.id.kind == "GitRepository" else self._root.directory.split("/")
        return tuple(dict.fromkeys("/".join(parts[:depth]) for depth in range(len(parts) + 1)))

    def _this_repository(self, key: Key, spec: Any, root_spec: Any) -> Tree | UnbuiltSource:
        root_is_git = root_spec and self._root.source.id.kind == "GitRepository"
        followed = branch_of(root_spec) if root_is_git else self._root.branch
        branch = branch_of(spec)
        same_ref = root_is_git and dig(spec, "ref") == dig(root_spec, "ref")
        if same_ref or branch in ([followed] if followed else USUAL_BRANCHES):
            return self._filtered(self._snapshot, "", key, spec)
        pin = _pin_of(spec)
        if not pin:
            ref = f"the branch {shown(branch)}" if branch else "a range of tags"
            other = _foreign(key, spec)._replace(
                description=f"{key.id.label}, which is this repository at {ref}"
            )
            # Where Git does not say which branch the root follows, this may be the one.
            return other._replace(folders=("",)) if branch and not followed else other
        if snapshot := self._origin.at_ref(pin):
            return self._filtered(snapshot.pinned(pin), "", key, spec)
        description = f"this repository at {shown(pin)}, which this clone lacks"
        return _foreign(key, spec)._replace(kind="unfetched-ref", description=description)

    def _filtered(self, snapshot: Snapshot, folder: str, key: Key, spec: Any) -> Tree:
        return packed(snapshot, folder, key, spec, self.local)

    def local(self, key: Key) -> Tree | None:
        """The files of a source, or None if they are not available."""
        found = self.artifact(key)
        return None if isinstance(found, UnbuiltSource) else found


def _foreign(key: Key, spec: Any) -> UnbuiltSource:
    url = without_credentials(text(spec, "url"))
    # Neither the host nor the ref counts: a mirror or another version is the same source.
    subject = repository_of(url).rpartition("/")[2] if url else str(key.id)
    where = f" ({url})" if url else ""
    return UnbuiltSource("foreign-source", subject, f"{key.id.label}{where}, a foreign source")
