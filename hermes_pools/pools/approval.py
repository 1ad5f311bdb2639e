"""Approving and rejecting pending writes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..base.errors import Refused
from .drafts import Draft
from .entries import Entry
from .history import Approved, Change
from .pending import PendingEdit, PendingWrite, Verdict, queue, verdicts
from .profile import Profile
from .store import locked
from .writes import Written


def write_now(profile: Profile, write: PendingWrite) -> Written:
    """Make a write that the user approved before it was ever queued."""
    with locked(profile, write.pool) as pools:
        draft = Draft(profile, pools[write.pool])
        draft.apply(write)
        return draft.commit(write.source)


def give_verdict(profile: Profile, pool: str, ticket: list[str], entry: Entry | None, *, approved: bool) -> None:
    """Record a decision for whoever queued the write. `entry` is the one that the pool has for it now."""
    verdict = Verdict(ticket=ticket, approved=approved)
    if entry:
        verdict = verdict.but(entry=entry.id, updated=entry.updated)
    # There may be thousands, and one that a power cut loses only means that the user is asked again.
    verdicts(profile, pool).put(" ".join([str(verdict.order), *ticket]), verdict, durable=False)


def _approved(draft: Draft, edit: PendingEdit) -> Approved:
    replaced = draft.with_text(edit.before, archived=edit.archived)
    return Approved(ticket=edit.ticket, replaced=replaced.id if replaced else "", archived=edit.archived)


def _approve(draft: Draft, writes: Sequence[PendingWrite], made: list[Change]) -> dict[str, Refused]:
    """Apply as many of the writes as can be, as one change."""
    refused: dict[str, Refused] = {}
    tickets, sources = [], []
    while writes:  # A later write may free the room that an earlier one needs.
        refused = {}
        for write in writes:
            approved = [_approved(draft, edit) for edit in write.edits if edit.ticket]
            try:
                draft.apply(write)
            except Refused as error:
                refused[write.id] = error
                continue
            sources.append(write.source)
            tickets += approved
        if len(refused) == len(writes):
            break
        writes = [write for write in writes if write.id in refused]
    if sources:
        made.append(draft.commit(sources[0], tickets).change)
    return refused


def _decide_in_pool(
    profile: Profile, name: str, writes: Sequence[PendingWrite], made: list[Change], *, approve: bool
) -> dict[str, Refused]:
    needs_pool = approve or any(write.tickets for write in writes)  # A broken pool's writes can still be rejected.
    with locked(profile, *([name] if needs_pool else [])) as pools:
        waiting = queue(profile, name)
        refused = {
            write.id: Refused(f"The write {write.id} was decided meanwhile. Look at what still waits.")
            for write in writes
            if not waiting.path(write.id).exists()
        }
        draft = Draft(profile, pools[name]) if needs_pool else None
        if draft and approve:
            refused |= _approve(draft, [write for write in writes if write.id not in refused], made)
        for write in writes:
            if write.id not in refused:
                for edit in write.edits:
                    if draft and edit.ticket:
                        kept = draft.with_text(edit.after if approve else edit.before, archived=edit.archived)
                        give_verdict(profile, name, edit.ticket, kept, approved=approve)
                waiting.delete(write.id)
    return refused


class Decided(NamedTuple):
    writes: Sequence[PendingWrite]
    approved: bool
    refused: dict[str, Refused]  # Why each of the writes that could not be made still waits.
    changes: list[Change]


def decide_all(profile: Profile, writes: Sequence[PendingWrite], *, approve: bool) -> Decided:
    """Approve or reject the writes, as one change for each pool."""
    by_pool: dict[str, list[PendingWrite]] = defaultdict(list)
    for write in writes:
        by_pool[write.pool].append(write)
    refused: dict[str, Refused] = {}
    made: list[Change] = []
    for name, of_pool in by_pool.items():
        refused |= _decide_in_pool(profile, name, of_pool, made, approve=approve)
    return Decided(writes, approve, refused, [change for change in made if change.edits])
