"""What `init --scan`, `triage` and `import` would find for someone who is starting out. Nothing here writes."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..base.agents import AGENTS
from ..base.errors import PoolsError
from ..base.paths import real_path
from ..base.strings import counted
from ..pools.actor import Actor
from ..pools.catalog import project_names
from ..pools.profile import Profile
from ..projects.resolve import resolve
from ..transfer.intake import take_in
from ..transfer.sources import find_facts
from ..triage import proposals

_HOLD_NO_PROJECTS = ("Library", "AppData")


def _folders_in(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(each for each in folder.iterdir() if each.name[0] != "." and each.is_dir())
    return []


def _has_new_repository(profile: Profile, folder: Path, depth: int) -> bool:
    with suppress(OSError):
        if (folder / ".git").is_dir():
            found = resolve(profile, folder)
            return found.root is None or found.unrecorded is not None  # One that was unlinked has a root.
    return depth > 0 and any(_has_new_repository(profile, each, depth - 1) for each in _folders_in(folder))


def folders_to_scan(profile: Profile) -> list[list[Path]]:
    """The folders in the home that have a repository which is no project yet, down to code/owner/name.

    The user is asked about each group. A folder is a group of its own, so that ~/Downloads can be declined, except
    that the folders which are repositories themselves make one group.
    """
    tops = (each for each in _folders_in(real_path(Path.home())) if each.name not in _HOLD_NO_PROJECTS)
    found = [top for top in tops if top != real_path(profile.home) and _has_new_repository(profile, top, 2)]
    repositories = [top for top in found if (top / ".git").is_dir()]
    groups = [[top] for top in found if top not in repositories]
    return [*groups, repositories] if repositories else groups


def facts_to_triage(profile: Profile, actor: Actor) -> int:
    """How many facts in global memory surely belong to a project."""
    return len(proposals.sure_moves(proposals.preview(profile, actor).proposals))


def describe_facts_to_triage(count: int) -> str:
    return f"Global memory has {counted(count, 'fact')} that only one project needs."


class Importable(NamedTuple):
    project: str
    source: str  # As `import` takes it.
    title: str
    new_facts: int


def memories_to_import(profile: Profile, actor: Actor, project: str) -> list[Importable]:
    """What other agents remember of the project, and its pool lacks. Instruction files are read without an import."""
    found = []
    for name, agent in AGENTS.items():
        if not agent.own_memory:
            continue
        with suppress(PoolsError):  # Mostly, the agent has nothing.
            planned = take_in(profile, actor, project, *find_facts(profile, actor, name, project))
            if new := planned.having("loaded", "archived"):
                found.append(Importable(project, name, agent.title, len(new)))
    return found


def all_to_import(profile: Profile, actor: Actor) -> list[Importable]:
    return [each for project in project_names(profile) for each in memories_to_import(profile, actor, project)]
