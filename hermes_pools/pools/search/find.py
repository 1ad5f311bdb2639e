"""Finding entries in the pools and their archives, or texts in their history."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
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


class _Sources:
    """The pools and archives to search. The first index is that of all loaded entries together."""

    def __init__(self, profile: Profile, actor: Actor, names: Sequence[str]) -> None:
        from .index import Index

        self._loaded: list[Match] = []
        self.errors: list[str] = []
        self.unreadable: set[str] = set()
        archives: dict[str, Index] = {}
        for name in names:
            try:
                self._loaded += [Match(name, each) for each in read_pool(profile, name).loaded]
            except PoolsError as error:
                self.errors.append(str(error))
                self.unreadable.add(name)
            try:
                if index := index_of(profile, name):
                    archives[name] = index
            except PoolsError as error:
                self.errors.append(str(error))
                self.unreadable.add(name)
        self._projects = list(archives)
        self._loaded_texts = {(match.pool, match.entry.text) for match in self._loaded}
        self._loaded = [match for match in self._loaded if actor.may_read(match.entry)]
        self.indexes: list[Index] = [Index.of([match.entry for match in self._loaded]), *archives.values()]

    def match(self, number: int, position: int) -> Match:
        if number == 0:
            return self._loaded[position]
        return Match(self._projects[number - 1], self.indexes[number].entry(position))

    def is_copy(self, match: Match) -> bool:
        """Whether an archive has only repeated a loaded entry."""
        return match.entry.is_archived and (match.pool, match.entry.text) in self._loaded_texts


def _removed(profile: Profile, actor: Actor, text: str, only: Sequence[str] | None, kept: set[str]) -> Iterator[Match]:
    wanted, seen = folded(text), set(kept)
    for change in changes(profile):
        for edit in change.edits:
            pool, entry = edit.pool, edit.before
            in_scope = (only is None or pool in only) and actor.reaches(pool)
            if in_scope and entry and entry.text not in seen and wanted in folded(entry.text) and actor.may_read(entry):
                seen.add(entry.text)
                yield Match(pool, entry, change.id)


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
    from .index import ranked  # A session should not wait for this at its start.

    if limit is not None:
        if limit < 1:
            raise PoolsError(f"The limit must be 1 or more, not {limit}. Give another, or leave it out.")
        limit = min(limit, sys.maxsize)
    catch_up(profile)
    names = list(filter(actor.reaches, dict.fromkeys(all_names(profile) if only is None else only)))
    sources = _Sources(profile, actor, names)
    literal = {
        (number, at): is_whole
        for number, index in enumerate(sources.indexes)
        for at, is_whole in index.containing(text).items()
    }
    in_topic = [set(index.in_topic(topic)) for index in sources.indexes] if topic else None

    def readable(places: Iterable[tuple[int, int]]) -> Iterator[Match]:
        matches = (sources.match(number, at) for number, at in places if in_topic is None or at in in_topic[number])
        return (match for match in matches if actor.may_read(match.entry) and not sources.is_copy(match))

    if removed:
        kept = {sources.match(*place).entry.text for place in literal}
        # A pool that cannot be read may still have the text.
        gone = (match for match in _removed(profile, actor, text, only, kept) if match.pool not in sources.unreadable)
        return SearchResult(list(islice(gone, limit)), sources.errors)
    # Where some entries are left out, any number of the best may be.
    depth = sys.maxsize if topic or not actor.sees_private else len(literal) + (limit or 0) + _SPARE_CANDIDATES
    has_the_word = {(each.source, each.position): each.has_the_word for each in ranked(sources.indexes, text, depth)}

    def sharing_words() -> Iterator[Match]:
        """The entries that have only other forms of the words are counted apart, so that they displace none."""
        counts: Counter[bool] = Counter()
        for place, is_exact in has_the_word.items():
            if place not in literal and counts[is_exact] < (limit or USUAL_RANKED):
                for match in readable([place]):
                    counts[is_exact] += 1
                    yield match

    whole = [place for place, is_whole in literal.items() if is_whole]
    partial = [place for place, is_whole in literal.items() if not is_whole]
    matches = chain(
        readable(whole),
        readable(place for place in partial if place in has_the_word),  # Such as "cats" for "cat".
        sharing_words(),
        readable(place for place in partial if place not in has_the_word),
    )
    return SearchResult(list(islice(matches, limit)), sources.errors)
