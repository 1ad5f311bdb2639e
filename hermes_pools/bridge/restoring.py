"""Giving a project whose deletion is undone what the bridges knew of it: what was published, rejected and removed."""

from ..base.errors import Unreadable
from ..pools.profile import Profile
from ..pools.store import locked
from .merging.local_changes import RecentHistory
from .state import State, states


def restore_pool(profile: Profile, deletion: str, skipped: list[Unreadable]) -> None:
    """Give each bridge back what it set aside. `deletion` is the id of the change that has been undone."""

    def revise(state: State) -> State:
        set_aside = dict(state.set_aside)
        kept = set_aside.pop(deletion, None)
        if kept is None:
            return state
        with locked(profile):
            history = RecentHistory(profile, kept.handled)
            pools = {path: history.with_unsent_removals(known) for path, known in kept.pools.items()}
        deleted = {path: name for path, name in state.deleted.items() if path not in pools}
        return state.with_pools(pools).with_changes(set_aside=set_aside, deleted=deleted)

    states(profile).rewrite(revise, skipped)
