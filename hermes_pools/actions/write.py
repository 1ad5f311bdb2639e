"""Changing entries, with approval where the actor needs it."""

from collections.abc import Sequence
from typing import NamedTuple

from ..base.errors import Refused
from ..pools import pending, writes
from ..pools.approval import write_now
from ..pools.history import Change
from ..pools.operations import Operation, apply_checked
from ..pools.pending import PendingWrite
from ..pools.profile import Profile
from ..pools.store import Pool, read_pool
from ..pools.writes import Moved, Written
from .actor import Actor


class Denied(Refused):
    pass


class Outcome(NamedTuple):
    pool: Pool  # As it is now.
    change: Change | None = None  # None if nothing has changed.
    waiting: PendingWrite | None = None


def _made(written: Written) -> Outcome:
    return Outcome(written.pool, written.change if written.change.edits else None)


def may_have_to_wait(profile: Profile, actor: Actor) -> bool:
    return actor.is_unattended or (actor.needs_approval and profile.asks_for_approval)


def write(profile: Profile, actor: Actor, name: str, operations: Sequence[Operation]) -> Outcome:
    """Apply all of the operations or none, now or once the user has approved them."""
    actor.check_reach(name)
    verbs = {operation.action for operation in operations}
    if "public" in verbs:
        actor.check_may_manage()
    must_wait = actor.is_unattended and verbs != {"add"}
    if not must_wait and not (actor.needs_approval and profile.asks_for_approval):
        return _made(writes.write(profile, name, operations, actor.source))
    pool = read_pool(profile, name)
    proposed = pending.proposal(pool, apply_checked(profile, pool, operations), actor.source)
    if not proposed.edits:
        return Outcome(pool)
    decision = "wait" if must_wait else actor.ask(proposed)
    if decision == "deny":
        raise Denied("The user refused this write, so it was not saved.")
    if decision == "wait":
        return Outcome(pool, waiting=pending.hold(profile, proposed))
    return _made(write_now(profile, proposed))


def move(profile: Profile, actor: Actor, origin: str, old_text: str, target: str) -> Moved:
    """Move one entry to another pool, with its dates and flags."""
    actor.check_may_manage(origin, target)
    moved = writes.move(profile, origin, {old_text: target}, Change(source=actor.source, action="move"), exact=False)
    if moved.refused:
        raise moved.refused[old_text]
    return moved
