"""Where a fact will be published once it has moved to another pool. Every front end says so with a move."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from ..base.errors import Unreadable
from ..bridge.overview import Bridged, bridged, publishing, summarise_bridges
from ..pools.actor import Actor
from ..pools.entries import Entry
from ..pools.moves import Moved
from ..pools.profile import Profile
from ..pools.store import read_pool
from ..projects.bindings import folders_of


def _may_take_on(profile: Profile, known: Bridged, pool: str) -> bool:
    """Whether the pool is a project in the bridge's repository that no sync has published yet."""
    if pool in known.pools:
        return False
    return any(folder.is_relative_to(known.bridge.root) for folder in folders_of(profile, pool))


def _bridges_at_next_sync(profile: Profile, actor: Actor, pools: set[str]) -> list[Bridged]:
    """The bridges, also with the projects that their next sync will take on. Only git can say which those are."""
    bridges = bridged(profile, actor)
    if not any(_may_take_on(profile, each, pool) for each in bridges for pool in pools):
        return bridges
    projects = {summary.bridge.root: summary.projects for summary in summarise_bridges(profile, actor)}
    return [each._replace(pools=each.pools.union(projects.get(each.bridge.root, ()))) for each in bridges]


def _repositories(profile: Profile, actor: Actor, arrivals: list[tuple[str, Entry]]) -> dict[str, list[str]]:
    bridges = _bridges_at_next_sync(profile, actor, {pool for pool, _ in arrivals})
    found = {}
    for pool, entry in arrivals:
        if repositories := publishing(bridges, pool, entry):
            found[entry.text] = repositories
    return found


def published_if_moved(profile: Profile, actor: Actor, origin: str, targets: Mapping[str, str]) -> dict[str, list[str]]:
    """The repositories that would get each text of `origin`, if it moved to the pool that `targets` gives for it.

    A text that none would get is left out.
    """
    actor.check_reach(origin)
    pool = read_pool(profile, origin)
    entries = pool.loaded
    if not targets.keys() <= {entry.text for entry in entries}:
        entries = pool.entries
    return _repositories(profile, actor, [(targets[entry.text], entry) for entry in entries if entry.text in targets])


def teams_that_get(profile: Profile, actor: Actor, pool: str, entries: Iterable[Entry]) -> list[str]:
    """The repositories through which other people get any of these entries of the pool."""
    shared = [each for each in _bridges_at_next_sync(profile, actor, {pool}) if not each.state.is_personal]
    repositories = set()
    for entry in entries:
        repositories.update(publishing(shared, pool, entry))
    return sorted(repositories)


def describe_publishing(repositories: Iterable[str]) -> str:
    return f"The next sync publishes it in {', '.join(repositories)}."


def publishing_notes(profile: Profile, actor: Actor, moved: Moved) -> list[str]:
    """A sentence for each entry that has just moved to a pool from which it will be published."""
    arrivals = [(edit.pool, edit.after) for edit in moved.change.edits if edit.after]
    with suppress(Unreadable):  # The move is made, and no sync can run until that file is mended.
        return [describe_publishing(each) for each in _repositories(profile, actor, arrivals).values()]
    return []
