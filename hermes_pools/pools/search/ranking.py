"""Asking an index for its terms, and ranking its entries for a search. This reads no entry, and imports little."""

import math
import sqlite3
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from os.path import commonprefix
from threading import Lock
from typing import Any, NamedTuple

from ...text.words import is_dense
from .terms import RARE, shortened, terms_of


class Candidate(NamedTuple):
    position: int  # In the list of entries that was indexed.
    text_terms: list[str]
    cue_terms: list[str]  # Of its cues and its topic.

    @property
    def terms(self) -> list[str]:
        return self.text_terms + self.cue_terms


class TermIndex:
    """The terms of an index's entries. index.py makes the tables."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._lock = Lock()
        self._frequencies: dict[str, int] = {}
        self.size: int
        self.term_count: int
        self.size, self.term_count = self._rows("SELECT * FROM totals")[0]

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(query, values).fetchall()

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


def other_forms(indexes: Sequence[TermIndex], word: str) -> set[str]:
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


def _terms_to_look_for(indexes: Sequence[TermIndex], rarities: dict[str, float]) -> dict[str, str]:
    """The query's terms and their other forms, each with the term of the query that it stands for."""
    inflected = [term for term, rarity in rarities.items() if may_have_forms(term, rarity)]
    meant: dict[str, str] = {}
    for term in inflected[:_MOST_WORDS_WITH_FORMS]:
        meant |= dict.fromkeys(sorted(other_forms(indexes, term)), term)
    return meant | {term: term for term in rarities}


def _scorer(
    indexes: Sequence[TermIndex], rarities: dict[str, float], meant: dict[str, str], found: set[str]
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


def ranked(indexes: Sequence[TermIndex], query: str, depth: int) -> list[Ranked]:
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
