"""A full-text index of some entries. It lives in memory, never changes, and may be shared by threads."""

import json
import re
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from ...base.databases import in_memory, read_only
from ...base.strings import printable
from ...text.words import is_dense
from ..comparing import folded
from ..entries import ArchivedEntry, Entry, topic_key
from ..index_file import Summary, summary_in
from .cues import CueLookUp, MatchedCue, add_cue_table
from .ranking import TermIndex
from .terms import terms_of

_FULL_TEXT = """
CREATE VIRTUAL TABLE words USING fts5(terms, cue_terms, content=entries, tokenize="ascii tokenchars '_'");
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(words, row);
INSERT INTO words (words) VALUES ('rebuild');
"""


def _as_whole_words(text: str) -> re.Pattern[str]:
    """A pattern for the text where it is no part of a longer word. In a script without spaces, it never is."""
    pattern = re.escape(text)
    if text[:1].isalnum() and not is_dense(text[:1]):
        pattern = rf"(?<![^\W_]){pattern}"
    if text[-1:].isalnum() and not is_dense(text[-1:]):
        pattern = rf"{pattern}(?![^\W_])"
    return re.compile(pattern)


def _joined_terms(text: str) -> str:
    return " ".join([term.text for term in terms_of(text)])


def as_indexed(entry: Entry) -> str:
    """The entry as JSON. Unlike a pool's file, the index says whom it is held for."""
    if entry.held_for == "team":
        return entry.model_dump_json()
    return json.dumps({**entry.model_dump(mode="json"), "held_for": entry.held_for})


def from_indexed(stored: str) -> Entry:
    return ArchivedEntry.model_validate(json.loads(stored))


def _is_whole(database: sqlite3.Connection) -> bool:
    """Whether SQLite finds no damage. It is asked table by table, since a newer one would also check every term."""
    tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0").fetchall()
    return all(database.execute("SELECT * FROM pragma_quick_check(?)", name).fetchall() == [("ok",)] for name in tables)


class Index(TermIndex):
    """A SQLite database with a row for each entry, and FTS5's index of their terms."""

    def __del__(self) -> None:
        self._database.close()

    @classmethod
    def of(cls, entries: Sequence[Entry], summary: Summary | None = None, earlier: "Index | None" = None) -> "Index":
        """Index the entries. An archive's index also has its `summary`, and its cues.

        An `earlier` index saves work. The database is new all the same, so that no removed text lingers in it.
        """
        known_terms = {}
        known_cues = []
        if earlier:
            known_cues = earlier._rows("SELECT DISTINCT cue, kind, start, words FROM cues")
            for stored, *terms in earlier._rows("SELECT entry, terms, cue_terms FROM entries"):
                known_terms[stored] = terms
        rows = []
        term_count = 0
        for position, entry in enumerate(entries):
            stored = as_indexed(entry)
            keys = entry.keys_as_text
            terms = known_terms.get(stored) or [_joined_terms(entry.text), _joined_terms(keys)]
            term_count += len(" ".join(terms).split())
            literal = "\n".join(map(folded, [entry.text, *keys.split("\n")])).encode()
            rows.append((position, *terms, literal, topic_key(entry.topic_name), stored))
        database = in_memory()
        with database:
            database.execute(
                "CREATE TABLE entries (position INTEGER PRIMARY KEY, terms, cue_terms, folded, topic, entry)"
            )
            database.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)", rows)
            database.execute("CREATE TABLE totals (entries, terms)")
            database.execute("INSERT INTO totals VALUES (?, ?)", [len(rows), term_count])
            if summary:
                database.execute("CREATE TABLE summary (json)")
                database.execute("INSERT INTO summary VALUES (?)", [summary.model_dump_json()])
                add_cue_table(database, (entry.cues for entry in entries), known_cues)
        database.executescript(_FULL_TEXT)
        return cls(database)

    @classmethod
    def read(cls, path: Path) -> "tuple[Summary, Index] | None":
        """An archive's index, copied into memory so that its file may be replaced. None if it cannot be used."""
        database = in_memory()
        try:
            with read_only(path) as file:
                file.backup(database)
            summary = summary_in(database)
            if summary is None or not _is_whole(database):
                return None
            return summary, cls(database)
        except sqlite3.DatabaseError:
            return None

    def to_bytes(self) -> bytes:
        """The content of its SQLite file."""
        with self._lock:
            return self._database.serialize()

    def cues(self, look_up: CueLookUp) -> list[MatchedCue]:
        with self._lock:
            return look_up(self._database)

    def entry(self, position: int) -> Entry:
        """The entry as it was indexed, taken for an archived one."""
        [(stored,)] = self._rows("SELECT entry FROM entries WHERE position = ?", position)
        return from_indexed(stored)

    def in_topic(self, topic: str) -> list[int]:
        key = topic_key(printable(topic))
        return [row[0] for row in self._rows("SELECT position FROM entries WHERE topic = ?", key)]

    def containing(self, text: str) -> dict[int, bool]:
        """The entries that have this very text in them, in a cue or in their topic, and whether as whole words."""
        wanted = folded(text)
        whole = _as_whole_words(wanted)
        query = "SELECT position, folded FROM entries WHERE instr(folded, ?)"
        rows = self._rows(query, wanted.encode(errors="surrogatepass"))
        return {position: bool(whole.search(literal.decode())) for position, literal in rows}
