"""Keeping the writes of a decision for a week, so that it can be taken back and they wait again."""

import math
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress

from ..base.documents import Records
from ..base.file_times import DAY, is_older
from ..base.files import file_names, make_folder, remove, replace, writing
from ..base.strings import digest
from .entries import Entry
from .pending import PendingEdit, PendingWrite, queue
from .profile import Profile
from .store import locked

KEPT_SECONDS = 7 * DAY
_REJECTION = re.compile(r"rejection-[0-9a-f]{8}")


def new_rejection_id() -> str:
    return f"rejection-{os.urandom(4).hex()}"


def _kept_writes(profile: Profile, decision: str) -> Records[PendingWrite]:
    """A rejection is in no history, so its folder has its id for a name."""
    if _REJECTION.fullmatch(decision):
        return Records(profile.files.decisions / decision, PendingWrite)
    return Records(profile.files.decisions / digest(decision), PendingWrite)


def rejections(profile: Profile) -> dict[str, list[PendingWrite]]:
    """The writes of each rejection that can still be taken back, by its id."""
    found = {}
    for name in filter(_REJECTION.fullmatch, file_names(profile.files.decisions, "")):
        if writes := [write for _, write in _kept_writes(profile, name).items([])]:
            found[name] = writes
    return found


def keep_decided(profile: Profile, decision: str, write: PendingWrite) -> None:
    """Take a write out of its queue, and keep it under the decision's id. The caller holds the write lock."""
    kept = _kept_writes(profile, decision).path(write.id)
    with writing(kept):
        make_folder(kept.parent)
        replace(queue(profile, write.pool).path(write.id), kept)


def can_reopen(profile: Profile, decision: str) -> bool:
    return _kept_writes(profile, decision).folder.is_dir()


def reopen(profile: Profile, decision: str) -> int:
    """Let the writes of a rejection, or of an approval that has been undone, wait again. Returns their number."""
    records = _kept_writes(profile, decision)
    with locked(profile):
        kept = list(records.items([]))
        for path, write in kept:
            queue(profile, write.pool).put(write.id, write.with_changes(reopened=True), durable=False)
            remove(path)
        with suppress(OSError):
            records.folder.rmdir()
    return len(kept)


def drop_redone(profile: Profile, pool: str, entries: Sequence[Entry]) -> None:
    """Take out the reopened writes that a redo has made again. `entries` are the pool's now."""
    present = {(entry.is_archived, entry.in_full) for entry in entries}

    def is_made(edit: PendingEdit) -> bool:
        if edit.before and (edit.archived, edit.before.in_full) in present:
            return False
        return edit.after is None or (edit.archived, edit.after.in_full) in present

    for path, write in queue(profile, pool).items([]):
        if write.reopened and all(is_made(edit) for edit in write.edits):
            remove(path)


def forget_decisions(profile: Profile, *, older_than: float = -math.inf) -> None:
    """Delete the kept writes. `older_than` is in seconds. The caller holds the write lock."""
    for name in file_names(profile.files.decisions, ""):
        folder = profile.files.decisions / name
        if is_older(folder, older_than):
            with writing(folder):
                shutil.rmtree(folder)
