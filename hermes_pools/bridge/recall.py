"""What a merge may rely on of the last sync, given what has happened on both sides since.

When in doubt, links are forgotten. Then each side's entries count as new to the other, and none is lost.
"""

from collections.abc import Sequence

from ..pools.history import changes
from ..pools.pending import Verdict
from ..pools.profile import Profile
from ..pools.store import Pool
from ..pools.text import digest
from . import layout
from .git import Git
from .merge import Link, adopt, first_links, mark, version
from .shared import SharedPool
from .state import PoolState, State


def ticket(state: State, path: str) -> list[str]:
    """Marks a held write as this bridge's, and says which file it came from."""
    return [digest(state.id, state.upstream), path]


def trusted_state(git: Git, state: State, tip: str | None) -> State:
    """An entry that vanished with a force-push, or with its whole file, was not removed by anybody."""
    if not state.seen or tip == state.seen:
        return state
    vanished = set(state.pools)
    if tip and git.contains(tip, state.seen):
        flags = ("--format=", "--name-only", "-z", "--no-renames", "--diff-filter=D")
        vanished = {path.strip() for path in git.names("log", *flags, f"{state.seen}..{tip}", "--", layout.POOLS)}
    pools = {path: PoolState(pool=each.pool) if path in vanished else each for path, each in state.pools.items()}
    return state.but(pools=pools, seen=tip or "")


def _is_another_copy(profile: Profile, pool: Pool, links: Sequence[Link], shared: SharedPool) -> bool:
    """Whether the pool's file was lost or restored from a backup: it has changed in ways that nobody chose."""
    by_id, texts = {entry.id: entry for entry in pool.entries}, {link.here for link in links}
    removed = set(shared.removed)
    suspects = {
        key for key, entry in by_id.items() if mark(entry) not in texts and version(key, mark(entry)) in removed
    }
    had = {link.local for link in links if link.here}
    emptied = had.isdisjoint(by_id) and texts.isdisjoint(map(mark, pool.entries))
    suspects |= had if emptied else set()
    if not suspects:
        return False
    for change in changes(profile):
        for edit in change.edits:
            if edit.pool == pool.name and (key := edit.entries[0].id) in suspects:
                return mark(edit.after) != mark(by_id.get(key))
    return True


def decided(links: list[Link], verdict: Verdict) -> list[Link]:
    shared, before, after = verdict.ticket[2:]
    here = after if verdict.approved else before
    link = Link(shared=shared, local=verdict.entry, here=here, there=after, updated=verdict.updated)
    old = next((each for each in links if each.shared == shared), None)
    if old and old.here == here:  # The entry may have been edited here since the change was offered.
        link = old.but(there=after)
    # The entry may have been given the id of one that was removed here, and that removal has yet to go out.
    others = [each.but(local="") if each.local == link.local else each for each in links if each is not old]
    return [*others, link]


def recall(
    profile: Profile, pool: Pool, known: PoolState | None, shared: SharedPool | None, verdicts: Sequence[Verdict]
) -> PoolState:
    if known is None or known.pool != pool.name or shared is None:
        known = PoolState(pool=pool.name)
    shared = shared or SharedPool(entries=[])
    links, proposed = adopt(
        first_links(pool.entries, shared) if known.links is None else known.links, known.proposed, shared
    )
    if known.links is not None:
        for verdict in sorted(verdicts, key=lambda each: each.order):
            links = decided(links, verdict)
        if _is_another_copy(profile, pool, links, shared):
            links, proposed = first_links(pool.entries, shared), []
    return known.but(links=links, proposed=proposed)
