"""A full-text index of some entries. It lives in memory, never changes, and may be shared by threads."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple

from ...base.strings import one_line, printable
from ..entries import ArchivedEntry, Entry, topic_key
from ..names import name_key
from .terms import has_fts5, new_database, shortened, terms_of

_FULL_TEXT = """
CREATE VIRTUAL TABLE words USING fts5(terms, cue_terms, content=entries, tokenize="ascii tokenchars '_'");
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(words, row);
INSERT INTO words (words) VALUES ('rebuild');
"""


def folded(text: str) -> str:
    """The form in which a typed text is looked for letter by letter. Letter case and spacing do not count."""
    return name_key(one_line(text))


class Candidate(NamedTuple):
    position: int  # In the list of entries that was indexed.
    text_terms: list[str]
    cue_terms: list[str]  # Of its cues and its topic.

    @property
    def terms(self) -> list[str]:
        return self.text_terms + self.cue_terms


def _joined_terms(text: str) -> str:
    return " ".join([term.text for term in terms_of(text)])


class Index:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._lock = Lock()
        self._frequencies: dict[str, int] = {}
        self.size: int
        self.term_count: int
        self.size, self.term_count = self._rows("SELECT * FROM totals")[0]

    def __del__(self) -> None:
        self._database.close()

    @classmethod
    def of(cls, entries: Sequence[Entry], earlier: "Index | None" = None) -> "Index":
        """An `earlier` index saves work. The database is new all the same, so that no removed text lingers in it."""
        earlier_rows = earlier._rows("SELECT entry, terms, cue_terms FROM entries") if earlier else []
        known, rows, term_count = {stored: terms for stored, *terms in earlier_rows}, [], 0
        for position, entry in enumerate(entries):
            stored, keys = entry.model_dump_json(), entry.topic_and_cues
            terms = known.get(stored) or (_joined_terms(entry.text), _joined_terms(keys))
            term_count += len(" ".join(terms).split())
            literal = "\n".join(map(folded, [entry.text, *keys.split("\n")])).encode()
            rows.append((position, *terms, literal, topic_key(entry.topic_name), stored))
        database = new_database()
        with database:
            database.execute(
                "CREATE TABLE entries (position INTEGER PRIMARY KEY, terms, cue_terms, folded, topic, entry)"
            )
            database.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)", rows)
            database.execute("CREATE TABLE totals (entries, terms)")
            database.execute("INSERT INTO totals VALUES (?, ?)", [len(rows), term_count])
        if has_fts5():
            database.executescript(_FULL_TEXT)
        return cls(database)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Index | None":
        """None if this SQLite cannot use them."""
        if not (data and has_fts5()):
            return None
        database = new_database()
        try:
            database.deserialize(data)
            database.execute("SELECT term FROM vocabulary LIMIT 1").fetchall()
            return cls(database)
        except sqlite3.DatabaseError:
            return None

    def to_bytes(self) -> bytes:
        with self._lock:
            return self._database.serialize() if has_fts5() else b""

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(query, values).fetchall()

    def entry(self, position: int) -> Entry:
        """The entry as it was indexed, taken for an archived one."""
        [(stored,)] = self._rows("SELECT entry FROM entries WHERE position = ?", position)
        return ArchivedEntry.model_validate(json.loads(stored))

    def in_topic(self, topic: str) -> list[int]:
        key = topic_key(printable(topic))
        return [row[0] for row in self._rows("SELECT position FROM entries WHERE topic = ?", key)]

    def containing(self, text: str) -> list[int]:
        """The positions of the entries that have this very text in them, in a cue or in their topic."""
        wanted = folded(text).encode(errors="surrogatepass")
        return [row[0] for row in self._rows("SELECT position FROM entries WHERE instr(folded, ?)", wanted)]

    @cached_property
    def _holders(self) -> dict[str, list[Candidate]]:
        """The entries that have each term, for an SQLite without FTS5."""
        holders: dict[str, list[Candidate]] = {}
        for position, terms, cue_terms in self._rows("SELECT position, terms, cue_terms FROM entries"):
            candidate = Candidate(position, terms.split(), cue_terms.split())
            for term in set(candidate.terms):
                holders.setdefault(term, []).append(candidate)
        return holders

    def frequency(self, term: str) -> int:
        """How many entries have the term."""
        if not has_fts5():
            return len(self._holders.get(term, ()))
        if term not in self._frequencies:
            if not (rows := self._rows("SELECT doc FROM vocabulary WHERE term = ?", term)):
                return 0
            self._frequencies[term] = rows[0][0]
        return self._frequencies[term]

    def best(self, terms: Collection[str], limit: int) -> list[Candidate]:
        """The entries that have any of the terms, best first by BM25. Without FTS5, in their own order."""
        if not terms:
            return []
        if not has_fts5():
            found = {each.position: each for term in terms for each in self._holders.get(term, ())}
            return [found[position] for position in sorted(found)[:limit]]
        rows = self._rows(
            "SELECT position, terms, cue_terms FROM "
            "(SELECT rowid AS found, bm25(words) AS score FROM words WHERE words MATCH ? "
            "ORDER BY score, found LIMIT ?) JOIN entries ON position = found ORDER BY score, found",
            " OR ".join(f'"{term}"' for term in terms),
            min(limit, self.size),
        )
        return [Candidate(position, terms.split(), cue_terms.split()) for position, terms, cue_terms in rows]


_SATURATION, _LENGTH_EFFECT = 1.2, 0.5  # BM25's k1 and b.


def ranked(indexes: Sequence[Index], query: str, depth: int) -> list[tuple[int, int]]:
    """The number of the index and the position of each match, best first. Each index gives at most `depth`."""
    rarities = dict(terms_of(shortened(query)))
    if any(rarities.values()):  # Grammar counts only where the query has nothing else.
        rarities = {term: rarity for term, rarity in rarities.items() if rarity}
    found = [(number, each) for number, index in enumerate(indexes) for each in index.best(rarities, depth)]
    if found and has_fts5():
        size = sum(index.size for index in indexes)
        usual_length = sum(index.term_count for index in indexes) / size
        weights = {}
        for term in rarities.keys() & {term for _, each in found for term in each.terms}:
            frequency = sum(index.frequency(term) for index in indexes)
            # A few entries say little about which words are rare, so the language has a say too.
            weights[term] = math.log(1 + (size - frequency + 0.5) / (frequency + 0.5)) * (1 + rarities[term])

        def score(terms: list[str]) -> float:
            damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(terms) / usual_length)
            counts = Counter(filter(weights.__contains__, terms))
            return math.fsum(weights[term] * count / (count + damping) for term, count in counts.items())

        found.sort(key=lambda each: -score(each[1].terms))
    return [(number, each.position) for number, each in found]
