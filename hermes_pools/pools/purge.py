"""Erasing a text for good, as for a secret saved by mistake."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from . import history, pending
from .catalog import all_names
from .entries import Entry, clean
from .errors import Unreadable
from .files import remove
from .history import Change, Edit
from .names import BUILT_IN
from .operations import NoMatch, find
from .profile import Profile
from .store import commit, locked, observe, read_pool
from .text import excerpt


class Purged(NamedTuple):
    texts: set[str]
    removed: bool
    still_in: list[str]
    still_in_history: bool


def _holds(edit: Edit, text: str, pool: str, entry: Entry | None) -> bool:
    # An entry keeps its id when it moves, but a short, hand-typed one may be any pool's.
    same_id = entry.id if entry and (edit.pool == pool or len(entry.id) >= 8) else None
    return any(text in each.text or each.id == same_id for each in edit.entries)


def _pools_with(profile: Profile, text: str) -> Iterator[str]:
    for name in all_names(profile):
        with suppress(Unreadable):
            if any(text in entry.text for entry in read_pool(profile, name).entries):
                yield name


def purge(profile: Profile, name: str, old_text: str) -> Purged:
    """Erase an entry with its earlier versions or, if no entry matches, all past texts that do."""
    old = clean(old_text)
    # Our records of the built-in pools may still hold a text that an editor has taken out of their files.
    for built_in in BUILT_IN:
        with suppress(Unreadable):
            observe(profile, built_in)
    with locked(profile, name) as pools:
        pool = pools[name]
        try:
            entry: Entry | None = pool.entries[find(pool.entries, old)]
        except NoMatch:
            if not old:
                raise
            entry = None
        text = entry.text if entry else old
        if entry:
            kept = [each for each in pool.entries if each.text != text]
            commit(profile, [(pool, kept)], Change(source="cli", action="purge"))
        texts = history.erase(profile, lambda edit: _holds(edit, text, name, entry))
        for held in pending.waiting(profile):
            if any(text in (step.before or "") or (step.after and text in step.after.text) for step in held.steps):
                pending.queue(profile, held.pool).delete(held.id)
                texts.add(text)
        for folder in {pool.path.parent, profile.ledger}:
            for draft in folder.glob(".pools-*.tmp"):  # A crash can leave a copy of a pool behind.
                remove(draft)
    if not texts:
        raise NoMatch(f'Neither "{name}" nor the history has "{excerpt(old)}". Copy a part of the text.')
    past = (each for change in history.changes(profile) for edit in change.edits for each in edit.entries)
    return Purged(texts, entry is not None, list(_pools_with(profile, text)), any(old in each.text for each in past))
