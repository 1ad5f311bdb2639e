"""Changing one pool, and moving entries between pools."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..base.errors import Refused
from .entries import Entry, free_id
from .history import Change
from .operations import Operation, apply_checked, check, find, with_entry
from .profile import Profile
from .store import Pool, commit, locked


class Written(NamedTuple):
    pool: Pool
    change: Change


def write(profile: Profile, name: str, operations: Sequence[Operation], source: str) -> Written:
    """Apply all of the operations or none."""
    with locked(profile, name) as pools:
        pool = pools[name]
        entries = apply_checked(profile, pool, operations)
        action = operations[0].action if len(operations) == 1 else "batch"
        change = commit(profile, [(pool, entries)], Change(source=source, action=action))
    return Written(pool.holding(entries), change)


def receive(profile: Profile, pool: Pool, entry: Entry) -> Pool:
    """The pool with an entry from another one, dates and flag kept. Sessions scan it when they load it."""
    entry_id = free_id(entry.id, entry.text, {each.id for each in pool.entries})
    entries = with_entry(pool.entries, entry.but(id=entry_id))
    check(profile, pool, entries, scan=False)
    return pool.holding(entries)


class Moved(NamedTuple):
    before: dict[str, Pool]
    after: dict[str, Pool]
    change: Change
    refused: dict[str, Refused]


def move(profile: Profile, origin: str, targets: Mapping[str, str], change: Change, *, exact: bool) -> Moved:
    """Move entries to the pools that `targets` gives for them. One that cannot go stays where it is.

    With `exact`, the keys are whole texts, so that an entry edited meanwhile is not moved unseen.
    """
    if origin in targets.values():
        raise Refused(f'That entry is already in "{origin}". Name another pool.')
    with locked(profile, origin, *targets.values()) as before:
        after, refused = dict(before), {}
        staying = list(before[origin].entries)
        for old, target in targets.items():
            try:
                index = find(staying, old)
                if exact and staying[index].text != old:
                    raise Refused("It has changed meanwhile. Look at it again.")
                after[target] = receive(profile, after[target], staying[index])
                del staying[index]
            except Refused as error:
                refused[old] = error
        after[origin] = before[origin].holding(staying)
        revised = [(before[name], after[name].entries) for name in before]
        change = commit(profile, revised, change)
    return Moved(before, after, change, refused)
