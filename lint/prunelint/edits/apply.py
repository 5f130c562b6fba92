"""Applies an edit to a file's bytes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from prunelint.edits import splices
from prunelint.edits.document import Document
from prunelint.edits.outline import Node
from prunelint.edits.records import (
    AddDocument,
    Append,
    Edit,
    Refused,
    Remove,
    RemoveDocument,
    RemoveItem,
    Set,
)
from prunelint.edits.style import Style
from prunelint.edits.values import ABSENT, get, index_of, put, same
from prunelint.manifests.place import FieldKey
from prunelint.manifests.reader import parse

_Keys = tuple[FieldKey, ...]


class _Inner(NamedTuple):
    """The rest of an edit whose keys go on into a string."""

    keys: _Keys
    """Those that lead to the string."""
    content: bytes
    edit: Edit


def apply(content: bytes, edit: Edit) -> bytes:
    """The file after an edit; the same bytes if there is nothing to do. Raises Refused."""
    if edit.place.pin:
        raise Refused(f"Flux reads it from {edit.place.pin}, which an edit does not change")
    document = Document(content, edit.place.document)
    keys = edit.place.keys
    if isinstance(edit, RemoveDocument | AddDocument):
        if keys:
            raise Refused("the object is a part of another document")
        if isinstance(edit, RemoveDocument):
            return document.removed()
        return document.followed_by(Style.of(document.outline).block(edit.data), edit.data)
    if inner := _inner(document, edit):
        text = apply(inner.content, inner.edit).decode()
        if text.encode() == inner.content:
            return content
        if _is_folded(document, inner.keys):
            raise Refused("the field is in a folded string, all of whose lines would change")
        whole = Set(edit.place._replace(keys=inner.keys), text)
        meant = put(document.data, inner.keys, text)
        # A string that is written elsewhere would have to be copied.
        trail = document.outline.follow(inner.keys)
        is_here = len(trail) == len(inner.keys) and not trail[-1].node.is_alias
        texts = _in_any_style(document, whole, meant) if is_here else ()
        return document.accept(texts, meant, inner.keys)
    if not _has_effect(document, edit):
        return content
    if isinstance(edit, Append):
        items = get(document.data, keys)
        if items is not ABSENT and not isinstance(items, list | None):
            raise Refused("the field is not a list")
        items = [*items, edit.item] if isinstance(items, list) else [edit.item]
        meant = put(document.data, keys, items)
        return document.accept(_in_any_style(document, edit, meant), meant, keys)
    if isinstance(edit, RemoveItem):
        index = index_of(get(document.data, keys), edit.item) or 0
        return _remove(document, (*keys, index))
    if not keys:
        raise Refused("the place is a whole document, not a field")
    if isinstance(edit, Remove):
        return _remove(document, keys)
    meant = put(document.data, keys, edit.value)
    return document.accept(_in_any_style(document, edit, meant), meant, keys)


def _has_effect(document: Document, edit: Set | Remove | Append | RemoveItem) -> bool:
    old = get(document.data, edit.place.keys)
    if isinstance(edit, Set):
        return not same(old, edit.value)
    if isinstance(edit, Remove):
        return old is not ABSENT
    return (index_of(old, edit.item) is None) == isinstance(edit, Append)


def _inner(document: Document, edit: Edit) -> _Inner | None:
    keys = edit.place.keys
    # An item goes into a list, so there the keys may end at the string.
    for depth in range(1, len(keys) + isinstance(edit, Append | RemoveItem)):
        if isinstance(text := get(document.data, keys[:depth]), str):
            content = text.encode()
            index, skipped = 0, depth
            if len(parse(content).documents) > 1:
                first = keys[depth] if depth < len(keys) else None
                index, skipped = first if isinstance(first, int) else -1, depth + 1
            place = edit.place._replace(document=index, keys=keys[skipped:])
            return _Inner(keys[:depth], content, edit._replace(place=place))
    return None


def _is_folded(document: Document, keys: _Keys) -> bool:
    node = document.nodes(document.outline.follow(keys))[-1]
    is_scalar = not node.entries
    return is_scalar and node.style != "|" and "\n" in document.outline.text[node.start : node.end]


def _in_any_style(document: Document, edit: Set | Append, meant: Any) -> Iterator[str]:
    style = Style.of(document.outline)
    yield from _written(document, style, edit, meant)
    # A block scalar takes in what is indented below it, and needs its last newline.
    yield from _written(document, style._replace(has_block_scalars=False), edit, meant)


def _written(document: Document, style: Style, edit: Set | Append, meant: Any) -> Iterator[str]:
    outline, keys = document.outline, edit.place.keys
    trail = outline.follow(keys)
    *parents, node = document.nodes(trail)
    value = get(meant, keys[: len(trail)])
    if len(trail) < len(keys):
        key = keys[len(trail)]
        is_merged = get(document.data, keys[: len(trail) + 1]) is not ABSENT
        # To override what a merge key brings, all of it would have to be copied.
        is_whole = isinstance(edit, Set) and len(trail) + 1 == len(keys)
        if node.is_alias or (is_merged and not is_whole):
            return
        if node.is_mapping:
            yield from splices.add(outline, style, node, {key: value[key]})
            return
    elif isinstance(edit, Append):
        if node.is_alias:
            return
        if trail and _needs_block_style(style, parents[-1], node, edit.item):
            yield from splices.replace(outline, style, parents[-1], trail[-1], value)
        if node.is_list:
            yield from splices.add(outline, style, node, [edit.item])
            return
    elif parents[-1].entry("<<"):  # which may bring this very value
        yield splices.delete(outline, parents[-1], trail[-1])
    if trail:
        yield from splices.replace(outline, style, parents[-1], trail[-1], value)


def _needs_block_style(style: Style, parent: Node, node: Node, item: Any) -> bool:
    """Whether this is a `[]` that gets an item of several lines."""
    is_empty = node.is_list and not node.entries
    return is_empty and not parent.is_flow and len(style.block([item])) > 1


def _remove(document: Document, keys: _Keys) -> bytes:
    outline = document.outline
    trail = outline.follow(keys)
    if len(trail) < len(keys):
        return document.accept((), None, keys)
    nodes = document.nodes(trail)
    depth = len(keys) - 1  # of the collection that loses an entry
    while depth and len(nodes[depth].entries) == 1:
        holder, node, entry = nodes[depth - 1], nodes[depth], trail[depth - 1]
        empty: Any = {} if node.is_mapping else []
        if node.is_flow and (holder.is_list or not holder.is_flow):
            break
        if holder.is_list:
            texts = splices.replace(outline, Style.of(outline), holder, entry, empty)
            return document.accept(texts, put(document.data, keys[:depth], empty), keys)
        depth -= 1
    text = splices.delete(outline, nodes[depth], trail[depth])
    return document.accept([text], put(document.data, keys[: depth + 1], ABSENT), keys)
