"""What follows from post-build variables that cannot be read: those of a Secret or the cluster."""

from __future__ import annotations

from collections.abc import Iterator

from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.identity import PLACEHOLDER
from prunelint.model.kinds import OwnerSpec, spec_of
from prunelint.model.objects import Declared, Key
from prunelint.model.state import Owner, State
from prunelint.model.unbuilt import Unbuilt
from prunelint.plan.records import Cause, Change, Fate, Outcome, Reason, Verdict


def renamed(change: Change) -> Iterator[Outcome]:
    """An unknown outcome for each object whose name holds a variable that may have changed."""
    for key, after in change.head.owners.items():
        before = change.base.owners.get(key)
        if before is None or after.failure:
            continue
        answers: dict[str, bool] = {}
        stale = _stale_settings(after, change)
        for item in (each for each in before.objects.values() if stale or each.id.has_variable):
            written = f"{item.id.namespace} {item.id.name}"
            names = [*PLACEHOLDER.findall(written), *(n for n in stale if stale[n] in written)]
            for name in names if item.key in after.objects else ():
                if name not in answers:
                    answers[name] = _may_differ(name, after, change)
                if answers[name]:
                    yield Outcome(item, key, Fate.UNKNOWN, _changed(name, after.spec))
                    break


def _stale_settings(owner: Owner, change: Change) -> dict[str, str]:
    """The `variables` of the settings that stay as they are, although their source is edited."""
    old, new = change.base.settings.variables, change.head.settings.variables
    return {
        name: value
        for name, value in new.items()
        if value and old.get(name) == value and owner.spec.variable_sources
        if not _is_readable(name, owner.spec, change.head) and _may_differ(name, owner, change)
    }


def _is_readable(name: str, spec: OwnerSpec, state: State) -> bool:
    """Whether Git shows the variable's value, so that the settings are not used for it."""
    holders = (state.objects.get(each.key) for each in spec.variable_sources)
    documents = (each.resource.data for each in holders if each and each.resource)
    return name in mapping(spec_of(spec.declared), "postBuild", "substitute") or any(
        text(each, "kind") == "ConfigMap" and "sops" not in each and name in mapping(each, "data")
        for each in documents
    )


def doubted(verdict: Verdict, item: Declared, owner: Owner) -> Verdict:
    """The verdict, made uncertain if such a variable fills the owner's switch or a marker."""
    if _is_unread(owner.spec.declared, "spec") or _is_unread(item, "metadata"):
        return verdict._replace(reason=verdict.reason._replace(certain=False))
    return verdict


def _is_unread(declared: Declared | None, section: str) -> bool:
    return bool(declared and declared.resource and section in declared.resource.past.unread)


def _changed(name: str, spec: OwnerSpec) -> Reason:
    message = (
        f"the variable {name} is part of a name, and its value may have changed. If it has, the "
        "object with the old name leaves the build"
    )
    part = Unbuilt("unknown-variable", name, message, spec.at("postBuild"))
    return Reason(Cause.NOT_BUILT, spec.key, part.place, certain=False, part=part)


def _may_differ(name: str, owner: Owner, change: Change) -> bool:
    """Whether the change edits what gives a variable its value, here or where it is handed down."""
    base, head = change.base, change.head
    pending, seen = [owner], {owner.key}
    while pending:
        after = pending.pop()
        if (before := base.owners.get(after.key)) is None:
            continue
        if _origins(name, before.spec, base, base) != _origins(name, after.spec, head, base):
            return True
        for filler in _fillers(name, after, head):
            if filler.key not in seen:
                seen.add(filler.key)
                pending.append(filler)
    return False


def _fillers(name: str, owner: Owner, state: State) -> Iterator[Owner]:
    """The owners that fill this variable in the owner's own manifest, or in its ConfigMaps."""
    for key in (owner.key, *(source.key for source in owner.spec.variable_sources)):
        item = state.objects.get(key)
        if item and item.resource and f"${{{name}}}" in str(item.resource.data):
            yield from state.owners_of[key]


def _origins(name: str, spec: OwnerSpec, state: State, base: State) -> list[object]:
    """All that may decide a variable, strongest first. It may hold secrets: only compare it."""
    inline = mapping(spec_of(spec.declared), "postBuild", "substitute")
    if name in inline:
        return [inline[name]]
    origins: list[object] = []
    for key, optional in reversed(spec.variable_sources):
        # The loss of a required one stops the build, and has its own finding.
        holder = state.providers.get(key) or (None if optional else base.providers.get(key))
        if holder is None or holder.resource is None:
            origins.append(key)
        elif holder.key != key:
            origins.append(_request(name, key, holder))
        else:
            values = (dig(holder.resource.data, part, name) for part in ("stringData", "data"))
            if found := [each for each in values if each is not None]:
                return [*origins, found[0]]
    return origins


def _request(name: str, key: Key, maker: Declared) -> object:
    """What a SealedSecret, ExternalSecret or the like says of one key of the Secret it makes."""
    spec = spec_of(maker)
    entries = [each for each in sequence(spec, "data") if text(each, "secretKey") == name]
    template = dig(spec, "target", "template", "data", name)
    whole = spec.get("dataFrom"), spec.get("itemPath")
    return key, dig(spec, "encryptedData", name), template, entries or whole
