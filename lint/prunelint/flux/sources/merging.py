"""The `Merge` strategy of an ArtifactGenerator, which merges YAML files as Helm merges values."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from prunelint.manifests.reader import parse_old


def merged_yaml(contents: Iterable[bytes]) -> bytes:
    """One document from all the documents of these files. Later keys win; lists are replaced.

    A file that cannot be merged is returned as it is, so that a build which needs it fails on it.
    """
    result: dict[str, Any] = {}
    for content in contents:
        parsed = parse_old(content)
        documents = [each for each in parsed.documents if each is not None]
        if parsed.error or not all(isinstance(each, dict) for each in documents):
            return content
        for document in documents:
            result = _merged(result, document)
    return json.dumps(result, ensure_ascii=False).encode(errors="replace")


def _merged(base: Any, overlay: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(overlay, dict)):
        return overlay
    return base | {key: _merged(base.get(key), value) for key, value in overlay.items()}
