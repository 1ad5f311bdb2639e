"""The queue of writes that wait for the user's approval, and making such a write."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import ConfigDict, Field

from ..base.documents import Records
from ..base.errors import Refused, Unreadable
from ..base.files import MAX_ARCHIVE_BYTES, file_names, read_bytes, remove, write_bytes
from ..base.models import Model, RawDocument, Versioned
from ..base.strings import digest, excerpt, parse_time, timestamp
from .entries import Content, Entry, Time
from .expiry import without_inherited_date
from .history import edits_between
from .names import label_of, name_key
from .profile import Profile
from .revision import Revision


class PendingEdit(Model):
    """One entry's content before and after, in full, so that approval changes exactly what the user was shown."""

    model_config = ConfigDict(serialize_by_alias=True)

    before: Content | None = None
    after: Entry | None = None
    archived: bool = Field(default=False, description="Whether it is for the pool's archive.")
    source_note: list[str] = Field(default=[], alias="ticket", description="Only its sender knows what it means.")

    @property
    def is_confirmation(self) -> bool:
        """Whether it plainly changes nothing but the entry's date."""
        if self.source_note or not (self.before and self.after):
            return False
        return self.before.in_full == self.after.in_full and not self.after.private


def steps_become_edits_with_content(write: RawDocument) -> RawDocument:
    """Version 1 called the edits "steps", and kept only the text of what an edit replaces."""
    edits = [{**step, "before": step.get("before") and {"text": step["before"]}} for step in write.pop("steps")]
    return {**write, "edits": edits}


def source_note_goes_to_its_edit(write: RawDocument) -> RawDocument:
    """In version 2, a write with a source note had one edit. Archiving an entry takes two."""
    note = write.pop("ticket", [])
    return {**write, "edits": [{**edit, "ticket": note} for edit in write["edits"]]}


class PendingWrite(Versioned):
    """A change to one pool that waits for approval."""

    model_config = ConfigDict(serialize_by_alias=True)
    migrations = (steps_become_edits_with_content, source_note_goes_to_its_edit)

    version: int = 3
    id: str = Field(default_factory=lambda: os.urandom(4).hex())
    pool: str
    source: str
    time: Time = Field(default_factory=timestamp)
    order: int = Field(default_factory=lambda: time.time_ns())
    edits: list[PendingEdit]
    note: str = Field(default="", description="Shown to the user.")
    author: str = Field(default="", description="Who wrote it, if that is somebody else.")
    source_note: list[str] = Field(
        default=[],
        alias="adopted_from",
        exclude_if=lambda note: not note,
        description="Only its sender knows what it means.",
    )
    part_of: str = Field(
        default="", exclude_if=lambda change: not change, description="The change whose undo drops this write."
    )
    reopened: bool = Field(
        default=False,
        exclude_if=lambda reopened: not reopened,
        description="Its decision was taken back. Until the next one, it counts as rejected.",
    )


def _folder_name(pool: str) -> str:
    return digest(name_key(pool))


def queue(profile: Profile, pool: str) -> Records[PendingWrite]:
    return Records(profile.files.pending / _folder_name(pool), PendingWrite)


def rejections(profile: Profile, pool: str) -> Path:
    """The file with a digest of each text that the user has rejected for this pool."""
    return queue(profile, pool).folder / "rejected.txt"


def count(profile: Profile, pool: str) -> int:
    return len(file_names(queue(profile, pool).folder, ".json"))


def counts(profile: Profile, pools: Sequence[str]) -> dict[str, int]:
    """How many writes wait, for those of the pools that have ever had one."""
    folders = set(file_names(profile.files.pending, ""))
    if not folders:
        return {}
    return {pool: count(profile, pool) for pool in pools if _folder_name(pool) in folders}


def waiting(profile: Profile, pool: str | None = None, skipped: list[Unreadable] | None = None) -> list[PendingWrite]:
    """The writes of one pool or of all, oldest first. Given `skipped`, the error of an unreadable one goes there."""
    folders = [_folder_name(pool)] if pool else file_names(profile.files.pending, "")
    writes = []
    for name in folders:
        writes += [write for _, write in Records(profile.files.pending / name, PendingWrite).items(skipped)]
    return sorted(writes, key=lambda write: write.order)


def proposal(revision: Revision, source: str) -> PendingWrite:
    """The write that would do what the revision has done."""
    before, after = revision.before, revision.as_saved
    edits = edits_between(before.name, before.loaded, after.loaded)
    if revision.has_read_archive:
        edits += edits_between(label_of(before.name, archived=True), before.archived, after.archived)
    held = [
        PendingEdit(before=each.before and each.before.content, after=each.after, archived=each.archived)
        for each in edits
    ]
    return PendingWrite(pool=before.name, source=source, edits=held)


