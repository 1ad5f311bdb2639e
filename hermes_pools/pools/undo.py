"""Taking back one change to entries, and leaving every later one in place."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ..base.errors import NothingToUndo, PoolsError, Refused, command
from ..base.strings import excerpt
from .catalog import exists
from .entries import Entry, free_id
from .history import Change, Edit, changes, with_undos
from .names import BUILT_IN, DELETED
from .pending import drop_parts_of
from .profile import Profile
from .reopening import drop_redone
from .revision import Full, Revision
from .transaction import Transaction, transaction


class UndoThatFirst(Refused):
    """A later change is in the way."""

    def __init__(self, cause: str) -> None:
        fact = f"Nothing was undone: {cause}. Undo that later change first."
        super().__init__(fact, f"Find it with: {command('log')}", see="history")


def _changed_since(edit: Edit, after: Entry) -> Refused:
    return UndoThatFirst(f'"{excerpt(after.text)}" in "{edit.pool}" has changed or gone since')


def last_change(profile: Profile, pool: str | None, is_in_reach: Callable[[Change], bool]) -> Change:
    """The newest change that still stands, and is no undo itself. So repeating an undo walks further back."""
    for change, undone_by in with_undos(changes(profile)):
        if change.concerns(pool) and is_in_reach(change) and not change.undoes and not undone_by:
            return change
    raise NothingToUndo("There is nothing to undo.")


def chosen_change(profile: Profile, typed_id: str) -> Change:
    """The change with this id, if it still stands."""
    for change, undone_by in with_undos(changes(profile)):
        if change.id != typed_id.strip().lower():
            continue
        if undone_by:
            redo = f"To make it again, run: {command('undo', undone_by)}"
            raise Refused("That change is undone already.", redo, see="history")
        return change
    remedy = f"See the ids with: {command('log')}"
    raise PoolsError(f'The history has no change "{excerpt(typed_id)}".', remedy, see="history")


def _put_back(entries: list[Entry], removals: Sequence[Edit]) -> list[Entry]:
    """One file's entries, with the removed ones back where they stood."""
    ids = [entry.id for entry in entries]
    taken_ids = set(ids)
    texts = {entry.text for entry in entries}
    index = -1
    for edit in removals:
        assert edit.before
        if edit.follows not in taken_ids:
            index = min(edit.index, len(entries))
        elif ids[index : index + 1] == [edit.follows]:  # There may be thousands in a row, so look there first.
            index += 1
        else:
            index = ids.index(edit.follows) + 1
        entry = edit.before.with_changes(id=free_id(edit.before.id, edit.before.text, taken_ids))
        stood_there_twice = edit.follows in taken_ids and entries[index - 1].text == entry.text
        if entry.text in texts and not stood_there_twice:
            for place, other in enumerate(entries):
                if other.text == entry.text:
                    entries[place] = other.merged_with(entry)
            continue
        entries.insert(index, entry)
        ids.insert(index, entry.id)
        taken_ids.add(entry.id)
        texts.add(entry.text)
    return entries


def _with_old_text(current: Entry, before: Entry, after: Entry) -> Entry:
    """The entry without an edit of its text. A narrower audience stays only if it came after the edit."""
    restored = current.changed_like(after, before).as_private_as(before)
    was_narrowed_by_edit = after.is_declared_private and after.audience != before.audience
    if was_narrowed_by_edit and current.audience == after.audience:
        return restored
    return restored.as_private_as(current)


class _Reverting:
    """Entries whose additions and changes are taken back one by one, each at a cost that does not grow with them."""

    def __init__(self, entries: Sequence[Entry], edits: Sequence[Edit]) -> None:
        self.entries = dict(enumerate(entries))  # By their place, which stays when others go.
        self._place_by_id: dict[tuple[bool, str], int] = {}  # An id is unique only within its file.
        self._places_by_text: defaultdict[str, set[int]] = defaultdict(set)
        for place, entry in self.entries.items():
            self._place_by_id.setdefault((entry.is_archived, entry.id), place)
            self._places_by_text[entry.text].add(place)
        # Each id with the text that it is about to lose. The change may have taken that text from another entry.
        self._leaving = set()
        for edit in edits:
            if edit.before and edit.after and edit.before.text != edit.after.text:
                self._leaving.add((edit.after.id, edit.after.text))

    def _set(self, place: int, entry: Entry | None) -> None:
        self._places_by_text[self.entries[place].text].remove(place)
        if entry:
            self.entries[place] = entry
            self._places_by_text[entry.text].add(place)
        else:
            del self.entries[place]

    def _place_of(self, entry: Entry) -> int | None:
        """Where the entry is now: under its id, or else under its text, or else archived or restored."""
        place = self._place_by_id.get((entry.is_archived, entry.id))
        if place in self.entries:
            return place
        with_its_text = sorted(self._places_by_text[entry.text])
        for place in with_its_text:
            if self.entries[place].is_archived == entry.is_archived:
                return place
        for place in with_its_text:
            if self.entries[place].id == entry.id:
                return place
        return None

    def _is_back(self, text: str) -> bool:
        """Whether somebody has saved an old text again."""
        return any((self.entries[place].id, text) not in self._leaving for place in self._places_by_text[text])

    def take_out(self, added: Entry) -> Entry | None:
        """Remove an added entry if it still has its id and its text, and return it as it was by now."""
        place = self._place_of(added)
        if place is None:
            return None
        current = self.entries[place]
        if current.id != added.id or current.text != added.text:
            return None
        self._set(place, None)
        return current

    def take_back(self, edit: Edit, after: Entry) -> None:
        """Undo a change of one entry, or an addition that `take_out` has not found."""
        before = edit.before
        place = self._place_of(after)
        if place is None:
            if before and not self._is_back(before.text):
                raise _changed_since(edit, after)
            return
        current = self.entries[place]
        if before and before.text == after.text:
            self._set(place, current.changed_like(after, before))
        elif before and self._is_back(before.text):
            if current.text == after.text:
                self._set(place, None)
        elif current.text != after.text:
            raise _changed_since(edit, after)
        elif before is None:
            self._set(place, None)
        else:
            self._set(place, _with_old_text(current, before, after))


