"""Credential plugins. Each test writes its own, and runs in a network namespace."""

import json
import os
import pty
import subprocess
import sys

import pytest

from fleet import ENV, PROJECT
from programs import program, unavailable

# Lists Kustomizations 20 times. The first token expires halfway, if the test asks for that.
CLIENT = """if True:
    import fcntl, json, os, socket, struct, sys
    from loopback import api_server
    from prunelint.cluster import plugin
    from prunelint.cluster.connections import connections
    from prunelint.errors import InputError
    from prunelint.model.objects import KUSTOMIZATION

    fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # bring loopback up
    if terminal := os.environ.get("TERMINAL"):
        os.open(terminal, os.O_RDWR)  # it becomes this session's
    plugin._UNATTENDED_SECONDS = float(os.environ.get("PATIENCE", 60))
    with api_server() as api, connections(os.environ) as connect:
        api.tokens = {"1", "2"}
        for name, settings in json.loads(sys.argv[1]).items():
            with open(os.environ["KUBECONFIG"], "w") as file:
                json.dump({
                    "clusters": [{"name": "a", "cluster": {"server": api.origin}}],
                    "users": [{"name": "a", "user": {"exec": settings}}],
                    "contexts": [{"name": name, "context": {"cluster": "a", "user": "a"}}],
                }, file)
            try:
                for number in range(20):
                    if number == 10 and name == "expiring":
                        api.tokens.remove("1")
                    list(connect(name).list(KUSTOMIZATION))
                print(name, "was read")
            except InputError as error:
                print(error)
"""
# The token is the number of the run.
ANSWER = """echo "$KUBERNETES_EXEC_INFO" >>"$0.runs"
printf '{"status": {"token": "%s", "expirationTimestamp": "%s"}}' \\
  "$(wc -l <"$0.runs")" "$(date -u -d +1min +%FT%TZ)"
"""


@pytest.fixture
def plugin(tmp_path):
    def plugin(name, script, **settings):
        if script:
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}")
            (tmp_path / name).chmod(0o755)
        version = "client.authentication.k8s.io/v1"
        return {name: {"apiVersion": version, "command": str(tmp_path / name), **settings}}

    return plugin


@pytest.fixture
def run(tmp_path):
    isolated = [program("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*isolated, "true"], capture_output=True).returncode:
        unavailable("a plugin needs a network namespace, which `unshare -rn` cannot make here")

    def run(plugins, **env):
        env |= {"KUBECONFIG": str(tmp_path / "kubeconfig"), "PYTHONPATH": str(PROJECT / "tests")}
        done = subprocess.run(
            [*isolated, sys.executable, "-c", CLIENT, json.dumps(plugins)],
            env=ENV | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            start_new_session=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_a_plugin_runs_again_only_when_its_token_has_expired(plugin, run, tmp_path):
    done = run(plugin("short", ANSWER, provideClusterInfo=True) | plugin("expiring", ANSWER))
    assert done.stdout == "short was read\nexpiring was read\n"
    (request,) = map(json.loads, (tmp_path / "short.runs").read_text().splitlines())
    assert request["spec"]["cluster"]["server"].startswith("http://127.0.0.1:")
    assert request["spec"]["interactive"] is False
    assert len((tmp_path / "expiring.runs").read_text().splitlines()) == 2


def test_a_plugin_that_gives_no_token_is_named_as_the_cause(plugin, run):
    done = run(
        plugin("missing", None, installHint="Get it from\nyour admin.")
        | plugin("failing", "echo 'The session has ended.' >&2; exit 3")
        | plugin("garbled", "echo hunter2")
        | plugin("asking", ANSWER, interactiveMode="Always")
        | plugin("stuck", "exec sleep 60"),
        PATIENCE="1",
    )
    assert "missing of context missing is not installed.\nGet it from your admin." in done.stdout
    assert "context failing failed with status 3" in done.stdout
    assert done.stderr == "The session has ended.\n"
    assert "context garbled printed no credentials" in done.stdout
    assert "context asking needs a terminal" in done.stdout
    assert "context stuck did not finish" in done.stdout
    assert "refused" not in done.stdout
    assert "hunter2" not in done.stdout


def test_a_prompt_reaches_the_terminal_although_a_hook_takes_the_output(plugin, run):
    asking = plugin("asking", f'echo Code? >&2; read code; [ "$code" = 42 ] || exit 1\n{ANSWER}')
    screen, device = pty.openpty()
    try:
        os.write(screen, b"42\n")
        assert run(asking, TERMINAL=os.ttyname(device)).stdout == "asking was read\n"
        assert b"Code?" in os.read(screen, 1000)
    finally:
        os.close(screen)
        os.close(device)
