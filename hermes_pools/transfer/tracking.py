"""What the sources of a pool have gained and lost since they were imported."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..base.documents import Records
from ..base.errors import PoolsError
from ..base.file_times import CLOCK_TICK_SECONDS, Signature, signature
from ..base.files import MAX_ARCHIVE_BYTES
from ..base.models import Versioned
from ..base.strings import counted
from ..pools import pending
from ..pools.comparing import fact_digest
from ..pools.entries import Entry
from ..pools.profile import Profile
from ..pools.unwanted import IMPORT
from .source_records import Source, sources, sources_of


class Look(Versioned):
    """What a source had when it was last read. It holds until one of its files changes."""

    max_bytes = MAX_ARCHIVE_BYTES

    watched: dict[str, Signature | None]
    digests: str


def _look_again(profile: Profile, pool: str, source: Source) -> Look | None:
    from .sources import read_again  # Markdown's parser is slow to import, and a source seldom changes.

    began = time.time()
    try:
        found = read_again(profile, pool, source)
    except (PoolsError, OSError):
        return None
    if not any(fact.file for fact in found.facts):
        return None
    paths = [*found.places, *found.files, sources(profile).path(source.id)]
    if not source.agent:  # A new file changes the folder that it lies in.
        paths += {each for file in found.files for each in file.parents if each.is_relative_to(source.path)}
    look = Look(
        watched={str(path): signature(path) for path in paths},
        digests=" ".join(source.in_step_with(found).digests),
    )
    # File times move in ticks, so an edit right after our reading might leave a young file's signature as it is.
    if all(each[1] / 1e9 < began - CLOCK_TICK_SECONDS for each in look.watched.values() if each):
        with suppress(PoolsError):
            _looks(profile).put(source.id, look, durable=False)
    return look


def _looks(profile: Profile) -> Records[Look]:
    return Records(profile.files.stale / "sources", Look)


def digests_now(profile: Profile, pool: str, source: Source) -> set[str] | None:
    """The digests of the facts that the source has today. None if it is missing or empty. This starts no program."""
    look = None
    with suppress(PoolsError):
        look = _looks(profile).get(source.id)
    if look is None or any(signature(path) != before for path, before in look.watched.items()):
        look = _look_again(profile, pool, source)
    return set(look.digests.split()) if look else None


def lost_by_sources(profile: Profile, pool: str, entries: Sequence[Entry]) -> dict[str, Source]:
    """For the text of each entry that one of its sources has lost and none still has: that source."""
    marked = [entry for entry in entries if entry.source_marks]
    lost = {}
    kept = set()
    for source in sources_of(profile, marked):
        digests = digests_now(profile, pool, source)
        for entry in marked:
            if digests is None or source.id not in entry.source_marks:
                continue
            if fact_digest(entry.text) in digests:
                kept.add(entry.text)
            else:
                lost[entry.text] = source
    return {text: source for text, source in lost.items() if text not in kept}


class ChangedSource(NamedTuple):
    source: Source
    gained: int  # The facts that are new since it was imported.
    lost: int

    @property
    def message(self) -> str:
        news = []
        if self.gained:
            news.append(f"gained {counted(self.gained, 'fact')}")
        if self.lost:
            news.append(f"lost {counted(self.lost, 'fact')}")
        return f"{self.source.title} has changed since it was imported: it has {' and '.join(news)}."


def changed_sources(profile: Profile, pool: str, entries: Sequence[Entry]) -> Iterator[ChangedSource]:
    """The sources with which an import would bring the pool in step. `entries` are all of the pool's."""
    known = sources_of(profile, entries)
    if not known:
        return
    waiting = texts_waiting_for_removal(profile, pool)
    losers = [source.id for text, source in lost_by_sources(profile, pool, entries).items() if text not in waiting]
    stored = {fact_digest(entry.text) for entry in entries}
    for source in known:
        gained = (digests_now(profile, pool, source) or set()) - source.digests - stored
        if gained or source.id in losers:
            yield ChangedSource(source, len(gained), losers.count(source.id))


def texts_waiting_for_removal(profile: Profile, pool: str) -> dict[str, str]:
    """The id of each write in which an import removes a text, by that text."""
    writes = [write for write in pending.waiting(profile, pool, []) if write.source == IMPORT]
    return {edit.before.text: write.id for write in writes for edit in write.edits if edit.before}
