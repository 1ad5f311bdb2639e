"""Changing entries, with approval where the actor needs it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.errors import Refused
from ..pools import moves, pending, writes
from ..pools.actor import Actor
from ..pools.approval import write_now
from ..pools.batches import apply_checked
from ..pools.entries import Entry
from ..pools.history import Change
from ..pools.moves import Moved
from ..pools.operations import Operation
from ..pools.pending import PendingWrite
from ..pools.profile import Profile
from ..pools.store import Pool, read_pool
from ..pools.writes import Written
from ..projects.bindings import folders_of
from ..stale.engine import note_confirmed, watch, without_note


class Denied(Refused):
    pass


class Outcome(NamedTuple):
    pool: Pool  # As it is now.
    change: Change | None = None  # None if nothing has changed.
    waiting: PendingWrite | None = None
    overflow: Sequence[Entry] = ()  # New entries that went to the archive since they did not fit.
    met_hidden_entry: bool = False  # An added text is there already, in an entry that the actor may not see.


def _made(written: Written) -> Outcome:
    change = written.change if written.change.edits else None
    return Outcome(written.pool, change, None, written.overflow, written.met_hidden_entry)


def may_have_to_wait(profile: Profile, actor: Actor) -> bool:
    return actor.is_unattended or (actor.needs_approval and profile.asks_for_approval)


def _from_project_root(profile: Profile, name: str, pattern: str) -> str:
    """Models and shells often give a whole path. In a pattern, a leading slash stands for the project's root."""
    path = Path(os.path.expanduser(pattern))
    root = next((folder for folder in folders_of(profile, name) if folder in path.parents), None)
    return f"/{path.relative_to(root).as_posix()}" if root else pattern


def _as_meant(profile: Profile, name: str, operation: Operation) -> Operation:
    """The operation without what a model has copied along from its prompt or its shell."""
    return operation._replace(
        content=without_note(operation.content),
        old_text=without_note(operation.old_text),
        paths=[_from_project_root(profile, name, path) for path in operation.paths],
    )


def write(profile: Profile, actor: Actor, name: str, operations: Sequence[Operation]) -> Outcome:
    """Apply all of the operations or none, now or once the user has approved them."""
    actor.check_reach(name)
    if any(operation.action == "public" for operation in operations):
        actor.check_may_manage()
    operations = [_as_meant(profile, name, each) for each in operations]
    outcome = _write(profile, actor, name, operations)
    watch(profile, name, [operation.content for operation in operations])
    if not outcome.waiting:
        note_confirmed(profile, outcome.pool, [each.old_text for each in operations if each.action == "confirm"])
    return outcome


def _write(profile: Profile, actor: Actor, name: str, operations: Sequence[Operation]) -> Outcome:
    if not may_have_to_wait(profile, actor):
        return _made(writes.write(profile, name, operations, actor.source, actor.may_read))
    pool = read_pool(profile, name)
    applied = apply_checked(profile, pool, operations, actor.may_read)
    proposed = pending.proposal(pool.name, applied.revised, actor.source)
    if not proposed.edits:
        return Outcome(pool, met_hidden_entry=applied.met_hidden_entry)
    only_adds = all(each.action == "add" for each in operations) and not any(edit.before for edit in proposed.edits)
    if actor.is_unattended and not only_adds:
        decision = "wait"
    elif actor.needs_approval and profile.asks_for_approval:
        decision = actor.ask(proposed)
    else:
        return _made(writes.write(profile, name, operations, actor.source, actor.may_read))
    if decision == "deny":
        raise Denied("The user refused this write, so it was not saved.")
    if decision == "wait":
        return Outcome(pool, waiting=pending.hold(profile, proposed))
    written = write_now(profile, proposed)
    return _made(written._replace(overflow=[*applied.overflow, *written.overflow]))


def move(profile: Profile, actor: Actor, origin: str, old_text: str, target: str, *, exact: bool = False) -> Moved:
    """Move one entry to another pool, with its dates and flags. With `exact`, `old_text` is its whole text."""
    actor.check_may_manage(origin, target)
    moved = moves.move(profile, origin, {old_text: target}, Change(source=actor.source, action="move"), exact=exact)
    if moved.refused:
        raise moved.refused[old_text]
    return moved
