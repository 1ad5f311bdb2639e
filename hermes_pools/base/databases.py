"""Opening SQLite databases."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")

_MOST_VALUE_BYTES = 16 * 1024 * 1024


def in_memory() -> sqlite3.Connection:
    """A database that never touches the disk. Any thread may use it, but only one at a time."""
    database = sqlite3.connect(":memory:", check_same_thread=False)
    database.execute("PRAGMA temp_store = MEMORY")
    return database


def read_only(path: Path) -> AbstractContextManager[sqlite3.Connection]:
    """A file of ours that is only ever replaced whole, and so needs no lock. A missing one raises DatabaseError."""
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True))


def read_foreign(path: Path, read: Callable[[sqlite3.Connection], Result]) -> Result:
    """What `read` finds in another program's database, which that program may be writing to. It may be called twice.

    Fetch each statement's rows at once, so that no writer waits. A value that is too long to hold raises DataError.
    """
    path = Path(os.path.realpath(path))
    # Even a reader leaves a log and its index beside a database that has none. So one that is at rest is read as a
    # plain file, and the result stands if it has stayed at rest.
    if before := _state_at_rest(path):
        with suppress(sqlite3.Error):
            result = _read(f"{path.as_uri()}?mode=ro&immutable=1", read)
            if _state_at_rest(path) == before:
                return result
    return _read(f"{path.as_uri()}?mode=ro", read)


def _state_at_rest(path: Path) -> tuple[int, int] | None:
    # The file is not opened: inside Hermes, closing it again would drop the locks that Hermes holds on it.
    if os.path.exists(f"{path}-wal") or os.path.exists(f"{path}-journal"):
        return None
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _read(address: str, read: Callable[[sqlite3.Connection], Result]) -> Result:
    with closing(sqlite3.connect(address, uri=True, timeout=2)) as database:
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MOST_VALUE_BYTES)
        database.text_factory = lambda data: data.decode(errors="replace")
        try:
            return read(database)
        except UnicodeDecodeError:  # SQLite's message quotes the damage.
            raise sqlite3.DatabaseError("malformed database schema") from None
