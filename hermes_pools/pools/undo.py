"""Taking back one change to entries, and leaving every later one in place."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ..base.errors import NothingToUndo, PoolsError, Refused, command
from ..base.strings import excerpt
from .catalog import exists
from .entries import Entry, free_id
from .history import Change, Edit, changes, with_undos
from .names import BUILT_IN, DELETED
from .pending import drop_redone, give_verdict, verdict_numbers
from .profile import Profile
from .revision import Full, Revision
from .transaction import Transaction, transaction


class UndoThatFirst(Refused):
    """A later change is in the way."""

    def __init__(self, cause: str) -> None:
        fact = f"Nothing was undone: {cause}. Undo that later change first."
        super().__init__(fact, f"Find it with: {command('log')}", see="history")


def change_to_undo(
    profile: Profile, change_id: str | None, pool: str | None, is_in_reach: Callable[[Change], bool]
) -> Change:
    """The chosen change, or else the newest that still stands. Repeating an undo walks further back."""
    for change, undone_by in with_undos(changes(profile)):
        if change_id is None:
            if change.concerns(pool) and is_in_reach(change) and not change.undoes and not undone_by:
                return change
        elif change.id == change_id.strip().lower():
            if undone_by:
                redo = f"To make it again, run: {command('undo', undone_by)}"
                raise Refused("That change is undone already.", redo, see="history")
            return change
    if change_id is None:
        raise NothingToUndo("There is nothing to undo.")
    remedy = f"See the ids with: {command('log')}"
    raise PoolsError(f'The history has no change "{excerpt(change_id)}".', remedy, see="history")


def _put_back(entries: list[Entry], removals: Sequence[Edit]) -> list[Entry]:
    """Put removed entries back where they stood. There may be thousands, mostly one after the other."""
    ids = [each.id for each in entries]
    taken, texts, index = set(ids), {each.text for each in entries}, -1
    for edit in removals:
        assert edit.before
        if edit.follows not in taken:
            index = min(edit.index, len(entries))
        else:
            index = index + 1 if ids[index : index + 1] == [edit.follows] else ids.index(edit.follows) + 1
        entry = edit.before.but(id=free_id(edit.before.id, edit.before.text, taken))
        is_a_repeated_entry = edit.follows in taken and entries[index - 1].text == entry.text
        if entry.text in texts and not is_a_repeated_entry:
            entries = [each.merged_with(entry) if each.text == entry.text else each for each in entries]
            continue
        entries.insert(index, entry)
        ids.insert(index, entry.id)
        taken.add(entry.id)
        texts.add(entry.text)
    return entries


class _Reverting:
    """Entries whose additions and changes are taken back one by one, each at a cost that does not grow with them."""

    def __init__(self, entries: Sequence[Entry], edits: Sequence[Edit]) -> None:
        self.entries = dict(enumerate(entries))
        self._by_id = {(entry.is_archived, entry.id): at for at, entry in reversed(self.entries.items())}
        self._by_text: defaultdict[str, set[int]] = defaultdict(set)
        for at, entry in self.entries.items():
            self._by_text[entry.text].add(at)
        # The change may have given one entry the text that it took from another.
        self._leaving = {
            (edit.after.id, edit.after.text)
            for edit in edits
            if edit.before and edit.after and edit.before.text != edit.after.text
        }

    def _set(self, at: int, entry: Entry | None) -> None:
        self._by_text[self.entries[at].text].remove(at)
        if entry:
            self.entries[at] = entry
            self._by_text[entry.text].add(at)
        else:
            del self.entries[at]

    def _place_of(self, entry: Entry) -> int | None:
        """Where the entry is now. It may have been archived or restored since, but an id is unique only in one file."""
        with_its_text = sorted(self._by_text[entry.text])
        places = (
            self._by_id.get((entry.is_archived, entry.id)),
            *(at for at in with_its_text if self.entries[at].is_archived == entry.is_archived),
            *(at for at in with_its_text if self.entries[at].id == entry.id),
        )
        return next((at for at in places if at in self.entries), None)

    def take_out(self, added: Entry) -> Entry | None:
        """Remove an added entry if it still has its id and its text, and return it as it was by now."""
        at = self._place_of(added)
        if at is None or ((current := self.entries[at]).id, current.text) != (added.id, added.text):
            return None
        self._set(at, None)
        return current

    def _is_back(self, text: str) -> bool:
        return any((self.entries[at].id, text) not in self._leaving for at in self._by_text[text])

    def take_back(self, edit: Edit, after: Entry) -> None:
        before, at = edit.before, self._place_of(after)
        if at is None:
            if before and not self._is_back(before.text):
                raise _changed_since(edit, after)
            return
        current = self.entries[at]
        if before and before.text == after.text:
            self._set(at, current.changed_like(after, before))
        elif before and self._is_back(before.text):
            if current.text == after.text:
                self._set(at, None)
        elif current.text != after.text:
            raise _changed_since(edit, after)
        elif before is None:
            self._set(at, None)
        else:
            restored = current.changed_like(after, before).as_private_as(before)
            # A narrower audience stays if it came later, and goes if it came with the edit.
            came_with_edit = after.is_declared_private and current.audience == after.audience != before.audience
            self._set(at, restored if came_with_edit else restored.as_private_as(current))


def _changed_since(edit: Edit, after: Entry) -> Refused:
    return UndoThatFirst(f'"{excerpt(after.text)}" in "{edit.pool}" has changed or gone since')


def revert(entries: Sequence[Entry], edits: Sequence[Edit]) -> list[Entry]:
    """One pool's entries without these edits."""
    reverting, taken_out = _Reverting(entries, edits), {}
    # Additions that still stand go first, since one may have the text that a changed entry gets back.
    for edit in edits:
        if edit.after and not edit.before and (current := reverting.take_out(edit.after)):
            taken_out[edit.after.text] = edit.after, current
    # Last first, then the removed ones in their old order, so that each finds its neighbour.
    for edit in reversed(edits):
        if edit.after and (edit.before or edit.after.text not in taken_out):
            reverting.take_back(edit, edit.after)
    removals = []
    for edit in edits:
        if edit.before and not edit.after:
            added, current = taken_out.get(edit.before.text, (edit.before, edit.before))
            # An entry that was only archived or restored keeps what has been done to it since.
            was = edit.before if current == added else edit.before.changed_like(added, current)
            removals.append(edit.but(before=was))
    return [
        entry
        for archived in (False, True)
        for entry in _put_back(
            [each for each in reverting.entries.values() if each.is_archived == archived],
            [edit for edit in removals if edit.archived == archived],
        )
    ]


