"""What a session asks of a project's archive. None of it reads the archive's file while the index is current."""

import os
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from ...base.databases import read_only
from ...base.errors import PoolsError, Unreadable
from ...base.file_times import CLOCK_TICK_SECONDS, Signature, signature
from ...base.files import remove, write_bytes, writing
from ...base.locks import file_lock
from ..actor import Actor
from ..audiences import is_narrower
from ..catalog import archive_path
from ..comparing import fact_digest
from ..entries import NO_TOPIC, ArchivedEntry, Entry, day_of, has_passed, topic_key
from ..index_file import Group, Summary, index_path, stored_summary
from ..names import BUILT_IN
from ..privacy import with_privacy
from ..profile import Profile
from ..store import read_pool, stored_archive
from .cues import CueLookUp

if TYPE_CHECKING:
    from .index import Index

_MOST_IN_MEMORY = 16
_MOST_COMPARED = 2_000  # To compare a larger archive with a reader's files would delay every start.


class Indexed:
    """One state of an archive: its summary and, once that has been needed, its whole index."""

    def __init__(self, path: Path, file: Signature | None, summary: Summary, index: "Index | None") -> None:
        self.path = path
        self.summary = summary
        self.index = index
        self.file = file  # The signature of the index file, so that its loss or damage is noticed.

    @cached_property
    def scoped(self) -> list[Entry]:
        return [ArchivedEntry.model_validate_json(each) for each in self.summary.scoped]

    @cached_property
    def stopping(self) -> list[Entry]:
        return [ArchivedEntry.model_validate_json(each) for each in self.summary.stopping]

    @property
    def is_in_its_file(self) -> bool:
        """False if the file could not be written."""
        return stored_summary(self.path) == self.summary

    def may_have(self, look_up: CueLookUp) -> bool:
        """Whether there may be such a cue. This does not load the index."""
        if self.index:
            return bool(self.index.cues(look_up))
        with suppress(sqlite3.DatabaseError), read_only(self.path) as database:
            return bool(look_up(database))
        return True


_in_memory: dict[Path, Indexed] = {}
_in_memory_lock = Lock()


def _load(path: Path, *, with_index: bool) -> Indexed | None:
    """What the index file has, current or not. None if it is missing or damaged."""
    file = signature(path)
    if not with_index:
        summary = stored_summary(path)
        return Indexed(path, file, summary, None) if summary else None
    from .index import Index

    stored = Index.read(path)
    return Indexed(path, file, *stored) if stored else None


def _settled_signature(archive: Path) -> Signature | None:
    """The file's signature, once any further edit is sure to change it. File times move in ticks, so this may wait."""
    found = signature(archive)
    if found is None:
        return None
    age = time.time() - found[0] / 1e9
    if 0 <= age < CLOCK_TICK_SECONDS:
        time.sleep(CLOCK_TICK_SECONDS - age)
    return found


def _grouped(entries: Iterable[Entry]) -> list[Group]:
    counts = Counter((entry.topic_name, entry.readers, str(entry.last_day or "")) for entry in entries)
    return [Group(*group, count) for group, count in counts.items()]


def _build(profile: Profile, project: str, archive: Path, path: Path) -> Indexed:
    """Index the archive's file anew, and store the index at `path`."""
    from .index import Index, as_indexed

    before = _settled_signature(archive)
    private_texts = signature(profile.files.private_texts)
    entries = with_privacy(profile, stored_archive(project, archive).entries, project)
    summary = Summary(
        archive=before,
        private_texts=private_texts,
        groups=_grouped(entries),
        texts=" ".join(fact_digest(entry.text) for entry in entries),
        scoped=[as_indexed(entry) for entry in entries if entry.patterns],
        stopping=[as_indexed(entry) for entry in entries if entry.stop_patterns],
    )
    earlier = _load(path, with_index=True)
    index = Index.of(entries, summary, earlier.index if earlier else None)
    # With a busy lock or a read-only disk, the index in memory will do.
    with suppress(PoolsError), file_lock(profile.files.write_lock, seconds=0):
        if before and signature(archive) == before:  # Otherwise a purge may have erased a text that we have read.
            write_bytes(path, index.to_bytes())
    return Indexed(path, signature(path), summary, index)


def current(profile: Profile, project: str, *, with_index: bool = False) -> Indexed | None:
    """The project's archive as it is now, or None if it has none. A broken one raises Unreadable."""
    if project in BUILT_IN:
        return None
    archive = archive_path(profile, project)
    path = index_path(profile, project)
    if not os.path.lexists(archive):
        return None
    archive_now = signature(archive)
    private_texts_now = signature(profile.files.private_texts)

    def is_current(indexed: Indexed) -> bool:
        summary = indexed.summary
        return archive_now is not None and summary.archive == archive_now and summary.private_texts == private_texts_now

    found = _in_memory.get(path)
    is_usable = found and is_current(found) and found.file == signature(path) and (found.index or not with_index)
    if not is_usable:
        found = _load(path, with_index=with_index)
    if found is None or not is_current(found):
        found = _build(profile, project, archive, path)
    with _in_memory_lock:
        _in_memory.pop(path, None)
        _in_memory[path] = found
        if len(_in_memory) > _MOST_IN_MEMORY:
            del _in_memory[next(iter(_in_memory))]
    return found


