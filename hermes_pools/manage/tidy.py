"""Candidates for keeping a project's memory true, for the model or the user to decide."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

from ..base.errors import PoolsError, Refused
from ..base.strings import parse_time
from ..pools import pending
from ..pools.actor import Actor
from ..pools.comparing import fact_key
from ..pools.entries import DELIMITER, Entry, clean
from ..pools.history import Change
from ..pools.names import BUILT_IN
from ..pools.operations import Operation, mark_distinct, pick
from ..pools.profile import Profile
from ..pools.search.archives import newest_first, readable_archives
from ..pools.search.similar import MOST_SIMILAR, Pair, open_pairs, similar_to
from ..pools.store import Pool, read_pool
from ..pools.transaction import transaction
from ..projects.instruction_files import hermes_reads_anyway
from ..stale.engine import why_stale
from .entries import Outcome

_MOST_ADDS_COMPARED = 10  # Of a batch. `tidy` finds the pairs of the others.


def similar_to_adds(profile: Profile, actor: Actor, name: str, operations: Sequence[Operation]) -> list[list[Entry]]:
    """For each operation, the older facts that its new text may repeat or reverse, as far as the actor may read them.

    Call this before the write, which outdates the index.
    """
    found: list[list[Entry]] = [[] for _ in operations]
    adds = [number for number, each in enumerate(operations) if each.action == "add"]
    if not adds or name in BUILT_IN or not actor.reaches(name):
        return found
    with suppress(PoolsError):  # The write will say what is wrong.
        loaded = read_pool(profile, name).seen_by(actor.may_read).loaded
        archive = next(readable_archives(profile, actor, [name]), None)
        for number in adds[:_MOST_ADDS_COMPARED]:
            similar = similar_to(operations[number].content, loaded, archive)
            found[number] = [entry for entry in similar if not profile.scan(entry.text)][:MOST_SIMILAR]
    return found


class Worklist(NamedTuple):
    """Each part has the most useful first."""

    pairs: list[Pair]
    stale: list[tuple[Entry, list[str]]]  # With the reasons.
    without_cues: list[Entry]  # Archived entries that lack cues or a topic.
    waiting: int  # How many entries are left out, since a change to them waits for approval.


def _pool_to_tidy(profile: Profile, actor: Actor, name: str) -> Pool:
    actor.check_reach(name)
    if name in BUILT_IN:
        raise Refused("Only a project's memory can be tidied. Leave target out, or name a project.")
    return read_pool(profile, name).seen_by(actor.may_read)


def pairs_to_tidy(profile: Profile, actor: Actor, name: str) -> list[Pair]:
    return open_pairs(_pool_to_tidy(profile, actor, name).entries)


class Shown(NamedTuple):
    """An entry as somebody has seen it."""

    id: str
    fingerprint: str


def settle_pair(profile: Profile, actor: Actor, name: str, keep: Sequence[Shown], remove: Sequence[Shown]) -> Change:
    """Remove one of two similar entries, or record that both hold. No date changes, and no other pair."""
    actor.check_is_owner()
    with transaction(profile, name) as pools:
        revision = pools[name]
        kept = [pick(revision, each.id, seen=each.fingerprint) for each in keep]
        for each in remove:
            revision.change((pick(revision, each.id, seen=each.fingerprint), None))
        for one, other in combinations(kept, 2):
            mark_distinct(revision, other.text, [Pair(one, other).digest])
        return pools.commit(Change(source=actor.source, action="remove" if remove else "keep"))


def worklist(profile: Profile, actor: Actor, name: str) -> Worklist:
    entries = [entry for entry in _pool_to_tidy(profile, actor, name).entries if not entry.is_retired]
    waiting = {edit.before.text for write in pending.waiting(profile, name) for edit in write.edits if edit.before}
    pairs = [pair for pair in open_pairs(entries) if waiting.isdisjoint(entry.text for entry in pair)]
    free = [entry for entry in entries if entry.text not in waiting]
    reasons = why_stale(profile, name, free)
    stale = sorted((entry for entry in free if entry.id in reasons), key=lambda entry: not entry.is_expired)
    uncued = newest_first(entry for entry in free if entry.is_archived and not (entry.cues and entry.topic_name))
    is_read_anyway = hermes_reads_anyway(profile, name)
    uncued = [entry for entry in uncued if not is_read_anyway(entry)]
    # An entry with paths or cues comes back already, so it goes last.
    uncued.sort(key=lambda entry: (bool(entry.patterns), bool(entry.cues)))
    return Worklist(pairs, [(entry, reasons[entry.id]) for entry in stale], uncued, len(entries) - len(free))


def entries_to_swap(profile: Profile, actor: Actor, pool: Pool, texts: Sequence[str]) -> list[Entry]:
    """The loaded entries to archive so that these texts fit. Empty if no choice would make enough room.

    Stale ones go first, then those that the texts may replace, then those that cues can bring back, then the oldest.
    """
    keys = {fact_key(text) for text in texts}
    loaded = [entry for entry in pool.loaded if actor.may_read(entry) and fact_key(entry.text) not in keys]
    loaded = [entry for entry in loaded if not profile.scan(entry.text)]
    stale = why_stale(profile, pool.name, loaded)
    similar = {entry.text for text in texts[:_MOST_ADDS_COMPARED] for entry in similar_to(text, loaded, None)[:1]}
    loaded.sort(
        key=lambda entry: (entry.id not in stale, entry.text not in similar, not entry.cues, parse_time(entry.updated))
    )
    chars = pool.budget.chars
    excess = chars + sum(len(DELIMITER + clean(text)) for text in texts) - max(chars, pool.limit)
    for count, entry in enumerate(loaded, 1):
        excess -= len(DELIMITER + entry.text)
        if excess <= 0:
            return loaded[:count]
    return []


def still_similar(outcome: Outcome, similar: Sequence[Sequence[Entry]]) -> list[Pair]:
    """Pair what `similar_to_adds` has found with the new entries, except for facts that this write has changed."""
    changed = {before.text for before, _ in outcome.touched if before}
    pairs = {
        older.text: Pair(older, after)
        for (before, after), found in zip(outcome.touched, similar, strict=True)
        for older in found
        if after and not before and older.text not in changed
    }
    return list(pairs.values())
