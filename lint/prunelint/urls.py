"""Normalises repository URLs, and strips credentials from them."""

import re


def without_credentials(text: str) -> str:
    """The text with user names, passwords and tokens removed from its URLs."""
    return re.sub(r"(?<=://)[^/@\s]+@|(?<=[?&]token=)[^&\s]+", "", text)


def repository_of(url: str) -> str:
    """A URL as `host/path`, which is the same for a repository's HTTPS, SSH and scp-like URLs."""
    scheme, _, rest = url.strip().lower().rpartition("://")
    host, path = [*re.split("/" if scheme else "[:/]", rest, maxsplit=1), ""][:2]
    host = host.rpartition("@")[2].partition(":")[0]
    host = re.sub(r"^(ssh|altssh|www)\.", "", host)
    # Azure DevOps and Bitbucket Server add a segment for one protocol only.
    path = re.sub(r"^(v3|scm)/|(?<=/)_git/", "", path.strip("/"))
    return f"{host}/{path.removesuffix('.git')}"
