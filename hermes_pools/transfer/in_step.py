"""Importing a source again: what becomes of the entries that the pool has from it, or from an earlier import of it."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple

from ..base.errors import PoolsError
from ..bridge.state import has_published
from ..pools import pending
from ..pools.comparing import fact_digest
from ..pools.entries import Entry
from ..pools.pending import PendingEdit, PendingWrite
from ..pools.profile import Profile
from ..pools.store import Pool
from ..pools.unwanted import IMPORT, PastTexts
from ..projects.instruction_files import Words, stands_in, words_of_line
from .pages import Fact, Found, read_source
from .source_records import Source, sources_of
from .tracking import digests_now, texts_waiting_for_removal

_END_OF_OPENING = re.compile(r"[:：.。!]")


class Leaving(NamedTuple):
    """An entry that is removed since the source has lost it, or a larger entry replaces it. Or it is kept, unmarked."""

    entry: Entry
    why: Literal["lost", "replaced", "kept"]
    waits: bool = False  # For approval, since a bridge has published it.
    heir: Fact | None = None  # The fact that has its lines, and takes over its keys.


def _lines(text: str) -> list[Words]:
    return [words for words in map(words_of_line, text.split("\n")) if words]


class _Holders:
    """Finds the fact that has an entry's own lines, whatever headings or lead-in `import` had put before them."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self._by_line: dict[Words, list[int]] = defaultdict(list)
        self._facts = facts
        for number, fact in enumerate(facts):
            for line in {*_lines(fact.entry.text), *_lines(fact.bare_text or "")}:
                self._by_line[line].append(number)

    def of(self, text: str) -> Fact | None:
        first, _, rest = text.partition("\n")
        having = [set(self._by_line.get(line, ())) for line in _lines(rest)]
        starts = [0, *(found.end() for found in _END_OF_OPENING.finditer(first))]
        for start in starts:
            own = words_of_line(first[start:])
            sets = [*having, set(self._by_line.get(own, ()))] if own else having
            if sets and (numbers := set.intersection(*sets)):
                return self._facts[min(numbers)]
        return None


class InStep:
    """Compares a pool with a source as it is now. This only reads."""

    def __init__(self, profile: Profile, pool: Pool, source: Source, found: Found) -> None:
        self._profile = profile
        self._pool = pool
        self._source = source
        self._found = found
        self._digests = {fact_digest(fact.entry.text) for fact in found.facts}
        self._past = PastTexts(profile, pool.name)
        self._is_known = any(source.id in entry.source_marks for entry in pool.entries)

    @cached_property
    def _holders(self) -> _Holders:
        return _Holders(self._found.facts)

    @cached_property
    def _stands_in_files(self) -> Callable[[Entry], bool]:
        pages = [fact.entry.text for fact in self._found.facts]
        for file in self._found.files:
            with suppress(PoolsError):
                pages.append(f"## {file.name}\n{read_source(file) or ''}")
        return stands_in(pages.copy)

    def _larger_fact(self, text: str) -> Fact | None:
        """The fact that now holds a text which was cut from these files by itself."""
        if fact_digest(text) in self._digests or not self._stands_in_files(Entry(text=text)):
            return None
        return self._holders.of(text)

    def may_adopt(self, entry: Entry) -> bool:
        """Whether an import has brought the entry, for all that we know. One that somebody wrote is theirs."""
        return bool(entry.source_marks) or not self._past.was_written(entry.text)

    @cached_property
    def _holding_unwanted(self) -> set[str]:
        """The texts of the facts that would bring back the lines of an entry which the user has taken out."""
        stored = {fact_digest(entry.text) for entry in self._pool.entries}
        holding = set()
        for entry in self._past.taken_out:
            if fact_digest(entry.text) in stored or fact_digest(entry.text) in self._digests:
                continue
            is_own = self._source.id in entry.source_marks  # Then its heading may have changed, too.
            if fact := self._holders.of(entry.text) if is_own else self._larger_fact(entry.text):
                holding.add(fact.entry.text)
        return holding

    def is_unwanted(self, text: str) -> bool:
        """Whether the user has removed, reworded, rejected or purged a fact that the pool lacks.

        An editor leaves no record of that. It counts unless all of the source's entries are gone, as with a lost file.
        """
        if self._is_known and self._past.was_imported(text):
            return True
        return self._past.is_unwanted(text) or text in self._holding_unwanted

    def leaving(self, new_texts: set[str]) -> list[Leaving]:
        """The entries that no longer follow the source. `new_texts` are those of the facts that will be added."""
        kept = self._source.in_step_with(self._found).digests
        in_pool = new_texts | {entry.text for entry in self._pool.entries}
        found = []
        for entry in self._pool.entries:
            if self._source.id in entry.source_marks:
                if fact_digest(entry.text) in kept or fact_digest(entry.text) in self._in_other_sources:
                    continue
                heir = self._holders.of(entry.text)
                if heir and heir.entry.text not in in_pool:  # The file has its lines, in a fact that stays out.
                    found.append(Leaving(entry, "kept"))
                else:
                    found.append(
                        Leaving(entry, "lost", has_published(self._profile, self._pool.name, entry.text), heir)
                    )
            elif not entry.source_marks and self._past.was_imported(entry.text):
                larger = self._larger_fact(entry.text)
                if larger and larger.entry.text in in_pool:
                    found.append(Leaving(entry, "replaced", heir=larger))
        return found

    @cached_property
    def _in_other_sources(self) -> set[str]:
        others = [each for each in sources_of(self._profile, self._pool.entries) if each.id != self._source.id]
        return {digest for each in others for digest in digests_now(self._profile, self._pool.name, each) or ()}


def renew_waiting_removals(
    profile: Profile, pool: str, source: Source, removals: Sequence[Leaving], change: str
) -> None:
    """Let these removals wait, and drop those of texts that the source has regained. The caller holds the lock."""
    waiting = texts_waiting_for_removal(profile, pool)
    for text, write_id in waiting.items():
        if fact_digest(text) in source.digests:
            pending.queue(profile, pool).delete(write_id)
    for entry, _, waits, _ in removals:
        if waits and entry.text not in waiting:
            edit = PendingEdit(before=entry.content, archived=entry.is_archived)
            note = f"gone from {source.plain_name}; to keep it for good, reject this and confirm the fact"
            write = PendingWrite(pool=pool, source=IMPORT, edits=[edit], note=note, part_of=change)
            pending.queue(profile, pool).put(write.id, write)
