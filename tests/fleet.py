"""A real Git repository to run the product in. fixtures/README.md has the form of an edit."""

import contextlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
import yaml

from prunelint.cli.check import check as check_command
from prunelint.errors import InputError

PROJECT = Path(__file__).resolve().parent.parent
STARTERS = PROJECT / "fixtures" / "starters"
TOOLS = PROJECT / ".venv" / "tools" / "bin"
PRUNELINT = str(Path(sys.executable).with_name("prunelint"))

_AMBIENT = re.compile(
    r"COLUMNS$|CI$|CI_|GIT_|GITHUB_|GITLAB_|GITEA_|FORGEJO_|PRE_COMMIT|PRUNELINT_|KUBE"
)
ENV = {
    **{name: value for name, value in os.environ.items() if not _AMBIENT.match(name)},
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
}

PRUNE_OFF = {"clusters/prod/web.yaml": {"spec": {"prune": False}}}
DROP_SERVICE = {"apps/web/service.yaml": None}

# The starters use the newest APIs. Each of these is what served before the given Flux release.
_OLDER_APIS = [
    ((0, 18), "kustomize.toolkit.fluxcd.io/v1", "v1beta1"),
    ((2, 0), "kustomize.toolkit.fluxcd.io/v1", "v1beta2"),
    ((0, 28), "source.toolkit.fluxcd.io/v1", "v1beta1"),
    ((2, 0), "source.toolkit.fluxcd.io/v1", "v1beta2"),
    ((2, 2), "helm.toolkit.fluxcd.io/v2", "v2beta1"),
    ((2, 3), "helm.toolkit.fluxcd.io/v2", "v2beta2"),
]


class _Utf8Output(io.StringIO):
    encoding = "utf-8"


class Fleet:
    def __init__(self, path, date=None):
        """With a `date`, every commit has it, and so has the same id on each run."""
        self.path = Path(path)
        self._dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} if date else {}

    @classmethod
    def create(cls, path, before=None, starter="flux2", flux=None, init=(), date=None):
        """The starter with the edits `before`, committed on main and tagged `base`."""
        fleet = cls(path, date)
        shutil.copytree(STARTERS / starter, path)
        if flux:
            fleet._use_flux(str(flux))
        fleet.git("init", "--quiet", "--initial-branch=main", *init)
        fleet.git("remote", "add", "origin", "git@git.example.com:shop/fleet.git")
        fleet.edit(before or {})
        shutil.rmtree(fleet.path / "samples", ignore_errors=True)
        fleet.commit(message="Before")
        fleet.git("tag", "base")
        return fleet

    def git(self, *args):
        env = {**ENV, **self._dates}
        done = subprocess.run(["git", *args], cwd=self.path, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().strip()

    def edit(self, edits):
        for name, change in edits.items():
            path = self.path / name
            if change is None:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            elif isinstance(change, dict) and (self.path / change.get("$from", name)).is_dir():
                shutil.copytree(self.path / change["$from"], path)
            else:
                content = self._content(name, change)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)

    def commit(self, edits=None, message="Change"):
        self.edit(edits or {})
        self.git("add", "--all")
        self.git(
            "-c",
            "maintenance.auto=false",
            "commit",
            "--quiet",
            "--allow-empty",
            "--message",
            message,
        )
        return self.git("rev-parse", "HEAD")

    def run(self, *args, env=None, cwd="."):
        """The installed command, as a process."""
        return subprocess.run(
            [PRUNELINT, *args],
            cwd=self.path / cwd,
            env={**ENV, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    def report(self, *args, **options):
        """The JSON report of any command that ends with a verdict."""
        done = self.run(*args, "--format", "json", **options)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)

    def check(self, *args, **options):
        return self.report("check", *args, **options)

    def call(self, *args, command=check_command):
        """A command in this process, which is several times quicker. A bug raises."""
        output, complaint = _Utf8Output(), ""
        with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(output):
            patch.chdir(self.path)
            for name in os.environ.keys() - ENV.keys():
                patch.delenv(name)
            for name in ENV.keys() - os.environ.keys():
                patch.setenv(name, ENV[name])
            if "--charts" in args:
                patch.setenv("PATH", str(TOOLS), prepend=os.pathsep)
            try:
                status = command.main(list(args), standalone_mode=False) or 0
            except InputError as error:
                status, complaint = 2, f"{error.cause}\n{error.next_step}"
            except click.UsageError as error:
                status, complaint = 2, error.format_message()
        return subprocess.CompletedProcess(args, status, output.getvalue(), complaint)

    def verdict(self, *args):
        """The JSON report of `call`."""
        done = self.call(*args, "--format", "json")
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)

    def _content(self, name, change):
        if isinstance(change, bytes):
            return change
        if isinstance(change, str):
            return change.encode()
        if isinstance(change, list):
            return yaml.safe_dump_all(change, sort_keys=False).encode()
        source = self.path / change.get("$from", name)
        text = source.read_text("utf-8") if "$from" in change or source.exists() else ""
        for old, new in change.get("$replace", {}).items():
            assert old in text, f"{name} does not hold {old!r}"
            text = text.replace(old, new)
        if patch := {key: value for key, value in change.items() if key[0] != "$"}:
            document = yaml.load(text, yaml.CSafeLoader)
            text = yaml.safe_dump(_merge(document, patch), sort_keys=False)
        text = text.replace("\n", change.get("$newline", "\n"))
        return text.encode(change.get("$encoding", "utf-8"))

    def _use_flux(self, version):
        if version == "unknown":
            swaps = [("# Flux Version: v2.8.8\n", ""), ("v2.8.8", "latest")]
        else:
            release = tuple(map(int, version.split(".")))
            swaps = [("v2.8.8", f"v{version}")] + [
                (f"{api}\n", f"{api.split('/')[0]}/{older}\n")
                for until, api, older in _OLDER_APIS
                if release < until
            ]
        for path in self.path.rglob("*.yaml"):
            text = path.read_text()
            for old, new in swaps:
                text = text.replace(old, new)
            path.write_text(text)


def _merge(document, patch):
    if not isinstance(patch, dict):
        return patch
    old = document if isinstance(document, dict) else {}
    new = {**old, **{key: _merge(old.get(key), value) for key, value in patch.items()}}
    return {key: value for key, value in new.items() if patch.get(key, True) is not None}


def short(object_id):
    """An id with the long groups of Flux's own kinds left out."""
    return re.sub(r"^(\w+)\.\w+\.toolkit\.fluxcd\.io/", r"\1/", object_id)


def fates(report):
    return {short(item["id"]): item["fate"] for item in report["objects"]}


def rules(report):
    return [(finding["rule"], finding["severity"]) for finding in report["findings"]]
