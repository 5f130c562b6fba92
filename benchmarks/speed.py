"""Times prunelint as a whole process, and prints each figure beside its target."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import fleets

PRUNELINT = str(Path(sys.executable).with_name("prunelint"))
FLOOR = [sys.executable, "-c", "import click, git, yaml"]
HOME, FLEET = "onedr0p/home-ops", "hmcts/sds-flux-config"
REMOVAL = "45fa022975"
TIMES = "\N{MULTIPLICATION SIGN}"
# A repository, the work, its arguments, and the target as a multiple of the floor.
COMMANDS = [
    (HOME, f"{HOME}, apps removed", f"check {REMOVAL}", 2.2),
    (HOME, "There, an image bump", "check b5d6ce982b", 2.2),
    (HOME, "There, a README edit", "check 9fd7460b88", 1.3),
    (HOME, "The same as JSON", "check 9fd7460b88 --format json", 1.3),
    (HOME, "There, 1,000 commits", "audit d9078e4dd5~1000..d9078e4dd5", 35),
    (FLEET, f"{FLEET}, an app removed from 8 of 16 clusters", "check 71e4ad8693", 8),
    (FLEET, "There, an image bump", "check 9a1f4cdc5f", 5),
    (FLEET, "There, 1,000 commits", "audit 9a1f4cdc5f~1000..9a1f4cdc5f", 120),
]
# What grows tenfold, its smaller number, how to generate it, and the target for the time.
GROWTH = [
    ("orphans, half with an `allow` entry", 200, lambda at, n: fleets.orphans(at, n, n // 2), 12),
    ("Namespaces deleted", 200, fleets.namespaces, 12),
    ("orphans in one file", 500, fleets.orphans, 10),
    ("Kustomizations", 200, lambda at, n: fleets.fleet(at, kustomizations=n), 12),
    ("objects in one Kustomization", 1000, lambda at, n: fleets.fleet(at, objects=n), 12),
    ("clusters", 10, partial(fleets.fleet, kustomizations=20), 12),
]
PEER = ["diff", "ks", "-A", "--path", "kubernetes/flux/cluster", "--branch-orig", "HEAD~1"]


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help=f"holds {HOME} and {FLEET}, or OWNER+NAME")
    parser.add_argument("--peer", default=shutil.which("flux-local"), help="flux-local's path")
    parser.add_argument("-k", default="", metavar="TEXT", help="only the rows with this text")
    args = parser.parse_args()
    clones = {name: find_clone(parser, args.clones, name) for name in (HOME, FLEET)}
    with tempfile.TemporaryDirectory() as bytecode:
        # An installed program has its bytecode, which a checkout may lack.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = bytecode
        print("| Work | Seconds | Peak MB | Ratio | Target |\n|---|---|---|---|---|")
        for work, measured, target in rows(clones, args.peer):
            if args.k in work:
                cost, ratio = measured()
                cells = (work, f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}", ratio, str(target))
                print(f"| {' | '.join(cells)} |", flush=True)


def rows(clones, peer):
    """Each row's work, the function that measures it, and its target."""
    yield f'The floor: `python -c "{FLOOR[-1]}"`', lambda: (measure(FLOOR), ""), ""
    for name, work, arguments, target in COMMANDS:
        yield f"{work}: `{arguments}`", partial(over_floor, arguments.split(), clones[name]), target
    yield "100,000 unrelated files: `why` over 300 commits", why_in_a_monorepo, 4
    for what, size, generate, target in GROWTH:
        yield f"{size * 10:,} {what}, against {size:,}", partial(tenfold, generate, size), target
    if peer:
        yield f"flux-local on {REMOVAL}", partial(against_peer, Path(peer), clones[HOME]), ""


def find_clone(parser, folder, name):
    found = [path for path in (folder / name, folder / name.replace("/", "+")) if path.is_dir()]
    if not found:
        parser.error(f"{folder} has no clone of {name}: clone https://github.com/{name} there")
    return found[0]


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


def over_floor(arguments, directory):
    """The two take turns, so that a busy moment weighs on both."""
    runs = 1 if arguments[0] == "audit" else 9
    if runs == 1:
        once([PRUNELINT, "audit", "HEAD~1..HEAD"], directory)  # writes the bytecode
    pairs = [
        (once([PRUNELINT, *arguments], directory), measure(FLOOR, runs=3 if runs > 1 else 9))
        for _ in range(runs)
    ]
    cost, floor = map(median, zip(*pairs, strict=True))
    ratio = cost.seconds / floor.seconds
    return cost, f"{ratio:.{1 if ratio < 20 else 0}f} {TIMES} floor"


@contextmanager
def generated(generate, *sizes):
    """A generated repository. Another process makes it, as a child's peak counts its parent's."""
    with tempfile.TemporaryDirectory() as directory:
        if (child := os.fork()) == 0:
            generate(directory, *sizes)
            os._exit(0)
        if os.waitpid(child, 0)[1]:
            sys.exit("A repository could not be generated.")
        yield directory


def tenfold(generate, size):
    with generated(generate, size) as few, generated(generate, size * 10) as many:
        pairs = []
        while len(pairs) < 3 and sum(large.seconds for _, large in pairs) < 10:
            pairs.append([once([PRUNELINT, "check", "HEAD"], at) for at in (few, many)])
    small, large = map(median, zip(*pairs, strict=True))
    times, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    return large, f"{times:.1f} {TIMES} time, {memory:.1f} {TIMES} memory"


def why_in_a_monorepo():
    with generated(fleets.monorepo, 100_000, 300) as directory:
        check = measure([PRUNELINT, "check", "HEAD"], directory, runs=3)
        why = measure([PRUNELINT, "why", "svc/web", "-n", "web"], directory, runs=3)
    return why, f"{why.megabytes / check.megabytes:.1f} {TIMES} the memory of `check`"


def against_peer(peer, clone):
    """The peer reads the checkout and adds a worktree, so it gets a clone of its own."""
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run(["git", "clone", "-q", "--shared", "-n", clone, directory], check=True)
        subprocess.run(["git", "-C", directory, "checkout", "-q", "--detach", REMOVAL], check=True)
        env = {**os.environ, "PATH": f"{peer.absolute().parent}{os.pathsep}{os.environ['PATH']}"}
        ours = measure([PRUNELINT, "check", REMOVAL], directory)
        theirs = once([peer.absolute(), *PEER], directory, env)
    return theirs, f"{theirs.cpu / ours.cpu:.0f} {TIMES} our CPU time"


if __name__ == "__main__":
    main()
