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
from .index import Index, may_have_forms, other_forms
from .terms import SMALL_TALK, shortened, terms_of

ENOUGH = 0.55  # One noun that a short question is all about.
_NEAR_THE_BEST = 0.85
_REPEAT = 0.5  # BM25's k1: a word that an entry has several times counts up to half as much again.
_SMALLEST_ARCHIVE = 100  # In a smaller one, words are weighed as if it had this many entries, so that some are rare.
_GROWTH = 2 / 3
_CANDIDATES = 30
_MOST_TERMS = 48


def _forms(term: str, rarity: float, index: Index) -> list[str]:
    """The forms of a message's word that the archive has. Plain Latin letters may be English, which is stemmed."""
    forms = []
    if index.frequency(term):
        forms.append(term)
    if rarity > SMALL_TALK and not term.isascii() and may_have_forms(term, rarity):
        forms += sorted(other_forms([index], term))
    return forms


def _weight(rarity: float, forms: Sequence[str], index: Index) -> float:
    """How rare a word is in the language and, with these forms, in this archive. From 0 to 1."""
    size = max(index.size, _SMALLEST_ARCHIVE)
    # One entry in this many makes a word as rare as can be. That grows with the archive, as chance matches do.
    rarest = _SMALLEST_ARCHIVE * (size / _SMALLEST_ARCHIVE) ** _GROWTH
    frequency = min(size, sum(map(index.frequency, forms)))
    return math.sqrt(rarity) * min(1, math.log(size / frequency, rarest))


def scores(index: Index, message: str) -> list[tuple[float, int]]:
    """The score and the position of the likeliest entries, best first. Sharing only small talk is not enough."""
    rarities = dict(terms_of(shortened(message)))
    length = 1 + sum(map(math.sqrt, rarities.values()))
    weights: dict[str, float] = {}
    meant: dict[str, str] = {}  # The word of the message that a term of the archive is a form of.
    for term, rarity in rarities.items():
        if rarity and (forms := _forms(term, rarity, index)):
            weights[term] = _weight(rarity, forms, index)
            meant.update(dict.fromkeys(forms, term))
    telling = [form for form, term in meant.items() if rarities[term] > SMALL_TALK]
    telling.sort(key=lambda form: -weights[meant[form]])
    scored = []
    for candidate in index.best(telling[:_MOST_TERMS], _CANDIDATES):
        shared = Counter(meant[form] for form in candidate.terms if form in meant)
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
