"""Which archived entries a message brings back.

Each word that the message shares with an entry's text and cues counts by its rarity. The sum is divided by the square
root of the message's length. An entry comes if that reaches `ENOUGH`, and is near the best entry's score.
`python -m benchmarks.recall` shows the effect of the numbers.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..entries import Entry
from .archives import Archive
from .index import Index
from .terms import SMALL_TALK, shortened, terms_of

ENOUGH = 0.55  # One noun that a short question is all about.
_NEAR_THE_BEST = 0.85
_REPEAT = 0.5  # BM25's k1: a word that an entry has several times counts up to half as much again.
_SMALLEST_ARCHIVE = 100  # In a smaller one, words are weighed as if it had this many entries, so that some are rare.
_GROWTH = 2 / 3
_CANDIDATES = 30
_MOST_TERMS = 48


def weights_of(text: str, index: Index) -> dict[str, float]:
    """For each term, how rare it is in the language and in this archive, from 0 to 1."""
    size = max(index.size, _SMALLEST_ARCHIVE)
    # One entry in this many makes a word as rare as can be. That grows with the archive, as chance matches do.
    rarest = _SMALLEST_ARCHIVE * (size / _SMALLEST_ARCHIVE) ** _GROWTH
    return {
        term: math.sqrt(rarity) * min(1, math.log(size / (index.frequency(term) or 1), rarest))
        for term, rarity in terms_of(text)
        if rarity
    }


def scores(index: Index, message: str) -> list[tuple[float, int]]:
    """The score and the position of the likeliest entries, best first. Sharing only small talk is not enough."""
    message = shortened(message)
    rarities = dict(terms_of(message))
    weights = weights_of(message, index)
    length = 1 + sum(map(math.sqrt, rarities.values()))
    telling = [term for term in weights if rarities[term] > SMALL_TALK and index.frequency(term)]
    telling.sort(key=lambda term: -weights[term])
    scored = []
    for candidate in index.best(telling[:_MOST_TERMS], _CANDIDATES):
        shared = Counter(term for term in candidate.terms if term in weights)
        total = math.fsum(weights[term] * count * (1 + _REPEAT) / (count + _REPEAT) for term, count in shared.items())
        scored.append((total / math.sqrt(length), candidate.position))
    return sorted(scored, reverse=True)


def needed(best: float) -> float:
    """The score at which an entry comes, given the best one."""
    return max(ENOUGH, best * _NEAR_THE_BEST)


class Scored(NamedTuple):
    score: float
    project: str
    entry: Entry


def best_entries(archives: Iterable[Archive], message: str, *, at_least: float = ENOUGH) -> list[Scored]:
    """The entries that score at least so much for the message: the best first, and the newest first among equals."""
    found = []
    for archive in archives:
        index = archive.index
        if index is None:
            continue
        for score, position in scores(index, message):
            if score < at_least:
                break
            entry = index.entry(position)
            if archive.has(entry):
                found.append(Scored(score, archive.project, entry))
    return sorted(found, key=lambda each: (each.score, each.entry.updated), reverse=True)


def good_enough(best_first: Sequence[Scored]) -> list[Scored]:
    return [each for each in best_first if each.score >= needed(best_first[0].score)]


def closest_cue(entry: Entry, message: str) -> str:
    """The cue that shares the most with the message. Empty if none shares a word."""
    rarities = dict(terms_of(shortened(message)))
    closest, most_shared = "", SMALL_TALK
    for cue in entry.cues:
        shared = sum(rarities.get(term, 0) for term in dict(terms_of(cue)))
        if shared > most_shared:
            closest, most_shared = cue, shared
    return closest
