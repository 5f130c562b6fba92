"""Builds a directory with prunelint and with the real kustomize, in forms that can be compared."""

import subprocess

from programs import program
from prunelint.kustomize.build import Build, build
from prunelint.kustomize.failures import Failure
from prunelint.kustomize.file import KustomizationFile, load
from prunelint.manifests.reader import parse
from trees import tree_of


def build_in(tree, directory=""):
    file = load(tree, directory)
    if isinstance(file, KustomizationFile):
        return build(tree, file)
    return Build(failure=file) if isinstance(file, Failure) else Build(gaps=(file,))


def build_files(files, directory=""):
    return build_in(tree_of(files), directory)


def real_objects(folder):
    """kustomize's objects, or its error as text."""
    command = [program("kustomize"), "build", "--load-restrictor", "LoadRestrictionsNone", folder]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        return done.stderr.decode(errors="replace")
    return comparable(parse(done.stdout).documents)


def comparable(objects):
    """By identity, and without nulls: kustomize keeps or drops those by how they are spelt."""
    return {
        (o.get("apiVersion"), o["kind"], o["metadata"].get("namespace"), o["metadata"]["name"]): o
        for o in map(_without_nulls, objects)
    }


def _without_nulls(data):
    if isinstance(data, dict):
        return {key: _without_nulls(value) for key, value in data.items() if value is not None}
    return list(map(_without_nulls, data)) if isinstance(data, list) else data


def compare(files, folder, directory=""):
    """Asserts that both builds fail or that both give the same objects. Returns prunelint's."""
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    real, ours = real_objects(folder / directory), build_files(files, directory)
    if isinstance(real, str):
        assert ours.failure, f"only kustomize fails: {real}"
    else:
        assert ours.failure is None, f"only prunelint fails: {ours.failure}"
        found = list(differences(comparable(resource.data for resource in ours.resources), real))
        assert not found, found
    return ours


def differences(ours, real, keys=()):
    if isinstance(ours, dict) and isinstance(real, dict):
        for key in ours | real:
            yield from differences(ours.get(key), real.get(key), (*keys, key))
    elif ours != real or isinstance(ours, bool) != isinstance(real, bool):
        yield f"at {keys}: prunelint has {ours!r}, kustomize {real!r}"
