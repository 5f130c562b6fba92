"""Measures the CPU time that `--charts` adds to a check, beside that of Helm itself."""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from speed import PRUNELINT, find_clone, once

REPOSITORY = "billimek/k8s-gitops"
COMMITS = {
    "4bd6c5a582": "no release changes",
    "4ba978e21b": "values that drop nothing",
    "4df1b7311d": "values that drop a claim",
    "2ab404ce5d": "a chart bump that renames a claim",
}
# Stands in front of Helm, and notes the CPU time of Helm and its own.
METER = """#!{python} -IS
import os, sys, time
_, status, usage = os.wait4(os.posix_spawn({helm!r}, sys.argv, os.environ), 0)
with open({log!r}, "a") as log:
    print(usage.ru_utime + usage.ru_stime, time.process_time(), file=log)
os._exit(os.waitstatus_to_exitcode(status))
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help=f"holds {REPOSITORY}, or OWNER+NAME")
    parser.add_argument("cache", type=Path, help="has app-template-3.7.3.tgz and -4.0.1.tgz")
    parser.add_argument("--runs", type=int, default=9)
    args = parser.parse_args()
    clone = find_clone(parser, args.clones, REPOSITORY)
    helm = shutil.which("helm") or parser.error("`helm` is not on PATH")
    with tempfile.TemporaryDirectory() as bytecode:
        # An installed program has its bytecode, which a checkout may lack.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = bytecode
        print_table(clone, args.cache.absolute(), helm, args.runs)


def print_table(clone, cache, helm, times):
    flags = ["--charts", "--offline", "--chart-cache", str(cache)]
    print("| Commit | Without | With | Runs of Helm | Helm | Ratio |\n|---|---|---|---|---|---|")
    for commit, about in COMMITS.items():
        check = [PRUNELINT, "check", commit]
        for command in (check, check + flags):
            once(command, clone)  # writes the bytecode
        # The two take turns, so that a busy moment weighs on both.
        rounds = [
            (once(check, clone).cpu, *metered(check + flags, clone, helm)) for _ in range(times)
        ]
        plain, charts, runs, own = map(statistics.median, zip(*rounds, strict=True))
        if not runs and commit != next(iter(COMMITS)):
            sys.exit(f"Nothing was rendered for {commit}: its chart is not in {cache}.")
        ratio = statistics.median((b - a) / h if h else b / a for a, b, _, h in rounds)
        said = f"adds {ratio:.1f} x Helm" if runs else f"{ratio:.1f} x without"
        figures = f"{plain:.2f} | {charts:.2f} | {runs:.0f} | {own:.2f} | {said}"
        print(f"| `{commit}`: {about} | {figures} |", flush=True)


def metered(command, directory, helm):
    """A command's CPU time, how often it runs Helm, and Helm's part of that time."""
    with tempfile.TemporaryDirectory() as folder:
        meter, log = Path(folder, "helm"), Path(folder, "log")
        meter.write_text(METER.format(python=sys.executable, helm=helm, log=str(log)))
        meter.chmod(0o755)
        log.touch()
        path = folder + os.pathsep + os.environ["PATH"]
        whole = once(command, directory, {**os.environ, "PATH": path}).cpu
        times = list(map(float, log.read_text().split()))
    return whole - sum(times[1::2]), len(times) // 2, sum(times[::2])


if __name__ == "__main__":
    main()
