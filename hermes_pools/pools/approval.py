"""Approving and rejecting pending writes."""

from collections.abc import Sequence

from ..base.errors import Refused
from ..base.text import excerpt, timestamp
from .entries import Entry, free_id
from .history import Change
from .operations import check, with_entry
from .pending import PendingEdit, PendingWrite, Verdict, queue, verdicts
from .profile import Profile
from .store import Pool, commit, locked
from .writes import Written


def apply_edits(entries: Sequence[Entry], edits: Sequence[PendingEdit]) -> list[Entry]:
    """The entries after a pending write's edits. It is refused if one of them is no longer as it was shown."""
    result = list(entries)
    for edit in edits:
        before, after, texts = edit.before, edit.after, [entry.text for entry in result]
        if before and before.text in texts:
            index = texts.index(before.text)
            old = result.pop(index)
            if after:
                new = old.changed_like(before, after.content)
                result = with_entry(result, new.but(updated=timestamp(), private=old.private or after.private), index)
        elif after and not before:
            entry_id = free_id(after.id, after.text, {entry.id for entry in result})
            result = with_entry(result, after.but(id=entry_id))
        elif before and not (after and after.text in texts):
            raise Refused(
                f'The entry "{excerpt(before.text)}" has changed or gone since this write was held, '
                "so it was not applied. Reject it, and make the change again if you still want it."
            )
    return result


def _write(profile: Profile, pool: Pool, write: PendingWrite) -> Written:
    entries = apply_edits(pool.entries, write.edits)
    check(profile, pool, entries)
    change = commit(profile, [(pool, entries)], Change(source=write.source, action="approve", ticket=write.ticket))
    return Written(pool.holding(entries), change)


def write_now(profile: Profile, write: PendingWrite) -> Written:
    """Make a write that the user approved before it was ever queued."""
    with locked(profile, write.pool) as pools:
        return _write(profile, pools[write.pool], write)


def give_verdict(profile: Profile, pool: Pool, ticket: list[str], text: str | None, *, approved: bool) -> None:
    """Record a decision for whoever queued the write. `text` is that of the entry which the pool has now."""
    verdict = Verdict(ticket=ticket, approved=approved)
    if entry := next((entry for entry in pool.entries if entry.text == text), None):
        verdict = verdict.but(entry=entry.id, updated=entry.updated)
    verdicts(profile, pool.name).put(str(verdict.order), verdict)


def decide(profile: Profile, write: PendingWrite, *, approve: bool) -> None:
    """Approve or reject. A write that cannot be made now raises, and goes on waiting."""
    with locked(profile, *([write.pool] if approve or write.ticket else [])) as pools:
        if queue(profile, write.pool).get(write.id) is None:
            raise Refused(f"The write {write.id} was decided meanwhile. Look at what still waits.")
        pool = _write(profile, pools[write.pool], write).pool if approve else pools.get(write.pool)
        if pool and write.ticket:
            kept = write.edits[0].after if approve else write.edits[0].before
            give_verdict(profile, pool, write.ticket, kept.text if kept else None, approved=approve)
        queue(profile, write.pool).delete(write.id)


def decide_all(profile: Profile, writes: Sequence[PendingWrite], *, approve: bool) -> dict[str, Refused]:
    """Decide each write, and give the reason for each that still waits."""
    refused: dict[str, Refused] = {}
    # A later write may free the room that an earlier one needs.
    while writes:
        refused = {}
        for write in writes:
            try:
                decide(profile, write, approve=approve)
            except Refused as error:
                refused[write.id] = error
        if len(refused) == len(writes):
            break
        writes = [write for write in writes if write.id in refused]
    return refused
