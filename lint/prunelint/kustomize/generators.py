"""Generated ConfigMaps and Secrets, and the content hash in their names."""

from __future__ import annotations

import base64
import hashlib
import json
import posixpath
from collections.abc import Iterator
from typing import Any

from prunelint.kustomize import loader
from prunelint.kustomize.accumulator import Accumulator
from prunelint.kustomize.entry import Entry
from prunelint.kustomize.failures import Gap, Stop, fails
from prunelint.kustomize.resource import Edit, Keys, Past, Resource, Trace
from prunelint.kustomize.transformers import trace_pairs
from prunelint.manifests.fields import dig, mapping, text
from prunelint.manifests.place import Place
from prunelint.manifests.scalars import spell
from prunelint.quoting import shown

_BASE64_LINE = 70
_SOPS_VALUE = b"ENC[AES256_GCM,"
_NO_WORDS = str.maketrans("013ae", "ghkmt")
_GO_ESCAPES = {character: f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}


def generate(
    accumulator: Accumulator, directory: str, kind: str, entry: Entry, defaults: Entry
) -> Resource:
    """The ConfigMap or Secret that a generator makes. `defaults` is `generatorOptions`."""
    if not entry.text("name"):
        raise fails("invalid-generator", "a generator has no `name`", entry.place)
    options = (defaults, entry.at("options"))
    needs_hash = not any(option.flag("disableNameSuffixHash") for option in options)
    metadata: dict[str, Any] = {k: entry.text(k) for k in ("name", "namespace") if entry.text(k)}
    data: dict[str, Any] = {"apiVersion": "v1", "kind": kind, "metadata": metadata}
    edits: list[Edit] = []
    for field in ("labels", "annotations"):
        for option in options:
            if pairs := option.pairs(field):
                metadata.setdefault(field, {}).update(pairs)
                edits.append(Trace(trace_pairs, ("metadata", field), option.at(field)))
    if kind == "Secret":
        data.update(type=entry.text("type") or "Opaque", data={})
    places: dict[str, Place] = {}
    for key, value, place in _contents(accumulator, directory, entry):
        # Flux decrypts first, which takes the keys that SOPS added out of every file.
        if key in places and not key.startswith("sops_"):
            # In an env file, any line of a value that spans several is read as a key.
            which = f"a key on line {place.line}" if place.line else f"the key {shown(key)}"
            raise fails("invalid-generator", f"the generator repeats {which}", place)
        places[key] = place
        field, spelt = _stored(kind, value)
        accumulator.allow_copy(spelt, 2, place)
        data.setdefault(field, {})[key] = spelt
        if kind == "Secret" and needs_hash and _SOPS_VALUE in value:
            accumulator.gaps[_encrypted(entry)] = None
    if any(option.flag("immutable") for option in options):
        data["immutable"] = True
    edits.append(Trace(_trace_contents, places))
    return Resource.of(data, entry.place, Past(needs_hash=needs_hash), tuple(edits))


def _encrypted(entry: Entry) -> Gap:
    """The gap for a hashed Secret with SOPS-encrypted input.

    Flux hashes the decrypted content. The hash of the encrypted content stands in for that.
    """
    name = entry.text("name")
    message = f"{entry.place.path}: the hash in the name of Secret {name} needs a decryption key"
    return Gap("encrypted-input", f"Secret {name}", message, entry.place)


def _contents(
    accumulator: Accumulator, directory: str, entry: Entry
) -> Iterator[tuple[str, bytes, Place]]:
    for source in entry.each("envs") + ([entry.at("env")] if entry.text("env") else []):
        ref = loader.Ref(source.text(), source.place, may_be_a_value=True)
        yield from _environment(*loader.read(accumulator.tree, directory, ref))
    for source in entry.each("literals"):
        key, equals, value = source.text().partition("=")
        if not key or not equals:
            raise fails("invalid-generator", "a literal must be KEY=VALUE", source.place)
        if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
            value = value[1:-1]
        yield key, value.encode(), source.place
    for source in entry.each("files"):
        key, equals, path = source.text().rpartition("=")
        if "=" in key or (equals and not key):
            raise fails("invalid-generator", "a file must be PATH or KEY=PATH", source.place)
        ref = loader.Ref(path, source.place, may_be_a_value=True)
        content = _whole_file(accumulator, directory, ref)
        yield key or posixpath.basename(path), content, source.place


def _whole_file(accumulator: Accumulator, directory: str, ref: loader.Ref) -> bytes:
    """The content of a file under `files`.

    A remote file can decide no more than the hash in a name, so its URL stands in for it.
    """
    try:
        return loader.read(accumulator.tree, directory, ref)[0]
    except Stop as stop:
        if isinstance(stop.reason, Gap) and stop.reason.code == "remote-base":
            return ref.path.encode(errors="replace")
        raise


