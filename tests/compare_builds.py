"""Builds every Kustomization of a repository with prunelint and with flux, and compares the ids.

flux has kustomize inside it. It is given the artifact, spec and variables that prunelint found,
so this checks the build and not the discovery. The exit status is 1 if any build differs.
"""

import argparse
import itertools
import json
import posixpath
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest

import prunelint_rules
from flux_oracle import export, kustomization, real_objects
from prunelint.analysis.project import Project, Selection
from prunelint.config.load import load_settings
from prunelint.errors import InputError
from prunelint.flux.builds.render import SPEC_FIELDS
from prunelint.flux.desired_state import desired_state
from prunelint.flux.postbuild.variables import gather
from prunelint.flux.sources.resolve import Sources, UnbuiltSource
from prunelint.git.repository import Repository
from prunelint.manifests.fields import text
from prunelint.manifests.identity import PLACEHOLDER, ObjectId
from prunelint.manifests.reader import parse
from prunelint.model.kinds import spec_of
from prunelint.names import KUSTOMIZATION_FILES
from prunelint.report.plain import printable

SAME, BOTH_FAIL, DIFFERENT = "same objects", "fail in both", "different"
NOT_OFFLINE = "not buildable offline"

_URL = re.compile(r"(?i)\s*(git::|gh:|[a-z]+://|github\.com[/:]|[\w-]+@)")
_PATH_FIELDS = {
    *("resources", "bases", "components", "crds", "configurations", "generators", "transformers"),
    *("validators", "patches", "patchesstrategicmerge", "patchesjson6902", "replacements", "path"),
    *("paths", "openapi", "configmapgenerator", "secretgenerator", "files", "envs", "env"),
}
_NOT_FETCHED = "remote-base-not-fetched"


class RealBuilds:
    """Exports each artifact once, and runs each distinct build once."""

    def __init__(self, folder):
        self._folders = (Path(folder, str(number)) for number in itertools.count())
        self._exported = {}
        self.results = {}

    def ids(self, artifact, revision, spec):
        """The ids of the objects, or flux's error as text."""
        view = (artifact.identity, revision)
        if view not in self._exported:
            self._exported[view] = next(self._folders)
            export(artifact, self._exported[view], _without_remote_bases)
        key = (view, json.dumps(spec, sort_keys=True))
        if key not in self.results:
            built = real_objects(self._exported[view], kustomization(**spec))
            self.results[key] = built if isinstance(built, str) else set(map(_id_of, built))
        return self.results[key]


def _without_remote_bases(path, content):
    """A file that would make flux fetch something fails the build instead."""
    if posixpath.basename(path) in KUSTOMIZATION_FILES or b"builtin" in content:
        documents = [each for each in parse(content).documents if isinstance(each, dict)]
        if posixpath.basename(path) not in KUSTOMIZATION_FILES:
            documents = [each for each in documents if each.get("apiVersion") == "builtin"]
        if _names_a_url(documents):
            return f"resources: [{_NOT_FETCHED}]".encode()
    return content


def _names_a_url(node):
    if isinstance(node, dict):
        return _names_a_url([value for key, value in node.items() if key.lower() in _PATH_FIELDS])
    if isinstance(node, list):
        return any(map(_names_a_url, node))
    return isinstance(node, str) and any(map(_URL.match, (node, node.partition("=")[2])))


def _id_of(data):
    group = text(data, "apiVersion").rpartition("/")[0]
    metadata = data["metadata"]
    return ObjectId(data["kind"], group, text(metadata, "namespace"), text(metadata, "name"))


def _spec_for_flux(owner, variables, ours):
    """With every variable inline. One that only the cluster knows stands for itself."""
    spec = {name: v for name, v in spec_of(owner.spec.declared).items() if name in SPEC_FIELDS}
    spec.update(path=owner.spec.path, postBuild=None)
    if owner.spec.declared:
        spec["api_version"] = owner.spec.declared.api_version.rpartition("/")[2]
    if variables:
        unknown = set(variables.secret)
        if not variables.complete:
            unknown |= {"ANY", *PLACEHOLDER.findall(" ".join(map(str, ours)))} - {*variables.values}
        values = {**variables.values, **{name: f"${{{name}}}" for name in unknown}}
        spec["postBuild"] = {"substitute": values}
    return spec


