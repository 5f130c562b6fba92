"""The configuration as typed records."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from prunelint.files import Tree, clean, matching_directories, name_matches
from prunelint.records.check import FailOn

RuleLevel = Literal["error", "warning", "note", "off"]


class ClusterSettings(NamedTuple):
    """The settings for the clusters that `path` matches, or the defaults for all clusters."""

    path: str = ""
    flux_version: str | None = None
    kubernetes_version: str | None = None
    context: str | None = None
    sources: Mapping[str, str] = {}
    """The folder that each `Kind/namespace/name` is built from."""
    variables: Mapping[str, str] = {}
    prune: bool | None = None
    holds_data: tuple[str, ...] = ()
    """Patterns of kinds, or of object ids, that hold data beside those known to."""
    rules: Mapping[str, RuleLevel] = {}
    fail_on: FailOn | None = None

    def says_holds_data(self, object_id: str) -> bool:
        """Whether `holds-data` names the object `Kind.group/namespace/name`, or its kind."""
        kind = object_id.partition("/")[0]
        return any(
            _id_matches(object_id if "/" in pattern else kind, pattern)
            for pattern in self.holds_data
        )

    def over(self, other: ClusterSettings) -> ClusterSettings:
        """These settings, with `other` filling in whatever they leave unset."""
        return ClusterSettings(
            self.path or other.path,
            self.flux_version or other.flux_version,
            self.kubernetes_version or other.kubernetes_version,
            self.context or other.context,
            {**other.sources, **self.sources},
            {**other.variables, **self.variables},
            other.prune if self.prune is None else self.prune,
            (*other.holds_data, *self.holds_data),
            {**other.rules, **self.rules},
            self.fail_on or other.fail_on,
        )


class Allowance(NamedTuple):
    """Permission for a rule's findings to pass, perhaps limited to objects, clusters or a date."""

    rule: str
    reason: str
    object: str | None = None
    cluster: str | None = None
    expires: date | None = None
    line: int | None = None
    """Its line in the configuration file, if that is where it is from."""
    commit: str | None = None
    """If it names no object, the commit whose message holds it. It does not reach later ones."""
    left_by: str | None = None
    """The id, or its start, of the one commit whose leftovers it is limited to."""

    def covers(self, cluster: str, object_id: str | None) -> bool:
        """Whether its patterns match. The rule and the date are not looked at."""
        if self.cluster is not None and not _matches(clean(cluster), clean(self.cluster)):
            return False
        if self.object is None or object_id is None:
            return self.object is None
        return _id_matches(object_id, self.object)


class Settings(NamedTuple):
    """The content of the configuration file."""

    file: str | None = None
    fail_on: FailOn | None = None
    defaults: ClusterSettings = ClusterSettings()
    clusters: tuple[ClusterSettings, ...] = ()
    rules: Mapping[str, RuleLevel] = {}
    allow: tuple[Allowance, ...] = ()
    audit_fail_on: FailOn | None = None

    def levels(self, cluster: str) -> Mapping[str, RuleLevel]:
        """The rules' levels in one cluster."""
        return {**self.rules, **self.for_cluster(cluster).rules}

    def for_cluster(self, name: str) -> ClusterSettings:
        """One cluster's settings: the defaults, overridden by the entries that match it.

        An entry that names the cluster wins over a pattern, and a later entry over an earlier one.
        """
        path = clean(name)
        matching = [entry for entry in self.clusters if _path_matches(path, clean(entry.path))]
        settings = self.defaults
        for entry in sorted(matching, key=lambda entry: clean(entry.path) == path):
            settings = entry.over(settings)
        return settings._replace(path=path)

    def declared_roots(self, tree: Tree) -> list[str]:
        """The directories that `clusters` names or matches."""
        patterns = dict.fromkeys(clean(entry.path) for entry in self.clusters)
        return sorted(
            {path for pattern in patterns for path in matching_directories(tree, pattern)}
        )


def spellings(object_id: str) -> tuple[str, str]:
    """An id with and without its API group. A pattern may match either."""
    kind, slash, rest = object_id.partition("/")
    return object_id, kind.partition(".")[0] + slash + rest


def _id_matches(object_id: str, pattern: str) -> bool:
    return any(_matches(text, pattern) for text in spellings(object_id))


def _matches(text: str, pattern: str) -> bool:
    # fnmatch never goes back over a `*` that it has passed, so no pattern can stall it.
    return text == pattern or fnmatchcase(text, pattern)


def _path_matches(path: str, pattern: str) -> bool:
    if not path or not pattern:
        return path == pattern
    names, parts = path.split("/"), pattern.split("/")
    return len(names) == len(parts) and all(map(name_matches, names, parts))
