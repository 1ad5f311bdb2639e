"""Erasing a text for good, as for a secret saved by mistake."""

from collections.abc import Iterator
from contextlib import suppress

from . import history, pending
from .catalog import all_names
from .entries import Entry, clean
from .errors import Unreadable
from .files import read_text, remove
from .history import Change, Edit
from .names import BUILT_IN
from .operations import NoMatch, find
from .paths import short_path
from .profile import Profile
from .store import commit, locked, observe, read_pool
from .text import excerpt


def _erase_past(profile: Profile, name: str, text: str, entry: Entry | None) -> set[str]:
    """In this pool, whatever has the text in it. In the others, only the same entries before they moved."""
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
    history.erase(profile, doomed)
    return texts


def _has(held: pending.Held, text: str) -> bool:
    return any(text in (step.before or "") or (step.after and text in step.after.text) for step in held.steps)


def purge(profile: Profile, name: str, old_text: str) -> set[str]:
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
        change = Change(source="cli", action="purge", purged=name)
        if entry:
            commit(profile, [(pool, [each for each in pool.entries if each.text != text])], change)
        texts = _erase_past(profile, name, text, entry)
        for held in pending.waiting(profile, name):
            if _has(held, text):
                pending.queue(profile, name).delete(held.id)
                texts.add(text)
        if texts and not entry:
            commit(profile, [], change)
        for folder in {pool.path.parent, profile.ledger, profile.memories}:
            for draft in folder.glob(".pools-*.tmp"):  # A crash can leave a copy of a pool behind.
                remove(draft)
    if not texts:
        places = "".join(f" It is in {place}." for place in places_with(profile, text))
        raise NoMatch(f'Neither "{name}" nor its history has "{excerpt(text)}".{places or " Copy a part of the text."}')
    return texts


def places_with(profile: Profile, text: str) -> Iterator[str]:
    for name in all_names(profile):
        with suppress(Unreadable):
            if any(text in entry.text for entry in read_pool(profile, name).entries):
                yield f'the pool "{name}"'
    edits = (edit for change in history.changes(profile) for edit in change.edits)
    for name in dict.fromkeys(edit.pool for edit in edits if any(text in each.text for each in edit.entries)):
        yield f'the history of "{name}"'
    yield from (f"the waiting write {held.id}" for held in pending.waiting(profile) if _has(held, text))
    for file in [*profile.memories.glob("*.bak.*"), *profile.machine.glob("replaced/*")]:
        with suppress(Unreadable):
            if text in (read_text(file) or ""):
                yield short_path(file)
