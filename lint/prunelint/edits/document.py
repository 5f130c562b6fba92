"""One document of a file that is being edited. It accepts a new text only after parsing it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from prunelint.edits.outline import Entry, Node, Outline
from prunelint.edits.records import Refused
from prunelint.edits.text import Encoding, cut
from prunelint.edits.values import get, same
from prunelint.manifests.encoding import as_utf8
from prunelint.manifests.place import FieldKey
from prunelint.manifests.reader import parse

_ENCRYPTED_VALUE = b"ENC[AES256_GCM,"


class Document:
    """A document, as data and as text. Raises Refused if its file must not be edited."""

    def __init__(self, content: bytes, index: FieldKey) -> None:
        parsed = parse(content)
        self._documents = list(parsed.documents)
        if _ENCRYPTED_VALUE in as_utf8(content) or any(
            isinstance(get(data, ["sops"]), dict) for data in self._documents
        ):
            raise Refused("the file is encrypted with SOPS, whose checksum an edit would break")
        if parsed.error:
            raise Refused(f"it cannot be read as YAML: {parsed.error.message}")
        if not isinstance(index, int) or not 0 <= index < len(self._documents):
            raise Refused("it has no such document")
        self._index = index
        self.data = self._documents[index]
        self._encoding = Encoding.of(content)
        try:
            self._parts = cut(self._encoding.decode(content))
        except UnicodeError:
            raise Refused("it is neither UTF-8 nor UTF-16") from None
        pieces = range(0, len(self._parts), 2)
        filled = [at for at in pieces if parse(self._parts[at].encode()).documents]
        if index >= len(filled):
            raise Refused("its documents cannot be told apart")
        self._piece = filled[index]
        self.outline = Outline(self._parts[self._piece])

    def nodes(self, trail: Sequence[Entry]) -> list[Node]:
        """The top of the document, and the value of each entry."""
        return [self.outline.root, *(entry.node for entry in trail)]

    def accept(self, texts: Iterable[str], meant: Any, keys: Sequence[FieldKey]) -> bytes:
        """The file with the first text that reads as `meant`, and changes no other document."""
        documents, parts = self._documents.copy(), self._parts.copy()
        documents[self._index] = meant
        for text in texts:
            parts[self._piece] = text
            content = self._encoding.encode("".join(parts))
            parsed = parse(content)
            if not parsed.error and same(list(parsed.documents), documents):
                return content
        raise Refused(self._obstacle(keys))

    def removed(self) -> bytes:
        """The file without this document, and without a `---` next to it."""
        first = max(self._piece - 1, 0)
        content = self._encoding.encode("".join(self._parts[:first] + self._parts[first + 2 :]))
        others = self._documents[: self._index] + self._documents[self._index + 1 :]
        if not same(list(parse(content).documents), others):
            raise Refused("its documents cannot be told apart")
        return content

    def followed_by(self, lines: Sequence[str], data: Any) -> bytes:
        """The file with another document after this one."""
        parts, text = self._parts.copy(), self._parts[self._piece]
        line_break = "\r\n" if "\r\n" in text else "\n"
        added = [*[""] * (not text.endswith("\n")), "---", *lines, ""]
        parts[self._piece] += line_break.join(added)
        content = self._encoding.encode("".join(parts))
        documents = self._documents.copy()
        documents.insert(self._index + 1, data)
        if not same(list(parse(content).documents), documents):
            raise Refused("it cannot hold another document")
        return content

    def _obstacle(self, keys: Sequence[FieldKey]) -> str:
        nodes = self.nodes(self.outline.follow(keys))
        is_written = len(nodes) > len(keys)
        if nodes[-1].is_alias:
            return f"the value comes through the alias *{nodes[-1].anchor}"
        aliased = {node.anchor for node in self.outline.root.walk() if node.is_alias}
        for node in (*nodes, *(nodes[-1].walk() if is_written else ())):
            if node.anchor in aliased and not node.is_alias:
                return f"the anchor &{node.anchor} shares the value with another field"
        if any(node.entry("<<") for node in nodes):
            return "the value comes through a merge key"
        return "the way it is written allows no edit that changes this field alone"
