"""Generated repositories of any size, each with the change to be timed as its last commit."""

import subprocess
from pathlib import Path

KUSTOMIZATION = """\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec:
  interval: 10m
  path: ./{path}
  prune: {prune}
  sourceRef: {{kind: GitRepository, name: flux-system}}
  postBuild: {{substitute: {{CLUSTER: {cluster}}}}}
"""
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  selector:
    matchLabels: {{app: {name}}}
  template:
    metadata:
      labels: {{app: {name}}}
    spec:
      containers:
        - name: main
          image: example.com/{name}:1.0.0
          env: [{{name: CLUSTER, value: "${{CLUSTER}}"}}]
"""
OBJECT = "---\napiVersion: v1\nkind: {}\nmetadata:\n  name: {}\n  namespace: {}\n"
NAMESPACE = "---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: {}\n"


def fleet(directory, clusters=1, kustomizations=1, objects=10):
    """A fleet that loses a tenth of its objects. Every other Kustomization has prune off.

    `objects` is the number in each Kustomization.
    """
    apps = [f"app{number}" for number in range(kustomizations)]
    files = {}
    for number in range(clusters):
        files |= _cluster(f"site{number}", {app: bool(at % 2) for at, app in enumerate(apps)})
    names = [f"worker{number}" for number in range(objects)]
    for app in apps:
        for name in names:
            files[f"apps/{app}/{name}.yaml"] = DEPLOYMENT.format(name=f"{app}-{name}")
    _commit(directory, files | _listings(apps, names))
    _commit(directory, _listings(apps, names[objects // 10 :]))


def orphans(directory, number, allowed=0):
    """ConfigMaps in one file are orphaned, and an entry of `.prunelint` allows each `allowed`."""
    entry = "- {{rule: prune-disabled, object: ConfigMap/web/item{0}, reason: Reason {0}}}\n"
    settings = "allow:\n" + "".join(map(entry.format, range(allowed)))
    manifests = "".join(OBJECT.format("ConfigMap", f"item{each}", "web") for each in range(number))
    _removal(directory, manifests, prune=False, others={".prunelint": settings} if allowed else {})


def namespaces(directory, number):
    """Namespaces are deleted, each with a ConfigMap that is in it."""
    spaces = [f"space{each}" for each in range(number)]
    manifests = (NAMESPACE.format(each) + OBJECT.format("ConfigMap", "a", each) for each in spaces)
    _removal(directory, "".join(manifests), prune=True)


def monorepo(directory, files, commits):
    """The Service web/web is orphaned, and then only unrelated files are added and edited."""
    _removal(directory, OBJECT.format("Service", "web", "web"), prune=False)
    commit = "commit refs/heads/main\ncommitter Test <test@example.com> 1700000000 +0000\ndata 0"
    lines = ["blob\nmark :1\ndata 0", commit, "from refs/heads/main^0"]
    lines += [f"M 100644 :1 src/part{each // 100}/file{each}.c" for each in range(files)]
    for each in map(str, range(commits)):
        lines += [commit, f"M 100644 inline src/part0/file0.c\ndata {len(each)}\n{each}"]
    stream = "\n".join(lines) + "\n"
    git = ["git", "-C", directory]
    subprocess.run([*git, "fast-import", "--quiet"], input=stream, text=True, check=True)
    subprocess.run([*git, "config", "core.bare", "true"], check=True)


def _removal(directory, manifests, prune, others=()):
    kept = {"apps/web/kept.yaml": OBJECT.format("ConfigMap", "kept", "web"), **dict(others)}
    _commit(directory, _cluster("site", {"web": prune}) | kept | {"apps/web/all.yaml": manifests})
    _commit(directory, {"apps/web/all.yaml": ""})


def _cluster(cluster, prune_by_app):
    entries = [("flux-system", f"clusters/{cluster}", True)]
    entries += [(app, f"apps/{app}", prune) for app, prune in prune_by_app.items()]
    return {
        f"clusters/{cluster}/{name}.yaml": KUSTOMIZATION.format(
            name=name, path=path, prune=str(prune).lower(), cluster=cluster
        )
        for name, path, prune in entries
    }


def _listings(apps, names):
    resources = "".join(f"  - {name}.yaml\n" for name in names)
    return {
        f"apps/{app}/kustomization.yaml": f"namespace: {app}\nresources:\n{resources}"
        for app in apps
    }


def _commit(directory, files):
    for name, text in files.items():
        Path(directory, name).parent.mkdir(parents=True, exist_ok=True)
        Path(directory, name).write_text(text)
    git = ["git", "-C", directory, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    git += ["-c", "gc.auto=0", "-c", "init.defaultBranch=main"]
    for words in (["init", "-q"], ["add", "--all"], ["commit", "-qm", "Change"]):
        subprocess.run([*git, *words], check=True)
