"""The ref that a source follows, by the precedence that source-controller gives its fields."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from prunelint.manifests.fields import dig, text
from prunelint.model.elsewhere import OF_THE_SOURCE
from prunelint.model.objects import Key
from prunelint.quoting import shown
from prunelint.urls import repository_of, without_credentials

_FILTERS = ("ignore", "sparseCheckout", "include", "bucketName", "prefix")


class Ref(NamedTuple):
    """What a source fetches. A `pin` is a commit id, or a full ref name other than a branch."""

    kind: Literal["branch", "pin", "semver", "tag", "digest"]
    name: str
    of_an_artifact: bool = False
    """Whether it is an OCI artifact's, which only convention ties to a commit."""

    @property
    def label(self) -> str:
        name = shown(self.name.removeprefix("refs/tags/"))
        if self.kind == "pin" and not self.name.startswith("refs/tags/"):
            return name if self.name.startswith("refs/") else f"the commit {name}"
        nouns = {"branch": "the branch", "semver": "a tag in the range", "digest": "the digest"}
        return f"{nouns.get(self.kind, 'the tag')} {name}"


def ref_of(kind: str, spec: Any) -> Ref:
    """The ref of a GitRepository, or of a source of another kind."""
    semver = text(spec, "ref", "semver")
    if kind == "GitRepository":
        if branch := branch_of(spec):
            return Ref("branch", branch)
        return Ref("pin", pin) if (pin := _pin_of(spec)) else Ref("semver", semver)
    if digest := text(spec, "ref", "digest"):
        return Ref("digest", digest, True)
    tag = text(spec, "ref", "tag") or "latest"
    return Ref("semver", semver, True) if semver else Ref("tag", tag, True)


def branch_of(source_spec: Any) -> str:
    """The branch that a GitRepository follows, or "" if it is pinned."""
    if _pin_of(source_spec) or text(source_spec, "ref", "semver"):
        return ""
    name = text(source_spec, "ref", "name").removeprefix("refs/heads/")
    return name or text(source_spec, "ref", "branch") or "master"


def tags_of(source_spec: Any) -> str:
    """The semver range or the tag that a GitRepository follows, or "" if it follows neither."""
    if text(source_spec, "ref", "commit"):
        return ""
    is_named = text(source_spec, "ref", "name")
    return _pin_of(source_spec) or ("" if is_named else text(source_spec, "ref", "semver"))


def _pin_of(source_spec: Any) -> str:
    commit, name, semver, tag = (
        text(source_spec, "ref", field) for field in ("commit", "name", "semver", "tag")
    )
    if commit or name:
        return commit or (name if name.startswith("refs/tags/") else "")
    return f"refs/tags/{tag}" if tag and not semver else ""


def choice_of_files(source: Key, spec: Any) -> frozenset[str]:
    """A signature for each setting that chooses a source's files, but for its version."""
    fields = {name: dig(spec, name) or "" for name in _FILTERS}
    fields["url"] = repository_of(without_credentials(text(spec, "url")))
    fields["ref"] = branch_of(spec) if source.id.kind == "GitRepository" else ""
    return frozenset(f"{OF_THE_SOURCE}{name}={value}" for name, value in fields.items())
