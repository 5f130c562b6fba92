"""The Git repository that the lab's Flux follows."""

import io
import json
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

from lab.file_server import FILES
from lab.flux_cluster import FluxCluster
from lab.objects import Files, dig, documents
from lab.stand_ins import CHARTS
from tests.fleet import ENV

URL = f"{FILES}/fleet.git"
_ORIGIN = re.compile(rb"(ssh://git@|https://|git@)git\.example\.com(:22)?[:/]shop/fleet(\.git)?/?")
_SAMPLE_KUBECONFIG = b"  value: sample"


def files_at(repository: Path, revision: str, cluster: FluxCluster) -> Files:
    """A commit's files, each `localised`."""
    archive = subprocess.check_output(["git", "archive", revision], cwd=repository, env=ENV)
    files = {}
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        for member in members:
            if member.isfile() and (stream := members.extractfile(member)):
                files[member.name] = localised(stream.read(), cluster)
    return files


def create(cluster: FluxCluster) -> None:
    """Starts the repository again, with no commit."""
    shutil.rmtree(cluster.served / "fleet.git", ignore_errors=True)
    call = ["git", "init", "--quiet", "--bare", "--template=", "--initial-branch=main", "fleet.git"]
    subprocess.run(call, cwd=cluster.served, env=ENV, check=True)


def push(cluster: FluxCluster, files: Files) -> None:
    """Adds a commit with exactly these files to `main`."""
    folder = cluster.served / "fleet.git"
    stream = b"commit refs/heads/main\ncommitter Test <test@example.com> now\ndata 0\n"
    if (folder / "refs/heads/main").exists():
        stream += b"from refs/heads/main^0\ndeleteall\n"
    for path, text in files.items():
        stream += b"M 644 inline %s\ndata %d\n%s\n" % (path.encode(), len(text), text)
    call = ["git", "fast-import", "--quiet", "--date-format=now"]
    subprocess.run(call, input=stream, cwd=folder, env=ENV, check=True)


def localised(text: bytes, cluster: FluxCluster) -> bytes:
    """YAML with the lab's addresses, and a remote cluster behind each sample kubeconfig."""
    text = _ORIGIN.sub(URL.encode(), text.replace(b"https://charts.example.com", CHARTS.encode()))
    if _SAMPLE_KUBECONFIG in text:
        for item in documents({"secret.yaml": text}):
            if dig(item, "stringData", "value") == "sample":
                kubeconfig = cluster.remote(item["metadata"]["name"]).kubeconfig.read_text()
                text = text.replace(
                    _SAMPLE_KUBECONFIG, f"  value: {json.dumps(kubeconfig)}".encode(), 1
                )
    return text
