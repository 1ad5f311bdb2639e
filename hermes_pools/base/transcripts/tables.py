"""What the readers of databases share. SQLite lets any column hold any type, so no value is taken on trust."""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..databases import read_foreign
from .transcript import Contents, Row, Transcript

_YEAR_2000 = 946_684_800
_DAY = 86_400


def listed(place: Path, list_all: Callable[[sqlite3.Connection], list[Transcript]]) -> Iterator[Transcript]:
    """The conversations of a database. One that cannot be listed stands as one conversation that cannot be read."""
    if not os.path.exists(place):
        return
    try:
        yield from read_foreign(place, list_all)
    except sqlite3.Error:
        yield Transcript("", 0, 0, lambda: "", lambda: Contents(skipped=1))


def contents_of(place: Path, read: Callable[[sqlite3.Connection], Contents]) -> Contents:
    try:
        return read_foreign(place, read)
    except sqlite3.Error:
        return Contents(skipped=1)


def optional_columns(database: sqlite3.Connection, table: str, *names: str) -> str:
    """A list for SELECT, with NULL for each column that this version of the program does not have."""
    present = {column[1] for column in database.execute(f"PRAGMA table_info({table})")}
    columns = []
    for name in names:
        if name in present:
            columns.append(name)
        else:
            columns.append("NULL")
    return ", ".join(columns)


def one_row(database: sqlite3.Connection, statement: str, key: object) -> Any:
    """The row with this key, or None if it is gone, damaged or too long to hold."""
    try:
        found = database.execute(statement, (key,)).fetchall()
    except sqlite3.OperationalError:  # A lock, for which each further row would wait again.
        raise
    except sqlite3.DatabaseError:
        return None
    return next(iter(found), None)


def json_object(value: object) -> Row:
    """The object that a column holds as JSON. Empty if it holds anything else."""
    try:
        parsed = json.loads(as_text(value))
    except (ValueError, RecursionError):
        return {}
    if isinstance(parsed, dict):
        return parsed
    return {}


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return ""


def as_time(value: object, per_second: int = 1) -> float:
    """Seconds since 1970, or 0 for what cannot be the time of a conversation."""
    if isinstance(value, int | float) and _YEAR_2000 * per_second < value < (time.time() + _DAY) * per_second:
        return value / per_second
    return 0


def message_id(*parts: object) -> str:
    """An id made of what every copy of a message has in common."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]
