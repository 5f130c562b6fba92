"""The one place that sends a request to a cluster, and it is always a GET."""

from __future__ import annotations

import json
from threading import Lock
from typing import Any, NamedTuple

import urllib3
from kubernetes.client.rest import RESTClientObject

from prunelint import __version__
from prunelint.errors import InputError
from prunelint.urls import without_credentials

_CONNECT_SECONDS = 4
_FIRST_ANSWER_SECONDS = 4
_ANSWER_SECONDS = 30
_CONNECTIONS = 8
# Only "too many requests" is tried again. A redirect would take the token elsewhere.
_RETRIES = urllib3.Retry(
    total=3,
    connect=0,
    read=False,
    other=0,
    status_forcelist=[429],
    backoff_factor=0.5,
    respect_retry_after_header=False,
    raise_on_status=False,
)


class Answer(NamedTuple):
    """An API server's response: its HTTP status and JSON body."""

    status: int
    content: dict[str, Any]
    """Empty unless the status is 200."""


class Transport:
    """Authenticated GET requests to one API server."""

    def __init__(self, label: str, configuration: Any) -> None:
        self.address = f"{without_credentials(configuration.host)} ({label})"
        configuration.connection_pool_maxsize = _CONNECTIONS
        self._configuration = configuration
        self._pool = RESTClientObject(configuration).pool_manager
        self._read_timeout = _FIRST_ANSWER_SECONDS
        self._refreshing = Lock()
        if not configuration.verify_ssl:  # as the kubeconfig asks
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)

    def close(self) -> None:
        self._pool.clear()

    def get(self, path: str, accept: str = "application/json") -> Answer:
        headers = {"Accept": accept, "User-Agent": f"prunelint/{__version__}"}
        with self._refreshing:
            for setting in self._configuration.auth_settings().values():
                headers[setting["key"]] = (setting["value"] or "").strip()
        try:
            response = self._pool.request(
                "GET",
                self._configuration.host + path,
                headers=headers,
                timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=self._read_timeout),
                retries=_RETRIES,
                redirect=False,
            )
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            raise InputError(
                f"The cluster at {self.address} cannot be reached: {_in_words(error)}.",
                "Check the address and your network, choose another `--context`, or leave out "
                "`--live`.",
            ) from None
        self._read_timeout = _ANSWER_SECONDS
        if response.status == 401:
            raise self.refused()
        return Answer(response.status, self._parsed(response.data, response.status))

    def refused(self) -> InputError:
        """The error for credentials that the server rejects."""
        return InputError(
            f"The cluster at {self.address} refused these credentials.",
            "Log in again or renew the token, or leave out `--live`.",
        )

    def unexpected(self, what: str) -> InputError:
        """The error for a response that a healthy API server would not give."""
        return InputError(
            f"The server at {self.address} {what}.",
            "Check that it is a Kubernetes API server in good health, and try again.",
        )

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
    if isinstance(error, errors.MaxRetryError) and error.reason:
        error = error.reason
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
