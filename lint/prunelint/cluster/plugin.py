"""Runs a kubeconfig's credential plugin, as kubectl does.

The Python client would hide the plugin's prompts, and go on without credentials when it fails.
"""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

from prunelint.errors import InputError
from prunelint.manifests.fields import dig, mapping, sequence, text

_UNATTENDED_SECONDS = 120
_EXTENSION = "client.authentication.k8s.io/exec"


def run(
    settings: dict[str, Any], cluster: dict[str, Any], label: str, environment: Mapping[str, str]
) -> dict[str, Any]:
    """The `status` of the plugin's ExecCredential: a token, or a certificate and its key."""
    command = text(settings, "command")

    def failure(what: str, advice: str = "") -> InputError:
        return InputError(
            f"The credential plugin {command} of {label} {what}.",
            advice or "Log in so that kubectl works with this context, or leave out `--live`.",
        )

    with _terminal() as terminal:
        mode = text(settings, "interactiveMode")
        if mode == "Always" and not terminal:
            raise failure("needs a terminal, and there is none")
        is_interactive = bool(terminal) and mode != "Never"
        variables = {text(each, "name"): text(each, "value") for each in sequence(settings, "env")}
        variables["KUBERNETES_EXEC_INFO"] = _request(settings, cluster, is_interactive)
        try:
            done = subprocess.run(
                [command, *map(str, sequence(settings, "args"))],
                env={**environment, **variables},
                stdin=terminal if is_interactive else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=terminal,
                timeout=None if terminal else _UNATTENDED_SECONDS,
            )
        except FileNotFoundError:
            hint = " ".join(text(settings, "installHint").split())
            raise failure("is not installed", hint or "Install it, or put it on PATH.") from None
        except (OSError, ValueError) as error:
            why = getattr(error, "strerror", error)
            raise failure(f"cannot be run: {why}", "Correct `exec` in the kubeconfig.") from None
        except subprocess.TimeoutExpired:
            raise failure(f"did not finish in {_UNATTENDED_SECONDS} s") from None
    if done.returncode:
        raise failure(f"failed with status {done.returncode}")
    try:
        status = mapping(json.loads(done.stdout), "status")
    except ValueError:
        status = {}
    if not (text(status, "token") or text(status, "clientKeyData")):
        raise failure("printed no credentials")
    return status


@contextmanager
def _terminal() -> Iterator[IO[bytes] | None]:
    """The user's terminal, if any. A hook's own output is shown only when the hook has ended."""
    try:
        descriptor = os.open("/dev/tty", os.O_RDWR)
    except OSError:
        descriptor = None
    if descriptor is None:
        yield None
    else:
        with open(descriptor, "r+b", buffering=0) as terminal:
            yield terminal


def _request(settings: dict[str, Any], cluster: dict[str, Any], is_interactive: bool) -> str:
    spec: dict[str, Any] = {"interactive": is_interactive}
    if dig(settings, "provideClusterInfo") is True:
        spec["cluster"] = {key: cluster[key] for key in cluster if key != "extensions"}
        for each in sequence(cluster, "extensions"):
            if text(each, "name") == _EXTENSION:
                spec["cluster"]["config"] = dig(each, "extension")
    request = {"apiVersion": text(settings, "apiVersion"), "kind": "ExecCredential", "spec": spec}
    return json.dumps(request, default=str)
