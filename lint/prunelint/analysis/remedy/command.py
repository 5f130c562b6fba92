"""The `fix` command that prepares the remedy of a check."""

from __future__ import annotations

import shlex

from prunelint.analysis.scope import Scope


def fix_command(scope: Scope) -> str:
    """The command, with the check's range and options. Without commits, `fix` finds the range."""
    request, comparison, project = scope.request, scope.comparison, scope.project
    base, head = comparison.base.commit, comparison.head.commit
    words = ["prunelint", "fix"]
    if base and head:
        words.append(f"{base[:12]}{'...' if comparison.unmerged else '..'}{head[:12]}")
    elif request.base or request.staged:
        words += ["--base", request.base] if request.base else ["--staged"]
    overrides = project.overrides
    options = [
        *(("--cluster", path or ".") for path in request.selection.paths),
        *(("--source", f"{name}={folder or '.'}") for name, folder in overrides.sources.items()),
        *(("--clone", each) for each in request.selection.clones),
        ("--fleet", request.selection.fleet),
        ("--flux-version", overrides.flux_version),
        ("--kubernetes-version", overrides.kubernetes_version),
    ]
    words += [word for option, value in options if value for word in (option, value)]
    return shlex.join([*words, *["--charts"] * bool(project.charts)]).replace("\n", "\\n")
