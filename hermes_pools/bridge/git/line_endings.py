"""Comparing files while ignoring line endings, which git may change between a commit and its checkout."""

from ...base.strings import digest


def file_digest(data: bytes | None) -> str:
    return "" if data is None else digest(data.replace(b"\r\n", b"\n").decode("latin-1"))


def same_text(one: bytes | None, other: bytes | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.replace(b"\r\n", b"\n") == other.replace(b"\r\n", b"\n")
