"""The agents that can be connected, and which of them are installed."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from shutil import which
from typing import NamedTuple

from ...base.agent_homes import AGENTS, AgentName, claude_home, codex_home, gemini_home, opencode_home
from ...base.errors import PoolsError
from ...base.shells import HookShell, system_shell
from ...base.text import excerpt
from . import claude, codex, gemini, opencode
from .additions import SettingsFile
from .program import Program


class Agent(NamedTuple):
    name: AgentName
    home: Callable[[], Path]
    files: Callable[[Program], list[SettingsFile]]
    obstacles: Callable[[Path], Iterable[str]]  # The settings that turn us off, for a session in this folder.
    hook_shell: Callable[[], HookShell] = system_shell
    users_step: str = ""
    condition: str = ""  # On which it gets the memory, and which we cannot check.

    @property
    def title(self) -> str:
        return AGENTS[self.name]

    @property
    def is_installed(self) -> bool:
        return bool(which(self.name)) or self.home().is_dir()


KNOWN = (
    Agent("claude", claude_home, claude.files, claude.obstacles, claude.hook_shell),
    Agent("codex", codex_home, codex.files, codex.obstacles, users_step=codex.USERS_STEP, condition=codex.CONDITION),
    Agent(
        "gemini", gemini_home, gemini.files, gemini.obstacles, users_step=gemini.USERS_STEP, condition=gemini.CONDITION
    ),
    Agent("opencode", opencode_home, opencode.files, opencode.obstacles),
)


def named(names: Sequence[str]) -> list[Agent]:
    wanted = [part for name in names for part in name.lower().replace(",", " ").split() or [name]]
    for name in wanted:
        if name not in AGENTS:
            raise PoolsError(f'There is no agent "{excerpt(name)}" to connect. Choose from: {", ".join(AGENTS)}.')
    return [agent for agent in KNOWN if agent.name in wanted]
