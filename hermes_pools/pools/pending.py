"""The queue of writes that wait for the user's approval."""

import itertools
import math
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import Field

from ..base.documents import Records
from ..base.errors import Refused, Unreadable
from ..base.file_times import is_older
from ..base.files import file_names, remove, writing
from ..base.models import Model, RawDocument, Versioned
from ..base.strings import digest, excerpt, parse_time, timestamp
from .entries import RECALL_KEYS, Content, Entry, Time
from .history import edits_between
from .names import DELETED, label_of, name_key
from .profile import Profile
from .revision import Revision


class PendingEdit(Model):
    """One entry's content before and after, in full, so that approval changes exactly what the user was shown."""

    before: Content | None = None
    after: Entry | None = None
    archived: bool = Field(default=False, description="Whether it is for the pool's archive.")
    for_me: bool = Field(default=False, description="Whether it comes from a repository's file for `me`.")
    sets_audience: bool = Field(default=False, description="Whether it only gives the entry the audience of `after`.")
    ticket: list[str] = Field(default_factory=list, description="Set by whoever wants a verdict, to know it by.")

    @property
    def is_confirmation(self) -> bool:
        """Whether it plainly changes nothing but the entry's date."""
        is_same = self.before and self.after and self.before.in_full == self.after.in_full and not self.after.private
        return bool(is_same) and not (self.sets_audience or self.ticket)

    @property
    def changes_only_recall_keys(self) -> bool:
        if not (self.before and self.after) or self.sets_audience:
            return False
        cleared = dict.fromkeys(RECALL_KEYS)
        return self.before.but(**cleared).in_full == self.after.but(**cleared).in_full


def steps_become_edits_with_content(write: RawDocument) -> RawDocument:
    """Version 1 called the edits "steps", and kept only the text of what an edit replaces."""
    edits = [{**step, "before": step.get("before") and {"text": step["before"]}} for step in write.pop("steps")]
    return {**write, "edits": edits}


def ticket_goes_to_its_edit(write: RawDocument) -> RawDocument:
    """In version 2, a write with a ticket had one edit. Archiving an entry takes two."""
    ticket = write.pop("ticket", [])
    return {**write, "edits": [{**edit, "ticket": ticket} for edit in write["edits"]]}


class PendingWrite(Versioned):
    """A change to one pool that waits for approval."""

    migrations = (steps_become_edits_with_content, ticket_goes_to_its_edit)

    version: int = 3
    id: str = Field(default_factory=lambda: os.urandom(4).hex())
    pool: str
    source: str
    time: Time = Field(default_factory=timestamp)
    order: int = Field(default_factory=lambda: time.time_ns())
    edits: list[PendingEdit]
    note: str = ""
    author: str = Field(default="", description="Who committed it, for a change from a repository.")
    adopted_from: list[str] = Field(
        default=[],
        exclude_if=lambda source: not source,
        description="For a copy of another machine's entry: the bridge's mark, and the file that has to still have it.",
    )
    reopened: bool = Field(
        default=False,
        exclude_if=lambda reopened: not reopened,
        description="Its decision was taken back. Until the next one, it counts as rejected.",
    )

    @property
    def widens(self) -> bool:
        """Whether another machine has made a fact for `me` one for the team. That always waits for the user."""
        return any(edit.sets_audience and edit.for_me for edit in self.edits)

    @property
    def tickets(self) -> list[list[str]]:
        return [edit.ticket for edit in self.edits if edit.ticket]


class Verdict(Versioned):
    """Tells whoever queued a write what became of it."""

    ticket: list[str]
    approved: bool
    entry: str = Field(default="", description="The id of the entry that the pool has for it now.")
    updated: str = ""
    order: int = Field(default_factory=lambda: time.time_ns())


def _folder(profile: Profile, pool: str) -> Path:
    return profile.files.pending / digest(name_key(pool))


def queue(profile: Profile, pool: str) -> Records[PendingWrite]:
    return Records(_folder(profile, pool), PendingWrite)


def verdicts(profile: Profile, pool: str) -> Records[Verdict]:
    return Records(_folder(profile, pool) / "verdicts", Verdict)


def count(profile: Profile, pool: str) -> int:
    return len(file_names(_folder(profile, pool), ".json"))


