"""Look up tracked files in git's index file, since a session starts no subprocess."""

import os
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from ...base.files import file_names

# How many bytes a session may search, which takes about two milliseconds.
SESSION_ALLOWANCE = 8 * 1024 * 1024
_COST_OF_A_MATCH = 8 * 1024
_PLAIN_HEADERS = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")  # Version 4 stores each path as a change to the one before.


class CannotTell(Exception):
    """The index is in a form that only git reads, or searching it would take too long."""


class GitIndex:
    """Searches the file's bytes, which is many times quicker than to parse it."""

    def __init__(self, git_folder: Path, allowance: float) -> None:
        self._git_folder = git_folder
        self._allowance = allowance

    @cached_property
    def _data(self) -> bytes | None:
        path = self._git_folder / "index"
        try:
            is_split = any(name.startswith("sharedindex.") for name in file_names(self._git_folder, ""))
            if is_split or not path.is_file() or path.stat().st_size > self._allowance:
                return None
            data = path.read_bytes()
        except OSError:
            return None
        return data if data.startswith(_PLAIN_HEADERS) else None

    def paths_with(self, part: str) -> Iterator[str]:
        """The tracked paths that have this text in them, from the repository's root."""
        data = self._data
        if data is None:
            raise CannotTell
        for form in {part, unicodedata.normalize("NFD", part)}:
            wanted, at = form.encode(errors="replace"), 0
            while at < len(data):
                if self._allowance <= 0:
                    raise CannotTell
                found = data.find(wanted, at)
                end = data.find(b"\0", found) if found >= 0 else -1
                self._allowance -= _COST_OF_A_MATCH + end - at if end >= 0 else len(data) - at
                if end < 0:
                    break
                if path := _path_around(data, found, end):
                    yield unicodedata.normalize("NFC", path)
                at = end + 1


def _path_around(data: bytes, inside: int, end: int) -> str | None:
    """A path follows two bytes of flags that end in its length, and two more if the "extended" flag is set."""
    for start in range(max(4, data.rfind(b"\0", 0, inside) + 1), inside + 1):
        flags, earlier_flags = int.from_bytes(data[start - 2 : start]), int.from_bytes(data[start - 4 : start - 2])
        if flags & 0x4FFF == end - start or earlier_flags & 0x4FFF == 0x4000 + end - start:
            return os.fsdecode(data[start:end])
    return None
