"""Repository URLs, in all their spellings."""

import re


def without_credentials(text: str) -> str:
    """Text that is safe to print, although a URL in it holds a password or a token."""
    return re.sub(r"(?<=://)[^/@\s]+@|(?<=[?&]token=)[^&\s]+", "", text)


def repository_of(url: str) -> str:
    """The same for the HTTPS, SSH and scp-like URLs of one repository."""
    scheme, _, rest = url.strip().lower().rpartition("://")
    host, path = [*re.split("/" if scheme else "[:/]", rest, maxsplit=1), ""][:2]
    host = host.rpartition("@")[2].partition(":")[0]
    host = re.sub(r"^(ssh|altssh|www)\.", "", host)
    # Azure DevOps and Bitbucket Server add a segment for one protocol only.
    path = re.sub(r"^(v3|scm)/|(?<=/)_git/", "", path.strip("/"))
    return f"{host}/{path.removesuffix('.git')}"
