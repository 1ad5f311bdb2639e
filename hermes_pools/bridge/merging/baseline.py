"""Discard the sync links that a force-push or a restored backup has made invalid, and add those of recent decisions.

When in doubt, links are forgotten. Then each side's entries count as new to the other, and none is lost.
"""

from collections.abc import Sequence

from ...base.text import digest
from ...pools.entries import Entry
from ...pools.history import changes
from ...pools.pending import Verdict
from ...pools.profile import Profile
from ...pools.store import Pool
from .. import layout
from ..files.pool_files import SharedPool
from ..git.program import Git
from .links import SyncLink, agreement, content_digest, version_of
from .state import PoolState, State


def ticket(state: State, path: str) -> list[str]:
    """The start of the ticket of each pending write that came from this file of this bridge."""
    return [digest(state.id, state.upstream), path]


def trusted_state(git: Git, state: State, tip: str | None) -> State:
    """Forget the links of each file that a force-push or a deletion took away: nobody removed its entries."""
    if not state.seen or tip == state.seen:
        return state
    vanished = set(state.pools)
    if tip and git.contains(tip, state.seen):
        flags = ("--format=", "--name-only", "-z", "--no-renames", "--diff-filter=D")
        vanished = {path.strip() for path in git.names("log", *flags, f"{state.seen}..{tip}", "--", layout.POOLS)}
    pools = {path: PoolState(pool=each.pool) if path in vanished else each for path, each in state.pools.items()}
    return state.but(pools=pools, seen=tip or "")


def _first_links(entries: Sequence[Entry], pool: SharedPool) -> list[SyncLink]:
    """Link the entries that upstream has or once had, for a pool that may be an old copy of another machine's."""
    known = {*pool.removed, *map(version_of, pool.entries)}
    return [agreement(entry.id, entry) for entry in entries if version_of(entry) in known]


def adopt(
    links: list[SyncLink], proposed: Sequence[SyncLink], pool: SharedPool
) -> tuple[list[SyncLink], list[SyncLink]]:
    """Accept the proposed links whose versions have reached upstream, after a kill or through the user's own commit.

    Returns the links, and those that are still only proposed.
    """
    present, removed = set(map(version_of, pool.entries)), set(pool.removed)
    waiting = []
    for link in proposed:
        if link.version in present or (link.version in removed and not link.was_removed_before):
            others = (each for each in links if each.upstream_id != link.upstream_id and each.local_id != link.local_id)
            links = [*others, link]
        else:
            waiting.append(link)
    return links, waiting


def _is_another_copy(profile: Profile, pool: Pool, links: Sequence[SyncLink], shared: SharedPool) -> bool:
    """Whether the pool's file was lost or restored from a backup: it has changed in ways that nobody chose."""
    by_id, linked = {entry.id: entry for entry in pool.entries}, {link.local_digest for link in links}
    removed = set(shared.removed)
    suspects = {each.id for each in pool.entries if content_digest(each) not in linked and version_of(each) in removed}
    had = {link.local_id for link in links if link.local_digest}
    if had.isdisjoint(by_id) and linked.isdisjoint(map(content_digest, pool.entries)):
        suspects |= had
    if not suspects:
        return False
    for change in changes(profile):
        for edit in change.edits:
            if edit.pool == pool.name and (key := edit.entries[0].id) in suspects:
                return content_digest(edit.after) != content_digest(by_id.get(key))
    return True


def decided(links: list[SyncLink], verdict: Verdict) -> list[SyncLink]:
    """The links after the user has approved or rejected an incoming change."""
    upstream_id, before, after = verdict.ticket[2:]
    kept = after if verdict.approved else before
    link = SyncLink(
        upstream_id=upstream_id,
        local_id=verdict.entry,
        local_digest=kept,
        upstream_digest=after,
        updated=verdict.updated,
    )
    old = next((each for each in links if each.upstream_id == upstream_id), None)
    if old and old.local_digest == kept:  # The entry may have been edited here since the change was offered.
        link = old.but(upstream_digest=after)
    # The entry may have been given the id of one that was removed here, and that removal has yet to go out.
    others = [each.but(local_id="") if each.local_id == link.local_id else each for each in links if each is not old]
    return [*others, link]


def baseline(
    profile: Profile, pool: Pool, known: PoolState | None, shared: SharedPool | None, verdicts: Sequence[Verdict]
) -> PoolState:
    """The links that a merge of this pool can start from."""
    if known is None or known.pool != pool.name or shared is None:
        known = PoolState(pool=pool.name)
    shared = shared or SharedPool(entries=[])
    links, proposed = adopt(
        _first_links(pool.entries, shared) if known.links is None else known.links, known.proposed, shared
    )
    if known.links is not None:
        for verdict in sorted(verdicts, key=lambda each: each.order):
            links = decided(links, verdict)
        if _is_another_copy(profile, pool, links, shared):
            links, proposed = _first_links(pool.entries, shared), []
    return known.but(links=links, proposed=proposed)
