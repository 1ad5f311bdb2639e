"""The agents that can be connected, and which of them are installed."""

from collections.abc import Callable, Sequence
from pathlib import Path
from shutil import which
from typing import NamedTuple

from ...base.errors import PoolsError
from ...base.text import excerpt
from ...bridge.claude.auto_memory import claude_home
from ..importing.codex import home as codex_home
from ..importing.gemini import home as gemini_home
from ..other_agents import AGENTS, AgentName
from . import claude, codex, gemini, opencode
from .additions import SettingsFile
from .program import Program


class Agent(NamedTuple):
    name: AgentName  # Also that of its program.
    title: str
    home: Callable[[], Path]
    files: Callable[[Program], list[SettingsFile]]
    users_step: str = ""

    @property
    def is_installed(self) -> bool:
        return bool(which(self.name)) or self.home().is_dir()


KNOWN = (
    Agent("claude", "Claude Code", claude_home, claude.files),
    Agent("codex", "Codex", codex_home, codex.files, codex.USERS_STEP),
    Agent("gemini", "Gemini CLI", gemini_home, gemini.files, gemini.USERS_STEP),
    Agent("opencode", "opencode", opencode.opencode_home, opencode.files),
)


def named(names: Sequence[str]) -> list[Agent]:
    wanted = [part for name in names for part in name.lower().replace(",", " ").split() or [name]]
    for name in wanted:
        if name not in AGENTS:
            raise PoolsError(f'There is no agent "{excerpt(name)}" to connect. Choose from: {", ".join(AGENTS)}.')
    return [agent for agent in KNOWN if agent.name in wanted]