def _environment(content: bytes, file: Place) -> Iterator[tuple[str, bytes, Place]]:
    try:
        lines = content.decode("utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise fails("invalid-generator", "it is not UTF-8", file._replace(line=1)) from None
    for number, line in enumerate(lines, start=1):
        key, _, value = line.removesuffix("\r").lstrip().partition("=")
        if key and not key.startswith("#"):
            yield key, value.encode(), file._replace(line=number)


def _stored(kind: str, value: bytes) -> tuple[str, str]:
    """The field that holds a value, and its text there."""
    if kind == "ConfigMap":
        try:
            return "data", value.decode()
        except UnicodeDecodeError:
            pass
    encoded = base64.b64encode(value).decode()
    if len(encoded) >= _BASE64_LINE:
        starts = range(0, len(encoded), _BASE64_LINE)
        encoded = "".join(f"{encoded[start : start + _BASE64_LINE]}\n" for start in starts)
    return "data" if kind == "Secret" else "binaryData", encoded


def _trace_contents(places: dict[str, Place], keys: Keys) -> Place | Keys:
    if len(keys) > 1 and keys[0] in ("data", "binaryData") and keys[1] in places:
        return places[str(keys[1])]
    return keys[1:] if keys in (("metadata", "name"), ("metadata", "namespace")) else keys


def absorb(accumulator: Accumulator, new: Resource, behavior: str) -> bool:
    """Adds a generated object, or merges it into or replaces an earlier one, as `behavior` says.

    Returns False if that earlier object is missing.
    """
    found = accumulator.named_like(new)
    if behavior not in ("merge", "replace"):
        if found:
            cause = f"{new.label} is also in {found[0][1].origin.path}, and `behavior` is not set"
            raise fails("duplicate-id", cause, new.origin)
        accumulator.add([new], new.origin)
        return True
    if len(found) > 1:
        raise fails("patch-target-ambiguous", f"several objects are {new.label}", new.origin)
    for slot, old in found:
        accumulator.set(slot, _combined(old, new, behavior))
    return bool(found)


def _combined(old: Resource, new: Resource, behavior: str) -> Resource:
    def merged(*keys: str) -> dict[str, str]:
        pairs = {**mapping(old.data, *keys), **mapping(new.data, *keys)}
        return {key: spell(value) for key, value in pairs.items()}

    metadata = {field: merged("metadata", field) for field in ("labels", "annotations")}
    identity = {"name": old.name, "namespace": old.namespace}
    data = {**new.data, "metadata": {k: v for k, v in {**identity, **metadata}.items() if v}}
    if behavior == "merge":
        data.pop("data", None)
        data.update({field: pairs for field in ("data", "binaryData") if (pairs := merged(field))})
    past = old.past._replace(needs_hash=old.past.needs_hash and new.past.needs_hash, flaw=None)
    return old.edited(data, Trace(_trace_combined, new), past)


def _trace_combined(new: Resource, keys: Keys) -> Place | Keys:
    is_new = isinstance(dig(new.data, *keys), str) and keys[:2] != ("metadata", "name")
    return new.place_of(*keys) if is_new else keys


def add_hashes(accumulator: Accumulator) -> None:
    """Appends the content hash to the name of each generated object that needs one."""
    for slot, resource in list(accumulator.slots.items()):
        if resource.past.needs_hash:
            accumulator.allow_work(Entry(resource.data, resource.origin), 1)
            accumulator.set(slot, _with_hash(resource))


def _with_hash(resource: Resource) -> Resource:
    data = resource.data
    # kustomize means to hash the name too, but looks for it in the wrong place.
    content = {"kind": resource.kind, "name": "", "data": data.get("data", "")}
    extra = "stringData" if resource.kind == "Secret" else "binaryData"
    if isinstance(data.get(extra), dict):
        content[extra] = data[extra]
    if resource.kind == "Secret":
        content["type"] = text(data, "type")
    name_hash = hashlib.sha256(go_json(content).encode()).hexdigest()[:10].translate(_NO_WORDS)
    past = resource.past_with_name()._replace(name_hash=name_hash)
    return resource.setting(("metadata", "name"), f"{resource.name}-{name_hash}", None, past)


def go_json(data: Any, *, indent: bool = False) -> str:
    """JSON as Go writes it, byte for byte, since a hash depends on it."""
    layout: dict[str, Any] = {"indent": 2} if indent else {"separators": (",", ":")}
    encoded = json.dumps(data, ensure_ascii=False, sort_keys=True, **layout)
    for character, escape in _GO_ESCAPES.items():
        encoded = encoded.replace(character, escape)
    return encoded
