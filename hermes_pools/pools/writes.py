"""Changing one pool and its archive."""

from collections.abc import Sequence
from typing import NamedTuple

from .batches import MayPick, apply_checked
from .entries import Entry
from .history import Change
from .operations import Operation
from .profile import Profile
from .store import Pool, commit, locked


class Written(NamedTuple):
    pool: Pool
    change: Change
    overflow: Sequence[Entry] = ()  # New entries that went to the archive since they did not fit.
    met_hidden_entry: bool = False  # An added text is there already, in an entry that the writer may not see.


def write(
    profile: Profile, name: str, operations: Sequence[Operation], source: str, may_pick: MayPick = lambda _: True
) -> Written:
    """Apply all of the operations or none."""
    with locked(profile, name) as pools:
        applied = apply_checked(profile, pools[name], operations, may_pick)
        verbs = {operation.action for operation in operations}
        is_one_kind = len(operations) == 1 or verbs in ({"archive"}, {"restore"})
        change = commit(profile, applied.revised, Change(source=source, action=verbs.pop() if is_one_kind else "batch"))
    return Written(pools[name].holding(applied.entries), change, applied.overflow, applied.met_hidden_entry)
