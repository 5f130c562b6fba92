"""Finds the configuration file in a tree and reads it."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from prunelint.config.settings import Settings
from prunelint.errors import InputError
from prunelint.files import FileTooLarge, Tree
from prunelint.words import listing

if TYPE_CHECKING:
    from prunelint.config.document import Value

FILE_NAMES = (".prunelint", ".prunelint.yaml", ".prunelint.yml")
MOST_BYTES = 256 * 2**10


def load_settings(tree: Tree, rule_names: Collection[str]) -> Settings:
    """The settings in the tree's configuration file, or the defaults if there is none."""

    def read(document: Value) -> Settings:
        from prunelint.config.schema import read_settings

        return read_settings(document, rule_names)

    return _load(tree, read)


def load_facts(tree: Tree) -> Settings:
    """Only the roots, sources, variables, `prune` and versions of the tree's configuration file."""

    def read(document: Value) -> Settings:
        from prunelint.config.schema import read_facts

        return read_facts(document)

    return _load(tree, read)


def _load(tree: Tree, read: Callable[[Value], Settings]) -> Settings:
    files = [name for name in FILE_NAMES if name in tree.entries("")]
    files = [name for name in files if not tree.is_directory(name)]
    if not files:
        return Settings()
    if len(files) > 1:
        raise InputError(
            f"{listing(files)} are each a configuration file.", "Merge them into .prunelint."
        )
    # This imports ruamel.yaml, which a run with no file should not pay for.
    from prunelint.config.document import read_document

    document = read_document(files[0], _content(tree, files[0]))
    return read(document) if document else Settings(file=files[0])


def _content(tree: Tree, file: str) -> bytes:
    blob = tree.blob(file)
    if blob is None:
        raise InputError(
            f"{file} is not a regular file, and links are not followed.",
            "Put the configuration itself there.",
        )
    with suppress(FileTooLarge):
        if len(content := tree.read(blob)) <= MOST_BYTES:
            return content
    raise InputError(
        f"{file} is over the limit of {MOST_BYTES // 2**10} KiB.",
        "Shorten it: one pattern can stand for many clusters or objects.",
    )
