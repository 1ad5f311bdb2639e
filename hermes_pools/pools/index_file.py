"""The file that keeps an archive's index: a checksum, a line of JSON, the table of cues, and an SQLite database.

It is derived from the archive and replaced whole, so one that is stale or damaged is simply passed over.
"""

import json
import os
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple
from zlib import crc32

from pydantic import ValidationError

from ..base.file_times import Signature, signature
from ..base.files import write_bytes
from ..base.models import Versioned
from ..base.strings import digest
from .entries import Audience, Entry
from .names import name_key
from .profile import Profile

RULES = 6  # Raise this when a text gets other terms, or the tables change. Every index is then built anew.


class Group(NamedTuple):
    """Archived entries that are counted together."""

    topic: str
    audience: Audience
    until: str
    entries: int


class Summary(Versioned):
    """What a session needs of an archive without opening the database."""

    version: Literal[1] = 1
    rules: int
    archive: Signature | None
    private_texts: Signature | None  # Of the record from which the entries have their audiences.
    groups: list[Group]
    texts: str  # The `fact_digest` of each text, with spaces between them.
    scoped: list[str]  # Each entry that has `paths`, as JSON.
    cues_size: int
    cues_checksum: int
    database_checksum: int

    @cached_property
    def fact_digests(self) -> frozenset[str]:
        return frozenset(self.texts.split())


def as_indexed(entry: Entry) -> str:
    """The entry as JSON. Unlike a pool's file, the index says whom it is held for."""
    if entry.held_for == "team":
        return entry.model_dump_json()
    return json.dumps({**entry.model_dump(mode="json"), "held_for": entry.held_for})


def _checksum_line(line: bytes) -> bytes:
    return b"%08x\n" % crc32(line)


class Stored(NamedTuple):
    summary: Summary
    cues: bytes
    cues_start: int  # Where they are in the file.
    database: bytes


def write_index(path: Path, summary: Summary, cues: bytes, database: bytes) -> int:
    """Returns where the cues start."""
    line = summary.model_dump_json().encode() + b"\n"
    head = _checksum_line(line) + line
    write_bytes(path, head + cues + database, durable=False)
    return len(head)


def read_index(path: Path, *, with_database: bool) -> Stored | None:
    """None if the file is missing, damaged or another release's."""
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            checksum, line = file.readline(16), file.readline()
            if checksum != _checksum_line(line):
                return None
            summary = Summary.model_validate_json(line)
            cues = file.read(summary.cues_size)
            database = file.read() if with_database else b""
    except (OSError, ValidationError):
        return None
    is_whole = crc32(cues) == summary.cues_checksum and (
        not with_database or crc32(database) == summary.database_checksum
    )
    return Stored(summary, cues, len(checksum + line), database) if is_whole and summary.rules == RULES else None


def index_path(profile: Profile, project: str) -> Path:
    return profile.files.indexes / f"{digest(name_key(project))}.index"


@lru_cache(maxsize=16)
def _summary_in(path: Path, _file: Signature | None) -> Summary | None:
    stored = read_index(path, with_database=False)
    return stored.summary if stored else None


def current_summary(profile: Profile, project: str, archive: Path) -> Summary | None:
    """None unless there is an index of the archive as it is now. This builds none."""
    path = index_path(profile, project)
    summary = _summary_in(path, signature(path))
    return summary if summary and summary.archive and summary.archive == signature(archive) else None
