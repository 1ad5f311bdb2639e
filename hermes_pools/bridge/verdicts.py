"""The bridge's books on incoming changes: which change a waiting edit stands for, and what the user has decided.

Each incoming edit waits with a ticket as its source note. A decision leaves a verdict with that ticket, which the next
sync turns into a link. A session's start imports this module, so it must not import the rest of the bridge.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import Field, ValidationError

from ..base.documents import Records
from ..base.errors import Unreadable
from ..base.files import remove
from ..base.models import Model, RawDocument, Versioned
from ..pools import pending
from ..pools.approval import Sender
from ..pools.entries import Content, Entry
from ..pools.history import Change
from ..pools.names import name_key
from ..pools.pending import Outdated, PendingEdit, PendingWrite
from ..pools.profile import Profile
from ..pools.revision import Revision
from ..pools.transaction import Transaction
from . import layout


class Ticket(NamedTuple):
    """Names one incoming change."""

    mark: str  # The bridge's.
    path: str
    upstream_id: str
    before: str  # Each is a `content_digest`.
    after: str


def ticket_of(edit: PendingEdit) -> Ticket | None:
    if len(edit.source_note) != len(Ticket._fields):
        return None
    return Ticket(*edit.source_note)


def tickets_of(write: PendingWrite) -> list[Ticket]:
    return [ticket for edit in write.edits if (ticket := ticket_of(edit))]


def with_ticket(edit: PendingEdit, ticket: Ticket) -> PendingEdit:
    return edit.with_changes(source_note=list(ticket))


def sets_audience(edit: PendingEdit) -> bool:
    """Whether the entry has left its file upstream and still stays here, since it only has another audience now."""
    ticket = ticket_of(edit)
    return ticket is not None and not ticket.after and edit.after is not None


def widens(edit: PendingEdit) -> bool:
    """Whether another machine has made a fact for `me` one for the team. That always waits for the user."""
    return sets_audience(edit) and edit.after is not None and edit.after.audience == "team"


class Verdict(Versioned):
    """The user's decision on one incoming change."""

    ticket: Ticket
    approved: bool
    entry: str = Field(default="", description="The id of the entry that the pool has for it now.")
    updated: str = ""
    order: int = Field(default_factory=lambda: time.time_ns())


def verdicts(profile: Profile, pool: str) -> Records[Verdict]:
    """They lie in the pool's queue, so that a backup of the pools has them too."""
    return Records(pending.queue(profile, pool).folder / "verdicts", Verdict)


def verdicts_on(profile: Profile, pool: str, mark: str, path: str) -> dict[Path, Verdict]:
    """The verdicts on one bridge's changes to one of a pool's four files, whatever name that file had then."""
    found = {}
    for file, verdict in verdicts(profile, pool).items([]):
        ticket = verdict.ticket
        is_same_state = layout.is_archive_file(ticket.path) == layout.is_archive_file(path)
        is_same_audience = layout.is_personal(ticket.path) == layout.is_personal(path)
        if ticket.mark == mark and is_same_state and is_same_audience:
            found[file] = verdict
    return found


def record_verdicts(revision: Revision, outcomes: Sequence[tuple[Ticket, Entry | None]], *, approved: bool) -> None:
    """Record decisions, each with the entry that the pool has for it now. The caller holds the write lock."""
    if not outcomes:
        return
    records = verdicts(revision.profile, revision.before.name)
    latest = max((verdict.order for _, verdict in records.items([])), default=0)
    first = max(time.time_ns(), latest + 1)  # Later than every one so far, whatever the clock has done.
    for order, (ticket, entry) in enumerate(outcomes, first):
        verdict = Verdict(ticket=ticket, approved=approved, order=order)
        if entry:
            verdict = verdict.with_changes(entry=entry.id, updated=entry.updated)
        # There may be thousands, and one that a power cut loses only means that the user is asked again.
        records.put(" ".join([str(order), *ticket]), verdict, durable=False)


