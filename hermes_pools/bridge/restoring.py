"""Giving a project whose deletion is undone what the bridges knew of it: what was published, rejected and removed."""

from ..base.errors import Unreadable
from ..pools.profile import Profile
from ..pools.store import locked, read_pool
from .labels import read_file_label
from .merging.local_changes import RecentHistory
from .state import PoolState, State, states


def _with_unsent_removals(profile: Profile, known: PoolState, history: RecentHistory) -> PoolState:
    """The state with the removals from just before the deletion marked in its links, since syncs have skipped them."""
    label = read_file_label(known.pool)
    part = read_pool(profile, label.pool).part(archived=label.archived)
    removed = history.changes_to(part, for_me=label.for_me).removed
    links = []
    for link in known.links:
        if link.local_text in removed:
            link = link.with_changes(changed_on_purpose=True)
        links.append(link)
    return known.with_changes(links=links)


def restore_pool(profile: Profile, deletion: str, skipped: list[Unreadable]) -> None:
    """Give each bridge back what it set aside. `deletion` is the id of the change that has been undone."""

    def revise(state: State) -> State:
        set_aside = dict(state.set_aside)
        kept = set_aside.pop(deletion, None)
        if kept is None:
            return state
        with locked(profile):
            history = RecentHistory(profile, kept.handled)
            pools = {path: _with_unsent_removals(profile, known, history) for path, known in kept.pools.items()}
        deleted = {path: name for path, name in state.deleted.items() if path not in pools}
        return state.with_pools(pools).with_changes(set_aside=set_aside, deleted=deleted)

    states(profile).rewrite(revise, skipped)
