"""The conflicts that the last sync saw, so that they can be shown without git."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from ..pools import pending
from ..pools.entries import Entry, text_digest
from ..pools.profile import Profile
from ..pools.store import Pool
from .files.authors import authors_of
from .files.snapshots import Committed
from .merging.baseline import decided
from .plan import Plan
from .state import SeenConflict, State


def conflicts_in(base: Committed, plan: Plan, earlier: State) -> dict[str, list[SeenConflict]]:
    """The flagged entries of each project's file that the plan has merged."""
    found = {}
    for path in filter(plan.pools.__contains__, plan.incoming):
        if not (flagged := [entry for entry in plan.pools[path].entries if entry.conflict]):
            continue
        known = {each.text: each.author for each in earlier.conflicts.get(path, ())}
        unknown = [entry.in_full for entry in flagged if not known.get(text_digest(entry.text))]
        authors = authors_of(base, path, unknown) if unknown else {}
        digests = {entry.id: text_digest(entry.text) for entry in plan.pools[path].entries}
        found[path] = [
            SeenConflict(
                text=digests[entry.id],
                rival=digests.get(entry.rival, ""),
                cause=entry.conflict[:80],
                author=known.get(digests[entry.id]) or authors.get(entry.in_full, ""),
            )
            for entry in flagged
        ]
    return found


class Version(NamedTuple):
    entry: Entry
    author: str  # Empty if git could not tell.
    is_mine: bool  # Whether this machine has published it.
    waits: bool  # Whether it is only in a change that waits for approval.


class Conflict(NamedTuple):
    version: Version
    rival: Version | None  # None if the other machine has removed the entry.
    cause: str


def _of_file(state: State, path: str, entries: dict[str, Entry], waiting: Container[str]) -> Iterator[Conflict]:
    links = {link.local_text: link for link in state.pools[path].links}
    authors = {each.text: each.author for each in state.conflicts[path]}

    def version(text: str) -> Version:
        is_mine = text in links and links[text].published_here
        return Version(entries[text], authors.get(text, ""), is_mine, text in waiting)

    for seen in state.conflicts[path]:
        if seen.text not in entries or (seen.rival and seen.rival not in entries):
            continue
        is_confirmed = seen.text in links and links[seen.text].updated not in ("", entries[seen.text].updated)
        if not is_confirmed:
            yield Conflict(version(seen.text), version(seen.rival) if seen.rival else None, seen.cause)


def open_conflicts(profile: Profile, state: State, pool: Pool) -> list[Conflict]:
    """Those that nobody here has settled since. Two rival texts give two conflicts, one from the side of each."""
    paths = [path for path in state.conflicts if path in state.pools and state.pools[path].project == pool.name]
    if not paths:
        return []
    here = {text_digest(entry.text): entry for entry in pool.entries}
    offered = (edit.after for write in pending.waiting(profile, pool.name, []) for edit in write.edits if edit.after)
    waiting = {text: entry for entry in offered if (text := text_digest(entry.text)) not in here}
    verdicts = [verdict for _, verdict in pending.verdicts(profile, pool.name).items([])]
    for path in paths:
        links = decided(state.pools[path].links, (each for each in verdicts if each.ticket[:2] == [state.mark, path]))
        state = state.with_pools({path: state.pools[path].but(links=links)})
    return [conflict for path in paths for conflict in _of_file(state, path, here | waiting, waiting)]