def _effect(write: PendingWrite) -> list[object]:
    """What a write does, without the ids and dates in which two equal ones differ."""
    return [
        (edit.before, edit.after and (edit.after.content, edit.after.audience), edit.archived) for edit in write.edits
    ]


def hold(profile: Profile, write: PendingWrite) -> PendingWrite:
    """Queue a write. If an equal one waits already, as when a model repeats itself, that one is returned."""
    for other in waiting(profile, write.pool):
        if _effect(other) == _effect(write):
            return other
    queue(profile, write.pool).put(write.id, write)
    return write


def drop_parts_of(profile: Profile, pool: str, change_id: str) -> None:
    for write in waiting(profile, pool, []):
        if write.part_of == change_id:
            queue(profile, pool).delete(write.id)


def follow_rename(profile: Profile, old: str, new: str, skipped: list[Unreadable]) -> None:
    """Move a pool's writes to its new name. A file that cannot be read is left alone."""
    writes = list(queue(profile, old).items(skipped))
    for _, write in writes:
        queue(profile, new).put(write.id, write.with_changes(pool=new))
    if name_key(old) != name_key(new):
        for path, _ in writes:
            remove(path)
        if rejections(profile, old).exists():
            write_bytes(rejections(profile, new), read_bytes(rejections(profile, old), MAX_ARCHIVE_BYTES) or b"")
            remove(rejections(profile, old))


class Outdated(Refused):
    def __init__(self, text: str) -> None:
        super().__init__(
            f'The entry "{excerpt(text)}" has changed or gone while this change waited, '
            "so it was not applied. Reject it, and make the change again if you still want it."
        )


class EntryChange(NamedTuple):
    """What a write does to an entry that exists. That is one edit or, if the entry is archived or restored, two."""

    before: Content
    source: PendingEdit  # The edit that has `before`.
    target: PendingEdit  # The edit that has the new entry, if there is one.

    def applied_to(self, entry: Entry) -> Entry | None:
        """The entry with this change. Keys that the change leaves alone stay as the entry has them now."""
        after = self.target.after
        if after is None:
            return None
        new = entry.changed_like(self.before, after.content).as_private_as(after)
        if not self.target.source_note:  # A teammate's text has the date that it has for them.
            new = without_inherited_date(new, entry)
        if new.text != entry.text:
            new = new.with_changes(updated=timestamp())
        if self.source is not self.target:
            new = new.placed(archived=self.target.archived)
        return new


def changes_and_additions(write: PendingWrite) -> tuple[list[EntryChange], list[Entry]]:
    removals = {}
    for edit in write.edits:
        if edit.before and not edit.after:
            removals[edit.archived, edit.before.text] = EntryChange(edit.before, edit, edit)
    changes, additions = [], []
    for edit in write.edits:
        if edit.after is None:
            continue
        if edit.before:
            changes.append(EntryChange(edit.before, edit, edit))
        elif from_other_file := removals.pop((not edit.archived, edit.after.text), None):
            changes.append(from_other_file._replace(target=edit))
        else:
            additions.append(edit.after.placed(archived=edit.archived))
    return [*changes, *removals.values()], additions


def _still_applies(change: EntryChange, entry: Entry) -> bool:
    """Whether a waiting change can still be applied: the entry has the keys that the user was shown.

    A change of the text alone applies in any case. If the entry has gained a topic meanwhile, it keeps that.
    """
    if entry.details == change.before.details:
        return True
    after = change.target.after
    return change.source is change.target and after is not None and after.details == change.before.details


def _with_confirmation(entry: Entry, proposed: Entry) -> Entry:
    """The entry with what a `confirm` has done, which is not part of its content."""
    updated = max(entry.updated, proposed.updated or entry.updated, key=parse_time)
    settled = " ".join(dict.fromkeys([*entry.settled_pairs, *proposed.settled_pairs]))
    if proposed.imported is None:  # Its source had lost it.
        entry = entry.with_changes(imported=None)
    return entry.with_changes(updated=updated, distinct_from=settled or entry.distinct_from)


def apply_write(revision: Revision, write: PendingWrite, *, any_size: bool = False) -> None:
    """Make a write that has waited. It is refused if one of its entries is no longer as it was shown."""
    changes, additions = changes_and_additions(write)
    replacements = []
    for change in changes:
        entry, after = revision.get(change.before.text), change.target.after
        if entry is None and after and revision.get(after.text):
            continue  # Somebody has made the same change.
        if entry is None or not _still_applies(change, entry):
            raise Outdated(change.before.text)
        new = change.applied_to(entry)
        if new and after and new.text == entry.text:
            new = _with_confirmation(new, after)
        replacements.append((entry, new))
    with revision.step(any_size=any_size):
        revision.change(*replacements)
        for entry in additions:
            # The user was not shown that a loaded entry would leave the prompt.
            revision.add(entry, moves_existing=not entry.is_archived)
