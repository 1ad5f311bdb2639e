"""Finding what this machine has taken back in a whole file, such as the note that a fact was imported from."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property

from ...base.errors import Unreadable
from ...pools.comparing import text_digest
from ...pools.history import Change, changes
from ...pools.names import BUILT_IN
from ...pools.privacy import private_texts
from ...pools.profile import Profile
from ...pools.store import read_pool
from ...pools.wording import sentences_in, sentences_of

NARROWED = "has the text of an entry that is not for this repository"
PURGED = "has a text that was purged on this machine"
REMOVED = "has a text that was removed on this machine"


def _dropped_texts(change: Change, pools: Collection[str]) -> set[str]:
    """The texts that the change has taken out of these pools. Nobody takes a text back by an undo or a deletion."""
    if change.undoes or change.deleted:
        return set()
    edits = [edit for edit in change.edits if edit.pool in pools]
    kept = {edit.after.text for edit in edits if edit.after}
    return {edit.before.text for edit in edits if edit.before} - kept


class TakenBack:
    """What must no longer be in one repository's files. Nothing is read before the first question."""

    def __init__(self, profile: Profile, projects: Iterable[str], purged: Iterable[str]) -> None:
        """`projects` are the repository's own, and `purged` the digests that its bridge remembers."""
        self._profile, self._pools, self._purged = profile, {*projects, *BUILT_IN}, set(purged)

    @cached_property
    def _reasons(self) -> dict[str, str]:
        """Why each sentence must not be in a file, by its digest."""
        reasons: dict[str, str] = {}
        for change in changes(self._profile):
            self._purged.update(change.purged_texts)
            for text in _dropped_texts(change, self._pools):
                reasons |= dict.fromkeys(sentences_of(text), REMOVED)
        for note in private_texts(self._profile).notes.values():
            reasons |= dict.fromkeys(note.sentences, NARROWED)
        return reasons | dict.fromkeys(self._purged, PURGED)

    @cached_property
    def _still_public(self) -> set[str]:
        """The sentences of the entries that are not kept from the team, by anybody's choice or by their words."""
        public = set()
        for pool in self._pools:
            with suppress(Unreadable):
                for entry in read_pool(self._profile, pool).entries:
                    if entry.audience_of_descendants == "team":
                        public |= {text_digest(entry.text), *sentences_in(entry.text), *sentences_of(entry.text)}
        return public

    def reason_against(self, document: str, *, counts_removals: bool = True) -> str:
        """Why the file must not be in the repository. Empty if it has nothing that was taken back."""
        if not self._reasons:
            return ""
        lines = [line.strip().removeprefix("- ") for line in document.split("\n")]
        whole_texts = map(text_digest, [*lines, *map(str.strip, document.split("\n\n"))])
        found = self._reasons.keys() & {*sentences_in(document), *whole_texts}
        reasons = {self._reasons[each] for each in found - self._still_public} if found else set()
        for reason in (PURGED, NARROWED, REMOVED) if counts_removals else (PURGED, NARROWED):
            if reason in reasons:
                return reason
        return ""
