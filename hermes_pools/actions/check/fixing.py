"""Give entries the new names of renamed files."""

from collections.abc import Sequence
from typing import NamedTuple

from ...base.errors import Refused
from ...base.text import timestamp
from ...pools.entries import Entry, size
from ...pools.history import Change
from ...pools.operations import check_growth, check_texts
from ...pools.profile import Profile
from ...pools.store import Pool, commit, locked
from ..actor import Actor
from .findings import StaleEntry


class Fixes(NamedTuple):
    made: list[StaleEntry]
    refused: dict[tuple[str, str], str]  # Why not, by pool and entry id.
    change: Change | None = None


def _corrected(profile: Profile, pool: Pool, findings: Sequence[StaleEntry], fixes: Fixes) -> list[Entry]:
    """Each correction stands alone, so one that does not fit holds no other back."""
    entries = {entry.id: entry for entry in pool.entries}
    texts, chars = {entry.text for entry in pool.entries}, size(pool.entries)
    for finding in findings:
        entry, text = entries.get(finding.entry.id), finding.corrected or ""
        try:
            if entry is None or entry.text != finding.entry.text:
                raise Refused("It has changed meanwhile. Check again.")
            if text in texts:
                raise Refused("Another entry already has the corrected text. Remove this one.")
            check_growth(pool, chars, chars + len(text) - len(entry.text))
            check_texts(profile, pool, [text])
        except Refused as error:
            fixes.refused[pool.name, finding.entry.id] = str(error)
            continue
        entries[entry.id] = entry.but(text=text, updated=timestamp())
        texts.add(text)
        chars += len(text) - len(entry.text)
        fixes.made.append(finding)
    return list(entries.values())


def fix(profile: Profile, actor: Actor, findings: Sequence[StaleEntry]) -> Fixes:
    """Apply the corrections, in whichever pools and archives they are, as one change."""
    by_pool: dict[str, list[StaleEntry]] = {}
    for finding in findings:
        if finding.corrected:
            by_pool.setdefault(finding.pool, []).append(finding)
    actor.check_may_manage(*by_pool)
    fixes = Fixes([], {})
    if not by_pool:
        return fixes
    with locked(profile, *by_pool) as pools:
        revised = [(pools[name], _corrected(profile, pools[name], each, fixes)) for name, each in by_pool.items()]
        change = commit(profile, revised, Change(source=actor.source, action="fix"))
    return fixes._replace(change=change if change.edits else None)