def counts(profile: Profile, pools: Sequence[str]) -> dict[str, int]:
    """For those of the pools that have ever had a waiting write."""
    queues = set(file_names(profile.files.pending, ""))
    return {pool: count(profile, pool) for pool in pools if digest(name_key(pool)) in queues} if queues else {}


def _queues(profile: Profile) -> Iterator[Records[PendingWrite]]:
    for name in file_names(profile.files.pending, ""):
        yield Records(profile.files.pending / name, PendingWrite)


def waiting(profile: Profile, pool: str | None = None, skipped: list[Unreadable] | None = None) -> list[PendingWrite]:
    """Oldest first. Given `skipped`, the error of one that cannot be read goes there."""
    queues = [queue(profile, pool)] if pool else _queues(profile)
    return sorted((write for each in queues for _, write in each.items(skipped)), key=lambda write: write.order)


def proposal(revision: Revision, source: str) -> PendingWrite:
    """The write that would do what the revision has done."""
    before = revision.before
    after = revision.as_saved
    edits = edits_between(before.name, before.loaded, after.loaded)
    if revision.has_read_archive:
        edits += edits_between(label_of(before.name, archived=True), before.archived, after.archived)
    held = [
        PendingEdit(before=each.before and each.before.content, after=each.after, archived=each.archived)
        for each in edits
    ]
    return PendingWrite(pool=before.name, source=source, edits=held)


def _joined(edits: Sequence[PendingEdit]) -> Iterator[tuple[PendingEdit, PendingEdit]]:
    """Each edit twice or, for an entry that is archived or restored, the edit that removes and the one that adds it."""
    removals = {(edit.archived, edit.before.text): edit for edit in edits if edit.before and not edit.after}
    for edit in edits:
        if edit.after:
            yield edit if edit.before else removals.pop((not edit.archived, edit.after.text), edit), edit
    yield from ((edit, edit) for edit in removals.values())


def _is_for(entry: Entry, edit: PendingEdit) -> bool:
    """A change in one audience's file is not about an entry that has been given another audience since."""
    if edit.for_me:
        return entry.audience == "me" or entry.is_inferred
    return not entry.is_declared_private


def _is_as_shown(entry: Entry, source: PendingEdit, target: PendingEdit) -> bool:
    """Keys that the entry has gained since are in the way of all but a change in place that leaves its keys alone."""
    before, after = source.before, target.after
    assert before
    return entry.details == before.details or bool(source is target and after and after.details == before.details)


def _with_confirmation(entry: Entry, proposed: Entry) -> Entry:
    """What a `confirm` does is not part of an entry's content."""
    updated = max(entry.updated, proposed.updated or entry.updated, key=parse_time)
    settled = " ".join(dict.fromkeys([*entry.settled_pairs, *proposed.settled_pairs]))
    return entry.but(updated=updated, distinct_from=settled or entry.distinct_from)


def apply_write(revision: Revision, write: PendingWrite, *, any_size: bool = False) -> None:
    """Make a write that has waited. It is refused if one of its entries is no longer as it was shown."""
    per_file = bool(write.tickets)

    def current(content: Content, edit: PendingEdit) -> Entry | None:
        return revision.get(content.text, archived=edit.archived if per_file else None)

    changes: list[tuple[Entry, Entry | None]] = []
    additions = []
    for source, target in _joined(write.edits):
        before, after = source.before, target.after
        if before is None:
            additions += [after.placed(archived=target.archived)] if after else []
        elif (entry := current(before, source)) and (
            _is_for(entry, source) if per_file else _is_as_shown(entry, source, target)
        ):
            new = after and entry.changed_like(before, after.content).as_private_as(after)
            if after and target.sets_audience:
                new = entry.declared_for(after.audience)
            elif new:
                if new.text != entry.text:
                    new = new.but(updated=timestamp())
                elif after and not per_file:
                    new = _with_confirmation(new, after)
                new = new if source is target else new.placed(archived=target.archived)
            changes.append((entry, new))
        elif entry or not (after and current(after, target)):
            raise Refused(
                f'The entry "{excerpt(before.text)}" has changed or gone since this write was held, '
                "so it was not applied. Reject it, and make the change again if you still want it."
            )
    with revision.step(any_size=any_size):
        revision.change(*changes, per_file=per_file)
        for entry in additions:
            # The user was not shown that a loaded entry would leave the prompt.
            revision.add(entry, moves_existing=not entry.is_archived, per_file=per_file)


