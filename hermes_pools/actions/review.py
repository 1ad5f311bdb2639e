"""Looking at the writes that wait for approval, and deciding them."""

from collections import Counter
from typing import NamedTuple

from ..base.errors import PoolsError, Refused
from ..base.text import excerpt
from ..pools import pending
from ..pools.approval import decide_all
from ..pools.pending import PendingWrite
from ..pools.profile import Profile
from .actor import Actor


class NotWaiting(PoolsError):
    """No write that the actor reaches has that id."""


class Decided(NamedTuple):
    writes: list[PendingWrite]
    approved: bool
    refused: dict[str, Refused]  # Why each of the writes that could not be made still waits.


def waiting(profile: Profile, actor: Actor, pool: str | None = None) -> list[PendingWrite]:
    """The pending writes of one pool, or of all that the actor reaches, oldest first."""
    actor.check_may_manage()
    pools = [pool] if pool or actor.reach is None else actor.reach
    return [write for each in pools for write in pending.waiting(profile, each) if actor.reaches(write.pool)]


def decide_one(profile: Profile, actor: Actor, typed_id: str, pool: str | None, *, approve: bool) -> Decided:
    writes = [write for write in waiting(profile, actor, pool) if write.id == typed_id.strip().lower()]
    if not writes:
        raise NotWaiting(f'No waiting write has the id "{excerpt(typed_id)}". Look at what is pending for the ids.')
    return Decided(writes, approve, decide_all(profile, writes, approve=approve))


def decide_pool(profile: Profile, actor: Actor, pool: str | None, *, approve: bool) -> Decided:
    """Decide all writes of one pool or, for None, of every pool that the actor reaches."""
    writes = waiting(profile, actor, pool)
    return Decided(writes, approve, decide_all(profile, writes, approve=approve))


def pools_waiting(profile: Profile, actor: Actor) -> dict[str, int]:
    """How many writes wait in each pool that has any."""
    return Counter(write.pool for write in waiting(profile, actor))
