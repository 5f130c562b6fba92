"""Finds a cluster's address and credentials, as kubectl does."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import yaml
from kubernetes.client import Configuration
from kubernetes.config import ConfigException, incluster_config, kube_config

from prunelint.errors import InputError
from prunelint.manifests.fields import sequence, text
from prunelint.words import listing

_CHOOSE = "Name one with `--context`, or with `context` in .prunelint."


def load(context: str | None, environment: Mapping[str, str], scratch: str) -> tuple[str, Any]:
    """A context's label and client configuration. Inline certificates are written to `scratch`."""
    given = environment.get("KUBECONFIG", "")
    paths = [os.path.expanduser(path) for path in (given or "~/.kube/config").split(os.pathsep)]
    files = {path: content for path in paths if (content := _read(path))}
    names = [text(each, "name") for file in files.values() for each in sequence(file, "contexts")]
    where = listing(list(files or filter(None, paths)))

    # A KUBECONFIG that names no file is a mistake, not a wish for another cluster.
    is_mistyped = given and not any(map(os.path.exists, paths))
    if not (names or context or is_mistyped) and environment.get("KUBERNETES_SERVICE_HOST"):
        return "this pod's service account", _in_cluster(environment)
    if not names:
        raise InputError(
            f"--live needs a kubeconfig, and there is no context in {where}.",
            "Set KUBECONFIG to the file that kubectl uses for this cluster.",
        )
    # The first file that sets it wins. The Python client would take the last.
    current = (text(file, "current-context") for file in files.values())
    name = context or next(filter(None, current), "")
    if name not in names:
        problem = f"no context {name}" if name else "no current context"
        raise InputError(
            f"There is {problem} in {where}.", f"It has {listing(names, 20)}. {_CHOOSE}"
        )
    return f"context {name}", _of_context(name, list(files), scratch)


def forget_files() -> None:
    """Clears the client's cache of temporary files, which older clients reuse after deletion."""
    getattr(kube_config, "_temp_files", {}).clear()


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


def _of_context(name: str, paths: list[str], scratch: str) -> Any:
    configuration = Configuration()
    configuration.host = ""  # the default is localhost
    try:
        kube_config.load_kube_config(
            os.pathsep.join(paths),
            name,
            configuration,
            persist_config=False,
            temp_file_path=scratch,
        )
        if configuration.host:
            return configuration
        problem = "its cluster has no server"
    except Exception as error:  # the client checks little, and its messages may quote a token
        is_a_path = isinstance(error, ConfigException) and str(error).startswith("File does not")
        problem = str(error) if is_a_path else "its cluster or its credentials do not load"
    raise InputError(
        f"The context {name} of {listing(paths)} cannot be used: {problem}.",
        f"See what `kubectl version --context {name}` says of it.",
    )


def _in_cluster(environment: Mapping[str, str]) -> Any:
    configuration = Configuration()
    try:
        incluster_config.InClusterConfigLoader(
            incluster_config.SERVICE_TOKEN_FILENAME,
            incluster_config.SERVICE_CERT_FILENAME,
            environ=environment,
        ).load_and_set(configuration)
    except (ConfigException, OSError) as error:
        raise InputError(
            f"There is no kubeconfig, and this pod's service account cannot be used: {error}",
            "Mount its token, or set KUBECONFIG.",
        ) from None
    return configuration
