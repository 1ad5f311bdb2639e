"""From what the user has typed to its reader. To add an agent, write a module with `place` and `read`, and list it."""

import os
from collections.abc import Callable
from pathlib import Path

from ...base.agent_homes import AGENTS, AgentName
from ...base.errors import PoolsError, command
from ...base.paths import expand, short_path
from ...bridge.claude.topics import INDEX
from ...pools.names import BUILT_IN
from ...pools.profile import Profile
from ..actor import Actor
from . import claude, codex, files, gemini
from .found import Found
from .pages import read_memory_folders
from .territory import Territory

_READERS: dict[AgentName, tuple[Callable[[], Path], Callable[[Territory], Found]]] = {
    "claude": (claude.place, claude.read),
    "codex": (codex.place, codex.read),
    "gemini": (gemini.place, gemini.read),
}


def _from_agent(agent: AgentName, territory: Territory) -> Found:
    title, (place, read) = AGENTS[agent], _READERS[agent]
    instead = f"To import a file instead: {command('import', 'FILE')}"
    if territory.pool in BUILT_IN:
        raise PoolsError(f'{title} keeps its memories by project, and none belong in "{territory.pool}". {instead}')
    found = read(territory)
    if not found.facts:
        nothing = f'{title} has no memories of "{territory.pool}" in {short_path(place())}. {instead}'
        raise PoolsError("\n".join([nothing, *found.notes]))
    return found


def _from_path(path: Path, pool: str) -> Found:
    if not path.is_dir():
        found = files.read(path, pool)
    elif (path / INDEX).is_file() and path.name != "memories":  # Those of Hermes and Codex are about all projects.
        found = read_memory_folders([path], pool)
    else:
        raise PoolsError(f"{short_path(path)} is a folder, and not one project's memory. Give a file in it.")
    if not found.facts:
        nothing = (
            f"Found no facts in {short_path(path)}. Check that it is the right file: headings, front matter, "
            "comments, @imports and what hermes-pools has generated do not count."
        )
        raise PoolsError("\n".join([nothing, *found.notes]))
    return found


def find_facts(profile: Profile, actor: Actor, source: str, pool: str, working_folder: Path | None) -> Found:
    """What an agent or a file has for this pool. This only reads."""
    actor.check_is_owner()
    if agent := next((name for name in _READERS if name == source.lower()), None):
        return _from_agent(agent, Territory(profile, pool, working_folder))
    return _from_path(Path(source if os.path.lexists(source) else expand(source)), pool)
