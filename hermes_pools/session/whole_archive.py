"""Loading a project's whole archive: which entries are worth a place in the prompt, and the budget that they need."""

from collections import Counter
from math import ceil
from typing import Literal, NamedTuple

from ..pools.actor import Actor
from ..pools.entries import Entry, size
from ..pools.history import Change
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.revision import Full
from ..pools.settings import DEFAULT_BUDGET, ROOMY_BUDGET
from ..pools.store import NoArchive, Pool, read_pool
from ..pools.transaction import transaction
from ..projects.instruction_files import hermes_reads_anyway

MOST_CHARS = 9_000  # With its heading, this still fits what Claude Code and Codex take from a hook.

Reason = Literal["expired", "paths", "in a file", "no room"]  # Why an entry stays in the archive.


class Restored(NamedTuple):
    pool: Pool  # As it is now.
    entries: list[Entry]
    left: Counter[Reason]
    chars_of_all: int  # The pool's size if the entries that found no room were loaded too.


def _worth_loading(profile: Profile, pool: Pool) -> tuple[list[Entry], Counter[Reason]]:
    """The archived entries that belong in the prompt if there is room, and a count of the others."""
    is_read_anyway = hermes_reads_anyway(profile, pool.name)
    entries = []
    left: Counter[Reason] = Counter()
    for entry in pool.archived:
        if entry.is_expired:
            left["expired"] += 1
        elif entry.patterns:
            left["paths"] += 1
        elif is_read_anyway(entry):
            left["in a file"] += 1
        else:
            entries.append(entry)
    return entries, left


def restore_all(profile: Profile, actor: Actor, project: str) -> Restored:
    """Load as much of the archive as fits, in one change. Earlier entries get room first."""
    actor.check_is_owner()
    if project in BUILT_IN:
        raise NoArchive(project)
    with transaction(profile, project) as pools:
        revision = pools[project]
        wanted, left = _worth_loading(profile, revision.before)
        chars_of_all = size([*revision.before.loaded, *wanted])
        revision.read_archive()
        restored = []
        for entry in wanted:
            loaded = entry.placed(archived=False)
            try:
                with revision.step():
                    revision.change((entry, loaded))
            except Full:
                left["no room"] += 1
            else:
                restored.append(loaded)
        pools.commit(Change(source=actor.source, action="restore"))
    return Restored(revision.after, restored, left, chars_of_all)


def chars_if_worth_offering(profile: Profile, project: str) -> int | None:
    """The size of the pool with its archive loaded, if that is a step to suggest."""
    pool = read_pool(profile, project)
    wanted, _ = _worth_loading(profile, pool)
    chars = size([*pool.loaded, *wanted])
    if not wanted or chars > MOST_CHARS:
        return None
    if chars <= min(pool.limit, DEFAULT_BUDGET):  # There has always been room, so the user chose the archive.
        return None
    return chars


def budget_for(chars: int) -> int:
    """A round budget in which a pool of this size is not nearly full."""
    return max(ROOMY_BUDGET, ceil(chars / 900) * 1_000)