def revert(entries: Sequence[Entry], edits: Sequence[Edit]) -> list[Entry]:
    """One pool's entries without these edits."""
    reverting = _Reverting(entries, edits)

    # Additions that still stand go first, since one may have the text that a changed entry gets back.
    taken_out = {}  # By text: the entry as it was added, and as it was by now.
    for edit in edits:
        if edit.after and not edit.before and (current := reverting.take_out(edit.after)):
            taken_out[edit.after.text] = edit.after, current

    # Then the changes, last first.
    for edit in reversed(edits):
        if edit.after and (edit.before or edit.after.text not in taken_out):
            reverting.take_back(edit, edit.after)

    # Then the removals, in their old order, so that each entry finds its neighbour.
    removals = []
    for edit in edits:
        if edit.after or not edit.before:
            continue
        if edit.before.text in taken_out:  # It was archived or restored, and keeps what has been done to it since.
            added, current = taken_out[edit.before.text]
            if current != added:
                edit = edit.with_changes(before=edit.before.changed_like(added, current))
        removals.append(edit)
    result = []
    for archived in (False, True):
        in_file = [entry for entry in reverting.entries.values() if entry.is_archived == archived]
        result += _put_back(in_file, [edit for edit in removals if edit.archived == archived])
    return result


def take_back(revision: Revision, edits: Sequence[Edit]) -> None:
    """Undo one pool's edits. A text that comes back is merged with the entry that has it by now, in either state."""
    texts = {entry.text for edit in edits for entry in edit.entries}
    if any(edit.archived for edit in edits) or any(revision.before.is_in_archive(text) for text in texts):
        revision.read_archive()
    revision.rewrite(revert(revision.stored, edits))

    archived = {entry.text for entry in revision.stored if entry.is_archived}
    old_texts = [edit.before.text for edit in edits if edit.before]
    for text in old_texts:
        is_in_both_files = text in archived and revision.get(text, archived=False)
        if is_in_both_files and (entry := revision.get(text)):
            revision.change((entry, entry))  # This leaves one copy.


def _check_moves(change: Change, pools: Transaction) -> None:
    """Refuse to undo a move whose entry has been moved on, removed or given keys: that would undo more than it."""
    origins = {edit.before.text: edit.pool for edit in change.edits if edit.before and not edit.after}
    for edit in change.edits:
        if edit.archived:
            pools[edit.pool].read_archive()
        moved = edit.after
        if edit.before or moved is None or moved.text not in origins:
            continue
        origin = origins[moved.text]
        current = pools[edit.pool].get(moved.text)
        if not (current or pools[origin].get(moved.text)):
            raise UndoThatFirst(f'"{excerpt(moved.text)}" is no longer in "{edit.pool}"')
        if current and origin != edit.pool and current.content != moved.content:
            raise _changed_since(edit, moved)


def _check_room(revision: Revision, change: Change) -> None:
    """Refuse a pool that has become too large. It may be as large as it was before the change."""
    name = revision.before.name
    try:
        revision.check_room(revision.before.budget.chars, room=change.sizes.get(name, 0))
    except Full as error:
        remedy = "Make room there, or raise its limit."
        raise Refused(f"Nothing was undone. {error.fact}", remedy, see="loaded", pool=name) from None


def undo_edits(profile: Profile, change: Change, source: str, on_undo: Callable[[Revision, Change], None]) -> Change:
    """Undo a change, and return the undo. `on_undo` gets each pool as it will be, just before that is saved."""
    undo = Change(source=source, action="undo", undoes=change.id)
    if change.purged:  # It is for good. The line only lets the next undo go further back.
        with transaction(profile) as pools:
            return pools.commit(undo)
    for name in change.pools:
        if name not in BUILT_IN and not exists(profile, name):
            raise UndoThatFirst(f'the pool "{name.removesuffix(DELETED)}" is gone')
    if change.remark:
        undo = undo.with_changes(remark=change.remark.opposite)

    with transaction(profile, *change.edited) as pools:
        _check_moves(change, pools)
        for name in change.edited:
            take_back(pools[name], [edit for edit in change.edits if edit.pool == name])
            _check_room(pools[name], change)
        for name in change.edited:
            on_undo(pools[name], change)
        undo = pools.commit(undo)
        for name in change.edited:
            drop_parts_of(profile, name, change.id)
            if change.undoes:
                drop_redone(profile, name, pools[name].after.entries)
    return undo
