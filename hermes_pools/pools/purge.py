"""Erasing a text for good, as for a secret saved by mistake."""

from collections.abc import Iterator
from contextlib import suppress

from ..base.errors import Unreadable
from ..base.files import read_text, remove_drafts
from ..base.paths import short_path
from ..base.text import excerpt
from . import history, pending
from .catalog import all_names
from .entries import Entry, clean
from .history import Change, Edit
from .names import BUILT_IN
from .operations import NoMatch, find
from .pending import PendingWrite
from .profile import Profile
from .store import commit, locked, observe, read_pool


def _erase_past(profile: Profile, name: str, text: str, entry: Entry | None) -> set[str]:
    """Erase the text from this pool's history, and the same entries from that of pools they have moved through."""
    past = [(change.id, at, edit) for change in history.changes(profile) for at, edit in enumerate(change.edits)]
    own = [edit for _, _, edit in past if edit.pool == name]
    found = [each for edit in own for each in edit.entries if text in each.text or (entry and each.id == entry.id)]
    texts = {each.text for each in found}
    ids = {each.id for each in found if entry and len(each.id) >= 8}  # A hand-typed "1" may be any pool's.

    def is_doomed(edit: Edit) -> bool:
        return any(each.text in texts or each.id in ids for each in edit.entries)

    doomed: dict[str, set[int]] = {}
    for change_id, at, edit in past:
        if is_doomed(edit):
            doomed.setdefault(change_id, set()).add(at)
    history.drop_edits(profile, doomed)
    return texts


def _has(write: PendingWrite, text: str) -> bool:
    return any(side and text in side.in_full for edit in write.edits for side in (edit.before, edit.after))


def erase(profile: Profile, name: str, old_text: str, source: str) -> set[str]:
    """Erase an entry with its earlier versions or, if none matches, the pool's past texts that do."""
    # Our records of the built-in pools may still hold a text that an editor has taken out of their files.
    for built_in in BUILT_IN:
        with suppress(Unreadable):
            observe(profile, built_in)
    with locked(profile, name) as pools:
        pool, entry = pools[name], None
        try:
            entry = pool.entries[find(pool.entries, old_text)]
        except NoMatch:
            if not clean(old_text):
                raise
        text = entry.text if entry else clean(old_text)
        change = Change(source=source, action="purge", purged=name)
        if entry:
            commit(profile, [(pool, [each for each in pool.entries if each.text != text])], change)
        texts = _erase_past(profile, name, text, entry)
        for write in pending.waiting(profile, name):
            if _has(write, text):
                pending.queue(profile, name).delete(write.id)
                texts.add(text)
        if texts and not entry:
            commit(profile, [], change)
        for folder in {pool.path.parent, profile.ledger, profile.memories}:
            remove_drafts(folder)
    if not texts:
        places = "".join(f" It is in {place}." for place in places_with(profile, text))
        raise NoMatch(f'Neither "{name}" nor its history has "{excerpt(text)}".{places or " Copy a part of the text."}')
    return texts


def places_with(profile: Profile, text: str) -> Iterator[str]:
    """Name each pool, history, pending write and backup that has the text."""
    for name in all_names(profile):
        with suppress(Unreadable):
            if any(text in entry.text for entry in read_pool(profile, name).entries):
                yield f'the pool "{name}"'
    edits = (edit for change in history.changes(profile) for edit in change.edits)
    for name in dict.fromkeys(edit.pool for edit in edits if any(text in each.text for each in edit.entries)):
        yield f'the history of "{name}"'
    yield from (f"the waiting write {write.id}" for write in pending.waiting(profile) if _has(write, text))
    for file in [*profile.memories.glob("*.bak.*"), *profile.machine.glob("replaced/*")]:
        with suppress(Unreadable):
            if text in (read_text(file) or ""):
                yield short_path(file)
