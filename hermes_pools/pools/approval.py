"""Approving and rejecting pending writes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..base.errors import Refused
from .entries import Content, Entry
from .history import Approved, Change
from .pending import PendingEdit, PendingWrite, apply_write, give_verdict, queue, verdict_numbers
from .profile import Profile
from .revision import Revision
from .transaction import Transaction, transaction


def _entry_with(revision: Revision, content: Content | None, edit: PendingEdit) -> Entry | None:
    return revision.get(content.text, archived=edit.archived) if content else None


def _approved(revision: Revision, edit: PendingEdit) -> Approved:
    replaced = _entry_with(revision, edit.before, edit)
    return Approved(ticket=edit.ticket, replaced=replaced.id if replaced else "", archived=edit.archived)


def _approve(pools: Transaction, writes: Sequence[PendingWrite], made: list[Change]) -> dict[str, Refused]:
    """Apply as many of the writes as can be, as one change."""
    refused: dict[str, Refused] = {}
    tickets, sources = [], []
    while writes:  # A later write may free the room that an earlier one needs.
        refused = {}
        for write in writes:
            approved = [_approved(pools[write.pool], edit) for edit in write.edits if edit.ticket]
            try:
                apply_write(pools[write.pool], write)
            except Refused as error:
                refused[write.id] = error
                continue
            sources.append(write.source)
            tickets += approved
        if len(refused) == len(writes):
            break
        writes = [write for write in writes if write.id in refused]
    if sources:
        made.append(pools.commit(Change(source=sources[0], action="approve", tickets=tickets)))
    return refused


def _decide_in_pool(
    profile: Profile, name: str, writes: Sequence[PendingWrite], made: list[Change], *, approve: bool
) -> dict[str, Refused]:
    # A rejection needs the pool only for a verdict, so a broken pool's writes can still be rejected.
    with transaction(profile, *([name] if approve else [])) as pools:
        waiting, numbers = queue(profile, name), verdict_numbers(profile, name)
        refused = {
            write.id: Refused(f"The write {write.id} was decided meanwhile. Look at what still waits.")
            for write in writes
            if not waiting.path(write.id).exists()
        }
        if approve:
            refused |= _approve(pools, [write for write in writes if write.id not in refused], made)
        for write in writes:
            if write.id not in refused:
                for edit in write.edits:
                    if edit.ticket:
                        kept = _entry_with(pools[name], edit.after if approve else edit.before, edit)
                        give_verdict(profile, name, next(numbers), edit.ticket, kept, approved=approve)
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
