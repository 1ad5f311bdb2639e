"""The texts that a pool has had. What the user has removed, rejected or purged must not come back unasked."""

import os
from collections.abc import Sequence
from typing import Literal

from ..base.files import MAX_ARCHIVE_BYTES, open_private, read_text, write_all, writing
from .comparing import fact_digest, text_digest
from .entries import Entry, clean
from .history import Change, Edit, changes, with_undos
from .pending import PendingWrite, rejections
from .profile import Profile
from .wording import sentences_in

IMPORT = "import"  # The action of an import, and the source of a removal that it has left waiting.
_Fate = Literal["imported", "written", "lost", "taken out"]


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


class PastTexts:
    """What the history says of the texts that a pool has had. A change that was undone counts as never made."""

    def __init__(self, profile: Profile, pool: str) -> None:
        self._rejected = set((read_text(rejections(profile, pool), MAX_ARCHIVE_BYTES) or "").split())
        self._purged: set[str] = set()
        self._fates: dict[str, _Fate] = {}  # The last of each text, by its digest.
        self.taken_out: list[Entry] = []  # The entries that were removed or reworded, other than by an import.
        for change, undone_by in with_undos(changes(profile)):
            self._purged.update(change.purged_texts)
            if not (change.undoes or undone_by or change.interrupted):
                self._note(change, [edit for edit in change.edits if edit.pool == pool])

    def _note(self, change: Change, edits: Sequence[Edit]) -> None:
        """The newest change comes first, and has the last word."""
        is_import = IMPORT in (change.action, change.source)
        before = {edit.before.text: edit.before for edit in edits if edit.before}
        after = {edit.after.text for edit in edits if edit.after}
        for text in after - before.keys():
            self._fates.setdefault(fact_digest(text), "imported" if is_import else "written")
        for text in before.keys() - after:
            if self._fates.setdefault(fact_digest(text), "lost" if is_import else "taken out") == "taken out":
                self.taken_out.append(before[text])

    def was_imported(self, text: str) -> bool:
        return self._fates.get(fact_digest(text)) == "imported"

    def was_written(self, text: str) -> bool:
        """Whether it came by another way than an import, such as `add` or a bridge."""
        return self._fates.get(fact_digest(text)) == "written"

    def is_unwanted(self, text: str) -> bool:
        """Whether the user has removed, reworded or rejected this text, or has purged any sentence of it."""
        key = fact_digest(text)
        if key in self._rejected or self._fates.get(key) == "taken out":
            return True
        return bool(self._purged) and not self._purged.isdisjoint({key, text_digest(clean(text)), *sentences_in(text)})
