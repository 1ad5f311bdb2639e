"""A draft from start to end: writing it out, and applying it to the pool as that is by then."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...base.errors import PoolsError, Refused, Unreadable
from ...base.files import MAX_ARCHIVE_BYTES, read_bytes, read_text, remove, unreadable, write_bytes
from ...base.text import excerpt
from ...pools.catalog import locate
from ...pools.entries import Entry
from ...pools.history import Change
from ...pools.names import BUILT_IN, archive_of, is_archive, project_of
from ...pools.operations import check_size, check_texts
from ...pools.placing import Placing, overflows, surplus
from ...pools.profile import Profile
from ...pools.store import Pool, commit, locked, read_pool
from .. import look
from ..actor import Actor
from . import draft_format
from .kept_drafts import drafts_folder
from .matching import revised


class Conflict(Refused):
    """The user and someone else have both changed one entry."""


class Draft(NamedTuple):
    path: Path
    pool: Pool  # As it was when the draft was written.
    written: bytes
    had_file: bool

    def discard_if_untouched(self) -> bool:
        """Delete the draft unless it holds the user's work, and say whether it is gone."""
        try:
            is_untouched = read_bytes(self.path, MAX_ARCHIVE_BYTES) in (None, self.written)
        except PoolsError:
            return False
        if is_untouched:
            remove(self.path)
        return is_untouched


class Edited(NamedTuple):
    pool: Pool  # As it is now.
    change: Change | None  # None if nothing has changed.
    met_other_writes: bool = False
    is_only_reordered: bool = False


def _has_file(profile: Profile, name: str) -> bool:
    return name in BUILT_IN or locate(profile, project_of(name)).exists


def start(profile: Profile, actor: Actor, name: str) -> Draft:
    """Write a pool or an archive into a file that only the user can read."""
    actor.check_is_owner()
    pool = look.show(profile, actor, name)
    project = project_of(pool.name)
    title = f"The archive of {project}" if is_archive(pool.name) else pool.title
    # Not named after the pool: on Windows, an editor's launcher may act on a character such as "&" in a name.
    path = drafts_folder(profile) / f"draft-{os.urandom(4).hex()}.txt"
    written = draft_format.render(title, pool.entries).encode()
    write_bytes(path, written)
    return Draft(path, pool, written, _has_file(profile, name))


def _texts(draft: Draft) -> list[str]:
    text = read_text(draft.path, MAX_ARCHIVE_BYTES)
    if text is None:
        raise PoolsError("The draft was deleted before it could be read. Edit the pool again.")
    if "\0" in text and b"\0" not in draft.written:
        raise unreadable(draft.path, "it is a binary file, not text", "Save it as plain text")
    return list(dict.fromkeys(part.text for part in draft_format.parse(text)))


def _conflict(base: Entry, theirs: Entry | None) -> Conflict:
    what = f'changed to "{excerpt(theirs.text)}"' if theirs else "removed or moved"
    return Conflict(f'While you were editing it, "{excerpt(base.text)}" was {what}.')


def _without_repeats(entries: Sequence[Entry]) -> list[Entry]:
    by_text: dict[str, Entry] = {}
    for entry in entries:
        first = by_text.get(entry.text)
        by_text[entry.text] = first.merged_with(entry) if first else entry
    return list(by_text.values())


def _merged(base: Sequence[Entry], mine: Sequence[Entry], theirs: Sequence[Entry]) -> list[Entry]:
    """The user's changes to `base`, made to the pool as it is now."""
    before, now = {entry.id: entry for entry in base}, {entry.id: entry for entry in theirs}
    dropped = before.keys() - {entry.id for entry in mine}
    for old, current in ((before[each], now[each]) for each in sorted(dropped & now.keys())):
        if current.text != old.text:
            raise _conflict(old, current)
    # One that was made private meanwhile may have been merged into another.
    is_newly_private = any(now[each].private and not before[each].private for each in dropped & now.keys())
    merged = []
    for entry in mine:
        earlier, latest = before.get(entry.id), now.get(entry.id)
        if earlier and entry.text == earlier.text:
            merged += [latest] if latest else []
            continue
        if earlier:
            if latest is None or latest.text not in (earlier.text, entry.text):
                raise _conflict(earlier, latest)
            entry = latest.changed_like(earlier, entry).as_private_as(latest)
        merged.append(entry.inferred_private() if is_newly_private else entry)
    return _without_repeats([*merged, *(entry for entry in theirs if entry.id not in before)])


def _overflowing(profile: Profile, pool: Pool, archive: Pool, entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """The pool's entries and the archive's, once the added entries that do not fit have gone there."""
    known = {entry.id for entry in pool.entries}
    left_over = {entry.id: entry for entry in surplus(pool, entries, lambda entry: entry.id not in known)}
    placing = Placing(profile, pool.holding([entry for entry in entries if entry.id not in left_over]), archive)
    for entry in left_over.values():
        placing.put(entry, overflow=False, archive=True)
    return placing.pool.entries, placing.archive.entries


def _holder_of_copies(profile: Profile, pool: Pool) -> str | None:
    """The pool's archive, or the archive's pool, if it has one of the same texts. A broken one is not in the way."""
    if pool.name in BUILT_IN:
        return None
    other = project_of(pool.name) if is_archive(pool.name) else archive_of(pool.name)
    try:
        texts = {entry.text for entry in read_pool(profile, other).entries}
    except Unreadable:
        return None
    return other if any(entry.text in texts for entry in pool.entries) else None


def _check_new_texts(profile: Profile, pool: Pool, entries: Sequence[Entry]) -> None:
    known = {entry.text for entry in pool.entries}
    for text in (entry.text for entry in entries if entry.text not in known):
        try:
            check_texts(profile, pool, [text])
        except Refused as error:
            raise Refused(f'"{excerpt(text)}" cannot be saved. {error}') from None


def finish(profile: Profile, actor: Actor, draft: Draft) -> Edited:
    """Apply the draft as one change, and delete it. If that fails, the pool and the draft stay as they are."""
    actor.check_is_owner()
    name, base = draft.pool.name, draft.pool.entries
    mine = revised(base, _texts(draft))
    texts, earlier = [entry.text for entry in mine], list(dict.fromkeys(entry.text for entry in base))
    if sorted(texts) == sorted(earlier):
        remove(draft.path)
        return Edited(draft.pool, None, is_only_reordered=texts != earlier)
    _check_new_texts(profile, draft.pool, mine)
    may_overflow = overflows(profile, name)
    other = archive_of(name) if may_overflow else _holder_of_copies(profile, draft.pool)
    with locked(profile, name, *([other] if other else [])) as pools:
        pool = pools[name]
        if draft.had_file and not _has_file(profile, name):
            raise Conflict(f'While you were editing it, "{project_of(name)}" was renamed or deleted.')
        entries = _merged(base, mine, pool.entries)
        after = {each: pools[each].entries for each in pools} | {name: entries}
        if other:
            # As with `replace` and `remove`, a copy in the other file must not outlive the text.
            gone = {entry.text for entry in pool.entries} - {entry.text for entry in entries}
            after[other] = [entry for entry in after[other] if entry.text not in gone]
            if may_overflow:
                after[name], after[other] = _overflowing(profile, pool, pools[other].holding(after[other]), entries)
        entries = after[name]
        check_size(pool, entries)
        revisions = [(pools[each], after[each]) for each in pools]
        change = commit(profile, revisions, Change(source=actor.source, action="edit"))
    remove(draft.path)
    return Edited(pool.holding(entries), change if change.edits else None, met_other_writes=pool.entries != base)
