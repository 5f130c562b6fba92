"""A real Gitea on loopback, with the accounts `shop` and `bot`."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager

import urllib3

from fleet import ENV
from programs import program

_SETTINGS = """\
WORK_PATH = {folder}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = OFF
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.origin = f"http://127.0.0.1:{port}"
        self.api_url = f"{self.origin}/api/v1"
        (folder / "app.ini").write_text(_SETTINGS.format(folder=folder, port=port))
        self.command = [program("gitea"), "--config", str(folder / "app.ini")]
        self.env = {**ENV, "HOME": str(folder), "GITEA_WORK_DIR": str(folder)}
        del self.env["GIT_CONFIG_GLOBAL"]
        self._run("migrate")
        for name in ("shop", "bot"):
            account = ["--username", name, "--email", f"{name}@example.com"]
            account += ["--password", os.urandom(8).hex(), "--must-change-password=false"]
            self._run("admin", "user", "create", *account)
        self.owner_token = self.token("shop", "all")

    def token(self, user, scopes):
        options = ["--username", user, "--token-name", scopes, "--scopes", scopes, "--raw"]
        return self._run("admin", "user", "generate-access-token", *options).split()[-1]

    def call(self, method, path, **body):
        """A request by the owner."""
        headers = {"Authorization": f"token {self.owner_token}"}
        answer = urllib3.request(
            method,
            self.api_url + path,
            json=body or None,
            headers=headers,
            retries=False,
            timeout=60,
        )
        assert answer.status < 300, answer.data
        is_json = "json" in answer.headers.get("Content-Type", "")
        return answer.json() if is_json else answer.data.decode()

    def is_up(self):
        try:
            return self.call("GET", "/version")
        except urllib3.exceptions.HTTPError:
            return False

    def _run(self, *args):
        done = subprocess.run([*self.command, *args], env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise TimeoutError("Gitea did not get there in a minute")


@contextmanager
def running(folder):
    gitea = Gitea(folder)
    with (
        (folder / "log.txt").open("w") as log,
        subprocess.Popen([*gitea.command, "web"], env=gitea.env, stdout=log, stderr=log) as process,
    ):
        try:
            wait_until(lambda: process.poll() is not None or gitea.is_up())
            assert process.poll() is None, (folder / "log.txt").read_text()
            yield gitea
        finally:
            process.kill()
