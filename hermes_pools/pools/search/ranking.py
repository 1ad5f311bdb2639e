"""BM25 over several indexes as if they were one, so that a small pool's matches compare with a large archive's."""

import math
from collections import Counter
from collections.abc import Sequence

from .index import Index
from .sqlite import has_fts5
from .terms import shortened, terms_of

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
