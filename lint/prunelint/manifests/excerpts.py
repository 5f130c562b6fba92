"""The part of a line that a report may show: only what is known to hold no secret."""

from __future__ import annotations

import re

from prunelint.manifests.place import Place
from prunelint.quoting import is_file_name, is_plain
from prunelint.urls import without_credentials

_LONGEST = 160
_LINE = re.compile(r"""(\s*(?:- +)*)(?:["']?([\w./-]+)["']?:(?: +|$))?(.*)""")
_SECRET_MAPPINGS = frozenset({"data", "stringData", "binaryData", "substitute", "literals"})
_GENERATOR_INPUTS = frozenset({"files", "envs", "env"})
_SWITCH = re.compile(
    r"true|false|enabled|disabled|keep|MirrorPrune|Delete|Orphan|WaitForTermination|[|>][+-]?|\[]|"
)
_IDENTITY_FIELDS = frozenset({"op", "path", "name", "kind", "apiVersion"})
_FIELDS_OF_NAMES = _IDENTITY_FIELDS | {
    *("namespace", "targetNamespace", "storageNamespace", "namePrefix", "nameSuffix"),
    *("releaseName", "serviceAccountName", "chart", "version", "provider", "type"),
    *("url", "branch", "tag", "interval", "retryInterval", "timeout", "deletionPolicy"),
    *("resources", "bases", "components", "patchesStrategicMerge", "transformers", "generators"),
    *("args", "additionalArgs"),
}


def excerpt(line: str, place: Place) -> str | None:
    """The line without its comment, if it holds only the field that is meant and a safe value."""
    if place.line is not None or len(line) > _LONGEST or _SECRET_MAPPINGS & set(place.keys):
        return None
    line = line.split(" #")[0].rstrip()
    if not (parts := _LINE.fullmatch(line)):
        return None
    start, key, value = parts.groups()
    if key is None:
        if "-" not in start:
            return None
        key = next((each for each in reversed(place.keys) if isinstance(each, str)), "")
    elif key not in place.keys and key not in _IDENTITY_FIELDS:
        return None
    bare = value.strip("\"'")
    if _SWITCH.fullmatch(bare):
        return line
    if key in _FIELDS_OF_NAMES and re.match(r"[\w:+]+://|git@|[\w.-]+\.\w+/\S*\?", bare):
        return line[: parts.start(3)] + without_credentials(bare)
    items = bare[1:-1].split(",") if bare.startswith("[") and bare.endswith("]") else [bare]
    items = [item.strip(" \"'") for item in items]
    if key in _GENERATOR_INPUTS:
        return line if all(map(is_file_name, items)) else None
    is_marker = bool(re.search(r"(fluxcd\.io|weave\.works|helm\.sh)/", key))
    return line if (key in _FIELDS_OF_NAMES or is_marker) and all(map(is_plain, items)) else None
