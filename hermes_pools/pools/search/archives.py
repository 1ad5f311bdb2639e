"""What a session asks of a project's archive. None of it reads the archive's file while the index is current."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ...base.errors import Unreadable
from ..entries import Entry
from ..privacy import with_privacy
from ..profile import Profile
from . import indexes

if TYPE_CHECKING:
    from .index import Index

MOST_RECALLED = 10


def archived_count(profile: Profile, project: str) -> int:
    """A broken archive raises Unreadable."""
    archive = indexes.current(profile, project)
    return archive.summary.count if archive else 0


def archived_entries(profile: Profile, project: str) -> Iterator[Entry]:
    """One at a time, for a caller who may stop early. A broken archive raises Unreadable."""
    archive = indexes.current(profile, project, with_index=True)
    if archive and archive.index:
        for position in range(archive.summary.count):
            yield from with_privacy(profile, [archive.index.entry(position)])


def scoped_entries(profile: Profile, project: str) -> list[Entry]:
    """The entries that have `paths`. A broken archive has none, so that it cannot break a tool call."""
    with suppress(Unreadable):
        if archive := indexes.current(profile, project):
            return with_privacy(profile, list(archive.scoped))
    return []


def index_of(profile: Profile, project: str) -> "Index | None":
    """None if there is no archive. A broken one raises Unreadable."""
    archive = indexes.current(profile, project, with_index=True)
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
