"""What a reader has found in a source."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...base.files import MAX_ARCHIVE_BYTES, decode, read_bytes, unreadable
from ...base.text import unix_lines
from ...pools.entries import Entry

MAX_LINES = 200_000


class Fact(NamedTuple):
    entry: Entry  # It has no id yet, and dates only if the source has them.
    archived: bool = False
    wording: str | None = None  # The text without its headings. None for what was an entry already, and is exact.


class Found(NamedTuple):
    facts: list[Fact]
    places: list[Path]  # The files or folders that were read.
    notes: Sequence[str] = ()  # What was passed over, and why.


def read_source(path: Path) -> str | None:
    """A text file with plain line ends, or None if there is no such file."""
    data = read_bytes(path, MAX_ARCHIVE_BYTES)
    if data is None:
        return None
    is_binary = b"\0" in data and json.detect_encoding(data) == "utf-8"  # Text in UTF-16 has zero bytes too.
    if is_binary or "\0" in (text := decode(data, path)):
        raise unreadable(path, "it is a binary file, not text", "Give a Markdown, text or pool file")
    # Files that were joined with `cat` have a byte order mark at the start of each part.
    return unix_lines(text).replace("\n\ufeff", "\n")


def check_length(text: str, path: Path) -> None:
    """Markdown is slow to parse, so it has a limit of its own."""
    if text.count("\n") > MAX_LINES:
        raise unreadable(path, f"it has more lines than the limit of {MAX_LINES:,}", "Split it")
