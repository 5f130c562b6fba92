"""The patch of a stage, without any line that may show a secret."""

from __future__ import annotations

import re
from collections.abc import Iterator
from posixpath import basename
from typing import Any

from prunelint.analysis.remedy.stages import Stage
from prunelint.analysis.remedy.trials import Trials
from prunelint.edits.patch import added_by, patch, without_old_lines
from prunelint.edits.records import Refused
from prunelint.manifests.documents import MANIFEST_ENDINGS
from prunelint.manifests.encoding import as_utf8
from prunelint.manifests.fields import mapping, sequence, text
from prunelint.manifests.reader import parse
from prunelint.names import KUSTOMIZATION_FILES

# `git apply` needs a line of context. Fewer than the usual three may leave a secret out.
_CONTEXTS = (3, 1)
_UNSAFE_LINE = re.compile(
    r"""(?imx)
    (?:password|passwd|token|api[_-]?key|[_-]secret|access[_-]?key)["']?[ ]*[:=][ ]*
        (?!["']?(?:\$|\{\{|true\b|false\b|ENC\[|\r?$))["']?[^\s"']
    | ://[^\s/]*[^\s/$}]@(?<!//git@) | [?&](?:\w*token|sig)= | PRIVATE[ ]KEY
    | ^[ ]*:: | \#\#\[  # GitHub's runner would obey these
    """
)
_SECRET_FILE = re.compile(r"(?i)(^|\.)(env|pem|key|p12|pfx|jks)($|\.)|secret|credential|kubeconfig")


def patch_of(stage: Stage, trials: Trials) -> tuple[str, tuple[str, ...]]:
    """The patch from the stage before, and the changed files that it leaves out."""
    before, after = trials.snapshot(stage.before), trials.snapshot(stage.after)
    algorithm = trials.scope.project.repository.algorithm
    parts, withheld = [], []
    for path in sorted(before.differences(after)):
        part = None
        if all(side.blob(path) or path not in side.files for side in (before, after)):
            try:
                old, new = (trials.read(draft, path) for draft in (stage.before, stage.after))
                part = _safe_patch(path, old, new, algorithm, _feeds_a_secret(path, stage))
            except Refused:
                part = None
        if part is None:
            withheld.append(path)
        else:
            parts.append(part)
    return "".join(parts), tuple(withheld)


def _safe_patch(
    path: str, old: bytes | None, new: bytes | None, algorithm: str, is_input: bool
) -> str | None:
    """A patch to read if there is one, or else a binary one. None if it would add a secret."""
    parsed = [parse(side) for side in (old, new) if side and path.endswith(MANIFEST_ENDINGS)]
    documents = [each for side in parsed for each in side.documents]
    is_manifest = (
        any(text(each, "kind") for each in documents) or basename(path) in KUSTOMIZATION_FILES
    )
    is_secret = not is_manifest and (is_input or bool(_SECRET_FILE.search(basename(path))))
    is_secret |= any(side.error for side in parsed) and b"Secret" in (old or b"") + (new or b"")
    secrets = {line for each in documents for line in _secret_lines(each) if line}

    def is_safe(shown: str) -> bool:
        has_one = is_secret or _UNSAFE_LINE.search(shown) or any(e in shown for e in secrets)
        return not (shown and has_one)

    for context in _CONTEXTS:
        found = patch({path: old}, {path: new}, algorithm, context)
        is_binary = "\nGIT binary patch\n" in found
        if is_safe(_as_text(old) + _as_text(new) if is_binary else found.partition("\n@@")[2]):
            return found
    added = _as_text(added_by(old or b"", new or b"")).replace("\0", "")  # it may be UTF-16
    return without_old_lines(path, old, new, algorithm) if old and is_safe(added) else None


def _as_text(content: bytes | None) -> str:
    return as_utf8(content or b"").decode(errors="replace")


def _secret_lines(data: Any) -> Iterator[str]:
    """Text from each line with a value of a Secret or of a `secretGenerator`, at any depth."""
    if isinstance(data, list):
        yield from (line for each in data for line in _secret_lines(each))
    if isinstance(data, str) and "Secret" in data and "\n" in data:  # a patch, or a template
        parsed = parse(data.encode())
        yield from map(str.strip, data.split("\n")) if parsed.error else ()
        inner = [each for each in parsed.documents if not isinstance(each, str)]
        yield from _secret_lines(inner)
    if not isinstance(data, dict):
        return
    for section in ("data", "stringData") if data.get("kind") == "Secret" else ():
        for key in mapping(data, section):
            if not (value := text(data, section, key)).startswith(("ENC[", "${")):
                yield from (f"{key}:", *map(str.strip, value.split("\n")))
    for generator in sequence(data, "secretGenerator"):
        for literal in sequence(generator, "literals"):
            yield from map(str.strip, text(literal).split("\n"))
    yield from (line for each in data.values() for line in _secret_lines(each))


def _feeds_a_secret(path: str, stage: Stage) -> bool:
    """Whether a build that uses this file generates a Secret."""
    return any(
        item.id.kind == "Secret" and item.place and item.place.keys[:1] == ("secretGenerator",)
        for plan in stage.plans.values()
        for state in (plan.base, plan.head)
        for owner in state.owners.values()
        if path in owner.used
        for item in owner.objects.values()
    )
