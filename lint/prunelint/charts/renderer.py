"""Renders releases with `helm template`. A chart and its values are not trusted."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Collection, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from prunelint.charts import bounds, cache
from prunelint.charts.archive import Budget
from prunelint.charts.folder import (
    ChartFolder,
    as_yaml,
    calls_lookup,
    local_files,
    may_be_random,
    remote_files,
    write,
)
from prunelint.charts.manifests import Output, is_hook, post_rendered, split
from prunelint.charts.objects import ChartObject, objects_of
from prunelint.charts.program import Helm
from prunelint.flux.helm.inputs import ReleaseInputs
from prunelint.flux.helm.local_chart import LocalChart
from prunelint.flux.helm.remote_chart import RemoteChart
from prunelint.flux.helm.unknown import Unavailable, Unknown
from prunelint.model.objects import Key

T = TypeVar("T")

_AT_ONCE = min(8, os.cpu_count() or 1)
_MOST_KEPT = 200  # charts and renderings, so that a long history does not fill the disk
_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_API_VERSION = r"[A-Za-z0-9][A-Za-z0-9./-]{0,320}"
_REASONS = (
    (rb"missing in charts/", "its chart lacks a dependency"),
    (rb"chart requires kubeVersion", "its chart does not accept this Kubernetes version"),
    (rb"execution error at", "its chart rejects the values"),
    (rb"YAML parse error", "its chart renders invalid YAML"),
)


class Capabilities(NamedTuple):
    """What a chart may know about the cluster. Give the same for both ends of a change."""

    kubernetes_version: str = ""
    """Such as `1.34`. Empty for the one that Helm was built for."""
    api_versions: frozenset[str] = frozenset()
    """`group/version/Kind` or `group/version`, beyond the groups that Helm has built in."""
    post_renders_hooks: bool = False
    """Whether hooks pass through post-renderers, as they do from Flux 2.9."""


class Rendering(NamedTuple):
    """The objects of a release."""

    objects: tuple[ChartObject, ...]
    version: str
    """The version of the chart that was rendered."""
    doubts: tuple[str, ...]
    """Clauses that say why the cluster may have other objects. Empty if there is no such reason."""
    may_be_random: bool = False
    """Whether another rendering may name other objects."""

    @property
    def keys(self) -> frozenset[Key]:
        """The objects, and their claims."""
        return frozenset(key for each in self.objects for key in (each.key, *each.claims))


class Renderer:
    """A context manager that renders releases. Without `helm`, making one raises InputError."""

    def __init__(
        self,
        cache_folder: Path | None = None,
        *,
        offline: bool = False,
        progress: Callable[[str], None] = lambda message: None,
        program: str = "helm",
    ) -> None:
        """`progress` is told of each download and rendering, from any thread, and then ""."""
        self._directory = tempfile.TemporaryDirectory(prefix="prunelint-")
        self._scratch = Path(self._directory.name)
        self._charts = self._scratch / "charts"
        try:
            self._helm = Helm(program, self._scratch)
        except BaseException:
            self._directory.cleanup()
            raise
        self._cache_folder = cache_folder or cache.default_folder()
        self._offline = offline
        self._progress = progress
        self._results: dict[Hashable, Future[Any]] = {}
        self._reading_git = threading.Lock()

    def __enter__(self) -> Renderer:
        return self

    def __exit__(self, *exception: object) -> None:
        self._directory.cleanup()

    def render(
        self,
        inputs: ReleaseInputs,
        cluster: Capabilities,
        origins: Collection[str],
        attempt: int = 1,
    ) -> Rendering | Unknown:
        """A release's objects, or why they are not known. Only `origins` are contacted.

        Helm runs once for the same chart, values and `attempt`.
        """
        if inputs.obstacle:
            return inputs.obstacle
        try:
            return self._render(inputs, cluster, frozenset(origins), attempt)
        except Unavailable as problem:
            return problem.unknown

    def render_all(
        self,
        releases: Sequence[ReleaseInputs],
        cluster: Capabilities,
        origins: Collection[str],
        attempt: int = 1,
    ) -> list[Rendering | Unknown]:
        """`render` for each release, several at a time."""
        if len(self._results) > _MOST_KEPT:
            self._results.clear()
            shutil.rmtree(self._charts, ignore_errors=True)
        try:
            with ThreadPoolExecutor(_AT_ONCE) as pool:
                return list(pool.map(lambda e: self.render(e, cluster, origins, attempt), releases))
        finally:
            if releases:
                self._progress("")

    def _render(
        self, inputs: ReleaseInputs, cluster: Capabilities, named: frozenset[str], attempt: int
    ) -> Rendering:
        arguments = _arguments(inputs, cluster)
        chart = inputs.chart
        assert not isinstance(chart, Unknown)
        folder = self._once((_identity(chart), named), lambda: self._write(chart, named))
        values = as_yaml(inputs.values.data)

        def run() -> Output:
            self._progress(f"Rendering {inputs.release.key.id.label}")
            command, environment = [*arguments, str(folder.path)], self._helm.bare_environment
            result = self._helm.run(command, environment, bounds.RENDER_SECONDS, values)
            if not result.succeeded:
                reasons = (said for sign, said in _REASONS if sign in result.errors)
                raise Unavailable("render-failed", next(reasons, "Helm cannot render its chart"))
            return split(result.output, folder.crds)

        printed = self._once((*arguments, folder.path, inputs.values.digest, attempt), run)
        output = _post_rendered(printed, inputs, cluster)
        doubts = inputs.doubts
        if folder.has_lookup or calls_lookup(values):
            doubts += ("its chart can read the cluster with `lookup`",)
        is_random = folder.may_be_random or may_be_random(values)
        return Rendering(objects_of(output, inputs), folder.version, doubts, is_random)

    def _write(self, chart: LocalChart | RemoteChart, named: frozenset[str]) -> ChartFolder:
        budget = Budget()
        if isinstance(chart, RemoteChart):
            files = remote_files(chart, self._archive(chart, named), budget)
        else:
            with self._reading_git:
                files = local_files(chart, budget)
            for number, dependency in enumerate(chart.contents.downloads):
                archive = files[f"charts/remote-{number}.tgz"] = self._archive(dependency, named)
                budget.spend(len(archive), 1)
        self._charts.mkdir(exist_ok=True)
        return write(files, Path(tempfile.mkdtemp(dir=self._charts)), budget)

    def _archive(self, chart: RemoteChart, named: frozenset[str]) -> bytes:
        def fetch(chart: RemoteChart) -> bytes:
            from prunelint.charts.download import download

            self._progress(f"Downloading {chart.label}")
            return download(self._helm, chart, named)

        return cache.archive_of(chart, self._cache_folder, None if self._offline else fetch)

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        """The result or exception of `make`, which one thread runs while the others wait."""
        mine: Future[T] = Future()
        shared: Future[T] = self._results.setdefault(key, mine)
        if shared is mine:
            try:
                mine.set_result(make())
            except BaseException as error:
                mine.set_exception(error)
        return shared.result()


def _identity(chart: LocalChart | RemoteChart) -> Hashable:
    """What decides a chart's files. Charts that are equal to Flux can differ in it."""
    if isinstance(chart, LocalChart):
        return chart.contents.digest, chart.values_files
    return astuple(chart)


