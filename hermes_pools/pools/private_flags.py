"""Learning what is private from flags that were set by hand, or before the record of private texts began."""

from .history import changes
from .privacy import is_unnoted, private_notes
from .private_texts import Note, add_notes, private_texts
from .profile import Profile
from .store import readable_pools, remember_private

_HISTORY_WAS_READ = "history"  # In place of a digest, it marks that the history need not be read again.


def remember_all_private(profile: Profile) -> None:
    """Bring the record of private texts up to date with flags that were set by hand or by an earlier release."""
    pools = {pool.name: pool for pool in readable_pools(profile)}
    for pool in pools.values():
        remember_private(profile, pool.name, pool.entries, pool.entries)
    if _HISTORY_WAS_READ in private_texts(profile).notes:
        return
    seen = {entry.text for pool in pools.values() for entry in pool.entries}
    notes = []
    for edit in (edit for change in changes(profile) for edit in change.edits):
        for entry in reversed(edit.entries):  # The newest word on a text holds.
            if entry.text not in seen and is_unnoted(private_texts(profile), entry):
                beside = pools[edit.pool].entries if edit.pool in pools else []
                notes += private_notes(edit.pool, [entry], (each for each in beside if each.updated < entry.updated))
            seen.add(entry.text)
    add_notes(profile, [*notes, Note(text=_HISTORY_WAS_READ, private=False)])
