"""The ways in which two texts are compared. Each answers another question.

- Are they the same fact? `fact_key`.
- Does the one have what somebody has typed? `folded`.
- Is the one a rewording of the other? `likeness`, and `pair_rewordings` for many at once.

search/similar.py finds facts that are about the same subject, and privacy.py those that descend from a private one.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache

from ..base.strings import digest, one_line
from .names import name_key

REWORDED = 0.5  # The least likeness of a text and its rewording.

_PLAIN_PUNCTUATION = str.maketrans('"`‘’“”‐‑–—', "''''''----")
_WORD = re.compile(r"[^\W\u2e80-\ud7ff]+|\w")  # In Chinese, Japanese and Korean, each character counts.
# To keep the work linear, a text is compared only with the few that share most of its rarer words.
_MOST_TEXTS_WITH_A_WORD = 20
_CANDIDATES = 5


def text_digest(text: str) -> str:
    """Stands for an entry's very text wherever that must not be kept."""
    return digest(text)[:16]


@lru_cache(maxsize=20_000)  # Each add of a batch asks for those of a whole archive.
def fact_key(text: str) -> str:
    """What two texts have in common if they differ only in spacing, their first capital or a final stop."""
    line = unicodedata.normalize("NFC", one_line(text))
    ends_in_a_stop = line.endswith((".", "。")) and line[-2:-1] not in ("", " ", ".", "/")  # "git add ." does not.
    if ends_in_a_stop:
        line = line[:-1]
    return line[:1].lower() + line[1:]


def fact_digest(text: str) -> str:
    return text_digest(fact_key(text))


def folded(text: str) -> str:
    """The form in which a typed text is looked for. Case, spacing and kinds of quotes and dashes do not count."""
    return name_key(one_line(text)).translate(_PLAIN_PUNCTUATION)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _share_in_common(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def likeness(one: str, other: str) -> float:
    """The share of their words that two texts have in common, from 0 to 1."""
    return _share_in_common(_words(one), _words(other))


def pair_rewordings(old: Mapping[int, str], new: Mapping[int, str], expected: Mapping[int, int] = {}) -> dict[int, int]:
    """For the place of each new text that rewords an old one, the place of that one. The most alike are paired first.

    `expected` has the pairs that the order of the texts suggests. They win a tie.
    """
    old_words = {place: _words(text) for place, text in old.items()}
    places_with = defaultdict(list)
    for place, words in old_words.items():
        for word in words:
            places_with[word].append(place)

    ranked = []
    for new_place, text in new.items():
        words = _words(text)
        votes: Counter[int] = Counter()
        for word in sorted(words):
            if len(places_with[word]) <= _MOST_TEXTS_WITH_A_WORD:
                votes.update(places_with[word])
        candidates = {place for place, _ in votes.most_common(_CANDIDATES)}
        if new_place in expected:
            candidates.add(expected[new_place])
        for old_place in candidates:
            score = _share_in_common(words, old_words[old_place])
            if score >= REWORDED:
                is_unexpected = expected.get(new_place) != old_place
                ranked.append((-score, is_unexpected, abs(new_place - old_place), new_place, old_place))

    pairs: dict[int, int] = {}
    taken = set()
    for *_, new_place, old_place in sorted(ranked):
        if new_place not in pairs and old_place not in taken:
            pairs[new_place] = old_place
            taken.add(old_place)
    return pairs