def take_back(revision: Revision, edits: Sequence[Edit]) -> None:
    """Undo one pool's edits. A text that comes back is merged with the entry that has it by now, in either state."""
    texts = dict.fromkeys(entry.text for edit in edits for entry in edit.entries)
    if any(edit.archived for edit in edits) or any(map(revision.before.is_in_archive, texts)):
        revision.read_archive()
    revision.rewrite(revert(revision.stored, edits))
    archived = {entry.text for entry in revision.stored if entry.is_archived}
    for text in (edit.before.text for edit in edits if edit.before and edit.before.text in archived):
        if revision.get(text, archived=False) and (entry := revision.get(text)):
            revision.change((entry, entry))


def _check_moves(change: Change, pools: Transaction) -> None:
    """Refuse to undo a move whose entry has been moved on, removed or given keys: that would undo more than it."""
    origins = {edit.before.text: edit.pool for edit in change.edits if edit.before and not edit.after}
    for edit in change.edits:
        text = edit.after.text if edit.after and not edit.before else ""
        if edit.archived:
            pools[edit.pool].read_archive()
        if not edit.after or text not in origins:
            continue
        current = pools[edit.pool].get(text)
        if not (current or pools[origins[text]].get(text)):
            raise UndoThatFirst(f'"{excerpt(text)}" is no longer in "{edit.pool}"')
        if current and origins[text] != edit.pool and current.content != edit.after.content:
            raise _changed_since(edit, edit.after)


def _reject_approved(profile: Profile, revision: Revision, change: Change) -> None:
    """Taking back an approval is a rejection, and no change of this machine's own."""
    texts = {(edit.archived, edit.before.id): edit.before.text for edit in change.edits if edit.before}
    numbers = verdict_numbers(profile, revision.before.name)
    for approved in change.tickets:
        entry = revision.get(texts.get((approved.archived, approved.replaced), ""), archived=approved.archived)
        give_verdict(profile, revision.before.name, next(numbers), approved.ticket, entry, approved=False)


def undo_edits(profile: Profile, change: Change, undo: Change) -> Change:
    if change.purged:
        with transaction(profile) as pools:
            return pools.commit(undo)
    for name in change.pools:
        if name not in BUILT_IN and not exists(profile, name):
            raise UndoThatFirst(f'the pool "{name.removesuffix(DELETED)}" is gone')
    if change.resolution:
        undo = undo.but(resolution=change.resolution.opposite)
    with transaction(profile, *change.edited) as pools:
        _check_moves(change, pools)
        for name in change.edited:
            take_back(pools[name], [edit for edit in change.edits if edit.pool == name])
            try:
                pools[name].check_room(pools[name].before.budget.chars, room=change.sizes.get(name, 0))
            except Full as error:
                fact, remedy = f"Nothing was undone. {error.fact}", "Make room there, or raise its limit."
                raise Refused(fact, remedy, see="loaded", pool=name) from None
        for name in change.edited:
            _reject_approved(profile, pools[name], change)
        done = pools.commit(undo)
        for name in change.edited if change.undoes else ():
            drop_redone(profile, name, pools[name].after.entries)
        return done
