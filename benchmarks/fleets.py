"""Generated fleets of any size, whose last commit removes a tenth of the objects."""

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


def generate(directory, clusters, kustomizations, objects):
    """`objects` is the number in each Kustomization. Every other Kustomization has prune off."""
    directory = Path(directory)
    apps = [f"app{number}" for number in range(kustomizations)]
    files = {}
    for cluster in (f"site{number}" for number in range(clusters)):
        entries = [("flux-system", f"clusters/{cluster}")] + [(app, f"apps/{app}") for app in apps]
        for number, (name, path) in enumerate(entries):
            prune = "false" if number % 2 else "true"
            text = KUSTOMIZATION.format(name=name, path=path, prune=prune, cluster=cluster)
            files[f"clusters/{cluster}/{name}.yaml"] = text
    names = [f"worker{number}" for number in range(objects)]
    for app in apps:
        for name in names:
            files[f"apps/{app}/{name}.yaml"] = DEPLOYMENT.format(name=f"{app}-{name}")
    _commit(directory, files | _listings(apps, names))
    _commit(directory, _listings(apps, names[objects // 10 :]))


def _listings(apps, names):
    resources = "".join(f"  - {name}.yaml\n" for name in names)
    return {
        f"apps/{app}/kustomization.yaml": f"namespace: {app}\nresources:\n{resources}"
        for app in apps
    }


def _commit(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    git = ["git", "-C", directory, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "--all"], ["commit", "-qm", "Change"]):
        subprocess.run([*git, *words], check=True)
