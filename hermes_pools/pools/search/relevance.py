"""Whether an entry matches a message well enough to be shown unasked.

BM25 can order entries, but its score cannot say that none is good: with one entry, every word scores about zero.
So it only picks the candidates. Each is then judged by how rare the shared words are, and how much they cover.
The numbers were chosen on tests/pools/search/recall_set/shop. `python -m benchmarks.recall` shows their effect.
"""

import math
import re
from itertools import pairwise

from .index import Index
from .terms import SMALL_TALK, has_fts5, shortened, terms_of

ENOUGH = 0.77  # About two everyday nouns in a short question, or one rare word that it is all about.
_CANDIDATES = 12
_MOST_TERMS = 48
_LONG_MESSAGE = 6.0  # In rare words. A message is not expected to be about one entry beyond that.
_LONG_ENTRY = 8  # In terms.
_SUBJECT_TERMS = 3  # An entry tends to name its subject first.
_USUAL_ARCHIVE = 200
_SENTENCE_END = re.compile(r"[.?!;:]\s|[\n。？！]")


class _Message:
    def __init__(self, text: str, index: Index) -> None:
        sentences = [terms_of(each) for each in _SENTENCE_END.split(shortened(text))]
        self.rarities = {term: rarity for sentence in sentences for term, rarity in sentence if rarity}
        self.length = min(sum(self.rarities.values()), _LONG_MESSAGE)
        self.phrases = {(first.text, second.text) for sentence in sentences for first, second in pairwise(sentence)}
        # A word counts for less if it is all over this archive, as the project's own name is.
        expected = 1 + index.size / _USUAL_ARCHIVE
        self.weights = {
            term: rarity / (1 + 0.3 * math.log(max(1, frequency / expected)))
            for term, rarity in self.rarities.items()
            if (frequency := index.frequency(term))
        }
        # One shared word may be chance, and the more so the more entries there are.
        self.doubt = 0.2 + 0.15 * math.log10(max(1, index.size / _USUAL_ARCHIVE))

    def score(self, entry: list[str]) -> float:
        shared = {term: self.weights[term] for term in entry if term in self.weights}
        phrases = self.phrases.intersection(pairwise(entry))
        evidence = (
            sum(shared.values())
            - self.doubt * max(shared.values())
            + 0.5 * sum(min(shared.get(first, 0), shared.get(second, 0)) for first, second in phrases)
            + 0.3 * shared.get(entry[0], 0)
            + 0.2 * max(shared.get(term, 0) for term in entry[:_SUBJECT_TERMS])
        )
        covered = min(1, sum(self.rarities[term] for term in shared) / self.length)
        brevity = min(1, _LONG_ENTRY / len(set(entry)))
        return evidence * math.pow(covered, 0.25) * math.pow(brevity, 0.25)


def good_matches(index: Index, text: str) -> list[tuple[float, int]]:
    """The score and the position of each entry that matches the message well, best first."""
    message = _Message(text, index)
    # Small talk is in many entries, so it is slow to look up, and it seldom makes a match alone.
    telling = [term for term in message.weights if message.rarities[term] > SMALL_TALK] or list(message.weights)
    telling = sorted(telling, key=lambda term: -message.weights[term])[:_MOST_TERMS]
    candidates = index.best(telling, _CANDIDATES if has_fts5() else index.size)  # Unranked, any may be the best.
    scored = [(message.score(terms), position) for position, terms in candidates]
    return sorted((each for each in scored if each[0] >= ENOUGH), key=lambda each: -each[0])[:_CANDIDATES]
