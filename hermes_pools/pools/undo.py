"""Taking back one change to entries, and leaving every later one in place."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ..base.errors import NothingToUndo, PoolsError, Refused, command
from ..base.strings import excerpt
from .approval import give_verdict
from .catalog import exists
from .entries import Entry, free_id, size
from .history import Change, Edit, changes, with_undos
from .names import BUILT_IN, DELETED, is_archive
from .operations import Full, check_size, with_entry
from .profile import Profile
from .store import Pool, commit, locked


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
                redo = command("undo", undone_by)
                raise Refused(f"The change {change.id} is undone already. To make it again, run: {redo}")
            return change
    if change_id is None:
        raise NothingToUndo("There is nothing to undo.")
    raise PoolsError(f'The history has no change "{excerpt(change_id)}". See the ids with: {command("log")}')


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
            entries = with_entry(entries, entry)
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
        self._by_id = {entry.id: at for at, entry in reversed(self.entries.items())}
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
        at = self._by_id.get(entry.id)
        return at if at in self.entries else min(self._by_text[entry.text], default=None)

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
        else:
            self._set(at, before and current.changed_like(after, before).as_private_as(before).as_private_as(current))


def _overtaken(text: str, how: str) -> Refused:
    return Refused(
        f'Nothing was undone: "{excerpt(text)}" {how}. Undo that later change first; find it with: {command("log")}'
    )


def _changed_since(edit: Edit, after: Entry) -> Refused:
    return _overtaken(after.text, f'in "{edit.pool}" has changed or gone since')


def revert(entries: Sequence[Entry], edits: Sequence[Edit]) -> list[Entry]:
    # Additions that still stand go first, since one may have the text that a changed entry gets back.
    added = {(edit.after.id, edit.after.text) for edit in edits if edit.after and not edit.before}
    added &= {(entry.id, entry.text) for entry in entries}
    reverting = _Reverting([entry for entry in entries if (entry.id, entry.text) not in added], edits)
    # Last first, then the removed ones in their old order, so that each finds its neighbour.
    for edit in reversed(edits):
        if edit.after and (edit.after.id, edit.after.text) not in added:
            reverting.take_back(edit, edit.after)
    return _put_back(list(reverting.entries.values()), [edit for edit in edits if edit.before and not edit.after])


def _check_moves(change: Change, pools: dict[str, Pool]) -> None:
    """Refuse to undo a move whose entry has since been moved on or removed: that would duplicate or revive it."""
    origins = {edit.before.text: edit.pool for edit in change.edits if edit.before and not edit.after}
    texts = {name: {entry.text for entry in pool.entries} for name, pool in pools.items()}
    for edit in change.edits:
        text = edit.after.text if edit.after and not edit.before else ""
        if text in origins and text not in texts[origins[text]] and text not in texts[edit.pool]:
            raise _overtaken(text, f'is no longer in "{edit.pool}"')


def _check_room(pool: Pool, entries: Sequence[Entry]) -> None:
    try:
        check_size(pool, entries)
    except Full as error:
        raise Refused(f"Nothing was undone. {error.fact} Make room there, or raise its limit.") from None


def _reject_approved(profile: Profile, pool: Pool, change: Change) -> None:
    """Taking back an approval is a rejection, and no change of this machine's own."""
    texts = {edit.before.id: edit.before.text for edit in change.edits if edit.before and edit.pool == pool.name}
    by_text = {entry.text: entry for entry in pool.entries}
    for approved in (each for each in change.tickets if each.archived == is_archive(pool.name)):
        give_verdict(profile, pool.name, approved.ticket, by_text.get(texts.get(approved.replaced, "")), approved=False)


def undo_edits(profile: Profile, change: Change, undo: Change) -> Change:
    if change.purged:
        return commit(profile, [], undo)
    for name in change.pools:
        if name not in BUILT_IN and not exists(profile, name):
            raise Refused(
                f'Nothing was undone: the pool "{name.removesuffix(DELETED)}" is gone. '
                f"Undo its deletion first; find that with: {command('log')}"
            )
    with locked(profile, *change.edited) as pools:
        _check_moves(change, pools)
        revised = []
        for name, pool in pools.items():
            entries = revert(pool.entries, [edit for edit in change.edits if edit.pool == name])
            had_that_size = size(entries) <= change.sizes.get(name, 0)
            if is_archive(name) or not had_that_size:
                _check_room(pool, entries)
            revised.append((pool, entries))
        for pool, entries in revised:
            _reject_approved(profile, pool.holding(entries), change)
        return commit(profile, revised, undo)
