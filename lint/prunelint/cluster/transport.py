"""The one place that sends a request to a cluster, and it is always a GET."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from threading import Lock
from typing import Any, NamedTuple

import urllib3

from prunelint import __version__, network
from prunelint.cluster.login import Session
from prunelint.errors import InputError
from prunelint.urls import without_credentials

_CONNECT_SECONDS = 4
_FIRST_ANSWER_SECONDS = 4
_ANSWER_SECONDS = 30
_WAIT_SECONDS = 60  # for a busy server, for one request in all
_RETRIES = 10
_USER_AGENT = f"prunelint/{__version__}"
_LOGIN_PROBE = "/api"  # which every user may read


class Answer(NamedTuple):
    """An API server's response: its HTTP status and JSON body."""

    status: int
    content: dict[str, Any]
    """Empty unless the status is 200."""


class Transport:
    """Authenticated GET requests to one API server."""

    def __init__(self, label: str, log_in: Callable[[], Session]) -> None:
        self._log_in = log_in
        self._session = log_in()
        self._accepted: Session | None = None
        self._renewing = Lock()
        self._read_timeout = _FIRST_ANSWER_SECONDS
        self.address = f"{without_credentials(self._session.server)} ({label})"

    def close(self) -> None:
        self._session.pool.clear()

    def get(self, path: str, accept: str = "application/json") -> Answer:
        """The server's answer. A 401 in it comes from an aggregated API, not from the login."""
        session = self._session
        response = self._when_ready(session, path, accept)
        if response.status == 401 and self._is_renewed(session):
            return self.get(path, accept)
        if response.status == 200:
            self._accepted = session
        return Answer(response.status, self._parsed(response.content, response.status))

    def refused(self) -> InputError:
        """The error for credentials that the server rejects."""
        return InputError(
            f"The cluster at {self.address} refused these credentials.",
            f"{self._session.how_to_renew}, or leave out `--live`.",
        )

    def unexpected(self, what: str) -> InputError:
        """The error for a response that a healthy API server would not give."""
        return InputError(
            f"The server at {self.address} {what}.",
            "Check that it is a Kubernetes API server in good health, and try again.",
        )

    def _is_renewed(self, refused: Session) -> bool:
        """Logs in again if credentials that once worked have expired. False if they still work."""
        with self._renewing:
            if self._session is not refused:
                return True
            if self._when_ready(refused, _LOGIN_PROBE, "application/json").status != 401:
                return False
            if self._accepted is not refused:
                raise self.refused()
            self._accepted = None
            self._session = self._log_in()
            return True

    def _when_ready(self, session: Session, path: str, accept: str) -> network.Response:
        """The response, after the waits that a busy server asks for."""
        waits: list[float] = []
        while True:
            response = self._send(session, path, accept)
            if response.status != 429 and not (response.status >= 500 and response.retry_after):
                return response
            waits.append(response.retry_after or 1)
            if sum(waits) > _WAIT_SECONDS or len(waits) > _RETRIES:
                raise InputError(
                    f"The cluster at {self.address} is too busy: it answers {response.status}, "
                    "and prunelint waits no longer.",
                    "Try again later, or leave out `--live`.",
                )
            time.sleep(waits[-1])

    def _send(self, session: Session, path: str, accept: str) -> network.Response:
        try:
            response = network.send(
                *(session.pool, "GET", session.server + path),
                seconds=_CONNECT_SECONDS + self._read_timeout,
                headers={"Accept": accept, "User-Agent": _USER_AGENT, **session.headers},
                timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=self._read_timeout),
            )
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            raise InputError(
                f"The cluster at {self.address} cannot be reached: {_in_words(error)}.",
                "Check the address, your network and any proxy, choose another `--context`, or "
                "leave out `--live`.",
            ) from None
        self._read_timeout = _ANSWER_SECONDS
        return response

    def _parsed(self, data: bytes, status: int) -> dict[str, Any]:
        try:
            content = json.loads(data) if status == 200 else {}
        except ValueError:
            content = None
        if not isinstance(content, dict):
            raise self.unexpected("does not answer in JSON")
        return content


def _in_words(error: BaseException) -> str:
    errors = urllib3.exceptions
    if isinstance(error, errors.NewConnectionError):
        return getattr(error.__cause__, "strerror", None) or "the connection failed"
    if isinstance(error, errors.TimeoutError):
        return "it did not answer in time"
    if isinstance(error, errors.SSLError):
        return f"TLS failed ({error})"
    if isinstance(error, errors.ProxyError):
        return "the proxy does not connect to it"
    if isinstance(error, ValueError):  # its message would quote the token
        return "the address or the token is malformed"
    return "the connection broke"
