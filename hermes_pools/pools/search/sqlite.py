"""What search takes from SQLite: databases in memory, and the Porter stemmer of FTS5."""

import sqlite3
from contextlib import closing
from functools import cache, lru_cache
from threading import Lock

_stemming = Lock()


def new_database() -> sqlite3.Connection:
    """A database that never touches the disk. Any thread may use it, but only one at a time."""
    database = sqlite3.connect(":memory:", check_same_thread=False)
    database.execute("PRAGMA temp_store = MEMORY")
    return database


@cache
def has_fts5() -> bool:
    """Whether this Python's SQLite has full-text search, and can turn a database into bytes and back."""
    with closing(new_database()) as database:
        try:
            database.execute("CREATE VIRTUAL TABLE probe USING fts5(text)")
        except sqlite3.OperationalError:
            return False
        return hasattr(database, "serialize")


@cache
def _stemmer() -> sqlite3.Connection:
    database = new_database()
    database.execute("CREATE VIRTUAL TABLE word USING fts5(text, tokenize='porter ascii', content='', columnsize=0)")
    database.execute("CREATE VIRTUAL TABLE stem USING fts5vocab(word, row)")
    return database


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The stem of a lower-case English word. Any other word stays as it is."""
    if not (word.isascii() and word.isalpha() and has_fts5()):
        return word
    with _stemming:  # FTS5 has no function for this, so the word is indexed for a moment.
        database = _stemmer()
        try:
            database.execute("INSERT INTO word (rowid, text) VALUES (1, ?)", [word])
            found: str = database.execute("SELECT term FROM stem").fetchall()[0][0]
        finally:
            database.rollback()
    # Porter's rules make "deploi" of "deploy" but "deploy" of "deployment".
    return found[:-1] + "i" if found.endswith("y") else found
