"""Makes what a scenario takes for granted: Namespaces, rights, other people's CRDs, and charts."""

import hashlib
import io
import tarfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from lab.control_plane import ControlPlane
from lab.file_server import FILES
from lab.objects import Object, dig

CHARTS = f"{FILES}/charts"
# One ConfigMap for each release, by which to tell whether the release stayed.
_TEMPLATE = "{apiVersion: v1, kind: ConfigMap, metadata: {name: 'release-{{ .Release.Name }}'}}\n"
_ANY_FIELDS = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
_RBAC = "rbac.authorization.k8s.io"
ACCOUNTS_ARE_ADMINS = {
    "apiVersion": f"{_RBAC}/v1",
    "kind": "ClusterRoleBinding",
    "metadata": {"name": "lab"},
    "roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": "cluster-admin"},
    "subjects": [{"apiGroup": _RBAC, "kind": "Group", "name": "system:serviceaccounts"}],
}


def provide(plane: ControlPlane, items: list[Object]) -> None:
    """Creates each Namespace that the items name, and each CRD that they use and do not declare."""
    for name in sorted({name for item in items for name in _namespaces(item)}):
        plane.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    plane.apply(*_missing_definitions(plane, items))


def publish_charts(folder: Path, items: list[Object], source_api: str) -> list[Object]:
    """Serves each chart that a HelmRelease asks for, and returns HelmRepositories for them."""
    folder.mkdir(exist_ok=True)
    entries: dict[str, list[Object]] = {}
    repositories = set()
    for item in items:
        spec = dig(item, "spec", "chart", "spec")
        if dig(spec, "sourceRef", "kind") == "HelmRepository" and "chart" in spec:
            chart = {
                "apiVersion": "v2",
                "name": spec["chart"],
                "version": spec.get("version", "1.0.0"),
            }
            name, content = "{name}-{version}.tgz".format(**chart), _packaged(chart)
            (folder / name).write_bytes(content)
            entry = chart | {"urls": [name], "digest": hashlib.sha256(content).hexdigest()}
            entries[spec["chart"]] = [
                *(each for each in entries.get(spec["chart"], ()) if each["urls"] != [name]),
                entry,
            ]
            namespace = spec["sourceRef"].get("namespace") or dig(item, "metadata", "namespace")
            repositories.add((namespace or "", spec["sourceRef"]["name"]))
    (folder / "index.yaml").write_text(yaml.safe_dump({"apiVersion": "v1", "entries": entries}))
    return [
        {
            "apiVersion": source_api,
            "kind": "HelmRepository",
            "metadata": {"namespace": namespace, "name": name},
            "spec": {"interval": "1h", "url": CHARTS},
        }
        for namespace, name in sorted(repositories)
        if namespace and "$" not in namespace
    ]


def _namespaces(item: Object) -> Iterator[str]:
    for name in (
        item.get("namespace"),
        dig(item, "metadata", "namespace"),
        dig(item, "spec", "targetNamespace"),
        dig(item, "spec", "storageNamespace"),
    ):
        if isinstance(name, str) and name.replace("-", "").isalnum() and name.islower():
            yield name


def _missing_definitions(plane: ControlPlane, items: list[Object]) -> list[Object]:
    served = {group["name"] for group in plane.get("/apis")["groups"]}
    declared = {(dig(item, "spec", "group"), dig(item, "spec", "names", "kind")) for item in items}
    wanted: dict[tuple[str, str], list[Object]] = {}
    for item in items:
        group, kind = str(item.get("apiVersion")).partition("/")[0], item.get("kind")
        is_foreign = "." in group and group not in served and not group.endswith("config.k8s.io")
        if is_foreign and isinstance(kind, str) and (group, kind) not in declared:
            wanted.setdefault((group, kind), []).append(item)
    return [_definition(group, kind, found) for (group, kind), found in wanted.items()]


def _definition(group: str, kind: str, items: list[Object]) -> Object:
    versions = sorted({item["apiVersion"].partition("/")[2] for item in items})
    is_namespaced = any(dig(item, "metadata", "namespace") for item in items)
    approval = {"api-approved.kubernetes.io": "unapproved, a stand-in"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.{group}", "annotations": approval},
        "spec": {
            "group": group,
            "scope": "Namespaced" if is_namespaced else "Cluster",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [
                {
                    "name": name,
                    "served": True,
                    "storage": name == versions[0],
                    "schema": _ANY_FIELDS,
                }
                for name in versions
            ],
        },
    }


def _packaged(chart: Object) -> bytes:
    buffer, files = (
        io.BytesIO(),
        {"Chart.yaml": yaml.safe_dump(chart), "templates/mark.yaml": _TEMPLATE},
    )
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"{chart['name']}/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()
