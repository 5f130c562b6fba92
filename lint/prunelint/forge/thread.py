"""The comments of one pull request."""

from __future__ import annotations

from typing import Any, NamedTuple
from urllib.parse import quote

from prunelint.errors import InputError
from prunelint.forge.api import Api, Refused
from prunelint.forge.destination import Destination, PullRequestHead
from prunelint.forge.forges import GITEA, GITHUB

_ACTIONS_BOT = "github-actions[bot]"
_REACTION = {"content": "eyes"}


class Comment(NamedTuple):
    """A comment on a pull request."""

    id: int
    author: str | None
    body: str


class Thread:
    """Finds, creates and edits this token's comments on one pull request."""

    def __init__(self, destination: Destination, token: str) -> None:
        self._forge = destination.forge
        self._repository = destination.repository
        self._api = Api(destination.api_url, token, destination.forge)
        wanted = destination.pull_request
        self.number = self._look_up(wanted) if isinstance(wanted, PullRequestHead) else wanted
        self._login = self._own_login()

    def find(self, marker: str) -> Comment | None:
        """The first comment by this token's account that starts with the marker."""
        url = self._url(self._forge.comments_path) + self._forge.list_query
        for comment in map(self._comment, self._api.items(url)):
            if comment.body.startswith(marker) and self._is_own(comment):
                return comment
        return None

    def create(self, body: str) -> None:
        url = self._url(self._forge.comments_path)
        self._comment(self._api.request("POST", url, {"body": body}))  # raises unless it is one

    def edit(self, comment: Comment, body: str) -> None:
        url = self._url(self._forge.edit_path, id=comment.id)
        answer = self._api.request(self._forge.edit_method, url, {"body": body})
        if answer is not None:  # Gitea may answer 204
            self._comment(answer)

    def _url(self, path: str, **values: int) -> str:
        project = quote(self._repository, safe="")
        return self._api.url + path.format(
            repository=self._repository, project=project, number=self.number, **values
        )

    def _comment(self, item: Any) -> Comment:
        author = _field(item, self._forge.author_field, self._forge.login_field)
        number, body = _field(item, "id"), _field(item, "body") or ""
        if not isinstance(number, int) or not isinstance(body, str):
            raise self._api.unexpected()
        return Comment(number, author, body.replace("\r\n", "\n").strip())

    def _look_up(self, branch: PullRequestHead) -> int:
        query = f"state=open&per_page=100&head={quote(branch.label, safe='')}"
        pulls = self._api.items(f"{self._api.url}/repos/{self._repository}/pulls?{query}")
        numbers = [
            _field(pull, "number") for pull in pulls if _field(pull, "head", "sha") == branch.commit
        ]
        if len(numbers) != 1 or not isinstance(numbers[0], int):
            raise InputError(
                f"{len(numbers) or 'No'} open pull requests are at the commit that was checked.",
                "If a later push moved it on, the run for that push comments. Else give --pr N.",
            )
        return numbers[0]

    def _own_login(self) -> str | None:
        """The token's login. None for a token of GitHub or Gitea that may not read `/user`."""
        try:
            user = self._api.request("GET", f"{self._api.url}/user")
        except Refused as refusal:
            if self._forge in (GITHUB, GITEA) and refusal.status == 403:
                return None
            raise
        login = _field(user, self._forge.login_field)
        if not isinstance(login, str):
            raise self._api.unexpected()
        return login

    def _is_own(self, comment: Comment) -> bool:
        author = comment.author
        if self._login is None and self._forge is GITEA:
            self._login = self._reacting_login(comment)
        if self._login is None:
            if author == _ACTIONS_BOT:
                return True
            if not str(author).endswith("[bot]"):
                return False
            self._login = self._app_login()
        return author == self._login

    def _reacting_login(self, comment: Comment) -> str:
        """The login of a Gitea token without `read:user`, from a reaction that it takes back.

        Being allowed to edit the comment would prove nothing: a maintainer may edit anyone's.
        """
        url = f"{self._url(self._forge.edit_path, id=comment.id)}/reactions"
        try:
            login = _field(self._api.request("POST", url, _REACTION), "user", "login")
        except Refused as refusal:
            raise InputError(refusal.cause, "Give the token the scope `read:user` too.") from None
        if not isinstance(login, str):
            raise self._api.unexpected()
        self._api.request("DELETE", url, _REACTION)
        return login

    def _app_login(self) -> str:
        """A GitHub App's login, from GraphQL: the REST API does not give it."""
        url = f"{self._api.url.removesuffix('/v3')}/graphql"
        try:
            answer = self._api.request("POST", url, {"query": "{viewer{login}}"})
        except Refused:
            return _ACTIONS_BOT
        login = _field(answer, "data", "viewer", "login")
        return f"{login.removesuffix('[bot]')}[bot]" if isinstance(login, str) else _ACTIONS_BOT


def _field(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
