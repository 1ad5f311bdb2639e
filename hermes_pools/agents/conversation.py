"""Giving facts to another agent's conversation, and keeping the record of them between two runs of its hook."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field

from ..base.agents import Agent
from ..base.documents import Records
from ..base.errors import PoolsError
from ..base.file_times import DAY, is_older, take_daily_turn
from ..base.locks import file_lock
from ..base.models import Versioned
from ..base.paths import true_path
from ..base.state_files import MARKER
from ..base.strings import Room
from ..pools.catalog import archive_path
from ..pools.entries import Entry
from ..pools.profile import Profile
from ..projects.repository import worktree_around
from ..session import why
from ..session.delivery import (
    Event,
    Message,
    Recipient,
    Start,
    deliver,
    patterns_to_come,
    spent_positions,
    within_projects,
)
from ..session.packing import Delivery, Given
from ..session.phrases import IN_OTHER_AGENTS
from ..session.repeats import pages_at_start, pages_on_touch, stands_in
from .shortcuts import CuesToCome, NothingToGive
from .visit import visit

_KEPT_SECONDS = 30 * DAY
_LOCK_SECONDS = 1

Kept = Literal["nothing", "tool results", "everything"]
"""What a conversation still holds of what we gave it."""


class GivenRecord(Versioned):
    """It holds digests only."""

    at_start: list[str] = Field(default_factory=list, description="A tag for each fact of the start or a message.")
    by_path: list[str] = Field(default_factory=list, description="A tag for each fact that came with a result.")


@contextmanager
def _given_to(profile: Profile, conversation: str, kept: Kept) -> Iterator[Given]:
    """Changes to the record are saved. Where that cannot be done, a fact may come twice, which is better than never."""
    records, stored = Records(profile.files.hooks, GivenRecord), GivenRecord()
    with ExitStack() as stack:
        if conversation:
            with suppress(PoolsError):  # An agent runs the hooks of parallel tool calls side by side.
                stack.enter_context(file_lock(profile.files.hooks_lock, _LOCK_SECONDS))
            with suppress(PoolsError):
                stored = records.get(conversation) or stored
        given = Given(
            set(stored.at_start if kept == "everything" else ()), set(stored.by_path if kept != "nothing" else ())
        )
        yield given
        revised = stored.but(at_start=sorted(given.at_start), by_path=sorted(given.later))
        if conversation and revised != stored:
            with suppress(PoolsError):
                records.put(conversation, revised, durable=False)


def _prune_when_due(profile: Profile) -> None:
    """Once a day, remove what has not changed for a month. No agent says when a session is gone for good."""
    with suppress(OSError):
        if take_daily_turn(profile.files.hooks / "pruned"):
            for path in profile.files.hooks.iterdir():
                if is_older(path, _KEPT_SECONDS if path.suffix in (".json", ".folder") else DAY):
                    path.unlink()


class Conversation:
    """A session's or a subagent's. Its record is stored under `key`; without a key, nothing is recorded."""

    def __init__(self, profile: Profile, folder: Path | None, agent: Agent, session: str = "", key: str = "") -> None:
        self.visit = visit(profile, folder, agent.name, agent.name or "hook")
        self.profile, self.folder, self.agent = self.visit.profile, folder, agent
        self.session, self.key = session, key
        self.projects = self.visit.projects if profile.settings.memory_enabled else []

    def _has_anyway(self, rules_loaded_for: Sequence[Path]) -> Callable[[Entry], bool]:
        """A test of whether the repository's own files give the agent an entry: a bridge's, or the user's own."""
        if self.folder is None or not self.projects:
            return lambda _: False
        start, files = true_path(self.folder), self.agent.instruction_files

        @cache
        def is_loaded() -> Callable[[Entry], bool]:
            from ..bridge.loaded import already_loaded  # Most messages bring nothing, and need not wait for this.

            return already_loaded(self.agent.name, start)

        is_in_instructions = stands_in(
            lambda: [*pages_at_start(files, start, rules_loaded_for), *pages_on_touch(files, start, rules_loaded_for)]
        )
        # Claude Code applies no rule with paths to a file outside the folder that it was started in.
        has_rules = any(start in true_path(path).parents for path in rules_loaded_for)
        return lambda entry: is_loaded()(entry if has_rules else entry.but(paths=None)) or is_in_instructions(entry)

    def _deciding_files(self, folder: Path) -> list[Path]:
        """Every file whose change could give this conversation another entry by a tool call."""
        files, worktree = self.profile.files, worktree_around(folder)
        starts = [folder, worktree.in_main(folder)] if worktree else [folder]
        return [
            files.config,
            files.private_texts,
            files.bindings,
            files.file_names,
            files.pools,
            files.hermes_projects,
            files.hermes_projects_log,
            *(archive_path(self.profile, project) for project in self.projects),
            *(above / MARKER for start in starts for above in (start, *start.parents)),
        ]

    def give(
        self,
        events: Sequence[Event],
        room: Room,
        kept: Kept = "everything",
        rules_loaded_for: Sequence[Path] = (),
        shortcut: NothingToGive | None = None,
    ) -> Delivery:
        """Deliver what the events bring and record it. A `shortcut` is brought up to date.

        `rules_loaded_for` are the paths for which the agent has just loaded the repository's rules.
        """
        actor, access, shared = self.visit.actor, self.visit.access, self.visit.shared
        has_anyway = self._has_anyway(rules_loaded_for)
        to = Recipient(self.profile, actor, access, self.projects, room, IN_OTHER_AGENTS, shared, has_anyway)
        is_start = any(isinstance(event, Start) for event in events)
        with _given_to(self.profile, self.key if self.projects else "", kept) as given:
            with_results = set(given.later)
            delivery = deliver(to, given, *events)
            if any(isinstance(event, Message) for event in events):  # What a message brings lasts as the start does.
                given.at_start, given.later = given.at_start | (given.later - with_results), with_results
            if shortcut and (self.projects or not is_start):  # A start outside a project leaves no trace.
                self._renew(shortcut, to, given if self.key else Given(), events, keeps_spent=kept == "everything")
        if self.session and self.projects and (is_start or delivery.facts):
            why.record(self.profile, self.projects[0], self.session, self.agent.title, delivery.facts)
        if is_start:
            _prune_when_due(self.profile)
        return delivery

    def _renew(
        self, shortcut: NothingToGive, to: Recipient, given: Given, events: Sequence[Event], *, keeps_spent: bool
    ) -> None:
        """Store in the shortcut which patterns and cues can still bring this conversation an entry."""
        cues = []
        for archive in to.archives(self.projects):
            indexed = archive.indexed
            assert indexed
            file = str(indexed.path)
            spent = spent_positions(archive, given, events).union(shortcut.spent(file) if keeps_spent else ())
            cues.append(CuesToCome(file, repr(indexed.file) if indexed.is_in_its_file else "", sorted(spent)))
        above = within_projects(self.profile, shortcut.folder).values()
        shortcut.put(patterns_to_come(to, given), cues, above, self._deciding_files(shortcut.folder))
