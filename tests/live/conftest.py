import json
import os
import subprocess
from importlib import import_module

import pytest
from click.testing import CliRunner

import kube_server
from fleet import ENV
from flux_applied import kustomization, reconciled
from prunelint.errors import InputError


class Site:
    """A repository, and the cluster that follows it."""

    def __init__(self, server, make_fleet, folder, monkeypatch):
        self.server, self.folder = server, folder
        self.kubeconfig = server.kubeconfig(folder / "kubeconfig")
        self._make_fleet, self._monkeypatch = make_fleet, monkeypatch

    def create(self, before=None, **options):
        self.fleet = self._make_fleet(before, **options)
        self._monkeypatch.chdir(self.fleet.path)

    def start(self, before=None, contents=None, **options):
        self.create(before, **options)
        self.reconcile(contents)

    def reconcile(self, contents=None, root=None):
        root = root or kustomization("flux-system/flux-system", "./clusters/prod")
        self.server.apply(*reconciled(self.fleet, root, contents or {}))

    def commit(self, edits):
        return self.fleet.commit(edits)

    def use(self, **options):
        self.kubeconfig = self.server.kubeconfig(self.folder / "other", **options)

    def run(self, name, *args, live=True, env=None):
        """In this process, where the client is imported already. A bug raises."""
        command = getattr(import_module(f"prunelint.cli.{name}"), name)
        unset = [key for key in os.environ if key not in ENV or key.lower().endswith("_proxy")]
        environment = {**ENV, **dict.fromkeys(unset), "KUBECONFIG": self.kubeconfig, **(env or {})}
        words = [*args, *["--live"] * live]
        try:
            done = CliRunner(env=environment, catch_exceptions=False).invoke(
                command, words, standalone_mode=False
            )
        except InputError as error:
            return subprocess.CompletedProcess(words, 2, "", str(error))
        return subprocess.CompletedProcess(words, done.return_value or 0, done.stdout, done.stderr)

    def report(self, *args, **options):
        done = self.run(*args, "--format", "json", **options)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)

    def check(self, *args, **options):
        return self.report("check", "base..HEAD", *args, **options)

    def complaint(self, *args, **options):
        done = self.run("check", "base..HEAD", *args, **options)
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr

    def requests_of(self, action):
        """The addresses that the server's audit log gains."""
        before = len(self.server.requests())
        action()
        return [each["requestURI"] for each in self.server.requests()[before:]]


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with kube_server.running(tmp_path_factory.mktemp("kubernetes")) as running:
        yield running


@pytest.fixture
def site(server, make_fleet, tmp_path, monkeypatch):
    """Fails a test in which the server's audit log shows anything but reads."""
    before = len(server.requests())
    yield Site(server, make_fleet, tmp_path, monkeypatch)
    server.clear()
    assert {each["verb"] for each in server.requests()[before:]} <= {"get", "list"}
