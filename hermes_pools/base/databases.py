"""Opening SQLite databases."""

import sqlite3
from contextlib import AbstractContextManager, closing
from pathlib import Path


def in_memory() -> sqlite3.Connection:
    """A database that never touches the disk. Any thread may use it, but only one at a time."""
    database = sqlite3.connect(":memory:", check_same_thread=False)
    database.execute("PRAGMA temp_store = MEMORY")
    return database


def read_only(path: Path) -> AbstractContextManager[sqlite3.Connection]:
    """A file of ours that is only ever replaced whole, and so needs no lock. A missing one raises DatabaseError."""
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True))
