"""The text of a YAML file: UTF-8, or UTF-16 where a byte-order mark says so."""

import codecs


def is_utf16(content: bytes) -> bool:
    return content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def decode(content: bytes, errors: str = "replace") -> str:
    return content.decode("utf-16" if is_utf16(content) else "utf-8-sig", errors)


def as_utf8(content: bytes) -> bytes:
    """The content as bytes that can be searched for ASCII. UTF-8 is returned as it is."""
    return decode(content).encode() if is_utf16(content) else content