def hold(profile: Profile, write: PendingWrite) -> PendingWrite:
    """Queue a write. If an equal one waits already, as when a model repeats itself, that one is returned."""

    def contents(each: PendingWrite) -> list[object]:
        return [
            (edit.before, edit.after and (edit.after.content, edit.after.audience), edit.archived)
            for edit in each.edits
        ]

    for other in waiting(profile, write.pool):
        if contents(other) == contents(write):
            return other
    queue(profile, write.pool).put(write.id, write)
    return write


def transfer(profile: Profile, old: str, new: str, skipped: list[Unreadable]) -> None:
    """Move a renamed pool's pending writes and verdicts to its new name."""
    forget_decisions(profile)
    for _, write in queue(profile, old).items(skipped):
        queue(profile, new).put(write.id, write.but(pool=new))
    for path, verdict in verdicts(profile, old).items(skipped) if name_key(old) != name_key(new) else ():
        verdicts(profile, new).put(path.name, verdict)
    if name_key(old) != name_key(new):
        _discard(profile, old)


def set_aside(profile: Profile, pool: str, deletion: str, skipped: list[Unreadable]) -> None:
    """Keep a deleted pool's verdicts under the id of that change, in case it is undone."""
    transfer(profile, pool, deletion + DELETED, skipped)


def bring_back(profile: Profile, pool: str, deletion: str, skipped: list[Unreadable]) -> None:
    """Give a restored pool its verdicts. What was offered to an empty one in its place may have been rejected."""
    for path, write in queue(profile, pool).items(skipped):
        if write.tickets:
            remove(path)
    transfer(profile, deletion + DELETED, pool, skipped)


def _discard(profile: Profile, pool: str) -> None:
    """Delete a pool's pending writes and verdicts. A file that cannot be read is left alone."""
    for path, _ in [*queue(profile, pool).items([]), *verdicts(profile, pool).items([])]:
        remove(path)


def decided_in(profile: Profile, decision: str) -> Records[PendingWrite]:
    """The writes of a decision that can be taken back."""
    return Records(profile.files.decisions / digest(decision), PendingWrite)


def drop_redone(profile: Profile, pool: str, entries: Sequence[Entry]) -> None:
    """Take out the reopened writes that a redo has made again. `entries` are the pool's now."""
    present = {(entry.is_archived, entry.in_full) for entry in entries}

    def is_made(edit: PendingEdit) -> bool:
        is_added = not edit.after or (edit.archived, edit.after.in_full) in present
        return is_added and not (edit.before and (edit.archived, edit.before.in_full) in present)

    for path, write in queue(profile, pool).items([]):
        if write.reopened and all(map(is_made, write.edits)):
            remove(path)


def forget_decisions(profile: Profile, *, older_than: float = -math.inf) -> None:
    """`older_than` is in seconds. The caller holds the write lock."""
    for name in file_names(profile.files.decisions, ""):
        if is_older(folder := profile.files.decisions / name, older_than):
            with writing(folder):
                shutil.rmtree(folder)


def verdict_numbers(profile: Profile, pool: str) -> Iterator[int]:
    """The `order` of each further verdict. It is later than that of every one so far, whatever the clock has done."""
    earlier = (verdict.order for _, verdict in verdicts(profile, pool).items([]))
    yield from itertools.count(max(time.time_ns(), max(earlier, default=0) + 1))


def give_verdict(
    profile: Profile, pool: str, order: int, ticket: list[str], entry: Entry | None, *, approved: bool
) -> None:
    """Record a decision for whoever queued the write. `entry` is the one that the pool has for it now."""
    verdict = Verdict(ticket=ticket, approved=approved, order=order)
    if entry:
        verdict = verdict.but(entry=entry.id, updated=entry.updated)
    # There may be thousands, and one that a power cut loses only means that the user is asked again.
    verdicts(profile, pool).put(" ".join([str(verdict.order), *ticket]), verdict, durable=False)
