"""The steps of a fix, with commands that are safe to paste."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from prunelint.manifests.place import Place
from prunelint.model.objects import (
    DEFINITION,
    HELM_RELEASE,
    KUSTOMIZATION,
    NAMESPACE,
    SOURCE_GROUP,
    Key,
    holds_data,
)

_NAMES_PER_COMMAND = 8


class Command(NamedTuple):
    """A `kubectl`, `flux` or `helm` command, and the cluster to run it against."""

    target: str
    """The remote cluster, or "" for the one that Flux runs in."""
    words: tuple[str, ...]

    def text(self, context: str | None) -> str:
        # A placeholder makes the command fail, rather than run against the wrong cluster.
        context = f"CONTEXT_OF_{self.target}" if self.target else context
        flag = "--kube-context" if self.words[0] == "helm" else "--context"
        return shlex.join([*self.words, flag, context] if context else self.words)


class Step(NamedTuple):
    """One step of a fix: a line of prose, and any commands to run."""

    prose: str
    commands: Sequence[Command] = ()
    is_allowance: bool = False

    def text(self, context: str | None = None) -> str:
        lines = [self.prose, *(command.text(context) for command in self.commands)]
        return "\n".join(line.replace("\n", "\\n") for line in lines)


def allow(purpose: str = "If this is meant") -> Step:
    """A placeholder for the step that allows the finding, which `how_to_allow` words later."""
    return Step(purpose, is_allowance=True)


def file_of(place: Place) -> str:
    """A place's file, and where it is from if editing it here is not enough."""
    return f"{place.path} (Flux reads it from {place.pin})" if place.pin else place.path


def flux(verb: str, key: Key) -> Command:
    """The `flux` command that applies a verb, such as `resume`, to an object."""
    name, kind = _positional(key.id.name), key.id.kind.lower()
    noun = ("source", kind.removesuffix("repository")) if key.id.group == SOURCE_GROUP else (kind,)
    return Command(key.target, ("flux", verb, *noun, name, "-n", key.id.namespace))


def helm_uninstall(target: str, name: str, namespace: str) -> Command:
    return Command(target, ("helm", "uninstall", _positional(name), "-n", namespace))


def kubectl(verb: str, keys: Iterable[Key], *options: str) -> list[Command]:
    """The `kubectl` commands that apply a verb to the objects, batched by cluster and namespace."""
    commands = []
    by_place = sorted(keys, key=lambda key: (key.target, key.id.namespace, key))
    for (target, namespace), group in groupby(by_place, lambda k: (k.target, k.id.namespace)):
        names = [_positional(_resource(key)) for key in group]
        scope = ("-n", namespace) if namespace else ()
        for start in range(0, len(names), _NAMES_PER_COMMAND):
            some = names[start : start + _NAMES_PER_COMMAND]
            commands.append(Command(target, ("kubectl", verb, *scope, *some, *options)))
    return commands


def show_contents(keys: Iterable[Key]) -> list[Step]:
    """A step that lists what the Namespaces, CRDs and volumes among the keys hold.

    No command in this module ever deletes one of them.
    """
    holders = sorted(key for key in keys if holds_data(key.id))
    commands = [
        Command(key.target, ("kubectl", "get", _positional(key.id.name), "--all-namespaces"))
        if key.kind == DEFINITION
        else Command(key.target, ("kubectl", "get", "all,pvc,secret", "-n", key.id.name))
        for key in holders
        if key.kind in (DEFINITION, NAMESPACE)
    ]
    volumes = (key for key in holders if key.kind not in (DEFINITION, NAMESPACE))
    commands += kubectl("get", volumes, "-o", "wide")
    what = f"{holders[0].id.label} holds" if len(holders) == 1 else "these hold"
    return [Step(f"Git does not show what {what}. To see it:", commands)] if holders else []


def clean_up(lead: str, keys: Iterable[Key], shared_releases: Collection[Key] = ()) -> list[Step]:
    """A step that deletes leftovers by hand, except those that hold data.

    Kustomizations and `shared_releases` are suspended first, so that nothing goes with them.
    """
    keys = [key for key in keys if not holds_data(key.id)]
    # Suspended, these go without deleting a volume, or what another owner now relies on.
    owners = [key for key in keys if key.kind == KUSTOMIZATION or key in shared_releases]
    releases = [key for key in keys if key.kind == HELM_RELEASE and key not in owners]
    first = [*owners, *releases]
    commands = [
        *(flux("suspend", key) for key in owners),
        *kubectl("delete", first),
        *kubectl("delete", set(keys) - set(first)),
    ]
    asides = ["a HelmRelease takes its chart's volumes with it"] * bool(releases)
    asides += ["fill in each `${...}`"] * any(key.id.has_variable for key in keys)
    aside = f" ({'; '.join(asides)})" if asides else ""
    return [Step(f"{lead}{aside}:", commands)] if keys else []


def _resource(key: Key) -> str:
    return f"{key.id.kind.lower()}{'.' * bool(key.id.group)}{key.id.group}/{key.id.name}"


def _positional(word: str) -> str:
    """The word, changed if it starts with a dash so that it is not taken for an option."""
    return f"_{word}" if word.startswith("-") else word
