"""Looking at the writes that wait for approval, and deciding them."""

from collections import Counter
from collections.abc import Collection, Iterable

from ..base.errors import PoolsError, Unreadable
from ..base.strings import excerpt
from ..bridge.verdicts import BRIDGE
from ..pools import pending, reopening
from ..pools.actor import Actor
from ..pools.approval import Decided, Decision, NoLongerWaits, decide_all
from ..pools.entries import Entry, new_entry
from ..pools.pending import PendingWrite
from ..pools.privacy import with_privacy
from ..pools.profile import Profile
from ..pools.store import read_pool


class NotWaiting(PoolsError):
    """No write that the actor reaches has that id."""


def waiting(
    profile: Profile, actor: Actor, pool: str | None = None, skipped: list[Unreadable] | None = None
) -> list[PendingWrite]:
    """The pending writes of one pool, or of all that the actor reaches, oldest first.

    Given `skipped`, the error of one that cannot be read goes there.
    """
    actor.check_may_manage()
    pools: Iterable[str | None] = [pool]
    if not pool and actor.reach is not None:
        pools = actor.reach
    writes = []
    for name in pools:
        writes += [write for write in pending.waiting(profile, name, skipped) if actor.reaches(write.pool)]
    if actor.sees_private:
        return writes
    return _readable(profile, actor, writes)


def _shown_entries(write: PendingWrite) -> list[Entry]:
    """All that a list of waiting writes shows of this one. An old text may have left its pool since."""
    old = [new_entry(edit.before) for edit in write.edits if edit.before]
    new = [edit.after for edit in write.edits if edit.after]
    return old + new


def _readable(profile: Profile, actor: Actor, writes: list[PendingWrite]) -> list[PendingWrite]:
    """Leave out the writes that change an entry which the actor may not read, or have the words of one."""
    hidden = set[str]()
    for name in {write.pool for write in writes}:
        hidden.update(entry.text for entry in read_pool(profile, name).entries if not actor.may_read(entry))

    def is_readable(write: PendingWrite) -> bool:
        if any(edit.before and edit.before.text in hidden for edit in write.edits):
            return False
        return all(map(actor.may_read, with_privacy(profile, _shown_entries(write), write.pool)))

    return [write for write in writes if is_readable(write)]


def decide(profile: Profile, actor: Actor, typed_ids: Iterable[str], pool: str | None, *, approve: bool) -> Decided:
    """Decide the writes with these ids or, if one of them no longer waits, none."""
    ids = {typed.strip().lower() for typed in typed_ids}
    writes = [write for write in waiting(profile, actor, pool) if write.id in ids]
    if unknown := ids - {write.id for write in writes}:
        raise NotWaiting(
            f'No waiting change has the id "{excerpt(min(unknown))}". Look at what is pending for the ids.'
        )
    return decide_all(profile, writes, "approve" if approve else "reject", actor.source, BRIDGE)


def decide_chosen(
    profile: Profile, actor: Actor, ids: Collection[str], decision: Decision, *, dry_run: bool = False
) -> Decided:
    """Decide each of these writes that still waits, and report the others as refused. `reopen` takes that back."""
    chosen = {typed.strip().lower() for typed in ids}
    writes = [write for write in waiting(profile, actor, None, []) if write.id in chosen]
    decided = decide_all(profile, writes, decision, actor.source, BRIDGE, as_chosen=True, dry_run=dry_run)
    decided.refused |= {gone: NoLongerWaits() for gone in sorted(chosen - {write.id for write in writes})}
    return decided


def decide_pool(profile: Profile, actor: Actor, pool: str | None, *, approve: bool) -> Decided:
    """Decide all writes of one pool or, for None, of every pool that the actor reaches."""
    return decide_all(profile, waiting(profile, actor, pool), "approve" if approve else "reject", actor.source, BRIDGE)


def pools_waiting(profile: Profile, actor: Actor) -> dict[str, int]:
    """How many writes wait in each pool that has any."""
    return Counter(write.pool for write in waiting(profile, actor))


def reopen(profile: Profile, actor: Actor, decision: str) -> int:
    """Let the writes of a decision wait again, and return their number."""
    actor.check_is_owner()
    return reopening.reopen(profile, decision)
