"""What a session asks of a project's archive. None of it reads the archive's file while the index is current."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING
from zlib import crc32

from ...base.errors import PoolsError, Unreadable
from ...base.file_times import CLOCK_TICK_SECONDS, Signature, signature
from ...base.files import remove, writing
from ...base.locks import file_lock
from ..actor import Actor
from ..catalog import archive_path
from ..entries import ArchivedEntry, Entry, text_digest
from ..index_file import RULES, Summary, index_path, read_index, write_index
from ..names import BUILT_IN
from ..privacy import with_privacy
from ..profile import Profile
from ..store import read_pool, stored_archive

if TYPE_CHECKING:
    from .index import Index

_MOST_IN_MEMORY = 16


class Indexed:
    """One state of an archive."""

    def __init__(self, summary: Summary, index: "Index | None", file: Signature | None) -> None:
        self.summary = summary
        self.index = index
        self.file = file  # That of the index file, so that its loss or damage is noticed.

    @cached_property
    def scoped(self) -> list[Entry]:
        return [ArchivedEntry.model_validate(json.loads(each)) for each in self.summary.scoped]


_in_memory: dict[Path, Indexed] = {}
_in_memory_lock = Lock()


def _load(path: Path, *, with_index: bool) -> Indexed | None:
    file = signature(path)
    if not (stored := read_index(path, with_database=with_index)):
        return None
    summary, database = stored
    if not with_index:
        return Indexed(summary, None, file)
    from .index import Index

    index = Index.from_bytes(database)
    return Indexed(summary, index, file) if index else None


def _settled_signature(archive: Path) -> Signature | None:
    """File times move in ticks. Once the tick of the last change is over, any further edit changes the signature."""
    found = signature(archive)
    if found and 0 <= (age := time.time() - found[0] / 1e9) < CLOCK_TICK_SECONDS:
        time.sleep(CLOCK_TICK_SECONDS - age)
    return found


def _build(profile: Profile, project: str, archive: Path, path: Path) -> Indexed:
    from .index import Index

    before = _settled_signature(archive)
    entries = stored_archive(project, archive).entries
    earlier = _load(path, with_index=True)
    index = Index.of(entries, earlier.index if earlier else None)
    database = index.to_bytes()
    scoped = [entry.model_dump_json() for entry in entries if entry.patterns]
    texts = " ".join(text_digest(entry.text) for entry in entries)
    summary = Summary(
        rules=RULES, archive=before, count=len(entries), texts=texts, scoped=scoped, database_checksum=crc32(database)
    )
    # With a busy lock or a read-only disk, the index in memory will do.
    with suppress(PoolsError), file_lock(profile.files.write_lock, seconds=0):
        if before and signature(archive) == before:  # Otherwise a purge may have erased a text that we have read.
            write_index(path, summary, database)
    return Indexed(summary, index, signature(path))


def current(profile: Profile, project: str, *, with_index: bool = False) -> Indexed | None:
    """The project's archive as it is now, or None if it has none. A broken one raises Unreadable."""
    if project in BUILT_IN or not os.path.lexists(archive := archive_path(profile, project)):
        return None
    now = signature(archive)
    path = index_path(profile, project)
    found = _in_memory.get(path)
    if not found or (found.summary.archive, found.file) != (now, signature(path)) or (with_index and not found.index):
        found = _load(path, with_index=with_index)
    if not found or not now or found.summary.archive != now:
        found = _build(profile, project, archive, path)
    with _in_memory_lock:
        _in_memory.pop(path, None)
        _in_memory[path] = found
        if len(_in_memory) > _MOST_IN_MEMORY:
            del _in_memory[next(iter(_in_memory))]
    return found


def discard_indexes(profile: Profile) -> None:
    """Delete every index, and any draft of one. The caller holds the write lock, without which none is written."""
    with _in_memory_lock:
        _in_memory.clear()
    folder = profile.files.indexes
    with writing(folder), suppress(FileNotFoundError, NotADirectoryError):
        for path in folder.iterdir():
            if not path.is_dir():
                remove(path)


if TYPE_CHECKING:
    from .index import Index

MOST_RECALLED = 10


def loaded_texts(profile: Profile, project: str) -> set[str]:
    """An archive's copy of one of these is no entry of its own: see `Pool`."""
    with suppress(Unreadable):
        return {entry.text for entry in read_pool(profile, project).part(archived=False).entries}
    return set()


def _readable_entries(profile: Profile, actor: Actor, project: str) -> Iterator[Entry]:
    """One at a time, for a caller who may stop early."""
    if index := index_of(profile, project):
        loaded = loaded_texts(profile, project)
        entries = (with_privacy(profile, [index.entry(position)])[0] for position in range(index.size))
        yield from (entry for entry in entries if actor.may_read(entry) and entry.text not in loaded)


def archived_count(profile: Profile, actor: Actor, project: str) -> int:
    """How many archived entries the actor may read. A broken archive raises Unreadable."""
    if not actor.sees_private:
        return sum(1 for _ in _readable_entries(profile, actor, project))
    if not (archive := current(profile, project)):
        return 0
    loaded = sum(text_digest(text) in archive.summary.texts for text in loaded_texts(profile, project))
    return archive.summary.count - loaded


def has_archived(profile: Profile, actor: Actor, project: str) -> bool:
    """Whether the actor may read an archived entry. A broken archive, which the banner reports, has none."""
    with suppress(PoolsError):
        if actor.sees_private:
            return archived_count(profile, actor, project) > 0
        return any(_readable_entries(profile, actor, project))
    return False


def scoped_entries(profile: Profile, project: str) -> list[Entry]:
    """The entries that have `paths`. A broken archive has none, so that it cannot break a tool call."""
    with suppress(Unreadable):
        if archive := current(profile, project):
            return with_privacy(profile, list(archive.scoped))
    return []


def index_of(profile: Profile, project: str) -> "Index | None":
    """None if there is no archive. A broken one raises Unreadable."""
    archive = current(profile, project, with_index=True)
    return archive.index if archive else None


def recall(profile: Profile, projects: Sequence[str], message: str) -> list[tuple[str, Entry]]:
    """The archived entries that match the message well, best first, each with its project.

    A broken archive is passed over, so that it cannot break a turn.
    """
    found: list[tuple[float, str, Entry]] = []
    for project in dict.fromkeys(projects):
        with suppress(Unreadable):
            if index := index_of(profile, project):
                from .relevance import good_matches

                found += [(score, project, index.entry(at)) for score, at in good_matches(index, message)]
    best = sorted(found, key=lambda each: -each[0])[:MOST_RECALLED]
    with suppress(Unreadable):  # Without the record of private texts, nothing is known to be fit to show.
        return [(project, with_privacy(profile, [entry])[0]) for _, project, entry in best]
    return []
