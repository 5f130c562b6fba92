"""Requests to a forge: retries, rate limits and paging, with the token kept to one host."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3 import exceptions

from prunelint import __version__, network
from prunelint.errors import InputError
from prunelint.forge.forges import Forge
from prunelint.report.plain import printable

RETRY_SECONDS = (1, 2, 4)
TIMEOUT = urllib3.Timeout(connect=10, read=30)
_ANSWER_SECONDS = 40  # for one whole response
_OVERALL_SECONDS = 300
_WAIT_SECONDS = 180  # for rate limits, in all
_UNSTATED_WAIT_SECONDS = 60
_RATE_LIMITS = 6
_REDIRECTS = 5
_PAGES = 500

_LINK = re.compile(r'<([^<>]*)>((?:"[^"]*"|[^",<])*)')
_LINK_PARAMETER = re.compile(r'(\w+)(?:\s*=\s*("[^"]*"|[^;]*))?')
_TRY_AGAIN = "Run the job again later."
_CHECK_ADDRESS = "Check --api-url."


class Refused(InputError):
    """The forge answered with a 4xx status."""

    def __init__(self, cause: str, next_step: str, status: int) -> None:
        super().__init__(cause, next_step)
        self.status = status


class Unanswered(InputError):
    """A request got no response, or a 5xx. It may or may not have been carried out."""

    def __init__(self, cause: str, may_be_running: bool) -> None:
        super().__init__(cause, _TRY_AGAIN)
        self.may_be_running = may_be_running


class Api:
    """An authenticated client for a forge's API."""

    def __init__(self, url: str, token: str, forge: Forge) -> None:
        self.url = url
        self._token = token
        self._forge = forge
        header, form = forge.token_header
        self._headers = {
            header: form.format(token=token),
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": f"prunelint/{__version__}",
        }
        try:
            self._pool = _pool(url)
        except ValueError:
            raise InputError(
                "The address of the API or of its proxy is not valid.",
                "Check --api-url and HTTPS_PROXY.",
            ) from None
        self._waits: list[float] = []
        self._deadline = time.monotonic() + _OVERALL_SECONDS

    def request(self, method: str, url: str, body: Any = None) -> Any:
        """Sends a request and returns its JSON. A POST that may have succeeded is not repeated."""
        return self._exchange(method, url, body)[0]

    def items(self, url: str) -> Iterator[Any]:
        """Every item of a list. Only `Link` tells of a next page: Gitea ignores page numbers."""
        for _ in range(_PAGES):
            page, links = self._exchange("GET", url, None)
            if not isinstance(page, list):
                raise self.unexpected()
            yield from page
            if not (link := _next_page(links)):
                return
            url = self._on_own_host(url, link)
        raise InputError(f"{self.url} lists more than {_PAGES} pages.", _CHECK_ADDRESS)

    def unexpected(self) -> InputError:
        """The error for a response that this forge's API would not give."""
        return InputError(
            f"{self.url} does not answer like the API of {self._forge.name}.",
            f"Check --forge and --api-url, which is like https://HOST{self._forge.api_path}.",
        )

    def _exchange(self, method: str, url: str, body: Any) -> tuple[Any, str]:
        for seconds in RETRY_SECONDS if method != "POST" else ():
            try:
                return self._attempt(method, url, body)
            except Unanswered as error:
                if isinstance(error.__context__, network.Overdue):  # not a passing fault
                    raise
                time.sleep(seconds)
        return self._attempt(method, url, body)

    def _attempt(self, method: str, url: str, body: Any) -> tuple[Any, str]:
        redirects = 0
        while True:
            response = self._send(method, url, body)
            status, headers, answer = response.status, response.headers, _json(response)
            if status < 300:
                if answer is None and response.content:  # such as a gateway's login page
                    raise self.unexpected()
                return answer, headers.get("Link", "")
            said = answer.get("message", "") if isinstance(answer, dict) else ""
            cause = f"{self._forge.name} answered {status} to {method} {self._quote(url)}"
            cause += f": {self._quote(said)}" if said else "."
            if status >= 500:
                raise Unanswered(cause, may_be_running=status == 504)
            if _is_rate_limit(response, str(said)):
                self._wait(response)
            elif status >= 400:
                raise Refused(cause, self._advice(status), status)
            elif redirects == _REDIRECTS or (method != "GET" and status not in (301, 307, 308)):
                raise InputError(cause, _CHECK_ADDRESS)
            else:
                redirects += 1
                url = self._on_own_host(url, headers.get("Location", ""))

    def _send(self, method: str, url: str, body: Any) -> network.Response:
        seconds = min(_ANSWER_SECONDS, self._deadline - time.monotonic())
        if seconds <= 0:
            raise InputError(f"{self.url} took more than {_OVERALL_SECONDS} s in all.", _TRY_AGAIN)
        try:
            return network.send(
                *(self._pool, method, url, seconds),
                body=None if body is None else json.dumps(body),
                headers=self._headers,
                timeout=TIMEOUT,
            )
        except exceptions.SSLError as error:
            raise InputError(
                f"No secure connection to {self.url}: {self._quote(error)}",
                "If a private authority signed its certificate, name its file in SSL_CERT_FILE.",
            ) from None
        except exceptions.HTTPError as error:
            raise Unanswered(
                f"No answer to {method} {self._quote(url)}: {self._quote(error)}",
                may_be_running=isinstance(error, exceptions.ReadTimeoutError | network.Overdue),
            ) from None

    def _wait(self, response: network.Response) -> None:
        seconds = _stated_wait(response) or _UNSTATED_WAIT_SECONDS * 2 ** len(self._waits)
        self._waits.append(seconds)
        if sum(self._waits) > _WAIT_SECONDS or len(self._waits) > _RATE_LIMITS:
            raise InputError(
                f"The rate limit of {self._forge.name} holds for another {seconds:.0f} s, "
                "and prunelint waits no longer.",
                _TRY_AGAIN,
            )
        time.sleep(seconds)

    def _on_own_host(self, url: str, reference: str) -> str:
        try:
            url = urljoin(url, reference)
            if _origin(url) == _origin(self.url):
                return url
        except ValueError:
            pass
        raise InputError(
            f"{self.url} points to {self._quote(reference)}, and the token goes to no other host.",
            "If that is the forge's own address, give it in --api-url.",
        )

    def _advice(self, status: int) -> str:
        if status in (401, 403):
            return self._forge.token_advice
        if status == 404:
            return "Check --api-url, --repo and --pr, and that the token may see the repository."
        return "Check that the pull request takes comments: it may be locked or archived."

    def _quote(self, text: object) -> str:
        """Text from the server, made safe to print: it may have echoed the token."""
        return printable(str(text).replace(self._token, "***")[:300])


