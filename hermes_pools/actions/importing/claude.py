"""Claude Code's auto memory: a folder for each repository, named after its path with dashes for all punctuation."""

import re
from contextlib import suppress
from pathlib import Path

from ...base.agent_homes import claude_home, claude_state_file
from ...base.documents import parse_json
from ...base.errors import Unreadable, command
from ...base.paths import short_path
from ...bridge.claude.auto_memory import auto_memory, moved_for_all_projects
from ...pools.catalog import selector
from ...projects.repository import repository_of
from .found import Found, read_source
from .pages import read_memory_folders
from .territory import Territory


def place() -> Path:
    return claude_home() / "projects"


def _started_in() -> list[Path]:
    """The folders in which Claude Code has run. Only these show whether "shop-api" stands for shop/api."""
    path = claude_state_file()
    with suppress(Unreadable):
        state = parse_json(read_source(path) or "", path)
        if isinstance(state, dict) and isinstance(state.get("projects"), dict):
            return list(map(Path, state["projects"]))
    return []


def _dashed(folder: Path) -> str:
    return re.sub("[^a-zA-Z0-9]", "-", str(folder))


def _namesakes(folder: Path) -> list[Path]:
    """The folders on this disk whose memory would have the same name, as shop-api, shop_api and shop/api do."""
    slug, found, open_ends = _dashed(folder), [], [Path(folder.anchor)]
    while open_ends:
        with suppress(OSError):
            for child in open_ends.pop().iterdir():
                if _dashed(child) == slug and child.is_dir():
                    found.append(child)
                elif slug.startswith(f"{_dashed(child)}-"):
                    open_ends.append(child)
    return found


def _has_memory_of_its_own(folder: Path) -> bool:
    repository = repository_of(folder)
    return repository is None or repository.root == folder


def _shared_with(memory: Path, folder: Path, territory: Territory) -> str | None:
    """What else this memory is about, if it is not the project's alone."""
    if memory == moved_for_all_projects():
        return "every project, as autoMemoryDirectory is set"
    if not territory.has(folder):
        return f"the whole repository {short_path(folder)}"
    namesakes = _namesakes(folder) if memory.parent.parent == place() else []
    rivals = (each for each in namesakes if _has_memory_of_its_own(each) and not territory.has(each))
    return next((f"{short_path(rival)} too" for rival in rivals), None)


def read(territory: Territory) -> Found:
    roots = territory.roots()
    repositories = [repository.main for repository in map(repository_of, roots) if repository]
    ours: list[Path] = []
    shared: dict[Path, str] = {}
    for folder in dict.fromkeys([*roots, *filter(territory.has, _started_in()), *repositories]):
        memory = auto_memory(folder)
        if memory and (others := _shared_with(memory, folder, territory)):
            take = command("import", str(memory), *selector(territory.pool))
            shared[memory] = f"Claude Code uses {short_path(memory)} for {others}. To take it all the same: {take}"
        elif memory:
            ours.append(memory)
    found = read_memory_folders([memory for memory in dict.fromkeys(ours) if memory not in shared], territory.pool)
    return found._replace(notes=[*shared.values(), *found.notes])
