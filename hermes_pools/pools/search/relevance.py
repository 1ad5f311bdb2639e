"""The entries of the archives that score enough for a message. scoring.py has the rule."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..entries import Entry
from .archives import Archive
from .scoring import ENOUGH, needed, scores
from .terms import SMALL_TALK, shortened, terms_of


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
