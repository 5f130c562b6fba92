"""Normalises repository URLs, and strips from them all that may be a credential."""

import re
from functools import lru_cache

from prunelint.quoting import HIDDEN

_SCHEME = re.compile(r"(?:git::)?[a-zA-Z][a-zA-Z0-9+.-]*://|git::|gh:|git@|")
_DIGEST = re.compile(r"@sha256:[0-9a-f]+\Z")
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)+[/?#]")
_VARIABLE = re.compile(r"\$\{[\w:=./-]+\}")
_ADDRESS = re.compile(r"(?:[\w.-]*|\[[0-9a-fA-F:.]+\])(?::(?:[0-9]+|_))?(?:/[\w./:@%+~-]*)?")
_SCP_ADDRESS = re.compile(r"[\w.-]+(?:[:/][\w./%+~-]*)?")


@lru_cache(maxsize=4096)
def without_credentials(url: str) -> str:
    """A URL's scheme, host and path, without its user, password, query or fragment.

    Where those cannot be told apart, as in a password with `?`, only the scheme is left.
    """
    url = url.strip()
    scheme = match[0] if (match := _SCHEME.match(url)) else ""
    rest = _DIGEST.sub("", url[len(scheme) :])
    # A password may hold `/` and `@`, so only after a plain host is an `@` part of the path.
    user, _, address = ("", "", rest) if _HOST.match(rest) else rest.rpartition("@")
    address = re.split("[?#;&]", address, maxsplit=1)[0]
    form = _ADDRESS if scheme.endswith("://") else _SCP_ADDRESS
    is_safe = not re.search("[?#]", user) and form.fullmatch(_VARIABLE.sub("_", address))
    return scheme + (address if is_safe or not rest else HIDDEN)


@lru_cache(maxsize=4096)
def repository_of(url: str) -> str:
    """A URL as `host/path`, which is the same for a repository's HTTPS, SSH and scp-like URLs."""
    scheme, _, rest = url.strip().lower().rpartition("://")
    host, path = [*re.split("/" if scheme else "[:/]", rest, maxsplit=1), ""][:2]
    host = host.rpartition("@")[2].partition(":")[0]
    host = re.sub(r"^(ssh|altssh|www)\.", "", host)
    # Azure DevOps and Bitbucket Server add a segment for one protocol only.
    path = re.sub(r"^(v3|scm)/|(?<=/)_git/", "", path.strip("/"))
    return f"{host}/{path.removesuffix('.git')}"
