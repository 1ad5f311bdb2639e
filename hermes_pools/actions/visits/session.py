"""What another agent's session is given unasked: facts at its start, and those with `paths` when a file is touched."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from ...pools.entries import Entry
from ...pools.profile import Profile
from ...pools.search.archives import scoped_entries
from ..other_agents import AgentName, visit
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
        self._loaded = cache(lambda: _already_loaded(agent, folder))

    def _has_anyway(self, entry: Entry) -> bool:
        return self._loaded()(entry)

    def start(self, cap: Cap, kept: Kept = "nothing") -> str:
        if not self.projects:
            return ""
        with given_to(self.profile, self.conversation) as given:
            if kept in ("nothing", "tool results"):
                given.at_start.clear()
            if kept == "nothing":
                given.by_path.clear()
            text = Briefing(self.visit, cap, given.at_start, self._has_anyway).text()
        prune_when_due(self.profile)
        return "" if kept == "another session's" else text

    def has_scoped_facts(self) -> bool:
        return any(scoped_entries(self.profile, project) for project in self.projects)

    def touch(self, cap: Cap, paths: Sequence[Path]) -> str:
        with given_to(self.profile, self.conversation) as given:
            actor, seen = self.visit.actor, given.by_path
            recall = Recall(self.profile, actor, self.projects, seen, cap.most, cap.length, self._has_anyway)
            return recall.for_paths(paths)


def _already_loaded(agent: AgentName | None, folder: Path | None) -> Callable[[Entry], bool]:
    return lambda _: False
