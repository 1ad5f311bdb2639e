"""The invented, model-labelled set of facts and messages, and how well recall and search do on it."""

import random
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hermes_pools.pools.entries import Entry
from hermes_pools.pools.search.index import Index, ranked
from hermes_pools.pools.search.relevance import good_matches


def _lines(name):
    text = (Path(__file__).parent / "recall_set" / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


class Labelled(NamedTuple):
    facts: tuple[str, ...]
    related: tuple[tuple[str, str], ...]  # A message, and the fact that answers it.
    unrelated: tuple[str, ...]


def _project(name, *unrelated):
    lines = _lines(f"{name}/facts.txt")
    return Labelled(
        tuple(line for line in lines if not line.startswith(">")),
        tuple((line[2:], lines[at - 1]) for at, line in enumerate(lines) if line.startswith(">")),
        tuple(line for file in unrelated for line in _lines(f"{name}/{file}")),
    )


TUNING = _project("shop", "unrelated.txt", "near_misses.txt")
HELD_OUT = _project("fleet", "unrelated.txt")


@cache
def padded(facts, size):
    """The facts, and then made-up ones. A third of their words are the facts' own, so they do get in the way."""
    chance = random.Random(size)
    own = " ".join(facts).split()
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    other = ["".join(chance.choices(syllables, k=3)) for _ in range(5_000)]
    made_up = (chance.sample(own, 5) + chance.sample(other, 10) for _ in range(size - len(facts)))
    return (*facts, *(" ".join(chance.sample(words, len(words))) for words in made_up))


@cache
def indexed(texts):
    return Index.of([Entry(text=text) for text in texts])


def searched(texts, message):
    return [texts[position] for _, position in ranked([indexed(texts)], message, 200)]


def recalled(texts, message):
    return [texts[position] for _, position in good_matches(indexed(texts), message)]


def archive(facts, size, message, fact=None):
    """A small archive has the right fact or, for an unrelated message, the fact that is most like it."""
    if size >= len(facts):
        return padded(facts, size)
    fact = fact or (searched(facts, message) or facts)[0]
    return (fact, *random.Random(message).sample([each for each in facts if each != fact], size - 1))


def recall_shares(labelled, size):
    """The share of related messages with the right fact in the first three, and of unrelated ones with any."""
    facts, related, unrelated = labelled
    right = [fact in recalled(archive(facts, size, message, fact), message)[:3] for message, fact in related]
    noise = [bool(recalled(archive(facts, size, message), message)) for message in unrelated]
    return sum(right) / len(right), sum(noise) / len(noise)
