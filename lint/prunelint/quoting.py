"""Text from a repository, made safe for a message.

A secret may be written where a path or a name belongs. So text is shown only as far as it has the
form of what belongs there.
"""

from __future__ import annotations

import re

HIDDEN = "[not shown]"

_LONGEST = 250
_WORD = r"(?:[\w.-]|\$\{[\w:=./-]+\})"
_NAME = re.compile(rf"(?:{_WORD}|/)+")
# Generated passwords and keys: a long run with no separator, that is no plain word.
_RANDOM = re.compile(r"(?=[a-zA-Z]*[0-9])(?=[0-9]*[a-zA-Z])[a-zA-Z0-9]{20}|[a-zA-Z0-9]{48}")
_FILE_ENDING = re.compile(
    r"(?:\.(?:ya?ml|json|env|properties|toml|ini|conf|cfg|xml|txt|sh|py|js|sql|lua|tpl|tmpl"
    r"|pem|crt|key|pub|enc|encrypted))\Z"
)


def is_plain(text: str) -> bool:
    """Whether the text has the form of a name or a path, and not that of a value or a token."""
    return len(text) <= _LONGEST and bool(_NAME.fullmatch(text)) and not _RANDOM.search(text)


def is_file_name(text: str) -> bool:
    """Whether the text is a plain path with a usual ending. A bare word may be a password."""
    return is_plain(text) and bool(_FILE_ENDING.search(text))


def shown(text: str) -> str:
    """A name or a path, or a placeholder if it may be something else."""
    return text if not text or is_plain(text) else HIDDEN


def quoted_name(text: str) -> str:
    """A name in backticks, or a placeholder if it may be something else."""
    return f"`{text}`" if is_plain(text) else HIDDEN
