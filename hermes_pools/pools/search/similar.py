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
    return _Words(of_text, of_text | _terms(entry.keys_as_text))


def _squared_weights(entries: int, frequency: Callable[[str], int]) -> Weight:
    """From 0 for a word that every entry has to 1 for a word that one has."""
    size = max(entries, _SMALLEST_PROJECT)
    return cache(lambda term: math.log(size / max(1, frequency(term)), size) ** 2)


def _similarity(new: frozenset[str], older: _Words, weight: Weight) -> float:
    shared = math.fsum(map(weight, new & older.with_cues))
    new_length = _SHORT_TEXT + math.fsum(map(weight, new))
    older_length = _SHORT_TEXT + math.fsum(map(weight, older.of_text))
    return shared / math.sqrt(new_length * older_length)


def _rarest(terms: Iterable[str], weight: Weight) -> list[str]:
    return sorted(terms, key=lambda term: (-weight(term), term))[:_RAREST_WORDS]


def similar_to(text: str, loaded: Sequence[Entry], archive: Archive | None) -> list[Entry]:
    """The entries that are similar to a new text, the most similar first. This very fact is not among them."""
    new = _terms(text)
    index = archive.index if archive else None
    candidates = [(entry, _words(entry)) for entry in loaded]
    in_loaded = Counter(term for _, words in candidates for term in words.with_cues)
    if archive and index:
        weight = _squared_weights(len(loaded) + index.size, lambda term: in_loaded[term] + index.frequency(term))
        for candidate in index.best(_rarest(filter(index.frequency, new), weight), _CANDIDATES):
            entry = index.entry(candidate.position)
            if archive.has(entry):
                candidates.append((entry, _words(entry)))
    else:
        weight = _squared_weights(len(loaded), lambda term: in_loaded[term])

    similar = []
    for entry, words in candidates:
        score = _similarity(new, words, weight)
        if score >= _ENOUGH and fact_key(entry.text) != fact_key(text):
            similar.append((score, entry))
    similar.sort(key=lambda each: -each[0])
    return [entry for _, entry in similar]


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

    Facts from one source are no pair. A teammate's imported bullets, which have no source here, must share more than
    their headings.
    """
    words, headings = list(map(_words, entries)), list(map(_heading_terms, entries))
    sources = [set(entry.source_marks) for entry in entries]
    frequencies = Counter(term for each in words for term in each.with_cues)
    weight = _squared_weights(len(words), lambda term: frequencies[term] - 1)  # An entry does not count itself.
    holders: dict[str, list[int]] = defaultdict(list)
    for position, (new, with_cues) in enumerate(words):
        votes: Counter[int] = Counter()
        for term in _rarest((term for term in new if term in holders), weight):
            votes.update(holders[term][-_HOLDERS_OF_A_WORD:])
        scored = []
        for earlier, _ in votes.most_common(_CANDIDATES):
            if not sources[position].isdisjoint(sources[earlier]):
                continue
            shared_headings = headings[position] & headings[earlier]
            if (new & words[earlier].with_cues) - shared_headings:
                scored.append((_similarity(new, words[earlier], weight), earlier))
        for score, earlier in sorted(scored, reverse=True)[:MOST_SIMILAR]:
            if score >= _ENOUGH:
                yield score, earlier, position
        for term in with_cues:
            holders[term].append(position)


def open_pairs(entries: Iterable[Entry]) -> list[Pair]:
    """The similar entries that no `confirm` has settled, the most similar first."""
    # The order of creation decides which pairs there are, since a `confirm` leaves that as it is.
    by_text = {entry.text: entry for entry in sorted(entries, key=lambda entry: not entry.is_archived)}
    current = [entry for entry in by_text.values() if not entry.is_retired]
    current.sort(key=lambda entry: parse_time(entry.created))
    pairs = []
    for _, earlier, later in sorted(_similar_positions(current), reverse=True):
        older, newer = sorted([current[earlier], current[later]], key=lambda entry: parse_time(entry.updated))
        pairs.append(Pair(older, newer))
    return [pair for pair in pairs if not pair.is_settled]
