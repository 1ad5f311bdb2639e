"""What the readers share whose program keeps each conversation in a file of JSON lines."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from .transcript import Contents, Row, Transcript, rows

# What a reader meets in a row that lacks a field, or has one of another type.
ODD_ROW = (LookupError, TypeError, AttributeError, ValueError)


def listed(
    paths: Iterable[Path], folder: Callable[[Path], str], read: Callable[[Path], Contents]
) -> Iterator[Transcript]:
    """A transcript for each regular file, with the file's name as its id. No file is opened."""
    for path in paths:
        try:
            status = path.stat()
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            start = partial(_folder_or_none, folder, path)
            yield Transcript(path.stem, status.st_mtime, status.st_size, start, partial(read, path))


def _folder_or_none(folder: Callable[[Path], str], path: Path) -> str:
    try:
        return folder(path)
    except (OSError, *ODD_ROW):
        return ""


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
