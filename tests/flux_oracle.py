"""Renders a Flux Kustomization with prunelint and with the real `flux build ks --dry-run`."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import yaml

from oracle import comparable
from programs import program
from prunelint.files import clean, join
from prunelint.flux.builds.render import Options, render
from prunelint.flux.postbuild.expand import Variables
from prunelint.manifests.reader import parse
from trees import resources_of, tree_of

OWNER_LABELS = ("kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace")


def kustomization(api_version="v1", **spec):
    return {
        "apiVersion": f"kustomize.toolkit.fluxcd.io/{api_version}",
        "kind": "Kustomization",
        "metadata": {"name": "app", "namespace": "flux-system"},
        "spec": {"path": "./app", **spec},
    }


def manifest(name, kind="ConfigMap", api_version="v1", metadata=(), **fields):
    metadata = {"name": name, "namespace": "web", **dict(metadata)}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def tree_with(files):
    """Each file is text, or data to write as YAML."""
    return tree_of({path: _as_text(content) for path, content in files.items()})


def render_in(tree, document, variables=None, **options):
    """The Kustomization counts as written in ks.yaml. Its inline variables are the default."""
    (resource,) = resources_of(tree_with({"ks.yaml": document}), "ks.yaml")
    spec = document["spec"]
    if variables is None and "postBuild" in spec:
        variables = Variables(spec["postBuild"].get("substitute", {}), complete=True)
    return render(tree, clean(spec.get("path", "")), resource, variables, Options(**options))


def export(tree, folder, read=None, directory=""):
    """Writes a tree out. `read(path, content)` may put something else in a file's place."""
    Path(folder, directory).mkdir(parents=True, exist_ok=True)
    for name in tree.entries(directory):
        path = join(directory, name)
        if name in (".", ".."):
            continue
        if tree.is_directory(path):
            export(tree, folder, read, path)
        elif blob := tree.blob(path):
            content = tree.read(blob)
            Path(folder, path).write_bytes(read(path, content) if read else content)


def real_objects(folder, document, strict=False):
    """The objects that flux builds, or its error as text. It writes in `folder` as it works."""
    metadata = document["metadata"]
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", encoding="utf-8") as file:
        file.write(json.dumps(document, ensure_ascii=False))
        file.flush()
        command = [
            *(program("flux"), "build", "ks", "--dry-run", f"--strict-substitute={strict}"),
            f"--namespace={metadata.get('namespace', 'flux-system')}",
            f"--kustomization-file={file.name}",
            f"--path={Path(folder, clean(document['spec'].get('path', '')))}",
            *("--", metadata["name"]),
        ]
        # Without a PATH it cannot run Git, and so cannot clone a base.
        environment = {"KUBECONFIG": os.devnull, "PATH": ""}
        done = subprocess.run(command, env=environment, capture_output=True, check=False)
    if done.returncode:
        return done.stderr.decode(errors="replace")
    return parse(done.stdout).documents


def compare(tree, document, folder, strict=False):
    """Asserts that both fail or that both give the same objects. Returns prunelint's build."""
    export(tree, folder)
    real = real_objects(folder, document, strict)
    ours = render_in(tree, document, strict_substitution=strict)
    if isinstance(real, str):
        assert ours.failure, f"only flux fails: {real}"
    else:
        assert ours.failure is None, f"only prunelint fails: {ours.failure}"
        assert _comparable(each.data for each in ours.resources) == _comparable(real)
    return ours


def _comparable(objects):
    """Without the labels that Flux adds, or the data of a Secret, which the program masks."""
    trimmed = []
    for data in objects:
        labels = data["metadata"].get("labels") or {}
        labels = {key: value for key, value in labels.items() if key not in OWNER_LABELS}
        hidden = ("data", "stringData", "sops") if data["kind"] == "Secret" else ()
        metadata = {**data["metadata"], "labels": labels}
        trimmed.append({**data, "metadata": metadata, **dict.fromkeys(hidden)})
    return comparable(trimmed)


def _as_text(content):
    return content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False)