def move_verdicts(profile: Profile, old: str, new: str, skipped: list[Unreadable]) -> None:
    """Give a pool's verdicts to another name. A file that cannot be read is left alone."""
    if name_key(old) == name_key(new):
        return
    found = list(verdicts(profile, old).items(skipped))
    for path, verdict in found:
        verdicts(profile, new).put(path.name, verdict)
    for path, _ in found:
        remove(path)


def drop_incoming(profile: Profile, pool: str, skipped: list[Unreadable]) -> None:
    """Take every incoming change out of the pool's queue. The next sync offers again what is still undecided."""
    for path, write in pending.queue(profile, pool).items(skipped):
        if tickets_of(write):
            remove(path)


class _Receipt(Model):
    """What the history keeps of an approved change, in case that is undone."""

    ticket: Ticket
    replaced: str = Field(default="", description="The id of the entry that it changed or removed.")
    archived: bool = False


def _entry_in_file(revision: Revision, content: Content | None, edit: PendingEdit) -> Entry | None:
    if content is None:
        return None
    return revision.get(content.text, archived=edit.archived)


def _receipts(revision: Revision, write: PendingWrite) -> list[RawDocument]:
    receipts = []
    for edit in write.edits:
        if ticket := ticket_of(edit):
            replaced = _entry_in_file(revision, edit.before, edit)
            receipt = _Receipt(ticket=ticket, replaced=replaced.id if replaced else "", archived=edit.archived)
            receipts.append(receipt.model_dump(mode="json"))
    return receipts


def _has_audience_of(edit: PendingEdit, entry: Entry) -> bool:
    """Whether the entry still belongs in the file that the edit comes from, and has no other audience by now."""
    ticket = ticket_of(edit)
    if ticket is None:  # The losing side of a conflict goes along with an incoming change.
        return True
    if layout.is_personal(ticket.path):
        return entry.audience == "me" or entry.is_inferred
    return not entry.is_declared_private


def _apply_incoming(revision: Revision, write: PendingWrite, any_size: bool) -> list[RawDocument]:
    """Make an incoming change. A sync compares file with file, so a copy in the pool's other file is left alone."""
    receipts = _receipts(revision, write)
    changes, additions = pending.changes_and_additions(write)
    replacements: list[tuple[Entry, Entry | None]] = []
    for change in changes:
        entry, after = _entry_in_file(revision, change.before, change.source), change.target.after
        if entry is None and _entry_in_file(revision, after, change.target):
            continue  # The same change was made here.
        if entry is None or not _has_audience_of(change.source, entry):
            raise Outdated(change.before.text)
        if after and sets_audience(change.target):
            replacements.append((entry, entry.declared_for(after.audience)))
        else:
            replacements.append((entry, change.applied_to(entry)))
    with revision.step(any_size=any_size):
        revision.change(*replacements, in_own_file=True)
        for entry in additions:
            # It must not overflow either, since the next sync would then archive it for everyone.
            revision.add(entry, in_own_file=True)
    return receipts


def give_verdicts(pools: Transaction, writes: Sequence[PendingWrite], approved: bool) -> None:
    """Record the decision on those of one pool's writes that are incoming changes."""
    name = writes[0].pool
    outcomes = []
    for write in writes:
        for edit in write.edits:
            if ticket := ticket_of(edit):
                kept = edit.after if approved else edit.before
                outcomes.append((ticket, _entry_in_file(pools[name], kept, edit)))
    if outcomes:  # Otherwise the pool is not read, and may be broken.
        record_verdicts(pools[name], outcomes, approved=approved)


BRIDGE = Sender(apply=_apply_incoming, on_decided=give_verdicts)


def reject_undone(revision: Revision, change: Change) -> None:
    """Record that an approval has been taken back. That is a rejection, and no change of this machine's own."""
    old_texts = {(edit.archived, edit.before.id): edit.before.text for edit in change.edits if edit.before}
    outcomes = []
    for stored in change.receipts:
        with suppress(ValidationError):
            receipt = _Receipt.model_validate(stored)
            text = old_texts.get((receipt.archived, receipt.replaced), "")
            outcomes.append((receipt.ticket, revision.get(text, archived=receipt.archived)))
    record_verdicts(revision, outcomes, approved=False)