def _origin(url: str) -> tuple[str | None, str | None, int]:
    # The parser that makes the connection: another might read a different host.
    parts = urllib3.util.parse_url(url)
    return parts.scheme, parts.host, parts.port or (443 if parts.scheme == "https" else 80)


def _pool(url: str) -> urllib3.PoolManager:
    """The connection pool for a URL. A proxy is used for https only: http would show the token."""
    scheme, host, _ = _origin(url)
    proxy = getproxies().get("https")
    is_direct = scheme != "https" or proxy_bypass(host or "")
    options = {"ssl_context": network.trusting()} if scheme == "https" else {}
    return network.pool(None if is_direct else proxy, **options)


def _json(response: network.Response) -> Any:
    try:
        return json.loads(response.content)
    except (ValueError, RecursionError):
        return None


def _next_page(links: str) -> str | None:
    """The target of a `Link` header's `next` relation."""
    for target, parameters in _LINK.findall(links):
        for name, value in _LINK_PARAMETER.findall(parameters.lower()):
            if name == "rel" and "next" in value.strip('" ').split():
                return str(target)
    return None


def _is_rate_limit(response: network.Response, message: str) -> bool:
    """Whether a response is a rate limit. GitHub also answers 403 to a read-only token."""
    said_so = _stated_wait(response) is not None or "rate limit" in message.lower()
    return response.status == 429 or (response.status == 403 and said_so)


def _stated_wait(response: network.Response) -> float | None:
    def number(name: str) -> int | None:
        value = response.headers.get(name, "")
        return int(value) if re.fullmatch(r"[0-9]{1,12}", value) else None

    if seconds := response.retry_after:
        return seconds
    for prefix in ("X-RateLimit", "RateLimit"):
        if number(f"{prefix}-Remaining") == 0 and (reset := number(f"{prefix}-Reset")):
            return max(reset - time.time(), 0) + 1
    return None
