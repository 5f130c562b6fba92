"""Where something is written. It becomes a line number only when it is reported."""

from __future__ import annotations

from typing import NamedTuple

from prunelint.files import File

FieldKey = str | int


class Place(NamedTuple):
    """A position in a YAML file: the file, a document in it, and the keys to a field."""

    path: str
    """The file's path in the repository."""
    blob: str
    document: int = 0
    keys: tuple[FieldKey, ...] = ()
    """The keys from the top of the document.

    They may go on into a string that holds YAML, such as a patch.
    """
    line: int | None = None
    """Set only where there are no keys to follow, as for a parse error."""
    pin: str = ""
    """Where the content is from, if it is not a file of the revision being built.

    That is a pinned tag or commit, or a merge of files. Editing `path` may then change nothing.
    """

    @classmethod
    def of(cls, file: File) -> Place:
        return cls(file.path, file.blob, pin=file.pin)

    @property
    def top(self) -> Place:
        """The top of the same document."""
        return Place(self.path, self.blob, self.document, pin=self.pin)

    def at(self, *keys: FieldKey) -> Place:
        return Place(self.path, self.blob, self.document, self.keys + keys, self.line, self.pin)
