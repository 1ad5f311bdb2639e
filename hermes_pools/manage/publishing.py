"""Where a fact will be published once it has moved to another pool. Every front end says so with a move."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from ..base.errors import Unreadable
from ..bridge.overview import Bridged, Held, bridged, held_back, publishing, summarise_bridges
from ..pools.actor import Actor
from ..pools.entries import Entry
from ..pools.moves import Moved, move
from ..pools.profile import Profile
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


def goes_to(bridges: Sequence[Bridged], pool: str, entry: Entry, held: Mapping[str, list[Held]]) -> list[str]:
    """The repositories that get the entry, personal ones too. `held` comes from `held_back`."""
    holding = {each.repository for each in held.get(entry.id, ())}
    return [place for place in publishing(bridges, pool, entry) if place not in holding]


def _repositories(profile: Profile, actor: Actor, arrivals: Mapping[str, list[Entry]]) -> dict[str, list[str]]:
    """The repositories that will get each text, from each pool's new entries. One that none will get is left out."""
    bridges = _bridges_at_next_sync(profile, actor, set(arrivals))
    found = {}
    for pool, entries in arrivals.items():
        held = held_back(profile, bridges, pool, entries)
        for entry in entries:
            if repositories := goes_to(bridges, pool, entry, held):
                found[entry.text] = repositories
    return found


def published_if_moved(profile: Profile, actor: Actor, origin: str, targets: Mapping[str, str]) -> dict[str, list[str]]:
    """The repositories that would get each text of `origin`, if it moved to the pool that `targets` gives for it."""
    moved = move(profile, actor, origin, targets, exact=True, is_triage=True, dry_run=True)
    arrivals = {}
    for name in set(targets.values()):
        texts = {text for text, target in targets.items() if target == name and text not in moved.refused}
        pool = moved.after[name]
        entries = pool.entries if texts & moved.archived else pool.loaded
        arrivals[name] = [entry for entry in entries if entry.text in texts]
    return _repositories(profile, actor, arrivals)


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
    arrivals = defaultdict(list)
    for edit in moved.change.edits:
        if edit.after:
            arrivals[edit.pool].append(edit.after)
    with suppress(Unreadable):  # The move is made, and no sync can run until that file is mended.
        return [describe_publishing(each) for each in _repositories(profile, actor, arrivals).values()]
    return []
