"""Finds a context's cluster and user in the kubeconfig, as kubectl does."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import yaml

from prunelint.errors import InputError
from prunelint.manifests.fields import mapping, sequence, text
from prunelint.words import listing

_CHOOSE = "Name one with `--context`, or with `context` in .prunelint."
_PATHS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


class Context(NamedTuple):
    """A kubeconfig context, with its cluster's and its user's settings. Paths are absolute."""

    name: str
    files: list[str]
    cluster: dict[str, Any]
    user: dict[str, Any]

    def unusable(self, problem: str) -> InputError:
        return InputError(
            f"The context {self.name} of {listing(self.files)} cannot be used: {problem}.",
            f"See what `kubectl version --context {self.name}` says of it.",
        )


def load(context: str | None, environment: Mapping[str, str]) -> Context | None:
    """The named context, or else the current one. None stands for a pod's service account."""
    given = environment.get("KUBECONFIG", "")
    paths = [os.path.expanduser(path) for path in (given or "~/.kube/config").split(os.pathsep)]
    files = {path: content for path in paths if (content := _read(path))}
    names = [text(each, "name") for file in files.values() for each in sequence(file, "contexts")]
    where = listing(list(files or filter(None, paths)))

    # A KUBECONFIG that names no file is a mistake, not a wish for another cluster.
    is_mistyped = given and not any(map(os.path.exists, paths))
    if not (names or context or is_mistyped) and environment.get("KUBERNETES_SERVICE_HOST"):
        return None
    if not names:
        raise InputError(
            f"--live needs a kubeconfig, and there is no context in {where}.",
            "Set KUBECONFIG to the file that kubectl uses for this cluster.",
        )
    current = (text(file, "current-context") for file in files.values())
    name = context or next(filter(None, current), "")
    if name not in names:
        problem = f"no context {name}" if name else "no current context"
        raise InputError(
            f"There is {problem} in {where}.", f"It has {listing(names, 20)}. {_CHOOSE}"
        )
    chosen = _entry(files, "context", name)
    cluster, user = (_entry(files, kind, text(chosen, kind)) for kind in ("cluster", "user"))
    return Context(name, list(files), cluster, user)


def _entry(files: Mapping[str, Any], kind: str, name: str) -> dict[str, Any]:
    """A context, cluster or user, from the first file that has it."""
    for path, file in files.items():
        for each in sequence(file, f"{kind}s"):
            if text(each, "name") == name:
                return _anchored(mapping(each, kind), os.path.dirname(os.path.abspath(path)))
    return {}


def _anchored(settings: dict[str, Any], folder: str) -> dict[str, Any]:
    """The settings without empty ones, and with paths taken from their file's folder."""
    found = {key: value for key, value in settings.items() if value}
    found |= {key: os.path.join(folder, text(found, key)) for key in _PATHS if key in found}
    if os.sep in (command := text(found, "exec", "command")):  # any other is looked for on PATH
        found["exec"] = {**found["exec"], "command": os.path.join(folder, command)}
    return found


def _read(path: str) -> Any:
    try:
        with open(path, "rb") as file:
            return yaml.safe_load(file)
    except FileNotFoundError:
        return None
    except OSError as error:
        problem = error.strerror
    except (yaml.YAMLError, ValueError):
        problem = "it is not valid YAML"  # the parser's message would quote a token
    raise InputError(
        f"The kubeconfig {path} cannot be read: {problem}.",
        "Correct it, or set KUBECONFIG to another file.",
    )
