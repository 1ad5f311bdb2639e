"""The invented, model-labelled set of facts and messages, and how well recall and search do on it."""

import random
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hermes_pools.pools.entries import Entry
from hermes_pools.pools.search.index import Index
from hermes_pools.pools.search.ranking import ranked
from hermes_pools.pools.search.relevance import good_matches


def _lines(name):
    text = (Path(__file__).parent / "recall_set" / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


class Half(NamedTuple):
    related: list[tuple[str, str]]  # A message, and the fact that answers it.
    unrelated: list[str]


_LINES = _lines("facts.txt")
FACTS = [line for line in _LINES if not line.startswith(">")]
_RELATED = [(line[2:], _LINES[at - 1]) for at, line in enumerate(_LINES) if line.startswith(">")]
_UNRELATED = _lines("unrelated.txt")
TUNING = Half(_RELATED[::2], _UNRELATED[::2] + _lines("near_misses.txt"))
HELD_OUT = Half(_RELATED[1::2], _UNRELATED[1::2])


def padded(size):
    """The facts, and then made-up ones. A third of their words are the facts' own, so they do get in the way."""
    chance = random.Random(size)
    own = " ".join(FACTS).split()
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    other = ["".join(chance.choices(syllables, k=3)) for _ in range(5_000)]
    made_up = (chance.sample(own, 5) + chance.sample(other, 10) for _ in range(size - len(FACTS)))
    return FACTS + [" ".join(chance.sample(words, len(words))) for words in made_up]


@cache
def indexed(texts):
    return Index.of([Entry(text=text) for text in texts])


def searched(texts, message):
    return [texts[position] for _, position in ranked([indexed(texts)], message, 200)]


def recalled(texts, message):
    return [texts[position] for _, position in good_matches(indexed(texts), message)]


@cache
def _large(size):
    return tuple(padded(size))


def archive(size, message, fact=None):
    """A small archive has the right fact or, for an unrelated message, the fact that is most like it."""
    if size >= len(FACTS):
        return _large(size)
    fact = fact or (searched(tuple(FACTS), message) or FACTS)[0]
    return (fact, *random.Random(message).sample([each for each in FACTS if each != fact], size - 1))


def recall_shares(half, size):
    """The share of related messages with the right fact in the first three, and of unrelated ones with any."""
    right = [fact in recalled(archive(size, message, fact), message)[:3] for message, fact in half.related]
    noise = [bool(recalled(archive(size, message), message)) for message in half.unrelated]
    return sum(right) / len(right), sum(noise) / len(noise)
