"""Times prunelint as a whole process, and prints each figure beside its target."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from fleets import generate

PRUNELINT = str(Path(sys.executable).with_name("prunelint"))
FLOOR = [sys.executable, "-c", "import click, git, yaml"]
HOME, FLEET = "onedr0p/home-ops", "hmcts/sds-flux-config"
REMOVAL = "45fa022975"
CHECKS = [
    (HOME, REMOVAL, "an app removed", 3.5),
    (HOME, "9fd7460b88", "a README", 2),
    (HOME, "b5d6ce982b", "an image tag", 3.5),
    (FLEET, "71e4ad8693", "16 clusters", 20),
]
SMALL = {"clusters": 1, "kustomizations": 1, "objects": 10}
SIZES = {"kustomizations": 200, "objects": 1000, "clusters": 10}
PEER = ["diff", "ks", "-A", "--path", "kubernetes/flux/cluster", "--branch-orig", "HEAD~1"]


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help=f"holds {HOME} and {FLEET}, or OWNER+NAME")
    parser.add_argument("--peer", default=shutil.which("flux-local"), help="flux-local's path")
    args = parser.parse_args()
    clones = {name: find_clone(parser, args.clones, name) for name in (HOME, FLEET)}
    print("| Work | Seconds | Peak MB | Ratio | Target |\n|---|---|---|---|---|")
    row("The floor", measure(FLOOR), "", "")
    for name, commit, about, target in CHECKS:
        cost, ratio = over_floor(["check", commit], clones[name])
        row(f"`check {commit}` in {name}: {about}", cost, f"{ratio:.1f} x floor", target)
    for commits, target in ((1000, 175), (4000, "memory as above")):
        cost, ratio = over_floor(["audit", f"HEAD~{commits}..HEAD"], clones[HOME], runs=1)
        row(f"`audit` of {commits:,} commits of {HOME}", cost, f"{ratio:.0f} x floor", target)
    for dimension, size in SIZES.items():
        small, large = (generated(dimension, each) for each in (size, size * 10))
        times, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
        ratios = f"{times:.1f} x time, {memory:.1f} x memory"
        row(f"Generated: {size * 10:,} {dimension} against {size:,}", large, ratios, 12)
    if args.peer:
        ours, theirs = against_peer(Path(args.peer).absolute(), clones[HOME])
        row(f"flux-local on {REMOVAL}", theirs, f"{theirs.cpu / ours.cpu:.0f} x our CPU", "75+")


def find_clone(parser, folder, name):
    found = [path for path in (folder / name, folder / name.replace("/", "+")) if path.is_dir()]
    if not found:
        parser.error(f"{folder} has no clone of {name}: clone https://github.com/{name} there")
    return found[0]


def row(work, cost, ratio, target):
    print(
        f"| {work} | {cost.seconds:.2f} | {cost.megabytes:.0f} | {ratio} | {target} |", flush=True
    )


def once(command, directory=None, env=None):
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=directory, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in ((0, 1) if command[0] == PRUNELINT else (0,)):
        sys.exit(f"{' '.join(map(str, command))} failed in {directory}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit
    )


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def measure(command, directory=None, runs=9):
    return median([once(command, directory) for _ in range(runs)])


def over_floor(arguments, directory, runs=9):
    """The two take turns, so that a busy moment weighs on both."""
    pairs = [
        (once([PRUNELINT, *arguments], directory), measure(FLOOR, runs=3)) for _ in range(runs)
    ]
    cost, floor = map(median, zip(*pairs, strict=True))
    return cost, cost.seconds / floor.seconds


def generated(dimension, size):
    shape = SMALL | ({"kustomizations": 20} if dimension == "clusters" else {}) | {dimension: size}
    with tempfile.TemporaryDirectory() as directory:
        generate(directory, **shape)
        return measure([PRUNELINT, "check", "HEAD"], directory, runs=3)


def against_peer(peer, clone):
    """The peer reads the checkout and adds a worktree, so it gets a clone of its own."""
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run(["git", "clone", "-q", "--shared", "-n", clone, directory], check=True)
        subprocess.run(["git", "-C", directory, "checkout", "-q", "--detach", REMOVAL], check=True)
        env = {**os.environ, "PATH": f"{peer.parent}{os.pathsep}{os.environ['PATH']}"}
        return measure([PRUNELINT, "check", REMOVAL], directory), once(
            [peer, *PEER], directory, env
        )


if __name__ == "__main__":
    main()
