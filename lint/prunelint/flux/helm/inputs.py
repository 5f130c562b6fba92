"""All that decides what a HelmRelease renders: its name, chart, values and post-renderers."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from prunelint.files import Tree, clean
from prunelint.flux.helm.local_chart import LocalChart, read_local_chart
from prunelint.flux.helm.remote_chart import RemoteChart, of_oci_repository, origin_of
from prunelint.flux.helm.unknown import Unavailable, Unknown, digest_of
from prunelint.flux.helm.values import Values, compose, merged
from prunelint.flux.sources.resolve import UnbuiltSource
from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.identity import has_variable
from prunelint.model.helm_release import HelmRelease, shortened
from prunelint.model.kinds import source_key, spec_of
from prunelint.model.objects import SOURCE_GROUP, Declared, Key, LookUp

Artifact = Callable[[Key], Tree | UnbuiltSource]


@dataclass(frozen=True)
class ReleaseInputs:
    """A release as helm-controller gives it to Helm. Two are equal if no upgrade would follow.

    What Git does not show is an `Unknown`, so that an edit beside it, or to it, is still seen.
    """

    name: str
    namespace: str
    chart: LocalChart | RemoteChart | Unknown
    values: Values
    post_rendering: str = field(repr=False)
    """A digest of `post_renderers` and `common_metadata`."""
    release: HelmRelease = field(compare=False, repr=False)

    @property
    def post_renderers(self) -> list[Any]:
        return sequence(self._spec, "postRenderers")

    @property
    def common_metadata(self) -> dict[str, Any]:
        return mapping(self._spec, "commonMetadata")

    @property
    def installs_crds(self) -> bool:
        """Whether an install or an upgrade applies the chart's `crds/` folder."""
        skips = dig(self._spec, "install", "skipCRDs") is True
        on_install = text(self._spec, "install", "crds") or ("Skip" if skips else "Create")
        return on_install != "Skip" or text(self._spec, "upgrade", "crds") not in ("", "Skip")

    @property
    def obstacle(self) -> Unknown | None:
        """Why the release cannot be rendered from Git, or None."""
        if isinstance(self.chart, Unknown):
            return self.chart
        if has_variable(self.name + self.namespace):
            return Unknown("hidden-values", "its name or namespace holds a variable not in Git")
        return next(iter(self.values.missing), None)

    @property
    def downloads(self) -> tuple[RemoteChart, ...]:
        """The chart if it is remote, or else its remote dependencies."""
        if isinstance(self.chart, LocalChart):
            return self.chart.contents.downloads
        return (self.chart,) if isinstance(self.chart, RemoteChart) else ()

    @property
    def doubts(self) -> tuple[str, ...]:
        """Clauses that say why the cluster may render something else than these inputs do."""
        found = [
            f"{chart.label} is not one version" for chart in self.downloads if not chart.is_pinned
        ]
        found += [each.message for each in self.values.guessed]
        if self.values.variables:
            found.append("a value is a variable that is not in Git")
        if _preserves_values(self._spec):
            found.append("`preserveValues` keeps the values and defaults of earlier releases")
        return tuple(found)

    @property
    def _spec(self) -> dict[str, Any]:
        return spec_of(self.release.declared)


def read_inputs(
    release: HelmRelease,
    look_up: LookUp,
    artifact: Artifact,
    has_left: Callable[[Key], bool] = lambda key: False,
    previous: ReleaseInputs | None = None,
) -> ReleaseInputs:
    """The inputs of a release.

    `has_left` says whether the change removes an object from Git. `previous` is the same release
    before the change, whose values `preserveValues` keeps.
    """
    spec = spec_of(release.declared)
    chart: LocalChart | RemoteChart | Unknown
    try:
        chart = _chart(release, look_up, artifact)
    except Unavailable as problem:
        chart = problem.unknown
    values = compose(release, look_up, has_left)
    if previous and _preserves_values(spec):
        old = previous.values
        hidden = [each for each in old.missing if each.code != "blocked"]
        values = Values(
            merged(old.data, values.data),
            tuple(dict.fromkeys((*values.missing, *hidden))),
            tuple(dict.fromkeys((*values.guessed, *old.guessed))),
        )
    return ReleaseInputs(
        shortened(release.release.name),
        release.release.target_namespace or "default",
        chart,
        values,
        digest_of([sequence(spec, "postRenderers"), mapping(spec, "commonMetadata")]),
        release,
    )


def origins_named(objects: Iterable[Declared], releases: Iterable[ReleaseInputs]) -> frozenset[str]:
    """The hosts, as `scheme://host[:port]`, that these sources and releases' charts name."""
    found = {chart.origin for release in releases for chart in release.downloads}
    for each in objects:
        if each.key.kind in (("HelmRepository", SOURCE_GROUP), ("OCIRepository", SOURCE_GROUP)):
            spec = spec_of(each)
            found.add(origin_of(text(spec, "url"), spec.get("insecure") is True))
    return frozenset(filter(None, found))


def _preserves_values(spec: dict[str, Any]) -> bool:
    return dig(spec, "upgrade", "preserveValues") is True


def _chart(release: HelmRelease, look_up: LookUp, artifact: Artifact) -> LocalChart | RemoteChart:
    source, spec = release.chart_source, spec_of(release.declared)
    template = {} if spec.get("chartRef") else mapping(spec, "chart", "spec")
    if source.id.kind == "HelmChart":
        template = _source_spec(source, look_up, {})
        source = source_key(source, template.get("sourceRef"))
    name, version = text(template, "chart"), text(template, "version") or "*"
    listed = [text(template, "valuesFile"), *map(text, sequence(template, "valuesFiles"))]
    values_files = tuple(filter(None, listed))
    may_lack = template.get("ignoreMissingValuesFiles") is True
    asked = {"chart": name, "version": version, "valuesFiles": values_files}
    if source.id.kind == "OCIRepository":
        return _resolved(of_oci_repository(_source_spec(source, look_up, asked)))
    if source.id.kind == "HelmRepository":
        repository = _source_spec(source, look_up, asked)
        chart = RemoteChart(
            text(repository, "url").rstrip("/"),
            name,
            version,
            is_plain_http=repository.get("insecure") is True,
            values_files=values_files,
            ignores_missing_values_files=may_lack,
        )
        return _resolved(chart)
    tree = artifact(source)
    if isinstance(tree, UnbuiltSource) or has_variable(name):
        written = spec_of(look_up(source))
        message = f"its chart is in {source.id.label}, at a revision or path that is not at hand"
        raise Unavailable("unknown-chart", message, asked, written.get("url"), written.get("ref"))
    # Without a template the artifact is the chart, and its digest is part of the version.
    follows_edits = not template or text(template, "reconcileStrategy") == "Revision"
    return read_local_chart(tree, clean(name), follows_edits, values_files, may_lack)


def _source_spec(key: Key, look_up: LookUp, asked: dict[str, Any]) -> dict[str, Any]:
    if spec := spec_of(look_up(key)):
        return spec
    message = f"its chart comes from {key.id.label}, which is not in Git"
    raise Unavailable("unknown-chart", message, str(key.id), asked)


def _resolved(chart: RemoteChart) -> RemoteChart:
    written = (chart.repository, chart.name, chart.version, chart.tag, chart.digest)
    if has_variable("".join(written)):
        message = "its chart's address or version holds a variable that is not in Git"
        raise Unavailable("unknown-chart", message, written, chart.values_files)
    return chart
