"""Loading a project's whole archive: which entries are worth a place in the prompt, and the budget that they need."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from typing import Literal, NamedTuple

from ..base.errors import Unreadable, command
from ..base.strings import counted
from ..manage.publishing import teams_that_get
from ..pools.actor import Actor
from ..pools.budget import size
from ..pools.catalog import selector
from ..pools.entries import Entry
from ..pools.history import Change
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.revision import Full
from ..pools.settings import DEFAULT_BUDGET, ROOMY_BUDGET
from ..pools.store import NoArchive, Pool
from ..pools.transaction import transaction
from ..projects.instruction_files import hermes_reads_anyway

MOST_CHARS = 9_000  # With its heading, this still fits what Claude Code and Codex take from a hook.

Reason = Literal["expired", "paths", "in a file", "no room"]  # Why an entry stays in the archive.
_REASONS: dict[Reason, str] = {
    "expired": "past the last day",
    "paths": "with paths, for when those files are touched",
    "in a file": "from a file that Hermes reads anyway",
    "no room": "for which there is no room",
}


class Restored(NamedTuple):
    pool: Pool  # As it is now.
    entries: list[Entry]
    left: Counter[Reason]
    chars_of_all: int  # The pool's size if the entries that found no room were loaded too.
    change: Change


def _with_reasons(profile: Profile, pool: Pool) -> Iterator[tuple[Entry, Reason | None]]:
    """Each archived entry, and why it stays there. None for one that belongs in the prompt if there is room."""
    is_read_anyway = hermes_reads_anyway(profile, pool.name)
    for entry in pool.archived:
        if entry.is_expired:
            yield entry, "expired"
        elif entry.patterns:
            yield entry, "paths"
        elif is_read_anyway(entry):
            yield entry, "in a file"
        else:
            yield entry, None


def restore_all(profile: Profile, actor: Actor, project: str, *, dry_run: bool = False) -> Restored:
    """Load as much of the archive as fits, in one change. Earlier entries get room first."""
    actor.check_is_owner()
    if project in BUILT_IN:
        raise NoArchive(project)
    with transaction(profile, project, dry_run=dry_run) as pools:
        revision = pools[project]
        archived = list(_with_reasons(profile, revision.before))
        wanted = [entry for entry, reason in archived if reason is None]
        left = Counter(reason for _, reason in archived if reason)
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
        change = pools.commit(Change(source=actor.source, action="restore"))
    return Restored(revision.after, restored, left, chars_of_all, change)


def describe_effects(profile: Profile, actor: Actor, restored: Restored) -> list[str]:
    """Lines that say what stays in the archive, and which teams the change reaches."""
    project = restored.pool.name
    lines = []
    if restored.left:
        lines.append("Still in the archive:")
    for reason, words in _REASONS.items():
        if count := restored.left[reason]:
            lines.append(f"  {counted(count, 'entry')} {words}")
    if restored.left["no room"]:
        raise_budget = command("config", "max_chars", budget_for(restored.chars_of_all), *selector(project))
        lines.append(
            f"To make room for all {restored.chars_of_all:,} chars, run this and restore again: {raise_budget}"
        )
    with suppress(Unreadable):  # No sync can run until that file is mended.
        if repositories := teams_that_get(profile, actor, project, restored.entries):
            lines.append(
                f"This affects the team: the next sync of {', '.join(repositories)} offers them the same change. "
                "For a teammate whose budget is too small, it waits until they make room."
            )
    return lines


def chars_if_worth_offering(profile: Profile, pool: Pool) -> int | None:
    """The size of the pool with its archive loaded, if that is a step to suggest."""
    wanted = []
    for entry, reason in _with_reasons(profile, pool):
        if reason is None:
            wanted.append(entry)
            if size([*pool.loaded, *wanted]) > MOST_CHARS:
                return None
    if not wanted:
        return None
    chars = size([*pool.loaded, *wanted])
    if chars <= min(pool.limit, DEFAULT_BUDGET):  # There has always been room, so the user chose the archive.
        return None
    return chars


def budget_for(chars: int) -> int:
    """A round budget in which a pool of this size is not nearly full."""
    return max(ROOMY_BUDGET, ceil(chars / 900) * 1_000)
