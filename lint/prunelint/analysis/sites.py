"""What advice on leftovers needs to know of a cluster."""

from __future__ import annotations

from prunelint.analysis.project import Project
from prunelint.findings.advice.cleanup import InUse
from prunelint.findings.leftovers import Site
from prunelint.model.state import State


def site_of(project: Project, name: str, state: State | None) -> Site:
    """A cluster's name, kubeconfig context and Helm releases, for advice on its leftovers."""
    return Site(name, project.context(name), *(InUse.of(state) if state else InUse()))
