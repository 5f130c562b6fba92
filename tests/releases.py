"""HelmReleases and charts, made in memory."""

import io
import tarfile

from prunelint.flux.helm.inputs import read_inputs
from prunelint.flux.sources.resolve import UnbuiltSource
from prunelint.kustomize.resource import Resource
from prunelint.manifests.place import Place
from prunelint.model.helm_release import read_helm_release
from prunelint.model.inventory import declare
from trees import tree_of

SOURCES = "source.toolkit.fluxcd.io/v1"
IN_GIT = {"chart": "./chart", "sourceRef": {"kind": "GitRepository", "name": "fleet"}}


def declared(kind, name, api_version="v1", **fields):
    metadata = {"name": name, "namespace": "web"}
    data = {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}
    return declare(Resource.of(data, Place("release.yaml", "")), "")


def inputs_of(spec=(), objects=(), files=None, template=(), removed=(), previous=None, tree=None):
    """The inputs of the release web/shop. Its chart is ./chart, unless it says otherwise."""
    spec = {"chart": {"spec": {**IN_GIT, **dict(template)}}, **dict(spec)}
    release = declared("HelmRelease", "shop", "helm.toolkit.fluxcd.io/v2", spec=spec)
    tree = tree or tree_of(files or chart_files())
    return read_inputs(
        read_helm_release(release),
        {each.key: each for each in objects}.get,
        lambda key: tree if key.id.name == "fleet" else UnbuiltSource(None, "", ""),
        lambda key: key.id.name in removed,
        previous,
    )


def from_repository(url, version="1.0.0", name="shop", template=(), **source):
    repository = declared("HelmRepository", "charts", SOURCES, spec={"url": url, **source})
    reference = {"kind": "HelmRepository", "name": "charts"}
    template = {"chart": name, "version": version, "sourceRef": reference, **dict(template)}
    return inputs_of(objects=[repository], template=template)


def from_oci_repository(url, insecure=False, **ref):
    spec = {"url": url, "ref": ref, "insecure": insecure}
    reference = {"chartRef": {"kind": "OCIRepository", "name": "shop"}}
    return inputs_of(reference, [declared("OCIRepository", "shop", SOURCES, spec=spec)])


def manifest(name, kind="ConfigMap", annotations="", rest="", api_version="v1"):
    metadata = f"metadata:\n  name: {name}\n  annotations: {{{annotations}}}\n"
    return f"---\napiVersion: {api_version}\nkind: {kind}\n{metadata}{rest}\n"


def chart_files(template=None, more=(), version="1.0.0", name="shop", folder="chart", about=""):
    files = {
        "Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: {version}\n{about}",
        "templates/all.yaml": manifest(f"{name}-{version}") if template is None else template,
        **dict(more),
    }
    return {f"{folder}/{path}": content for path, content in files.items()}


def archive_of(files, links=()):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as tar:
        for path, content in files.items():
            content = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(path)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
        for path, target in dict(links).items():
            entry = tarfile.TarInfo(path)
            entry.type, entry.linkname = tarfile.SYMTYPE, str(target)
            tar.addfile(entry)
    return packed.getvalue()


def names(rendering):
    return sorted(each.key.id.name for each in rendering.objects)
