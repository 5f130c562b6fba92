"""Trees that live in memory."""

import hashlib
from pathlib import Path

from prunelint import limits
from prunelint.files import SYMLINK, FileTooLarge, Memory, Snapshot
from prunelint.kustomize.loader import resources_in
from prunelint.manifests.place import Place


class BlobsInMemory(dict):
    def add(self, content):
        content = content.encode() if isinstance(content, str) else content
        blob = hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()
        self[blob] = content
        return blob

    def read(self, blob):
        if len(self[blob]) > limits.FILE_BYTES:
            raise FileTooLarge(blob)
        return self[blob]

    def prefetch(self, blobs):
        pass


def tree_of(files, memory=None):
    """A Snapshot of paths with their text or bytes. Trees that share a memory share results."""
    blobs = BlobsInMemory()
    ids = {path: blobs.add(content) for path, content in files.items()}
    return Snapshot(blobs, memory or Memory()).changed(ids)


def resources_of(tree, path):
    """The objects in one manifest file, as they are written."""
    return resources_in(tree, Place(path, tree.blob(path)))


def tree_of_folder(path):
    found = {
        entry.relative_to(path).as_posix(): entry
        for entry in Path(path).rglob("*")
        if ".git" not in entry.relative_to(path).parts
    }
    links = {name: SYMLINK for name, entry in found.items() if entry.is_symlink()}
    files = {name: entry.read_bytes() for name, entry in found.items() if entry.is_file()}
    return tree_of(files).changed(links)
