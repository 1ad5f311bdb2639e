"""The flags by which a project's files say that an entry is in conflict, and with which other.

An entry keeps its flag when it is archived or restored. So everything here works on both files of one audience, and
names an entry by the digest of its text.
"""

from collections.abc import Mapping
from typing import NamedTuple

from ...base.git import Git
from ...pools.comparing import text_digest
from .. import layout
from ..files.pool_files import SharedEntry, SharedPool, read_pools
from ..files.snapshots import Committed

TWO_EDITS = "edited differently on two machines"
EDIT_AND_REMOVAL = "edited on one machine and removed on another"

Files = Mapping[str, SharedPool]  # A pool's file and its archive's, by their paths.


class Flag(NamedTuple):
    cause: str
    rival: str  # Empty if the other side is a removal.


class Published(NamedTuple):
    path: str
    entry: SharedEntry


def by_text(files: Files) -> dict[str, Published]:
    """The files' entries, by their texts' digests."""
    found = {}
    for path, file in files.items():
        for entry in file.entries:
            found[text_digest(entry.text)] = Published(path, entry)
    return found


def published_at(git: Git, commit: str, path: str) -> dict[str, Published]:
    """The entries that a pool's file and its archive's had in a commit, by their texts' digests."""
    if not commit or not git.commit_id(commit):
        return {}
    return by_text(read_pools(Committed(git, commit, commit[:8]), layout.in_both_states(path).__contains__))


def _rival_of(entry: SharedEntry, path: str, files: Files) -> SharedEntry | None:
    """The entry that a flag names. An id is unique only within one file, so the entry's own file comes first."""
    for file in (files[path], *files.values()):
        for other in file.entries:
            if other.id == entry.rival and other is not entry:
                return other
    return None


def flags_in(files: Files) -> dict[str, Flag]:
    """The flags that hold. One whose rival is gone does not: that conflict has been decided."""
    flags = {}
    for path, file in files.items():
        for entry in file.entries:
            if not entry.conflict:
                continue
            if not entry.rival:
                flags[text_digest(entry.text)] = Flag(entry.conflict, "")
            elif rival := _rival_of(entry, path, files):
                flags[text_digest(entry.text)] = Flag(entry.conflict, text_digest(rival.text))
    return flags


def flags_for(texts: list[str]) -> dict[str, Flag]:
    """The flags for a conflict of which these texts, two at most, are published."""
    if len(texts) == 2:
        one, other = texts
        return {one: Flag(TWO_EDITS, other), other: Flag(TWO_EDITS, one)}
    return dict.fromkeys(texts, Flag(EDIT_AND_REMOVAL, ""))


def with_flags(files: Files, flags: Mapping[str, Flag]) -> dict[str, SharedPool]:
    """The files with these flags, and no others."""
    published = by_text(files)

    def flagged(entry: SharedEntry) -> SharedEntry:
        cause, rival = flags.get(text_digest(entry.text), Flag("", ""))
        if not rival:
            return entry.with_changes(conflict=cause, rival="")
        return entry.with_changes(conflict=cause, rival=published[rival].entry.id)

    return {path: file.with_changes(entries=list(map(flagged, file.entries))) for path, file in files.items()}


def flags_after_merge(before: Files, after: Files) -> dict[str, Flag]:
    """The flags of the merged files, with those of the entries that the merge has archived or restored."""
    flags, was, now = flags_in(after), by_text(before), by_text(after)
    for text, flag in flags_in(before).items():
        if text not in now or (flag.rival and flag.rival not in now):
            continue
        has_moved = now[text].path != was[text].path
        if has_moved or (now[text].entry.conflict and text not in flags):
            flags[text] = flag
    return flags
