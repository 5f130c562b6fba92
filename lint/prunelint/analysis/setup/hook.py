"""Adds prunelint's hooks to pre-commit's configuration."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from prunelint.analysis.setup.pin import HOW_TO_PIN, Pin
from prunelint.config import writing
from prunelint.errors import InputError
from prunelint.manifests.reader import parse

FILE = ".pre-commit-config.yaml"
_TYPES = "default_install_hook_types"
_NEEDED_TYPES = ("pre-commit", "pre-merge-commit", "pre-push")
# As in .pre-commit-hooks.yaml, which a local hook cannot refer to.
_HOOKS = {
    "prunelint": ("prunelint", ["pre-commit", "pre-merge-commit", "manual"]),
    "prunelint-push": ("prunelint (push)", ["pre-push"]),
}


def with_hooks(content: bytes, pin: Pin | None) -> tuple[bytes, list[str]]:
    """The file with both hooks, and notices. A file that has either hook is left as it is."""
    settings = _settings(content)
    others = list(_hooks(settings))
    if any(each.get("id") in _HOOKS for each in others):
        return content, []
    types = [each for each in _NEEDED_TYPES if each not in (settings.get(_TYPES) or ())]
    notices = []
    if "pre-push" in types and "default_stages" not in settings:
        notices += [
            "Your other hooks will now run at a merge and a push too, unless they name their "
            f"`stages`. To keep them to commits, add `default_stages: [pre-commit]` to {FILE}."
        ] * any("stages" not in each for each in others)
    if pin is None:
        notices.append(
            "The hooks run the `prunelint` on PATH, so everyone who commits must install it: "
            "this copy does not come from a Git URL. For hooks that pre-commit installs itself, "
            f"undo that edit and run again with {HOW_TO_PIN}."
        )
    return writing.extended(FILE, content, {_TYPES: types, "repos": [_entry(pin)]}), notices


def _entry(pin: Pin | None) -> dict[str, Any]:
    if pin:
        return {"repo": pin.url, "rev": pin.revision, "hooks": [{"id": each} for each in _HOOKS]}
    return {
        "repo": "local",
        "hooks": [
            {
                "id": hook,
                "name": name,
                "entry": "prunelint check",
                "language": "system",
                "stages": stages,
                "always_run": True,
                "pass_filenames": False,
                "verbose": True,
            }
            for hook, (name, stages) in _HOOKS.items()
        ],
    }


def _settings(content: bytes) -> dict[str, Any]:
    parsed = parse(content)
    if parsed.error:
        raise InputError(
            f"{FILE}:{parsed.error.line} is not valid YAML: {parsed.error.message}.",
            "Nothing changed. Mend that, and run again.",
        )
    settings, *more = parsed.documents or [{}]
    lists = (settings.get(key) for key in ("repos", _TYPES)) if isinstance(settings, dict) else [0]
    if more or not all(each is None or isinstance(each, list) for each in lists):
        raise InputError(
            f"{FILE} is not one mapping in which `repos` and `{_TYPES}` are lists.",
            "Nothing changed. Run `pre-commit migrate-config` or mend it, and run again.",
        )
    return dict(settings)


def _hooks(settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for repo in settings.get("repos") or ():
        hooks = repo.get("hooks") if isinstance(repo, dict) else None
        for hook in hooks if isinstance(hooks, list) else ():
            if isinstance(hook, dict) and isinstance(hook.get("id"), str):
                yield hook
