"""The steps of a fix, with commands that are safe to paste."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

from prunelint.manifests.fields import text
from prunelint.manifests.place import FieldKey, Place
from prunelint.model.apis import is_built_in
from prunelint.model.elsewhere import Elsewhere
from prunelint.model.helm_release import ReleaseId
from prunelint.model.kinds import PAUSE_ANNOTATION
from prunelint.model.objects import DEFINITION, NAMESPACE, OPERATOR_GROUP, SOURCE_GROUP, Key
from prunelint.model.scopes import is_cluster_scoped

Goal = Literal["keep", "delete"]

_NAMES_PER_COMMAND = 8
_BY_ANNOTATION = {
    "get": ("get", ("-o", "jsonpath={.metadata.annotations}")),
    "suspend": ("annotate", ("--overwrite", f"{PAUSE_ANNOTATION}=disabled")),
    "resume": ("annotate", ("--overwrite", f"{PAUSE_ANNOTATION}=enabled")),
}


class Command(NamedTuple):
    """A `kubectl`, `flux` or `helm` command, and the cluster to run it against."""

    target: str
    """The remote cluster, or "" for the one that Flux runs in."""
    words: tuple[str, ...]
    then: Command | None = None
    """A command that is safe only once this one has succeeded."""

    def text(self, context: str | None) -> str:
        # A placeholder makes the command fail, rather than run against the wrong cluster.
        context = f"CONTEXT_OF_{self.target}" if self.target else context
        flag = "--kube-context" if self.words[0] == "helm" else "--context"
        line = shlex.join([*self.words, flag, context] if context else self.words)
        return f"{line} && {self.then.text(context)}" if self.then else line


class Setting(NamedTuple):
    """An edit of one field of an object, however the files come to set it."""

    key: Key
    field: tuple[FieldKey, ...]
    """The keys from the top of the manifest. With none, it is about the whole object.

    A last key of `-` stands for an item of a list, which is added, or removed if it equals `old`.
    """
    value: Any
    """None removes the field."""
    at: Place | None = None
    """Where the field is set, or would be."""
    old: Any = ""
    """The value that a removal takes away."""
    beside: Key | None = None
    """For an object to add, the one in whose file it is declared."""

    @property
    def line(self) -> str:
        """The field with the value that it gets or loses, such as `prune: true`."""
        value = self.old if self.value is None else self.value
        spelt = str(value).lower() if isinstance(value, bool) else value
        return ": ".join(map(str, [*self.field[-1:], *filter(None, [spelt])]))

    @property
    def action(self) -> str:
        """The edit in words, such as "set `prune: true`"."""
        if not self.field:
            return "add the manifest" if self.value else "remove the manifest"
        if self.field[-1] == "-" and self.value is None:
            return f"remove `{text(self.old, 'name') or self.old}` from `{self.field[-2]}`"
        if self.field[-1] == "-" or isinstance(self.field[-1], int):
            return f"put `{self.value}` in `{self.field[-2]}`"
        if self.field[:2] == ("spec", "dependsOn"):
            return f"give `dependsOn` the new name `{self.value}`"
        if self.value is None:
            return f"remove `{self.line}`"
        if self.field == ("apiVersion",):
            return f"change `apiVersion` to {self.value}"
        is_annotation = self.field[:2] == ("metadata", "annotations")
        return f"{'add the annotation' if is_annotation else 'set'} `{self.line}`"

    @property
    def words(self) -> str:
        """The edit as advice, with its file."""
        return self.action + in_file(self.at)


class Step(NamedTuple):
    """One step of a fix: a line of prose, and any commands to run."""

    prose: str
    commands: Sequence[Command] = ()
    is_allowance: bool = False
    goal: Goal | None = None
    """What it is for, if it is an edit that a remedy replaces with those that planning proves."""

    def text(self, context: str | None = None) -> str:
        lines = [self.prose, *(command.text(context) for command in self.commands)]
        return "\n".join(line.replace("\n", "\\n") for line in lines)


def allow(purpose: str = "If this is meant") -> Step:
    """A placeholder for the step that allows the finding, which `how_to_allow` words later."""
    return Step(purpose, is_allowance=True)


def in_file(place: Place | None) -> str:
    """Where to make an edit. It is never in a file that Flux reads from a pinned revision."""
    if place and isinstance(place.pin, Elsewhere):
        return f" in {place.path} (that edit belongs in {place.pin.name})"
    if place and place.pin:
        return f" by a patch in the Kustomization that builds it ({file_of(place)})"
    return f" in {place.path}" if place else ""


def file_of(place: Place) -> str:
    """A place's file, and where it is from if editing it here changes nothing."""
    return f"Flux reads {place.path} from {place.pin}" if place.pin else place.path


def flux(verb: str, key: Key) -> Command:
    """The `flux` command that applies a verb, such as `resume`, to an object."""
    if key.id.group == OPERATOR_GROUP:  # `flux` does not know the operator's kinds
        action, option = _BY_ANNOTATION[verb]
        return kubectl(action, [key], *option)[0]
    name, kind = _positional(key.id.name), key.id.kind.lower()
    noun = ("source", kind.removesuffix("repository")) if key.id.group == SOURCE_GROUP else (kind,)
    return Command(key.target, ("flux", verb, *noun, name, "-n", key.id.namespace))


def helm(verb: tuple[str, ...], release: ReleaseId) -> Command:
    """The `helm` command for a release, which Helm finds in its storage namespace."""
    name = _positional(release.name)
    return Command(release.cluster, ("helm", *verb, name, "-n", release.storage_namespace))


def kubectl(verb: str, keys: Iterable[Key], *options: str) -> list[Command]:
    """The `kubectl` commands that apply a verb to the objects, batched by cluster and namespace."""
    commands = []
    by_place = sorted(keys, key=lambda key: (key.target, _namespace(key), key))
    for (target, namespace), group in groupby(by_place, lambda k: (k.target, _namespace(k))):
        names = [_positional(_resource(key)) for key in group]
        scope = ("-n", namespace) if namespace else ()
        for start in range(0, len(names), _NAMES_PER_COMMAND):
            some = names[start : start + _NAMES_PER_COMMAND]
            commands.append(Command(target, ("kubectl", verb, *scope, *some, *options)))
    return commands


def show_contents(keys: Iterable[Key]) -> list[Step]:
    """A step that shows the objects or, for a Namespace or CRD, lists what it holds."""
    holders = sorted(keys)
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


def _namespace(key: Key) -> str:
    """An object's namespace, or a placeholder where only an unseen `targetNamespace` gives it."""
    kind, group, namespace, _ = key.id
    is_needed = not namespace and is_built_in(group) and not is_cluster_scoped(group, kind)
    return "TARGET_NAMESPACE" if is_needed else namespace


def _resource(key: Key) -> str:
    return f"{key.id.kind.lower()}{'.' * bool(key.id.group)}{key.id.group}/{key.id.name}"


def _positional(word: str) -> str:
    """The word, changed if it starts with a dash so that it is not taken for an option."""
    return f"_{word}" if word.startswith("-") else word
