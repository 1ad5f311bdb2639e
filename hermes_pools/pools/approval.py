"""Approving and rejecting pending writes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from ..base.errors import PoolsError, Refused
from ..base.models import RawDocument
from . import pending
from .entries import MAX_ARCHIVED, Entry
from .history import Change
from .pending import PendingWrite
from .profile import Profile
from .reopening import KEPT_SECONDS, forget_decisions, keep_decided, new_rejection_id
from .revision import ArchiveFull, Revision
from .store import Pool
from .transaction import Transaction, transaction
from .unwanted import note_rejection

Decision = Literal["approve", "archive", "reject"]  # "archive" approves, and archives the texts that this loads.
_NOTHING_TO_ARCHIVE = "A removal has no text to archive. Approve it or reject it."


class Sender(NamedTuple):
    """Whoever has queued edits with a source note. Both functions run under the write lock."""

    # Makes such a write, with or without `any_size`, and returns its receipts for the history.
    apply: Callable[[Revision, PendingWrite, bool], list[RawDocument]]
    # Hears whether one pool's writes were approved, before they leave their queue.
    on_decided: Callable[[Transaction, Sequence[PendingWrite], bool], None]


class NoLongerWaits(Refused):
    def __init__(self) -> None:
        super().__init__("That change was decided meanwhile.", "Look at what still waits.", see="waiting")


class Decided:
    """What has become of the writes."""

    def __init__(self, writes: Sequence[PendingWrite], decision: Decision) -> None:
        self.writes = writes
        self.decision = decision
        self.refused: dict[str, PoolsError] = {}  # Why a write was not decided, by its id.
        self.changes: list[Change] = []
        self.kept: list[str] = []  # The ids under which the writes are kept, one for each pool.
        self.pools: list[tuple[Pool, Pool]] = []  # Before and after an approval.
        self.overflow: dict[str, list[Entry]] = {}  # By pool: what went to its archive since it did not fit.


def apply_approved(
    revision: Revision, write: PendingWrite, sender: Sender, *, any_size: bool = False
) -> list[RawDocument]:
    """Make a write, and return the receipts for its line in the history."""
    if any(edit.source_note for edit in write.edits):
        return sender.apply(revision, write, any_size)
    pending.apply_write(revision, write, any_size=any_size)
    return []


def _approve(pools: Transaction, writes: Sequence[PendingWrite], decided: Decided, sender: Sender) -> Change | None:
    """Apply as many of the writes as can be, as one change."""
    made: list[PendingWrite] = []
    receipts = []
    while writes:
        refused = []
        for write in writes:
            try:
                receipts += apply_approved(pools[write.pool], write, sender, any_size=decided.decision == "archive")
            except Refused as error:
                decided.refused[write.id] = error
                refused.append(write)
            else:
                decided.refused.pop(write.id, None)
                made.append(write)
        if len(refused) == len(writes):
            break
        writes = refused  # A later write may have freed the room that an earlier one needs.
    if not made:
        return None
    authors = list(dict.fromkeys(write.author for write in made if write.author))
    change = Change(source=made[0].source, action="approve", authors=authors)
    return pools.commit(change.with_changes(receipts=receipts))


def _check_room_in_archive(revision: Revision, writes: Sequence[PendingWrite]) -> None:
    revision.read_archive()
    new_texts = sum(1 for write in writes for edit in write.edits if edit.after)
    if len(revision.before.archived) + new_texts > MAX_ARCHIVED:
        raise ArchiveFull(revision.before.name)


def _archive_new_texts(pools: Transaction, before: Pool, source: str) -> Change:
    """Archive what an approval has loaded. This is the user's change and not the sender's, so it has its own line."""
    pools.begin_next_change()
    revision = pools[before.name]
    old_texts = {entry.text for entry in before.loaded}
    new = [entry for entry in revision.readable if not entry.is_archived and entry.text not in old_texts]
    revision.change(*((entry, entry.placed(archived=True)) for entry in new))
    return pools.commit(Change(source=source, action="archive"))


def _still_waits(profile: Profile, write: PendingWrite) -> bool:
    return pending.queue(profile, write.pool).path(write.id).exists()


def _decidable(profile: Profile, writes: Sequence[PendingWrite], decided: Decided) -> list[PendingWrite]:
    """The writes for which the decision is possible. The others are noted as refused."""
    possible = []
    for write in writes:
        if not _still_waits(profile, write):
            decided.refused[write.id] = NoLongerWaits()
        elif decided.decision == "archive" and not any(edit.after for edit in write.edits):
            decided.refused[write.id] = Refused(_NOTHING_TO_ARCHIVE)
        else:
            possible.append(write)
    return possible


def _take_out_of_queue(profile: Profile, writes: Sequence[PendingWrite], keep_as: str | None) -> None:
    for write in writes:
        if keep_as:
            keep_decided(profile, keep_as, write)
        else:
            pending.queue(profile, write.pool).delete(write.id)


def _decide_in_pool(
    profile: Profile,
    writes: Sequence[PendingWrite],
    decided: Decided,
    source: str,
    sender: Sender,
    *,
    keep: bool,
    dry_run: bool,
) -> None:
    name = writes[0].pool
    approve = decided.decision != "reject"
    to_read = [name] if approve else []  # So the writes of a pool whose file is broken can still be rejected.
    with transaction(profile, *to_read, dry_run=dry_run) as pools:
        writes = _decidable(profile, writes, decided)
        if decided.decision == "archive":
            _check_room_in_archive(pools[name], writes)
        approval = None
        if approve:
            approval = _approve(pools, writes, decided, sender)

        done = [write for write in writes if write.id not in decided.refused]
        if done and not dry_run:
            keep_as = None
            if keep:
                keep_as = approval.id if approval else new_rejection_id()
            forget_decisions(profile, older_than=KEPT_SECONDS)
            sender.on_decided(pools, done, approve)
            if not approve:
                for write in done:
                    note_rejection(profile, write)
            _take_out_of_queue(profile, done, keep_as)
            if keep_as:
                decided.kept.append(keep_as)
        if not approve:
            return

        if pools[name].overflow:
            decided.overflow[name] = pools[name].overflow
        before, changes = pools[name].before, [approval]
        if decided.decision == "archive":
            changes.append(_archive_new_texts(pools, before, source))
        decided.changes += [change for change in changes if change and change.edits]
        decided.pools.append((before, pools[name].after))


def decide_all(
    profile: Profile,
    writes: Sequence[PendingWrite],
    decision: Decision,
    source: str,
    sender: Sender,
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
            _decide_in_pool(profile, of_pool, decided, source, sender, keep=as_chosen, dry_run=dry_run)
        except PoolsError as error:
            if not as_chosen:
                raise
            for write in of_pool:
                if _still_waits(profile, write):
                    decided.refused[write.id] = error
    return decided