def compare_cluster(snapshot, cluster, real):
    """Each Kustomization, with its outcome and the lines that explain it."""
    state = desired_state(snapshot, cluster)
    look_up = state.providers.get
    sources = Sources(snapshot, state.root, cluster.origin, cluster.settings.sources, look_up)
    for owner in state.owners.values():
        artifact = sources.artifact(owner.spec.source)
        unbuilt = {part.kind for part in owner.inventory.unbuilt}
        if state.root.daemon:
            yield owner, NOT_OFFLINE, ["Flux v1"]
        elif isinstance(artifact, UnbuiltSource):
            yield owner, NOT_OFFLINE, [artifact.kind]
        elif outside := unbuilt & {"remote-base", "unknown-variable", "unreadable"}:
            yield owner, NOT_OFFLINE, sorted(outside)
        else:
            ours = {key.id for key in owner.objects}
            variables = gather(owner.spec, look_up, cluster.settings.variables, lambda _: False)
            # A source that is pinned to a tag or a commit is another snapshot.
            revision = json.dumps(spec_of(look_up(owner.spec.source)).get("ref"))
            theirs = real.ids(artifact, revision, _spec_for_flux(owner, variables, ours))
            yield owner, *_judge(None if owner.rejected else owner.failure, ours, theirs)


def _judge(failure, ours, theirs):
    if isinstance(theirs, str):
        if failure:
            return BOTH_FAIL, [failure.message]
        if _NOT_FETCHED in theirs:
            return NOT_OFFLINE, ["remote-base"]
        return DIFFERENT, [f"only flux fails: {theirs.strip()[:500]}"]
    if failure:
        return DIFFERENT, [f"only prunelint fails: {failure.message}"]
    # The API server drops the namespace that a build gives to a cluster-scoped object.
    theirs = {bare if (bare := each._replace(namespace="")) in ours else each for each in theirs}
    lines = [f"only in prunelint: {each}" for each in sorted(ours - theirs)]
    lines += [f"only in flux: {each}" for each in sorted(theirs - ours)]
    return DIFFERENT if lines else SAME, lines


def compare_repository(path, revision):
    tally, objects = Counter(), 0
    with Repository.open(path) as repository, tempfile.TemporaryDirectory() as folder:
        commit = repository.resolve(revision)
        snapshot, real = repository.snapshot(commit), RealBuilds(folder)
        project = Project(repository, load_settings(snapshot, prunelint_rules.names()), Selection())
        clusters = project.clusters(snapshot)
        for cluster in clusters:
            for owner, outcome, lines in compare_cluster(snapshot, cluster, real):
                tally[outcome] += 1
                objects += len(owner.objects) if outcome == SAME else 0
                for line in lines:
                    subject = f"{cluster.root.name} {owner.key.id.qualified_name}"
                    print(printable(f"{subject}: {outcome}: {line}"))
    print(f"At {commit[:12]}: clusters {len(clusters)}, Kustomizations {tally.total()}")
    for outcome in (SAME, BOTH_FAIL, NOT_OFFLINE, DIFFERENT):
        print(f"{tally[outcome]:6} {outcome}" + f" ({objects} in all)" * (outcome == SAME))
    return 1 if tally[DIFFERENT] else 0


def main():
    parser = argparse.ArgumentParser("scripts/compare-builds", description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("rev", nargs="?", default="HEAD")
    arguments = parser.parse_args()
    try:
        return compare_repository(arguments.repository, arguments.rev)
    except (InputError, pytest.skip.Exception, pytest.fail.Exception) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    sys.exit(main())
