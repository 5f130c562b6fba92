"""A GitHub Actions job: an event, and a clone of one commit as actions/checkout leaves it."""

import json
import subprocess
import sys

from fleet import ENV, Fleet


class Job:
    def __init__(self, origin, folder, event_name, event, commit="HEAD", ref=None):
        self.commit = origin.git("rev-parse", commit)
        origin.git("config", "uploadpack.allowFilter", "true")
        self.workspace = Fleet(folder / "workspace")
        self.workspace.path.mkdir()
        self.workspace.git("init", "--quiet")
        self.workspace.git("remote", "add", "origin", origin.path.as_uri())
        refspec = f"{self.commit}:{ref}" if ref else self.commit
        self.workspace.git("fetch", "--quiet", "--no-tags", "--depth=1", "origin", refspec)
        self.workspace.git("checkout", "--quiet", "--detach", self.commit)
        self.temp = folder / "temp"
        self.temp.mkdir()
        self.event_path = folder / "event.json"
        self.event_path.write_text(json.dumps(event | {"repository": {"default_branch": "main"}}))
        self._output, self._summary = folder / "output", folder / "summary"
        self.env = {
            "CI": "true",
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(self.event_path),
            "GITHUB_SHA": self.commit,
            "GITHUB_REPOSITORY": "shop/fleet",
            "GITHUB_SERVER_URL": "https://forge.example",
            "GITHUB_OUTPUT": str(self._output),
            "GITHUB_STEP_SUMMARY": str(self._summary),
            "GITHUB_WORKSPACE": str(self.workspace.path),
            "RUNNER_TEMP": str(self.temp),
        }

    @classmethod
    def for_pull_request(cls, origin, folder, number=7, trial_merge=True):
        """From the branch `change` to main."""
        base, head = origin.git("rev-parse", "main", "change").split()
        origin.git("switch", "--quiet", "--detach", base if trial_merge else head)
        if trial_merge:
            origin.git("merge", "--quiet", "--no-ff", "--no-edit", head)
            origin.git("update-ref", f"refs/pull/{number}/merge", "HEAD")
        ends = {"base": {"sha": base, "ref": "main"}, "head": {"sha": head, "ref": "change"}}
        event = {"pull_request": {"number": number, **ends}}
        return cls(origin, folder, "pull_request", event, ref=f"refs/remotes/pull/{number}/merge")

    def run(self, token="", cwd=".", **inputs):
        """The Action's last step."""
        variables = {f"INPUT_{name.upper()}": value for name, value in inputs.items()}
        return subprocess.run(
            [sys.executable, "-I", "-m", "prunelint.cli.action"],
            cwd=self.workspace.path / cwd,
            env={**ENV, **self.env, **variables, "PRUNELINT_TOKEN": token},
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    @property
    def outputs(self):
        return dict(line.split("=", 1) for line in self._output.read_text().splitlines())

    @property
    def summary(self):
        return self._summary.read_text("utf-8")

    @property
    def report(self):
        with open(self.outputs["report"]) as file:
            return json.load(file)

    def files(self):
        """All that is in the workspace, .git included."""
        paths = self.workspace.path.rglob("*")
        return {path: path.is_file() and path.read_bytes() for path in paths}
