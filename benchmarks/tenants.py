"""Times a team's check with --fleet against the fleet's own check, as whole processes."""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

from fleets import DEPLOYMENT, KUSTOMIZATION
from speed import PRUNELINT, median, once

URL = "https://git.example.com/shop/{name}"
SOURCE = """\
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {{name: {name}, namespace: flux-system}}
spec: {{interval: 1m, url: "{url}", ref: {{branch: main}}}}
"""
CLUSTERS, APPS, TENANTS, OBJECTS = 3, 40, 40, 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as directory:
        fleet, team = generate(Path(directory))
        check = [PRUNELINT, "check", "HEAD"]
        commands = {
            "A team removes an object, with `--fleet`": ([*check, "--fleet", fleet], team),
            "The fleet does, with that team's `--clone`": ([*check, "--clone", team], fleet),
            "The fleet does, with no flag": (check, fleet),
        }
        # They take turns, so that a busy moment weighs on all.
        rounds = [[once(*each) for each in commands.values()] for _ in range(runs)]
    print("| Work | CPU seconds | Peak MB | The team's over this | Target |\n|---|---|---|---|---|")
    for number, work in enumerate(commands):
        cost = median([each[number] for each in rounds])
        ratio = statistics.median(each[0].cpu / each[number].cpu for each in rounds)
        compared = f"{ratio:.2f} | 1" if number else "|"
        print(f"| {work} | {cost.cpu:.2f} | {cost.megabytes:.0f} | {compared} |")


def generate(directory):
    """A fleet with apps of its own and tenants, and the first tenant. Each ends in a removal."""
    files = {}
    for cluster in (f"site{number}" for number in range(CLUSTERS)):
        entries = [("flux-system", f"clusters/{cluster}", "fleet")]
        entries += [(f"app{number}", f"apps/app{number}", "") for number in range(APPS)]
        entries += [(f"team{number}", "deploy", f"team{number}") for number in range(TENANTS)]
        for name, path, repository in entries:
            text = KUSTOMIZATION.format(name=name, path=path, prune="true", cluster=cluster)
            if repository:
                text = text.replace("name: flux-system}", f"name: {name}}}")
                text += "---\n" + SOURCE.format(name=name, url=URL.format(name=repository))
            files[f"clusters/{cluster}/{name}.yaml"] = text
    for number in range(APPS):
        files |= app(f"apps/app{number}", f"app{number}", OBJECTS)
    fleet, team = directory / "fleet", directory / "team0"
    commit(fleet, files, app("apps/app0", "app0", OBJECTS - 1))
    commit(team, app("deploy", "team0", OBJECTS), app("deploy", "team0", OBJECTS - 1))
    return fleet, team


def app(path, namespace, objects):
    names = [f"{namespace}-worker{number}" for number in range(objects)]
    listing = f"namespace: {namespace}\nresources:\n" + "".join(f"- {n}.yaml\n" for n in names)
    manifests = {f"{path}/{name}.yaml": DEPLOYMENT.format(name=name) for name in names}
    return manifests | {f"{path}/kustomization.yaml": listing}


def commit(directory, *changes):
    directory.mkdir()
    git = ["git", "-C", directory, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q", "--initial-branch=main"], check=True)
    subprocess.run([*git, "remote", "add", "origin", URL.format(name=directory.name)], check=True)
    for files in changes:
        for name, text in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(text)
        subprocess.run([*git, "add", "--all"], check=True)
        subprocess.run([*git, "commit", "-qm", "Change"], check=True)


if __name__ == "__main__":
    main()
