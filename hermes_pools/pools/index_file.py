"""The SQLite file that keeps an archive's index, and the summary in it that spares a session the rest.

It is derived from the archive and replaced whole, so one that is stale or damaged is simply passed over.
search/index.py makes its tables.
"""

import sqlite3
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import ValidationError

from ..base.databases import read_only
from ..base.file_times import Signature, signature
from ..base.models import Versioned
from ..base.strings import digest
from .audiences import Audience
from .names import name_key
from .profile import Profile

RULES = 9  # Raise this when a text gets other terms, or the tables change. Every index is then built anew.


class Group(NamedTuple):
    """Archived entries that are counted together."""

    topic: str
    readers: Audience
    until: str
    entries: int


class Summary(Versioned):
    """What a session needs of an archive before it searches."""

    version: Literal[1] = 1
    rules: int = RULES
    archive: Signature | None
    private_texts: Signature | None  # Of the record from which the entries have their audiences.
    groups: list[Group]
    texts: str  # The `fact_digest` of each text, with spaces between them.
    scoped: list[str]  # Each entry that has `paths`, as JSON.
    stopping: list[str]  # Each entry that has stops, as JSON.

    @cached_property
    def fact_digests(self) -> frozenset[str]:
        return frozenset(self.texts.split())


def index_path(profile: Profile, project: str) -> Path:
    return profile.files.indexes / f"{digest(name_key(project))}.index"


def summary_in(database: sqlite3.Connection) -> Summary | None:
    """None if the database is damaged, or another release's."""
    try:
        [(stored,)] = database.execute("SELECT json FROM summary")
        summary = Summary.model_validate_json(stored)
    except (sqlite3.DatabaseError, ValidationError, ValueError):
        return None
    return summary if summary.rules == RULES else None


@lru_cache(maxsize=16)
def _summary_of(path: Path, _file: Signature | None) -> Summary | None:
    try:
        with read_only(path) as database:
            return summary_in(database)
    except sqlite3.DatabaseError:
        return None


def stored_summary(path: Path) -> Summary | None:
    """None if the file is missing, damaged or another release's."""
    return _summary_of(path, signature(path))


def current_summary(profile: Profile, project: str, archive: Path) -> Summary | None:
    """None unless there is an index of the archive as it is now. This builds none."""
    summary = stored_summary(index_path(profile, project))
    if summary and summary.archive and summary.archive == signature(archive):
        return summary
    return None
