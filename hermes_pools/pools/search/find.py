"""Finding entries in the pools and their archives, or texts in their history."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from ...base.errors import PoolsError
from ..actor import Actor
from ..catalog import all_names
from ..comparing import folded
from ..entries import Entry
from ..history import changes
from ..profile import Profile
from ..store import catch_up, read_pool
from .archives import index_of

USUAL_RANKED = 10  # How many entries that only share words are given, unless a limit is given.
_SPARE_CANDIDATES = 200  # An archive's own order differs a little from the order over all pools.


class Match(NamedTuple):
    pool: str
    entry: Entry
    removed_by: str | None = None  # The id of the change, for a text that only the history has.


class SearchResult(NamedTuple):
    matches: list[Match]
    errors: list[str]  # One for each pool or archive that could not be read.


class _Place(NamedTuple):
    """Where an entry is among the indexes of one search."""

    source: int  # The number of its index.
    position: int


class _Search:
    """One search of some pools and their archives. The first index is that of all loaded entries together."""

    def __init__(self, profile: Profile, actor: Actor, names: Sequence[str], text: str, topic: str) -> None:
        from .index import Index  # A session should not wait for this at its start.

        self._actor, self._text, self._topic = actor, text, topic
        self.errors: list[str] = []
        self.unreadable: set[str] = set()
        loaded: list[Match] = []
        archives: dict[str, Index] = {}
        for name in names:
            with self._noting_faults(name):
                loaded += [Match(name, entry) for entry in read_pool(profile, name).loaded]
            with self._noting_faults(name):
                if index := index_of(profile, name):
                    archives[name] = index
        self._projects = list(archives)
        self._loaded_texts = {(match.pool, match.entry.text) for match in loaded}
        self._loaded = [match for match in loaded if actor.may_read(match.entry)]
        self._indexes = [Index.of([match.entry for match in self._loaded]), *archives.values()]

        self._literal: dict[_Place, bool] = {}  # The entries with the very text, and whether as whole words.
        self._in_topic: set[_Place] = set()
        for number, each in enumerate(self._indexes):
            for position, is_whole in each.containing(text).items():
                self._literal[_Place(number, position)] = is_whole
            if topic:
                self._in_topic.update(_Place(number, position) for position in each.in_topic(topic))

    @contextmanager
    def _noting_faults(self, pool: str) -> Iterator[None]:
        try:
            yield
        except PoolsError as error:
            self.errors.append(str(error))
            self.unreadable.add(pool)

    def _match_at(self, place: _Place) -> Match:
        if place.source == 0:
            return self._loaded[place.position]
        return Match(self._projects[place.source - 1], self._indexes[place.source].entry(place.position))

    def _readable(self, places: Iterable[_Place]) -> Iterator[Match]:
        """The matches at these places that are in the topic, and that the actor may have."""
        for place in places:
            if self._topic and place not in self._in_topic:
                continue
            match = self._match_at(place)
            is_copy_of_loaded = match.entry.is_archived and (match.pool, match.entry.text) in self._loaded_texts
            if self._actor.may_read(match.entry) and not is_copy_of_loaded:
                yield match

    def _sharing_words(self, ranking: dict[_Place, bool], most: int) -> Iterator[Match]:
        """Those without the very text. The ones with only other forms of its words count apart, and displace none."""
        counts: Counter[bool] = Counter()
        for place, has_the_word in ranking.items():
            if place not in self._literal and counts[has_the_word] < most:
                for match in self._readable([place]):
                    counts[has_the_word] += 1
                    yield match

    def texts_that_have_it(self) -> set[str]:
        return {self._match_at(place).entry.text for place in self._literal}

    def best_first(self, limit: int | None) -> Iterator[Match]:
        from .ranking import ranked

        depth = len(self._literal) + (limit or 0) + _SPARE_CANDIDATES
        if self._topic or not self._actor.sees_private:  # Any number of the best may be left out.
            depth = sys.maxsize
        ranking = {}
        for number, position, has_the_word in ranked(self._indexes, self._text, depth):
            ranking[_Place(number, position)] = has_the_word
        within_a_word = [place for place, is_whole in self._literal.items() if not is_whole]

        yield from self._readable(place for place, is_whole in self._literal.items() if is_whole)
        yield from self._readable(place for place in within_a_word if place in ranking)  # Such as "cats" for "cat".
        yield from self._sharing_words(ranking, limit or USUAL_RANKED)
        yield from self._readable(place for place in within_a_word if place not in ranking)


def _removed(profile: Profile, actor: Actor, text: str, only: Sequence[str] | None, kept: set[str]) -> Iterator[Match]:
    """The entries with this text in them that only the history has, newest first. `kept` are the texts of today."""
    wanted, seen = folded(text), set(kept)
    for change in changes(profile):
        for edit in change.edits:
            entry = edit.before
            if entry is None or entry.text in seen or wanted not in folded(entry.text):
                continue
            if (only is None or edit.pool in only) and actor.reaches(edit.pool) and actor.may_read(entry):
                seen.add(entry.text)
                yield Match(edit.pool, entry, change.id)


def search(
    profile: Profile,
    actor: Actor,
    text: str,
    only: Sequence[str] | None,
    *,
    removed: bool = False,
    limit: int | None = None,
    topic: str = "",
) -> SearchResult:
    """Search the named pools, or all that the actor reaches, with their archives.

    Entries that have the very text as words come first, whatever its letter case and spacing. Those that share words
    with it follow, best first, and then those that have it only within a word. The history is searched for the very
    text alone.
    """
    if limit is not None:
        if limit < 1:
            raise PoolsError(f"The limit must be 1 or more, not {limit}. Give another, or leave it out.")
        limit = min(limit, sys.maxsize)
    catch_up(profile)
    names = all_names(profile) if only is None else only
    in_pools = _Search(profile, actor, [name for name in dict.fromkeys(names) if actor.reaches(name)], text, topic)
    if removed:
        gone = _removed(profile, actor, text, only, in_pools.texts_that_have_it())
        # A pool that cannot be read may still have the text.
        matches: Iterator[Match] = (match for match in gone if match.pool not in in_pools.unreadable)
    else:
        matches = in_pools.best_first(limit)
    return SearchResult(list(islice(matches, limit)), in_pools.errors)