def discard_indexes(profile: Profile) -> None:
    """Delete every index, and any half-written one. The caller holds the write lock, without which none is written."""
    with _in_memory_lock:
        _in_memory.clear()
    folder = profile.files.indexes
    with writing(folder), suppress(FileNotFoundError, NotADirectoryError):
        for path in folder.iterdir():
            if not path.is_dir():
                remove(path)


def index_of(profile: Profile, project: str) -> "Index | None":
    """The index of the project's archive, if it has one. A broken archive raises Unreadable."""
    archive = current(profile, project, with_index=True)
    return archive.index if archive else None


def newest_first(entries: Iterable[Entry]) -> list[Entry]:
    """The entries by their dates. Of those with one date, the one that was archived last comes first."""
    return sorted(entries, key=lambda entry: entry.updated)[::-1]


class Topic(NamedTuple):
    name: str  # NO_TOPIC for the entries without one.
    entries: int


def by_size(counts: Iterable[Topic]) -> list[Topic]:
    """Each topic once, in the spelling that it has first, and the largest first."""
    names: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for name, entries in counts:
        spelling = names.setdefault(topic_key(name), name or NO_TOPIC)
        totals[spelling] += entries
    return sorted((Topic(*each) for each in totals.items()), key=lambda topic: (-topic.entries, topic.name))


class Cued(NamedTuple):
    position: int
    entry: Entry
    cue: str


class Archive:
    """A project's archived entries, as one reader may have them. If its file is broken, this raises Unreadable."""

    def __init__(self, profile: Profile, reader: Actor, project: str) -> None:
        self.profile = profile
        self.reader = reader
        self.project = project
        self.indexed = current(profile, project)
        self._has_anyway: Callable[[Entry], bool] | None = None

    def without(self, has_anyway: Callable[[Entry], bool]) -> "Archive":
        """The archive without the entries that the reader has from a file, and so need not be told of."""
        lacking = Archive(self.profile, self.reader, self.project)
        if lacking.indexed and sum(group.entries for group in lacking.indexed.summary.groups) <= _MOST_COMPARED:
            lacking._has_anyway = has_anyway
        return lacking

    @cached_property
    def index(self) -> "Index | None":
        if self.indexed:
            self.indexed = current(self.profile, self.project, with_index=True)
        return self.indexed.index if self.indexed else None

    @cached_property
    def _loaded_texts(self) -> set[str]:
        """The texts of the project's other file. One that is in both counts as loaded: see `Pool`."""
        with suppress(Unreadable):
            return {entry.text for entry in read_pool(self.profile, self.project).part(archived=False).entries}
        return set()

    def _exists(self, entry: Entry) -> bool:
        if self._has_anyway and self._has_anyway(entry):
            return False
        return self.reader.may_read(entry) and entry.text not in self._loaded_texts

    def has(self, entry: Entry) -> bool:
        """Whether an entry of the archive's file may come to this reader."""
        return self._exists(entry) and not entry.is_retired

    @cached_property
    def _groups(self) -> list[Group]:
        if self.indexed is None:
            return []
        summary = self.indexed.summary
        has_loaded_twin = any(fact_digest(text) in summary.fact_digests for text in self._loaded_texts)
        if (has_loaded_twin or self._has_anyway) and self.index:
            return _grouped(filter(self._exists, map(self.index.entry, range(self.index.size))))
        return [group for group in summary.groups if not is_narrower(group.readers, self.reader.audience)]

    @property
    def count(self) -> int:
        return sum(group.entries for group in self._groups)

    @property
    def topics(self) -> list[Topic]:
        unexpired = (group for group in self._groups if not has_passed(day_of(group.until)))
        return by_size(Topic(group.topic, group.entries) for group in unexpired)

    def in_topic(self, topic: str) -> list[Entry]:
        if self.index is None:
            return []
        entries = map(self.index.entry, self.index.in_topic(topic))
        return newest_first(entry for entry in entries if self.has(entry))

    def scoped(self, is_wanted: Callable[[Entry], bool] = lambda _: True) -> list[Entry]:
        """The entries that have `paths`."""
        if self.indexed is None:
            return []
        return [entry for entry in self.indexed.scoped if is_wanted(entry) and self.has(entry)]

    def with_stops(self) -> list[Entry]:
        if self.indexed is None:
            return []
        return list(filter(self.has, self.indexed.stopping))

    def cued(self, look_up: CueLookUp) -> list[Cued]:
        """The entries that have a cue which `look_up` finds, each with its longest one. Some may be hidden."""
        if not (self.indexed and self.indexed.may_have(look_up) and self.index):
            return []
        longest = dict(sorted(self.index.cues(look_up), key=lambda match: len(match.cue)))
        return [Cued(position, self.index.entry(position), longest[position]) for position in sorted(longest)]


def readable_archives(profile: Profile, reader: Actor, projects: Iterable[str]) -> Iterator[Archive]:
    """The archives that these projects have. A broken one must not break a turn, and is left to the banner."""
    for project in dict.fromkeys(projects):
        try:
            archive = Archive(profile, reader, project)
        except PoolsError:
            continue
        if archive.indexed:
            yield archive
