"""Makes commits and new branches. The working tree, the index and existing refs are left alone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from prunelint.errors import InputError
from prunelint.files import Snapshot
from prunelint.git.command import Git, GitFailed, encode
from prunelint.git.repository import Repository

Contents = Mapping[str, bytes | None]
"""New contents by path. None deletes a file."""

_FILE_MODES = ("100644", "100755")
_OTHER_NAME = "Choose another name, or delete the branch that is in the way."


class NewBranch(NamedTuple):
    """A branch to make, with one commit."""

    name: str
    message: str
    contents: Contents
    files_from: str | None = None
    """The commit whose files `contents` is laid over, if not the parent."""


class Branch(NamedTuple):
    """A branch that is there now."""

    name: str
    commit: str
    is_new: bool


def trial(repository: Repository, snapshot: Snapshot, contents: Contents) -> Snapshot:
    """A snapshot with other contents, which are kept in memory: no object is written."""
    return snapshot.changed(
        {path: None if new is None else repository.keep(new) for path, new in contents.items()}
    )


def create_branches(
    repository: Repository, parent: str, wanted: Sequence[NewBranch]
) -> list[Branch]:
    """Makes all of these branches or none, each on top of the last, and the first on `parent`.

    One that exists with the same files and parent is kept. With any other, it raises InputError.
    """
    git = repository.git
    for new in wanted:
        _check_name(git, new.name)
    parent = repository.resolve(parent)
    branches = []
    for new in wanted:
        start = repository.resolve(new.files_from) if new.files_from else parent
        tree = _write_tree(git, start, new.contents) or git.run("mktree").strip()
        existing = git.ask("rev-parse", "--quiet", "--verify", f"refs/heads/{new.name}")
        if existing and (
            repository.parents(existing) != [parent]
            or git.ask("rev-parse", f"{existing}^{{tree}}") != tree
        ):
            raise InputError(f"The branch {new.name} exists, with other content.", _OTHER_NAME)
        parent = existing or _commit(git, tree, parent, new.message)
        branches.append(Branch(new.name, parent, is_new=not existing))
    orders = "".join(f"create refs/heads/{b.name} {b.commit}\n" for b in branches if b.is_new)
    try:
        git.run("update-ref", "--no-deref", "-m", "prunelint", "--stdin", stdin=encode(orders))
    except GitFailed as failure:
        raise InputError(f"No branch was made: {failure.complaint}", _OTHER_NAME) from None
    return branches


def _check_name(git: Git, name: str) -> None:
    is_reserved = name == "HEAD" or name.startswith("-")
    if is_reserved or git.ask("check-ref-format", f"refs/heads/{name}") is None:
        raise InputError(
            f"{name!r} is not a valid name for a branch.",
            "Choose one of letters, digits, `-` and `/`.",
        )


def _commit(git: Git, tree: str, parent: str, message: str) -> str:
    try:
        git.run("var", "GIT_AUTHOR_IDENT")
        git.run("var", "GIT_COMMITTER_IDENT")
    except GitFailed:
        raise InputError(
            "Git does not know who you are, so it cannot make a commit.",
            "Run `git config user.name NAME` and `git config user.email ADDRESS`, and try again.",
        ) from None
    env = git.overriding({"i18n.commitEncoding": "UTF-8"})
    text = encode(message.rstrip("\n") + "\n")
    return git.run("commit-tree", "--no-gpg-sign", "-p", parent, tree, stdin=text, env=env).strip()


def _write_tree(git: Git, start: str | None, contents: Contents, above: str = "") -> str | None:
    """The id of the tree `start` with these contents, or None if that is empty."""
    listing = git.fields("ls-tree", "-z", "--full-tree", start) if start else ()
    entries = {name: about.split() for about, name in (line.split("\t", 1) for line in listing)}
    files: dict[str, bytes] = {}
    below: dict[str, dict[str, bytes | None]] = {}
    for path, content in contents.items():
        name, slash, rest = path.partition("/")
        if name.lower() in ("", ".", "..", ".git"):
            raise InputError(f"{above + path!r} cannot be a path in a commit.", "Rename the file.")
        if slash:
            below.setdefault(name, {})[rest] = content
        elif content is not None:
            files[name] = content
        elif name in entries and entries[name][1] != "tree":
            del entries[name]
    for name, inner in below.items():
        is_directory = name in entries and entries[name][1] == "tree"
        old = entries.pop(name)[2] if is_directory else None
        if tree := _write_tree(git, old, inner, f"{above}{name}/"):
            if name in entries:
                raise _in_the_way(above + name)
            entries[name] = ["040000", "tree", tree]
    for name, content in files.items():
        mode = entries[name][0] if name in entries else _FILE_MODES[0]
        if mode not in _FILE_MODES:
            raise _in_the_way(above + name)
        blob = git.run("hash-object", "-w", "--no-filters", "--stdin", stdin=content).strip()
        entries[name] = [mode, "blob", blob]
    if not entries:
        return None
    lines = "".join(f"{' '.join(about)}\t{name}\0" for name, about in entries.items())
    # A partial clone may lack the blobs that stay as they are.
    return git.run("mktree", "-z", "--missing", stdin=encode(lines)).strip()


def _in_the_way(path: str) -> InputError:
    return InputError(
        f"{path!r} cannot be written: something of another type has that path.",
        "Make this commit by hand.",
    )
