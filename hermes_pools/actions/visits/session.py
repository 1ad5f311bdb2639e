"""What another agent's session is given unasked: facts at its start, and those with `paths` when a file is touched."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from ...base.agent_homes import AgentName
from ...bridge.loaded import already_loaded
from ...pools.entries import Entry
from ...pools.profile import Profile
from ...pools.search.archives import scoped_entries
from ..other_agents import visit
from ..recall import Recall
from .briefing import Briefing, Cap
from .given import given_to, prune_when_due

Kept = Literal["nothing", "tool results", "everything", "another session's"]
"""What a conversation that starts or goes on still holds of what we gave it."""


class AgentSession:
    """`conversation` tells it from the agent's others. If it is empty, nothing is recorded."""

    def __init__(self, profile: Profile, folder: Path | None, agent: AgentName | None, conversation: str = "") -> None:
        self.visit, self.conversation = visit(profile, folder, agent, agent or "hook"), conversation
        self.profile = self.visit.profile
        self.projects = self.visit.projects if profile.settings.memory_enabled else []
        self.agent, self.folder = agent, folder

    def _has_anyway(self, touched: Sequence[Path] = ()) -> Callable[[Entry], bool]:
        """A test of whether the repository's own files give the agent an entry."""
        if self.folder is None:
            return lambda _: False
        is_loaded, start = already_loaded(self.agent, self.folder), Path(os.path.realpath(self.folder))
        if any(start in Path(os.path.realpath(path)).parents for path in touched):
            return is_loaded
        # Claude Code applies no rule with paths to a file outside the folder that it was started in.
        return lambda entry: is_loaded(entry.but(paths=None))

    def start(self, cap: Cap, kept: Kept = "nothing") -> str:
        if not self.projects:
            return ""
        with given_to(self.profile, self.conversation) as given:
            if kept in ("nothing", "tool results"):
                given.at_start.clear()
            if kept == "nothing":
                given.by_path.clear()
            text = Briefing(self.visit, cap, given.at_start, self._has_anyway()).text()
        prune_when_due(self.profile)
        return "" if kept == "another session's" else text

    def after_move(self, cap: Cap) -> str:
        """The facts of the folder that the user has moved the session to, apart from those that it has."""
        with given_to(self.profile, self.conversation) as given:
            return (
                Briefing(self.visit, cap, given.at_start, self._has_anyway(), has_moved=True).text()
                if self.projects
                else ""
            )

    def has_scoped_facts(self) -> bool:
        return any(scoped_entries(self.profile, project) for project in self.projects)

    def touch(self, cap: Cap, paths: Sequence[Path], *, loads_rules: bool) -> str:
        """`loads_rules` says whether this tool makes the agent load the repository's rules for these paths."""
        has_anyway = self._has_anyway(paths if loads_rules else ())
        with given_to(self.profile, self.conversation) as given:
            actor, seen = self.visit.actor, given.by_path
            recall = Recall(self.profile, actor, self.projects, seen, cap.most, cap.length, has_anyway)
            return recall.for_paths(paths)
