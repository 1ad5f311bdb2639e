"""What the history says was done to the pools since the last sync. Only a removal that it records may travel."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

from pydantic import ValidationError

from ...pools.budget import size
from ...pools.comparing import text_digest
from ...pools.entries import Entry
from ...pools.history import Change, Edit, changes
from ...pools.names import BUILT_IN, label_of
from ...pools.profile import Profile
from ...pools.store import OUTSIDE, Part, unrecorded_edits
from ..labels import read_file_label
from ..state import PoolState, Resolution, State, version_of

_MOST_HANDLED = 5000


def _writes_private_text(edit: Edit) -> bool:
    after = edit.after
    if after is None or not after.private:
        return False
    if edit.before:
        return edit.before.text != after.text
    return not after.is_declared_private


def in_personal_terms(entry: Entry) -> Entry:
    """The entry as the merge of a personal file sees it: `me` counts as public there, and all else as private."""
    if entry.audience == "private":
        return entry
    return entry.declared_for("team" if entry.audience == "me" else "private")


def _for_personal_file(edits: Sequence[Edit]) -> list[Edit]:
    """The edits that concern a personal file. Removing a team's entry does not: its text may have gone there."""
    return [
        edit.with_changes(
            before=edit.before and in_personal_terms(edit.before), after=edit.after and in_personal_terms(edit.after)
        )
        for edit in edits
        if any(entry.private for entry in edit.entries)
    ]


def _moved_texts(edits: Sequence[Edit]) -> set[str]:
    """The texts that a change takes from one place and puts into another."""
    taken = {edit.before.text for edit in edits if edit.before and not edit.after}
    return taken.intersection(edit.after.text for edit in edits if edit.after and not edit.before)


@dataclass
class LocalChanges:
    """What was done to one of a pool's files since the last sync. The texts are digests."""

    removed: set[str] = field(default_factory=set)  # Removed, replaced, purged or marked private.
    removed_versions: set[str] = field(default_factory=set)
    unwritten: set[str] = field(default_factory=set)  # Gone because the change that wrote them was undone.
    written: set[str] = field(default_factory=set)
    moved_in: set[str] = field(default_factory=set)

    def with_removed(self, texts: set[str], versions: Iterable[str] = ()) -> "LocalChanges":
        """A copy in which these count as removed too."""
        return replace(self, removed=self.removed | texts, removed_versions=self.removed_versions.union(versions))

    def add(
        self, edits: Sequence[Edit], *, removals_count: bool = True, moved: Container[str] = (), is_undo: bool = False
    ) -> None:
        """Take in the edits of one change, oldest change first. `moved` are the texts that it moves."""
        # A public entry that was merged into a private one has not been taken back by anybody.
        removals_count = removals_count and not any(map(_writes_private_text, edits))
        for edit in edits:
            before, after = edit.before, edit.after
            if after:
                if after.is_declared_private:
                    self.removed.add(text_digest(after.text))
                else:
                    self.written.add(text_digest(after.text))
                if after.text in moved:
                    self.moved_in.add(text_digest(after.text))
            if before is None or (after and after.text == before.text):
                continue
            if is_undo and before.text not in moved:
                self.unwritten.add(text_digest(before.text))
            elif after or removals_count or before.is_declared_private:
                self.removed.add(text_digest(before.text))
                # An entry that only passed through says nothing about the one that another machine has moved here.
                if not (before.text in moved and text_digest(before.text) in self.moved_in):
                    self.removed_versions.add(version_of(before))


def _replaces_the_file(edits: Sequence[Edit], size_before: int) -> bool:
    """Whether all the pool's entries have gone at once, as when its file is missing or was swapped for another."""
    return size([edit.before for edit in edits if edit.before and not edit.after]) >= size_before


def _resolutions_in(history: Sequence[Change]) -> list[Resolution]:
    found = []
    for change in history:
        if change.remark:
            with suppress(ValidationError):
                found.append(Resolution.model_validate(change.remark.model_dump()))
    return found


class RecentHistory:
    """The changes since the last sync. Make it under the write lock, so that it agrees with the pools read then."""

    def __init__(self, profile: Profile, handled: list[str]) -> None:
        self._profile = profile
        self._by_file: dict[tuple[str, bool], LocalChanges] = defaultdict(LocalChanges)  # By label, and `for_me`.
        self.purged: set[str] = set()
        # By id and not by position or time, since a restored backup takes the history back.
        known = set(handled)
        new = list(takewhile(lambda change: change.id not in known, changes(profile)))
        new.reverse()
        self.handled = [*handled, *(change.id for change in new)][-_MOST_HANDLED:]
        self._resolutions = _resolutions_in(new)
        for change in new:
            self._take_in(change)

    def _take_in(self, change: Change) -> None:
        self.purged.update(change.purged_texts)
        if change.deleted or change.restored:  # Deleting a project takes nothing from anybody else.
            return
        moved = _moved_texts(change.edits)
        is_undo = self._is_undo(change)
        for label in {edit.label for edit in change.edits}:
            edits = [edit for edit in change.edits if edit.label == label]
            is_accident = change.source == OUTSIDE and _replaces_the_file(edits, change.sizes.get(label, 0))
            for for_me, its_edits in ((False, edits), (True, _for_personal_file(edits))):
                found = self._by_file[label, for_me]
                found.add(its_edits, removals_count=not is_accident, moved=moved, is_undo=is_undo)

    @cached_property
    def _undos(self) -> dict[str, str]:
        return {change.id: change.undoes for change in changes(self._profile) if change.undoes}

    def _is_undo(self, change: Change) -> bool:
        """Whether it takes a change back. Undoing an undo does not: that makes the change again."""
        is_undo, undone = False, change.undoes
        while undone:
            is_undo = not is_undo
            undone = self._undos.get(undone)
        return is_undo

    def resolutions(self, state: State) -> list[Resolution]:
        """The decisions on a bridge's conflicts, and the undos of such, that it has yet to publish."""
        unsent = list(state.resolutions)
        for resolution in self._resolutions:
            if all(mark != state.mark for mark, _, _ in resolution.seen_at):
                continue
            resolution = resolution.with_changes(pool="")  # It may be renamed between a decision and its undo.
            if resolution.opposite in unsent:
                unsent.remove(resolution.opposite)
            else:
                unsent.append(resolution)
        return unsent

    def changes_to(self, part: Part, *, for_me: bool) -> LocalChanges:
        found = self._by_file[part.label, for_me]
        found.removed |= self.purged
        if part.label in BUILT_IN and (edits := unrecorded_edits(self._profile, part)):
            added = [edit for edit in edits if not edit.before]
            found.add(_for_personal_file(edits) if for_me else edits, removals_count=len(added) < len(part.entries))
        return found

    def with_unsent_removals(self, known: PoolState) -> PoolState:
        """The state of a file that syncs skip for now, with its removals marked in its links for a later one."""
        label = read_file_label(known.pool)
        removed = self._by_file[label_of(label.pool, archived=label.archived), label.for_me].removed | self.purged
        links = []
        for link in known.links:
            if link.local_text in removed:
                link = link.with_changes(changed_on_purpose=True)
            links.append(link)
        return known.with_changes(links=links)

    @cached_property
    def _past(self) -> set[tuple[str, str]]:
        texts = set[tuple[str, str]]()
        for change in changes(self._profile):
            for edit in change.edits:
                texts.update((edit.label, entry.text) for entry in edit.entries)
        return texts

    def has_seen(self, pool: str, entry: Entry) -> bool:
        """Whether the pool ever had this text. One that it never had was typed into its file by hand."""
        return (pool, entry.text) in self._past
