"""A full-text index of some entries. It lives in memory, never changes, and may be shared by threads."""

import json
import math
import re
import sqlite3
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from os.path import commonprefix
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from ...base.databases import in_memory, read_only
from ...base.strings import printable
from ...text.words import is_dense
from ..comparing import folded
from ..entries import ArchivedEntry, Entry, topic_key
from ..index_file import Summary, summary_in
from .cues import CueLookUp, MatchedCue, add_cue_table
from .terms import RARE, shortened, terms_of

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


class Candidate(NamedTuple):
    position: int  # In the list of entries that was indexed.
    text_terms: list[str]
    cue_terms: list[str]  # Of its cues and its topic.

    @property
    def terms(self) -> list[str]:
        return self.text_terms + self.cue_terms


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


class Index:
    """A SQLite database with a row for each entry, and FTS5's index of their terms."""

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
    def of(cls, entries: Sequence[Entry], summary: Summary | None = None, earlier: "Index | None" = None) -> "Index":
        """Index the entries. An archive's index also has its `summary`, and its cues.

        An `earlier` index saves work. The database is new all the same, so that no removed text lingers in it.
        """
        known_terms = {}
        if earlier:
            for stored, *terms in earlier._rows("SELECT entry, terms, cue_terms FROM entries"):
                known_terms[stored] = terms
        rows = []
        term_count = 0
        for position, entry in enumerate(entries):
            stored = as_indexed(entry)
            keys = entry.topic_and_cues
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
                add_cue_table(database, (entry.cues for entry in entries))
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

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(query, values).fetchall()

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

    def terms_starting_with(self, start: str) -> list[str]:
        query = "SELECT term FROM vocabulary WHERE term >= ? AND term < ?"
        return [row[0] for row in self._rows(query, start, start + chr(sys.maxunicode))]

    def frequency(self, term: str) -> int:
        """How many entries have the term."""
        if term not in self._frequencies:
            if not (rows := self._rows("SELECT doc FROM vocabulary WHERE term = ?", term)):
                return 0
            self._frequencies[term] = rows[0][0]
        return self._frequencies[term]

    def best(self, terms: Collection[str], limit: int) -> list[Candidate]:
        """The entries that have any of the terms, best first by BM25."""
        if not terms:
            return []
        rows = self._rows(
            "SELECT position, terms, cue_terms FROM "
            "(SELECT rowid AS found, bm25(words) AS score FROM words WHERE words MATCH ? "
            "ORDER BY score, found LIMIT ?) JOIN entries ON position = found ORDER BY score, found",
            " OR ".join(f'"{term}"' for term in terms),
            min(limit, self.size),
        )
        return [Candidate(position, terms.split(), cue_terms.split()) for position, terms, cue_terms in rows]


_SATURATION, _LENGTH_EFFECT = 1.2, 0.5  # BM25's k1 and b.
_SHORTEST_WORD, _LONGEST_ENDING, _OTHER_FORM = 4, 3, 0.5
_MOST_WORDS_WITH_FORMS = 20


def other_forms(indexes: Sequence[Index], word: str) -> set[str]:
    """Words that differ from this one only in their endings: three letters at most, and a third of the word."""

    def stem_length(length: int) -> int:
        return max(length - _LONGEST_ENDING, math.ceil(length * 2 / 3))

    start = word[: stem_length(len(word))]
    forms = set()
    for index in indexes:
        for term in index.terms_starting_with(start):
            shared = len(commonprefix([word, term]))
            if term != word and len(term) >= _SHORTEST_WORD and shared >= stem_length(len(term)):
                forms.add(term)
    return forms


def may_have_forms(term: str, rarity: float) -> bool:
    """Whether the term may be a word of another language than English, whose forms the stemmer does not know."""
    is_word = len(term) >= _SHORTEST_WORD and not any(map(str.isdigit, term)) and not is_dense(term)
    return is_word and (rarity == RARE or not term.isascii())


class Ranked(NamedTuple):
    source: int  # The number of its index.
    position: int
    has_the_word: bool  # False if it has only other forms of the query's words.


def _terms_to_look_for(indexes: Sequence[Index], rarities: dict[str, float]) -> dict[str, str]:
    """The query's terms and their other forms, each with the term of the query that it stands for."""
    inflected = [term for term, rarity in rarities.items() if may_have_forms(term, rarity)]
    meant: dict[str, str] = {}
    for term in inflected[:_MOST_WORDS_WITH_FORMS]:
        meant |= dict.fromkeys(sorted(other_forms(indexes, term)), term)
    return meant | {term: term for term in rarities}


def _scorer(
    indexes: Sequence[Index], rarities: dict[str, float], meant: dict[str, str], found: set[str]
) -> Callable[[list[str]], float]:
    """BM25 over several indexes together, for an entry's terms. `found` are the terms that the candidates have."""
    size = sum(index.size for index in indexes)
    usual_length = sum(index.term_count for index in indexes) / size
    frequencies: Counter[str] = Counter()
    for form in meant.keys() & found:
        frequencies[meant[form]] += sum(index.frequency(form) for index in indexes)
    weights = {}
    for term, frequency in frequencies.items():
        # A few entries say little about which words are rare, so the language has a say too.
        weights[term] = math.log(1 + (max(0, size - frequency) + 0.5) / (frequency + 0.5)) * (1 + rarities[term])

    def score(terms: list[str]) -> float:
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(terms) / usual_length)
        counts: dict[str, float] = defaultdict(float)
        for term in terms:
            if term in meant:
                counts[meant[term]] += 1 if term in rarities else _OTHER_FORM
        return math.fsum(weights[term] * count / (count + damping) for term, count in counts.items())

    return score


def ranked(indexes: Sequence[Index], query: str, depth: int) -> list[Ranked]:
    """The entries that share words with the query, best first. Each index gives its best `depth`."""
    rarities = dict(terms_of(shortened(query)))
    if any(rarities.values()):  # Grammar counts only where the query has nothing else.
        rarities = {term: rarity for term, rarity in rarities.items() if rarity}
    meant = _terms_to_look_for(indexes, rarities)
    candidates = []
    their_terms = set()
    for number, index in enumerate(indexes):
        for candidate in index.best(meant, depth):
            candidates.append((number, candidate))
            their_terms.update(candidate.terms)
    if not candidates:
        return []
    score = _scorer(indexes, rarities, meant, their_terms)
    candidates.sort(key=lambda each: -score(each[1].terms))
    return [Ranked(number, each.position, not rarities.keys().isdisjoint(each.terms)) for number, each in candidates]
