import itertools

import pytest
import urllib3

from actions_job import Job
from fleet import DROP_SERVICE, PRUNE_OFF
from gitea_server import running, wait_until
from prunelint.report import json as json_format
from records import MARKUP, filled_with
from rendered import Page

_numbers = itertools.count()


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with running(tmp_path_factory.mktemp("gitea")) as server:
        server.bot_token = server.token("bot", "write:issue,read:user")
        yield server


class PullRequest:
    """Number 1 of a new repository. It orphans a Service."""

    def __init__(self, gitea, fleet, private=False):
        self.gitea, self.fleet = gitea, fleet
        name = f"fleet{next(_numbers)}"
        self.repository = gitea.call("POST", "/user/repos", name=name, private=private)
        self.name = self.repository["full_name"]
        fleet.git("switch", "--quiet", "--create", "change")
        self.push(DROP_SERVICE)
        # Gitea takes a moment to notice the first push.
        wait_until(lambda: not gitea.call("GET", f"/repos/{self.name}")["empty"])
        self.call("POST", "pulls", title="Change", base="main", head="change")

    def call(self, method, path, **body):
        return self.gitea.call(method, f"/repos/{self.name}/{path}", **body)

    def push(self, edits):
        self.fleet.commit(edits)
        url = self.repository["clone_url"].replace("//", f"//shop:{self.gitea.owner_token}@")
        self.fleet.git("push", "--quiet", url, "main", "change")

    def comment(self, *args, token=None):
        where = ["--forge=gitea", f"--api-url={self.gitea.api_url}", f"--repo={self.name}"]
        env = {"GITEA_TOKEN": token or self.gitea.bot_token}
        return self.fleet.run("comment", *args, *where, "--pr=1", env=env)

    def comments(self):
        return self.call("GET", "issues/1/comments")

    def page(self, body):
        html = self.gitea.call("POST", "/markdown", Text=body, Mode="comment", Context=self.name)
        return Page(html)


@pytest.fixture
def pull(gitea, make_fleet):
    return PullRequest(gitea, make_fleet(PRUNE_OFF))


def test_the_same_comment_is_posted_updated_and_resolved(pull):
    pasted = pull.call("POST", "issues/1/comments", body="<!-- prunelint:1 key=default -->")
    done = pull.comment("main...change")
    assert done.returncode == 1, done.stderr
    _, first = pull.comments()
    assert first["user"]["login"] == "bot"
    assert "1 orphaned. 1 error." in first["body"]
    (link,) = [link for link in pull.page(first["body"]).links if "/src/commit/" in link]
    assert urllib3.request("GET", link, redirect=False).status == 200
    assert "is up to date" in pull.comment("main...change").stderr

    pull.push({"apps/web/deployment.yaml": {"metadata": {"name": "other"}}})
    assert pull.comment("main...change").returncode == 1
    assert "2 orphaned. 1 error." in pull.comments()[1]["body"]

    pull.fleet.git("restore", "--source=main", "apps")
    pull.push({})
    assert pull.comment("main...change").returncode == 0
    others, last = pull.comments()
    assert (others["body"], last["id"]) == (pasted["body"], first["id"])
    assert "resolved" in last["body"]


def test_untrusted_text_links_to_nothing(pull, tmp_path):
    pull.call("POST", "issues", title="Another")
    text = " ".join(["@shop", "#2", f"{pull.name}#2", pull.fleet.git("rev-parse", "HEAD"), *MARKUP])
    report = tmp_path / "report.json"
    report.write_text(json_format.render(filled_with(text)._replace(base=None)))
    assert pull.comment(f"--report={report}").returncode == 1
    page = pull.page(pull.comments()[0]["body"])
    assert [link for link in page.links if not link.startswith("#")] == []
    assert page.tags.count("details") == 1
    assert not pull.call("GET", "issues/2/timeline")
    assert len(pull.page("@shop #2").links) == 2  # so this Gitea would have linked them


def test_the_action_fetches_a_private_repository_with_its_token(gitea, make_fleet, tmp_path):
    pull = PullRequest(gitea, make_fleet(PRUNE_OFF), private=True)
    job = Job.for_pull_request(pull.fleet, tmp_path, number=1, trial_merge=False)
    job.workspace.git("remote", "set-url", "origin", pull.repository["clone_url"])
    job.env |= {"GITHUB_API_URL": gitea.api_url, "GITHUB_REPOSITORY": pull.name}

    # The token is for the job's server, which at first is not the remote's.
    done = job.run(token=gitea.owner_token)
    assert done.returncode == 2
    assert "Could not fetch" in done.stdout

    job.env["GITHUB_SERVER_URL"] = gitea.origin
    done = job.run(token=gitea.owner_token, comment="true")
    assert done.returncode == 1, done.stdout
    assert "1 orphaned. 1 error." in pull.comments()[0]["body"]
    assert gitea.owner_token not in done.stdout + done.stderr

    # Credentials that the checkout kept are used instead.
    header = f"Authorization: token {gitea.owner_token}"
    job.workspace.git("config", f"http.{gitea.origin}/.extraheader", header)
    assert job.run(token="wrong").returncode == 1

    # Also where actions/checkout v6 keeps them: in a file that only this clone includes.
    job.workspace.git("config", "--unset", f"http.{gitea.origin}/.extraheader")
    kept = tmp_path / "credentials.config"
    job.workspace.git("config", f"--file={kept}", f"http.{gitea.origin}/.extraheader", header)
    job.workspace.git("config", f"includeIf.gitdir:{job.workspace.path}/.git.path", str(kept))
    assert job.run(token="wrong").returncode == 1


def test_a_token_without_read_user_keeps_one_comment_and_edits_no_other(pull):
    pull.call("PUT", "collaborators/bot", permission="write")  # so it may edit anyone's
    pasted = pull.call("POST", "issues/1/comments", body="<!-- prunelint:1 key=default -->")
    token = pull.gitea.token("bot", "write:issue")
    assert "Commented" in pull.comment("main...change", token=token).stderr
    assert "Updated" in pull.comment("main...main", token=token).stderr
    others, own = pull.comments()
    assert (others["body"], own["user"]["login"]) == (pasted["body"], "bot")
    assert not pull.call("GET", f"issues/comments/{pasted['id']}/reactions")