def _arguments(inputs: ReleaseInputs, cluster: Capabilities) -> list[str]:
    if not re.fullmatch(rf"{_LABEL}(\.{_LABEL})*", inputs.name):
        raise Unavailable("invalid", "its release name is not one that Helm accepts")
    if len(inputs.namespace) > 63 or not re.fullmatch(_LABEL, inputs.namespace):
        raise Unavailable("invalid", "its namespace is not a valid name")
    apis = {each for each in cluster.api_versions if re.fullmatch(_API_VERSION, each)}
    apis |= {each.rpartition("/")[0] for each in apis if re.search("/[A-Z]", each)}
    version = cluster.kubernetes_version
    return [
        "template",
        f"--namespace={inputs.namespace}",
        "--values=-",
        "--include-crds",
        "--skip-schema-validation",  # a schema can name a URL or a file to read
        *([f"--kube-version={version}"] if version else []),
        *(f"--api-versions={each}" for each in sorted(apis)),
        "--",
        inputs.name,
    ]


def _post_rendered(output: Output, inputs: ReleaseInputs, cluster: Capabilities) -> Output:
    if not cluster.post_renders_hooks:
        return output._replace(templates=post_rendered(output.templates, inputs))
    every = post_rendered(output.hooks + output.templates, inputs)
    hooks = [each for each in every if is_hook(each)]
    return Output(output.crds, hooks, [each for each in every if not is_hook(each)])
