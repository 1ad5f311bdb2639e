"""Which older facts a fact may repeat or reverse.

Two facts are similar if the cosine of their words, each weighted by its rarity in the project, reaches `_ENOUGH`.
A word of the older fact's cues counts as shared too. `python -m benchmarks.recall` shows the effect of the numbers.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ...base.strings import digest, parse_time
from ...text.instructions import heading_as_topic
from ..comparing import fact_key
from ..entries import MOST_TOPIC_CHARS, Entry
from .archives import Archive
from .terms import shortened, terms_of

MOST_SIMILAR = 2
_ENOUGH = 0.16
_SHORT_TEXT = 5  # Added to each text's squared length, so that two short ones are not similar by a single word.
_SMALLEST_PROJECT = 100  # In a smaller one, words are weighed as if it had this many entries.
# Comparing a fact with every other would take quadratic time. So its rarest words choose the candidates.
_RAREST_WORDS, _HOLDERS_OF_A_WORD, _CANDIDATES = 12, 20, 10

Weight = Callable[[str], float]


class _Words(NamedTuple):
    of_text: frozenset[str]
    with_cues: frozenset[str]


def _terms(text: str) -> frozenset[str]:
    return frozenset(term for term, rarity in terms_of(shortened(text)) if rarity)


def _words(entry: Entry) -> _Words:
    of_text = _terms(entry.text)
    return _Words(of_text, of_text | _terms(entry.topic_and_cues))


def _squared_weights(entries: int, frequency: Callable[[str], int]) -> Weight:
    """From 0 for a word that every entry has to 1 for a word that one has."""
    size = max(entries, _SMALLEST_PROJECT)
    return cache(lambda term: math.log(size / max(1, frequency(term)), size) ** 2)


def _likeness(new: frozenset[str], older: _Words, weight: Weight) -> float:
    shared, first, second = (math.fsum(map(weight, terms)) for terms in (new & older.with_cues, new, older.of_text))
    return shared / math.sqrt((_SHORT_TEXT + first) * (_SHORT_TEXT + second))


def _rarest(terms: Iterable[str], weight: Weight) -> list[str]:
    return sorted(terms, key=lambda term: (-weight(term), term))[:_RAREST_WORDS]


def similar_to(text: str, loaded: Sequence[Entry], archive: Archive | None) -> list[Entry]:
    """The most similar first. An entry that is this very fact is not among them."""
    new, index = _terms(text), archive and archive.index
    candidates = [(entry, _words(entry)) for entry in loaded]
    in_loaded = Counter(term for _, words in candidates for term in words.with_cues)
    weight = _squared_weights(
        len(loaded) + (index.size if index else 0),
        lambda term: in_loaded[term] + (index.frequency(term) if index else 0),
    )
    if archive and index:
        telling = _rarest(filter(index.frequency, new), weight)
        found = (index.entry(each.position) for each in index.best(telling, _CANDIDATES))
        candidates += [(entry, _words(entry)) for entry in found if archive.has(entry)]
    scored = [(_likeness(new, words, weight), entry) for entry, words in candidates]
    best_first = sorted((each for each in scored if each[0] >= _ENOUGH), key=lambda each: -each[0])
    return [entry for _, entry in best_first if fact_key(entry.text) != fact_key(text)]


class Pair(NamedTuple):
    older: Entry
    newer: Entry

    @property
    def digest(self) -> str:
        return digest(*sorted([self.older.text, self.newer.text]))[:10]

    @property
    def is_settled(self) -> bool:
        return self.digest in (*self.older.settled_pairs, *self.newer.settled_pairs)


def _heading_terms(entry: Entry) -> frozenset[str]:
    """`import` puts a bullet's headings before it, as in "Tests > Database: ", and makes the first one its topic."""
    headings, colon, _ = entry.text.partition(":")
    is_imported = colon and heading_as_topic(headings.partition(" > ")[0], MOST_TOPIC_CHARS) == entry.topic
    return _terms(headings) if is_imported else frozenset()


def _similar_positions(entries: Sequence[Entry]) -> Iterator[tuple[float, int, int]]:
    """The score, and the positions of an earlier and a later entry. Each entry is the later one of two at most.

    Two imported bullets must share more than their headings.
    """
    words, headings = list(map(_words, entries)), list(map(_heading_terms, entries))
    frequencies = Counter(term for each in words for term in each.with_cues)
    weight = _squared_weights(len(words), lambda term: frequencies[term] - 1)  # An entry does not count itself.
    holders: dict[str, list[int]] = defaultdict(list)
    for position, (new, with_cues) in enumerate(words):
        telling = _rarest(filter(holders.__contains__, new), weight)
        votes = Counter(earlier for term in telling for earlier in holders[term][-_HOLDERS_OF_A_WORD:])
        scored = (
            (_likeness(new, words[earlier], weight), earlier)
            for earlier, _ in votes.most_common(_CANDIDATES)
            if not new & words[earlier].with_cues <= headings[position] & headings[earlier]
        )
        best = sorted(scored, reverse=True)[:MOST_SIMILAR]
        yield from ((score, earlier, position) for score, earlier in best if score >= _ENOUGH)
        for term in with_cues:
            holders[term].append(position)


def open_pairs(entries: Iterable[Entry]) -> list[Pair]:
    """The similar entries that no `confirm` has settled, the most similar first."""
    # The order of creation decides which pairs there are, since a `confirm` leaves that as it is.
    by_text = {entry.text: entry for entry in sorted(entries, key=lambda entry: not entry.is_archived)}
    current = [entry for entry in by_text.values() if not entry.is_retired]
    current.sort(key=lambda entry: parse_time(entry.created))
    found = sorted(_similar_positions(current), reverse=True)
    pairs = (
        Pair(*sorted([current[earlier], current[later]], key=lambda entry: parse_time(entry.updated)))
        for _, earlier, later in found
    )
    return [pair for pair in pairs if not pair.is_settled]
