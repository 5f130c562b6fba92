"""Reads and empties a cluster in etcd itself, which takes milliseconds and heeds no finalizer."""

import base64
import json
from typing import Any

import urllib3

from lab.objects import Object, identity

ETCD = "http://127.0.0.1:2379"
_NOISE = ("leases", "masterleases", "events", "ranges")
_POOL = urllib3.PoolManager()


class Storage:
    """One API server's keys. It must store JSON."""

    def __init__(self, prefix: str) -> None:
        self._prefix, self._mark = prefix, 0
        self._read_at, self._objects = 0, dict[str, Object]()

    def mark(self) -> None:
        """Leaves whatever exists now out of `objects`, and out of `empty`."""
        self._mark, self._read_at = _revision(), 0

    def objects(self) -> dict[str, Object]:
        """What was created since the mark, by id."""
        if (revision := _revision()) != self._read_at:
            items = (json.loads(base64.b64decode(entry["value"])) for entry in self._entries())
            self._read_at, self._objects = revision, {identity(item): item for item in items}
        return self._objects

    def empty(self) -> None:
        """Deletes what was created since the mark."""
        for entry in self._entries(keys_only=True):
            _call("deleterange", key=entry["key"])
        _call("deleterange", **_span(f"{self._prefix}/events"))

    def _entries(self, **options: object) -> list[dict[str, str]]:
        found = _call("range", **_span(self._prefix), min_create_revision=self._mark + 1, **options)
        noise = tuple(f"{self._prefix}/{name}/".encode() for name in _NOISE)
        entries = found.get("kvs", [])
        return [entry for entry in entries if not base64.b64decode(entry["key"]).startswith(noise)]


def _span(prefix: str) -> dict[str, str]:
    ends = {"key": f"{prefix}/", "range_end": f"{prefix}0"}
    return {name: base64.b64encode(text.encode()).decode() for name, text in ends.items()}


def _revision() -> int:
    return int(_call("range", **_span("/none"))["header"]["revision"])


def _call(verb: str, **body: object) -> Any:
    return _POOL.request("POST", f"{ETCD}/v3/kv/{verb}", json=body).json()
