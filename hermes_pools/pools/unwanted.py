"""The texts that the user has removed, rejected or purged, which must not come back unasked."""

import os

from ..base.files import MAX_ARCHIVE_BYTES, open_private, read_text, write_all, writing
from .comparing import fact_digest, text_digest
from .entries import clean
from .history import changes, with_undos
from .pending import PendingWrite, rejections
from .profile import Profile


def note_rejection(profile: Profile, write: PendingWrite) -> None:
    """Keep a digest of each text that the write would have brought. The history has no line for a rejection."""
    old = {edit.before.text for edit in write.edits if edit.before}
    new = {edit.after.text for edit in write.edits if edit.after} - old
    path = rejections(profile, write.pool)
    with writing(path):
        descriptor = open_private(path, os.O_WRONLY | os.O_APPEND)
        try:
            write_all(descriptor, "".join(f"\n{fact_digest(text)}" for text in new).encode(), durable=False)
        finally:
            os.close(descriptor)


class Unwanted:
    """Use it as `text in Unwanted(...)`, for a text that the pool does not have. It reads the whole history once."""

    def __init__(self, profile: Profile, pool: str) -> None:
        self._digests = set((read_text(rejections(profile, pool), MAX_ARCHIVE_BYTES) or "").split())
        for change, undone_by in with_undos(changes(profile)):
            self._digests.update(change.purged_texts)
            if change.undoes or undone_by:  # An undo makes it as if a change had never been.
                continue
            dropped = [edit.before for edit in change.edits if edit.before and edit.pool == pool]
            self._digests.update(fact_digest(entry.text) for entry in dropped)

    def __contains__(self, text: str) -> bool:
        return fact_digest(text) in self._digests or text_digest(clean(text)) in self._digests
