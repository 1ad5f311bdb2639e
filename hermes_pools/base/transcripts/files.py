"""What the readers share whose program keeps each conversation in a file of JSON lines."""

import glob
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .transcript import Contents, Row, Transcript, rows

# What a reader meets in a row that lacks a field, or has one of another type.
ODD_ROW = (LookupError, TypeError, AttributeError, ValueError)


class FileFormat(NamedTuple):
    """How one program names and writes its files."""

    patterns: Sequence[str]
    folder: Callable[[Path], str]
    read: Callable[[Path], Contents]
    id_chars: int = 255  # So much of the end of a file's name is the conversation's id.

    def listed(self, place: Path) -> Iterator[Transcript]:
        """A transcript for each regular file. No file is opened."""
        for pattern in self.patterns:
            # There may be thousands, and to make a Path of each would take longer than all the rest of a page.
            for path in glob.iglob(os.path.join(glob.escape(str(place)), pattern), include_hidden=True):
                try:
                    status = os.stat(path)
                except OSError:
                    continue
                if stat.S_ISREG(status.st_mode):
                    name = path.rpartition(os.sep)[2].removesuffix(".jsonl")
                    folder, read = partial(self._folder_of, path), partial(self._contents_of, path)
                    yield Transcript(name[-self.id_chars :], status.st_mtime, status.st_size, folder, read)

    def _folder_of(self, path: str) -> str:
        try:
            return self.folder(Path(path))
        except (OSError, *ODD_ROW):
            return ""

    def _contents_of(self, path: str) -> Contents:
        return self.read(Path(path))


def take_rows(path: Path, contents: Contents, take: Callable[[Row], None]) -> Contents:
    """Give each row to `take`, and count those that it fails on."""
    for row in rows(path, contents):
        try:
            take(row)
        except ODD_ROW:
            contents.skipped += 1
    return contents


def checked_folder(value: Any) -> str:
    """A folder that a row names. A relative one would be taken for a part of the current project."""
    if not os.path.isabs(value) or b"\0" in value.encode():
        raise ValueError("not a folder")
    return str(value)


def seconds(timestamp: Any) -> float:
    """The time that a row gives in ISO format."""
    moment = datetime.fromisoformat(timestamp)
    if not 2000 <= moment.year < 2200:
        raise ValueError("not a conversation's date")
    return moment.timestamp()
