"""Approving and rejecting pending writes."""

import os
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from ..base.errors import PoolsError, Refused
from ..base.file_times import DAY
from ..base.files import make_folder, replace, writing
from . import pending
from .entries import MAX_ARCHIVED, Content, Entry
from .history import Approved, Change
from .pending import PendingEdit, PendingWrite
from .profile import Profile
from .revision import ArchiveFull, Revision
from .store import Pool
from .transaction import Transaction, transaction

Decision = Literal["approve", "archive", "reject"]  # "archive" approves, and archives the texts that this loads.
_KEPT_SECONDS = 7 * DAY
_NOTHING_TO_ARCHIVE = "A removal has no text to archive. Approve it or reject it."


class NoLongerWaits(Refused):
    def __init__(self) -> None:
        super().__init__("That write was decided meanwhile.", "Look at what still waits.", see="waiting")


class Decided:
    """What has become of the writes."""

    def __init__(self, writes: Sequence[PendingWrite], decision: Decision) -> None:
        self.writes, self.decision = writes, decision
        self.refused: dict[str, PoolsError] = {}  # Why a write was not decided, by its id.
        self.changes: list[Change] = []
        self.kept: list[str] = []  # The ids under which the writes are kept, one for each pool.
        self.pools: list[tuple[Pool, Pool]] = []  # Before and after an approval.


def _entry_with(revision: Revision, content: Content | None, edit: PendingEdit) -> Entry | None:
    return revision.get(content.text, archived=edit.archived) if content else None


def _approved(revision: Revision, edit: PendingEdit) -> Approved:
    replaced = _entry_with(revision, edit.before, edit)
    return Approved(ticket=edit.ticket, replaced=replaced.id if replaced else "", archived=edit.archived)


def apply_approved(revision: Revision, write: PendingWrite, *, any_size: bool = False) -> list[Approved]:
    """Make a write, and return what the history needs in case that is undone."""
    approved = [_approved(revision, edit) for edit in write.edits if edit.ticket]
    pending.apply_write(revision, write, any_size=any_size)
    return approved


def _approve(pools: Transaction, writes: Sequence[PendingWrite], decided: Decided) -> Change | None:
    """Apply as many of the writes as can be, as one change."""
    tickets, made = [], list[PendingWrite]()
    while writes:  # A later write may free the room that an earlier one needs.
        made_before = len(made)
        for write in writes:
            try:
                approved = apply_approved(pools[write.pool], write, any_size=decided.decision == "archive")
            except Refused as error:
                decided.refused[write.id] = error
                continue
            decided.refused.pop(write.id, None)
            made.append(write)
            tickets += approved
        writes = [write for write in writes if write.id in decided.refused] if len(made) > made_before else []
    if not made:
        return None
    authors = list(dict.fromkeys(write.author for write in made if write.author))
    return pools.commit(Change(source=made[0].source, action="approve", tickets=tickets, authors=authors))


def _check_room_in_archive(revision: Revision, writes: Sequence[PendingWrite]) -> None:
    revision.read_archive()
    if len(revision.before.archived) + sum(bool(each.after) for write in writes for each in write.edits) > MAX_ARCHIVED:
        raise ArchiveFull(revision.before.name)


def _archive_new_texts(pools: Transaction, before: Pool, source: str) -> Change:
    """This is a change of its own, since a bridge has to know it from the change that it has brought."""
    pools.begin_next_change()
    revision, old = pools[before.name], {entry.text for entry in before.loaded}
    new = [entry for entry in revision.readable if not entry.is_archived and entry.text not in old]
    revision.change(*((entry, entry.placed(archived=True)) for entry in new))
    return pools.commit(Change(source=source, action="archive"))


def give_verdicts(profile: Profile, pools: Transaction, writes: Sequence[PendingWrite], *, approve: bool) -> None:
    """Tell whoever queued these writes of one pool what has become of them."""
    name = writes[0].pool
    numbers = pending.verdict_numbers(profile, name)
    for write in writes:
        for edit in write.edits:
            if edit.ticket:
                entry = _entry_with(pools[name], edit.after if approve else edit.before, edit)
                pending.give_verdict(profile, name, next(numbers), edit.ticket, entry, approved=approve)


def _close(profile: Profile, pools: Transaction, writes: Sequence[PendingWrite], kept_as: str, approve: bool) -> None:
    """Leave the verdicts, and take the writes out of their queue."""
    give_verdicts(profile, pools, writes, approve=approve)
    waiting = pending.queue(profile, writes[0].pool)
    for write in writes:
        if not kept_as:
            waiting.delete(write.id)
            continue
        with writing(kept := pending.decided_in(profile, kept_as).path(write.id)):
            make_folder(kept.parent)
            replace(waiting.path(write.id), kept)


def _decide_in_pool(
    profile: Profile, writes: Sequence[PendingWrite], decided: Decided, source: str, *, keep: bool, dry_run: bool
) -> None:
    name, approve = writes[0].pool, decided.decision != "reject"
    # A rejection needs the pool only for a verdict, so a broken pool's writes can still be rejected.
    with transaction(profile, *([name] if approve else []), dry_run=dry_run) as pools:
        waiting = pending.queue(profile, name)
        decided.refused |= {write.id: NoLongerWaits() for write in writes if not waiting.path(write.id).exists()}
        writes = [write for write in writes if write.id not in decided.refused]
        if decided.decision == "archive":
            removals = [write for write in writes if not any(edit.after for edit in write.edits)]
            decided.refused |= {write.id: Refused(_NOTHING_TO_ARCHIVE) for write in removals}
            writes = [write for write in writes if write.id not in decided.refused]
            _check_room_in_archive(pools[name], writes)
        before = pools[name].before if approve else None
        change = _approve(pools, writes, decided) if approve else None
        changes = [change] if change else []
        if (done := [write for write in writes if write.id not in decided.refused]) and not dry_run:
            kept_as = (change.id if change else os.urandom(4).hex()) if keep else ""
            pending.forget_decisions(profile, older_than=_KEPT_SECONDS)
            _close(profile, pools, done, kept_as, approve)
            decided.kept += [kept_as] if keep else []
        if before and decided.decision == "archive":
            changes.append(_archive_new_texts(pools, before, source))
        decided.changes += [each for each in changes if each.edits]
        decided.pools += [(before, pools[name].after)] if before else []


def decide_all(
    profile: Profile,
    writes: Sequence[PendingWrite],
    decision: Decision,
    source: str,
    *,
    as_chosen: bool = False,
    dry_run: bool = False,
) -> Decided:
    """Decide the writes, as one change for each pool.

    `as_chosen` is for someone who has picked the writes in a list: a pool that cannot be changed does not stop the
    others, and the writes are kept for a week, so that the decision can be taken back.
    """
    by_pool: dict[str, list[PendingWrite]] = defaultdict(list)
    for write in writes:
        by_pool[write.pool].append(write)
    decided = Decided(writes, decision)
    for of_pool in by_pool.values():
        try:
            _decide_in_pool(profile, of_pool, decided, source, keep=as_chosen, dry_run=dry_run)
        except PoolsError as error:
            if not as_chosen:
                raise
            still_waiting = (each for each in of_pool if pending.queue(profile, each.pool).path(each.id).exists())
            decided.refused |= {write.id: error for write in still_waiting}
    return decided
