"""How well a message matches the entries of an index. This reads no entry, so another agent's hook can afford it.

Each word that the message shares with an entry's text and cues counts by its rarity. The sum is divided by the square
root of the message's length. An entry comes if that reaches `ENOUGH`, and is near the best entry's score.
`python -m benchmarks.recall` shows the effect of the numbers.
"""

import math
from collections import Counter
from collections.abc import Sequence

from .ranking import TermIndex, may_have_forms, other_forms
from .terms import SMALL_TALK, shortened, terms_of

ENOUGH = 0.55  # One noun that a short question is all about.
_NEAR_THE_BEST = 0.85
_REPEAT = 0.5  # BM25's k1: a word that an entry has several times counts up to half as much again.
_SMALLEST_ARCHIVE = 100  # In a smaller one, words are weighed as if it had this many entries, so that some are rare.
_GROWTH = 2 / 3
_CANDIDATES = 30
_MOST_TERMS = 48


def _forms(term: str, rarity: float, index: TermIndex) -> list[str]:
    """The forms of a message's word that the archive has. Plain Latin letters may be English, which is stemmed."""
    forms = []
    if index.frequency(term):
        forms.append(term)
    if rarity > SMALL_TALK and not term.isascii() and may_have_forms(term, rarity):
        forms += sorted(other_forms([index], term))
    return forms


def _weight(rarity: float, forms: Sequence[str], index: TermIndex) -> float:
    """How rare a word is in the language and, with these forms, in this archive. From 0 to 1."""
    size = max(index.size, _SMALLEST_ARCHIVE)
    # One entry in this many makes a word as rare as can be. That grows with the archive, as chance matches do.
    rarest = _SMALLEST_ARCHIVE * (size / _SMALLEST_ARCHIVE) ** _GROWTH
    frequency = min(size, sum(map(index.frequency, forms)))
    return math.sqrt(rarity) * min(1, math.log(size / frequency, rarest))


def scores(index: TermIndex, message: str) -> list[tuple[float, int]]:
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
