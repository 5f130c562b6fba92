"""Composes a release's values from `valuesFrom` and `spec.values`, as helm-controller does."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from prunelint.flux.helm import target_path
from prunelint.flux.helm.unknown import Unavailable, Unknown, digest_of
from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.identity import PLACEHOLDER
from prunelint.manifests.place import FieldKey
from prunelint.manifests.reader import parse_old
from prunelint.model.helm_release import HelmRelease
from prunelint.model.kinds import spec_of
from prunelint.model.objects import Declared, Key, LookUp

STAND_IN = "${HIDDEN_VALUE}"
"""What is set at a `targetPath` whose value Git does not show."""

_ENCRYPTED = "ENC[AES256_GCM,"
# Both ends of a change, and every cluster, mostly read the same documents.
_parse = lru_cache(maxsize=256)(parse_old)


@dataclass(frozen=True)
class Values:
    """A release's values, without the chart's defaults. They may hold secrets: never show them."""

    data: dict[str, Any] = field(compare=False, repr=False)
    """Those that Git shows. They are shared with the manifests, and must not be changed."""
    missing: tuple[Unknown, ...] = ()
    """The parts without which the release cannot be rendered."""
    guessed: tuple[Unknown, ...] = ()
    """The parts that were guessed: a single hidden value, or an optional object not in Git."""
    digest: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "digest", digest_of(self.data))

    @property
    def variables(self) -> list[str]:
        """The unresolved variables that are a whole value, and so may be a switch."""
        return sorted(set(_whole_variables(self.data)))


def compose(release: HelmRelease, look_up: LookUp, has_left: Callable[[Key], bool]) -> Values:
    """The values of a release. `has_left` says whether the change removes an object from Git."""
    data: dict[str, Any] = {}
    missing: list[Unknown] = []
    guessed: list[Unknown] = []
    inline = release.values if isinstance(release.values, dict) else {}
    for entry in sequence(spec_of(release.declared), "valuesFrom"):
        key = release.key.beside((text(entry, "kind"), ""), text(entry, "name"))
        path = text(entry, "targetPath")
        keys = target_path.keys_of(path)
        is_absent = False
        try:
            if path and keys is None:
                raise Unavailable("invalid", "a `targetPath` cannot be read", entry)
            holder = None if has_left(key) else look_up(key)
            is_absent = holder is None or holder.resource is None
            if (content := _content(entry, key, holder, has_left(key))) is None:
                continue
            if keys is None:
                data = merged(data, read_values(content.encode(errors="replace"), key.id.label))
                continue
            value = _single_value(entry, key, content)
            data = target_path.with_value(data, keys, value)
            if _clashes(inline, keys, value):
                message = f"`spec.values` and a `targetPath` both set {path}, and either may win"
                guessed.append(Unknown("hidden-values", message, digest_of(value)))
        except Unavailable as problem:
            is_hidden = problem.unknown.code == "hidden-values"
            if is_hidden and keys:
                data = target_path.with_value(data, keys, STAND_IN)
            may_lack = is_absent and dig(entry, "optional") is True
            (guessed if is_hidden and (keys or may_lack) else missing).append(problem.unknown)
    if release.values is not None and release.values is not inline:
        message = "`spec.values` is not a mapping in Git"
        missing.append(Unknown("hidden-values", message, digest_of(release.values)))
    elif release.declared.resource and "sops" in release.declared.resource.data:
        guessed.append(Unknown("hidden-values", "parts of the HelmRelease are encrypted"))
    return Values(merged(data, inline), tuple(missing), tuple(guessed))


def merged(weaker: dict[str, Any], stronger: dict[str, Any]) -> dict[str, Any]:
    """Two sets of values as one. Mappings merge; lists, scalars and null replace."""
    result = dict(weaker)
    for key, value in stronger.items():
        both = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if both else value
    return result


def read_values(content: bytes, where: str) -> dict[str, Any]:
    """The values in a YAML document. Raises Unavailable."""
    parsed = _parse(content)
    document = parsed.documents[0] if parsed.documents else {}
    if isinstance(document, dict) and (parsed.flaws or not parsed.error):
        return document
    shown = content.decode(errors="replace")
    if parsed.error and parsed.error.is_limit:
        raise Unavailable("limit", f"{where} is not read: {parsed.error.message}", shown)
    if PLACEHOLDER.search(shown):
        raise Unavailable("hidden-values", f"{where} needs a variable that is not in Git", shown)
    raise Unavailable("blocked", f"the values in {where} are not a YAML mapping", shown)


def _content(entry: Any, key: Key, holder: Declared | None, has_left: bool) -> str | None:
    """The text that an entry of `valuesFrom` names, or None if the entry is skipped."""
    is_optional, name = dig(entry, "optional") is True, text(entry, "valuesKey") or "values.yaml"
    label = key.id.label
    if has_left:
        if is_optional:
            return None
        raise Unavailable("blocked", f"its values are in {label}, which is removed", entry)
    if holder is None or holder.resource is None:
        raise Unavailable("hidden-values", f"it takes values from {label}, not in Git", entry)
    document = holder.resource.data
    is_secret = key.id.kind == "Secret"
    plain = mapping(document, "stringData" if is_secret else "data")
    if name in plain:
        content = text(plain, name)
    elif name in mapping(document, "data"):
        content = text(document, "data", name)
        if not content.startswith(_ENCRYPTED):
            content = _decoded(content, label)
    elif is_optional:
        return None
    else:
        raise Unavailable("blocked", f"{label} has no key {name}", entry)
    if _ENCRYPTED in content or PLACEHOLDER.fullmatch(content.strip()):
        how = "encrypted" if _ENCRYPTED in content else "a variable"
        raise Unavailable("hidden-values", f"{name} in {label} is {how}", content)
    return content


def _decoded(content: str, label: str) -> str:
    try:
        return base64.b64decode("".join(content.split()), validate=True).decode(errors="replace")
    except ValueError:
        raise Unavailable("hidden-values", f"{label} is not base64 in Git", content) from None


def _single_value(entry: Any, key: Key, content: str) -> Any:
    try:
        return content if dig(entry, "literal") is True else target_path.value_of(content)
    except ValueError:
        message = f"a value in {key.id.label} has a comma or brace, which Helm reads as syntax"
        raise Unavailable("invalid", message, content) from None


def _clashes(inline: Any, keys: tuple[FieldKey, ...], value: Any) -> bool:
    """Whether the inline values would replace what is set at these keys."""
    for key in keys:
        if not isinstance(inline, dict):
            return True
        if key not in inline:
            return False
        inline = inline[key]
    return bool(inline != value)


def _whole_variables(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        if node != STAND_IN and (match := PLACEHOLDER.fullmatch(node)):
            yield match[1]
    elif isinstance(node, list):
        for item in node:
            yield from _whole_variables(item)
    elif isinstance(node, dict):
        for key, value in node.items():
            if key != "env":  # a container's environment decides no object
                yield from _whole_variables(value)
