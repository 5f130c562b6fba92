"""Downloads a chart with `helm pull`, through the gate and with the user's own logins."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

from prunelint.charts import bounds, hosts
from prunelint.charts.folder import as_yaml
from prunelint.charts.gate import TIMED_OUT, Gate
from prunelint.charts.index import locate
from prunelint.charts.program import Helm
from prunelint.flux.helm.remote_chart import RemoteChart, origin_of
from prunelint.flux.helm.unknown import Unavailable
from prunelint.manifests.fields import mapping, sequence, text
from prunelint.manifests.reader import parse

_REASONS = (
    (rb"\b40[13]\b|unauthorized|denied|credential", "needs a login (`helm registry login`) for"),
    (rb"\b404\b|not found|could not locate|unable to locate", "does not have"),
    (rb"x509|certificate", "has no trusted certificate, for"),
)


def download(helm: Helm, chart: RemoteChart, named: Collection[str]) -> bytes:
    """A chart's archive, from a host in `named`. Raises Unavailable."""
    origin = hosts.require(chart.origin, named)
    with tempfile.TemporaryDirectory(prefix="prunelint-") as name, Gate(named) as gate:
        scratch = Path(name)
        if chart.repository.lower().startswith("oci://"):
            arguments = _from_registry(chart)
        else:
            login = _login(helm, chart)
            version, url = locate(chart, login, gate)
            if url.startswith("oci://"):
                origin = hosts.require(origin_of(url), named)
                arguments = [f"--version={version}", "--", url]
            else:
                arguments = _from_repository(chart, login, url, scratch)
        (pulled := scratch / "pulled").mkdir()
        # Helm goes to loopback directly, where the gate cannot notice silence.
        is_direct = re.fullmatch(r"\w+://(localhost|127\.[0-9.]+|\[::1\])(:[0-9]+)?", origin)
        seconds = min(gate.seconds_left, bounds.SILENT_SECONDS) if is_direct else gate.seconds_left
        command = ["pull", f"--destination={pulled}", *arguments]
        try:
            result = helm.run(command, _environment(scratch, gate), seconds)
        except Unavailable:
            raise gate.stopped_by or Unavailable("download-failed", TIMED_OUT) from None
        if result.succeeded and (saved := next(pulled.iterdir(), None)):
            with saved.open("rb") as archive:
                return archive.read(bounds.ARCHIVE_BYTES + 1)
        reasons = (said for signs, said in _REASONS if re.search(signs, result.errors.lower()))
        message = f"{origin} {next(reasons, 'did not give')} {chart.label}"
        raise gate.stopped_by or Unavailable("download-failed", message)


def _from_registry(chart: RemoteChart) -> list[str]:
    options = ["--plain-http"] if chart.is_plain_http else []
    url = f"{chart.repository}/{chart.name}"
    if chart.digest:
        return [*options, "--", f"{url}@{chart.digest}"]
    if chart.tag and not re.match(r"v?[0-9]+(\.[0-9]+){0,2}($|[-_])", chart.tag):
        raise Unavailable("download-failed", f"Helm pulls versions, not tags such as {chart.tag}")
    version = chart.version or chart.tag.replace("_", "+")
    if re.fullmatch(r"v?[0-9]+(\.[0-9]+)?", chart.version):
        version += ".x"  # a range to Flux, but a tag to Helm
    return [*options, f"--version={version}", "--", url]


def _from_repository(chart: RemoteChart, login: Any, url: str, scratch: Path) -> list[str]:
    """Gives Helm an index of the one checked URL, and the login without a command line."""
    repository = {**mapping(login), "name": "checked", "url": chart.repository}
    entry = {"apiVersion": "v2", "name": "chart", "version": "1.0.0", "urls": [url]}
    index = {"apiVersion": "v1", "entries": {"chart": [entry]}}
    (scratch / "repositories.yaml").write_bytes(as_yaml({"repositories": [repository]}))
    (scratch / "checked-index.yaml").write_bytes(as_yaml(index))
    return ["--", "checked/chart"]


def _login(helm: Helm, chart: RemoteChart) -> Any:
    """The repository as the user gave it to `helm repo add`, or None."""
    said = helm.run(["env", "HELM_REPOSITORY_CONFIG"], os.environ, bounds.RENDER_SECONDS)
    try:
        documents = parse(Path(os.fsdecode(said.output.strip())).read_bytes()).documents
    except OSError:
        return None
    added = (each for document in documents for each in sequence(document, "repositories"))
    return next((each for each in added if text(each, "url").rstrip("/") == chart.repository), None)


def _environment(scratch: Path, gate: Gate) -> dict[str, str]:
    own = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    return own | {
        "HTTP_PROXY": gate.url,
        "HTTPS_PROXY": gate.url,
        "KUBECONFIG": "/dev/null",
        "HELM_PLUGINS": str(scratch / "plugins"),
        "HELM_REPOSITORY_CONFIG": str(scratch / "repositories.yaml"),
        "HELM_REPOSITORY_CACHE": str(scratch),
        "HELM_CONTENT_CACHE": str(scratch / "content"),
    }
