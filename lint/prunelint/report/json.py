"""The JSON form of any command's record."""

from __future__ import annotations

import json
from typing import Any

from prunelint.records.check import SCHEMA


def render(record: Any, kind: str = "check") -> str:
    fields = _plain(record)
    envelope = {"schema": SCHEMA, "kind": kind, "version": fields.pop("version")}
    return json.dumps(envelope | fields, indent=2) + "\n"


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _plain(field) for name, field in value._asdict().items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value
