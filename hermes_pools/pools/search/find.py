"""Finding entries in the pools and their archives, or texts in their history."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ...base.errors import PoolsError
from ..actor import Actor
from ..catalog import all_names
from ..entries import Entry
from ..history import Change, Edit, changes
from ..profile import Profile
from ..store import catch_up, read_pool
from .archives import index_of

if TYPE_CHECKING:
    from .index import Index

USUAL_RANKED = 10  # How many entries that only share words are given, unless a limit is given.
_SPARE_CANDIDATES = 200  # An archive's own order differs a little from the order over all pools.


class Match(NamedTuple):
    pool: str
    entry: Entry
    removed_by: str | None = None  # The id of the change, for a text that only the history has.
    successor: Entry | None = None  # The entry that stands in its place today, if it was replaced.


class SearchResult(NamedTuple):
    matches: list[Match]
    errors: list[str]  # One for each pool or archive that could not be read.


class _Place(NamedTuple):
    """Where an entry is among the indexes of one search."""

    source: int  # The number of its index.
    position: int


class _Search:
    """One search of some entries and archives. The first index is that of the entries."""

    def __init__(self, actor: Actor, loaded: list[Match], archives: "dict[str, Index]", text: str, topic: str) -> None:
        from .index import Index  # A session should not wait for this at its start.

        self._actor, self._text, self._topic = actor, text, topic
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
            is_copy_of_loaded = place.source > 0 and (match.pool, match.entry.text) in self._loaded_texts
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


@contextmanager
def _noting_faults(errors: list[str]) -> Iterator[None]:
    try:
        yield
    except PoolsError as error:
        errors.append(str(error))


def _what_it_became(change: Change, edit: Edit, written: dict[str, Edit]) -> Edit | None:
    """The edit that has written the new version of an edit's entry. `written` has the change's, by the entry's id."""
    if edit.after:
        return edit
    if edit.before and edit.before.id in written:
        return written[edit.before.id]
    if len(change.edits) == 2 and change.action != "batch":  # In Hermes' own files, a new text has a new id.
        return next(iter(written.values()), None)
    return None


def _removed(profile: Profile, actor: Actor, only: Sequence[str] | None, errors: list[str]) -> list[Match]:
    """The entries that their pool has lost, newest first. One that has only moved to another pool is not lost."""
    today: dict[tuple[str, str], Entry | None] = {}  # By pool and text: its entry, or the one that has replaced it.
    readable = set()
    names = all_names(profile)
    for name in filter(actor.reaches, names if only is None else only):
        with _noting_faults(errors):
            today |= {(name, entry.text): entry for entry in read_pool(profile, name).entries}
            readable.add(name)
    unreadable = set(names) - readable  # Such a pool may still have the text.

    found = []
    for change in changes(profile):
        written = {edit.after.id: edit for edit in change.edits if edit.after}
        arrived = {edit.after.text for edit in change.edits if edit.after}
        for edit in change.edits:
            pool, entry = edit.pool, edit.before
            if entry is None or (pool, entry.text) in today or pool in unreadable:
                continue
            new = _what_it_became(change, edit, written)
            successor = today.get((pool, new.after.text)) if new and new.after else None
            today[pool, entry.text] = successor
            if entry.text not in arrived and actor.reaches(pool) and (only is None or pool in only):
                found.append(Match(pool, entry, change.id, successor))
    return found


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
    with it follow, best first, and then those that have it only within a word. With `removed`, it is the history
    that is searched.
    """
    if limit is not None:
        if limit < 1:
            raise PoolsError(f"The limit must be 1 or more, not {limit}. Give another, or leave it out.")
        limit = min(limit, sys.maxsize)
    catch_up(profile)
    errors: list[str] = []
    entries: list[Match] = []
    archives = {}
    if removed:
        entries = _removed(profile, actor, only, errors)
    else:
        for name in filter(actor.reaches, dict.fromkeys(all_names(profile) if only is None else only)):
            with _noting_faults(errors):
                entries += [Match(name, entry) for entry in read_pool(profile, name).loaded]
            with _noting_faults(errors):
                if index := index_of(profile, name):
                    archives[name] = index
    matches = _Search(actor, entries, archives, text, topic).best_first(limit)
    return SearchResult(list(islice(matches, limit)), errors)
