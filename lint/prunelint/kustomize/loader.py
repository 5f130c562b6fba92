"""Finds and reads the files that a kustomization file names."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from prunelint import limits
from prunelint.files import FileTooLarge, Tree, join
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import Gap, Stop, fails, over_limit
from prunelint.kustomize.resource import Past, Resource
from prunelint.manifests.fields import text
from prunelint.manifests.place import Place
from prunelint.manifests.reader import Parsed, ParseError, parse
from prunelint.quoting import is_file_name, is_plain, shown
from prunelint.urls import without_credentials

T = TypeVar("T")

_REMOTE = r"(?i)git::|gh:|(https?|ssh|file)://|github\.com[/:]|[a-z][a-z0-9-]*@[^/:]+[/:]"
_ONCE_REMOTE = r"[\w-]+\.[\w.-]+/.*(\?ref=|\.git\b)"  # early releases needed no scheme
_ENTRY = "what an entry names (not shown, as it may be a secret)"


class Ref(NamedTuple):
    """A path or URL that a kustomization file lists."""

    path: str
    """Relative to the directory of the kustomization file."""
    place: Place | None
    """The entry that lists it."""
    may_be_a_value: bool = False
    """Whether it stands where a secret is easily written by mistake, as in a generator."""


def resolve(directory: str, ref: Ref) -> str | None:
    """The path in the tree, or None if it is outside."""
    return None if ref.path.startswith("/") else join(directory, ref.path)


def find_file(tree: Tree, directory: str, ref: Ref) -> Place:
    path = resolve(directory, ref)
    if path is None or (file := tree.use(path)) is None:
        raise missing(tree, path, ref)
    return Place.of(file)


def missing(tree: Tree, path: str | None, ref: Ref) -> Stop:
    """The Stop for a reference that cannot be read.

    A remote or unreadable path is a gap; any other is a failure.
    """
    if re.match(f"{_REMOTE}|{_ONCE_REMOTE}", ref.path[:2000]):
        url = without_credentials(ref.path)
        # The ref says that it is cloned, and at which version. Only the subject keeps it.
        version = re.search(r"[?&]ref=([\w./-]+)(?:&|$)", ref.path)
        subject = f"{url}?ref={version[1]}" if version else url
        message = f"{url} is remote, and is not fetched"
        return Stop(Gap("remote-base", subject, message, ref.place, affects_others=True))
    is_safe = is_file_name(ref.path) if ref.may_be_a_value else is_plain(ref.path)
    if path is None:
        cause = f"{ref.path if is_safe else _ENTRY} is outside the source"
        return fails("missing-file", cause, ref.place)
    is_safe = is_safe or tree.is_directory(path) or not ref.place
    origin = (tree.origin(path) or ".") if is_safe else _ENTRY
    if reason := tree.unreadable(path):
        message = f"{origin} cannot be read: it is in {reason}"
        return Stop(Gap("unreadable", origin, message, ref.place, affects_others=True))
    parent, _, name = path.rpartition("/")
    if tree.is_directory(path):
        state = "is a directory, not a file"
    elif name in tree.entries(parent):
        state = "is a symbolic link, which Flux leaves out"
    else:
        state = "does not exist"
    return fails("missing-file", f"{origin} {state}", ref.place)


def derive(tree: Tree, file: Place, function: Callable[[bytes], T]) -> T:
    """The cached result of `function` on a file's content. Too large a file stops the build."""
    try:
        return tree.derive(file.blob, function)
    except FileTooLarge:
        cause = f"it is larger than the limit of {limits.FILE_BYTES // 2**20} MiB"
        raise over_limit(cause, file._replace(line=1)) from None


def read(tree: Tree, directory: str, ref: Ref) -> tuple[bytes, Place]:
    file = find_file(tree, directory, ref)
    examine(tree, file.path)
    return derive(tree, file, bytes), file


def examine(tree: Tree, path: str = "") -> None:
    """Records that the build does more with a file's values, or any file's, than pass them on."""
    for snapshot in tree.snapshots:
        snapshot.examine(path)


def refusal(error: ParseError, place: Place) -> Stop:
    """The Stop for a YAML error. `place` is that of the file, or of the string with the YAML."""
    if not place.keys:
        place = place._replace(line=error.line or 1)
    if error.is_limit:
        return over_limit(error.message, place)
    code = "duplicate-key" if error.is_repeated_key else "parse-error"
    return fails(code, error.message, place)


def documents(parsed: Parsed, place: Place) -> list[Entry]:
    """The parsed documents with their places.

    A parse error stops the build. Flaws, such as a repeated key, pass: they stop kustomize only
    when it writes an object out.
    """
    if parsed.error and not parsed.flaws:
        raise refusal(parsed.error, place)
    if not place.keys:
        path, blob, pin = place.path, place.blob, place.pin
        numbered = enumerate(parsed.documents)
        return [Entry(value, Place(path, blob, i, (), None, pin)) for i, value in numbered]
    if len(parsed.documents) == 1:
        return [Entry(parsed.documents[0], place)]
    return [Entry(value, place.at(i)) for i, value in enumerate(parsed.documents)]


def first_document(tree: Tree, file: Place) -> Entry:
    """The first YAML document of a settings file. What follows it is ignored, even if invalid."""
    parsed = derive(tree, file, parse)
    return Entry(parsed.documents[0] if parsed.documents or documents(parsed, file) else None, file)


def objects_in(parsed: Parsed, place: Place) -> list[Entry]:
    """The Kubernetes objects in parsed YAML, with `List` kinds expanded.

    A document without a kind or a name fails the build.
    """
    pending = documents(parsed, place)
    found = []
    for entry in pending:
        data, origin = entry
        if not (kind := text(data, "kind")):
            if data not in ({}, []):
                raise fails("not-an-object", "a document has no `kind`", origin)
        elif kind.endswith("List") and "items" in data:
            pending += _items(data["items"], origin)
        elif text(data, "metadata", "name") or kind.endswith("List"):
            found.append(entry)
        else:
            raise fails("not-an-object", f"a {shown(kind)} has no `metadata.name`", origin)
    return found


def resources_in(tree: Tree, file: Place) -> list[Resource]:
    parsed = derive(tree, file, parse)
    found = objects_in(parsed, file)
    if not parsed.flaws:
        return [Resource.of(data, origin) for data, origin in found]
    pasts = {index: Past(flaw=refusal(error, file).reason) for index, error in parsed.flaws}
    return [Resource.of(data, place, pasts.get(place.document, Past())) for data, place in found]


def _items(items: Any, origin: Place) -> list[Entry]:
    if items is not None and not isinstance(items, list):
        raise fails("not-an-object", "`items` must be a list", origin.at("items"))
    return [item for item in Entry(items, origin.at("items")).each() if item.value is not None]


def is_inline(entry: Entry) -> bool:
    """Whether an entry that may be a path holds YAML instead."""
    value = text(entry.value)
    return "\n" in value.strip() or value.lstrip().startswith("{") or not value.strip()
