"""Gemini CLI's memory: a folder for each folder that it has run in, under the id that projects.json gives it."""

from pathlib import Path

from ...base.agent_homes import gemini_home
from ...base.documents import read_json
from ...base.files import read_text, unreadable
from .found import Found
from .pages import read_memory_folders
from .territory import Territory

_ALL_PRIVATE = "Gemini CLI keeps these notes out of the repository, so all of them are private here too."


def place() -> Path:
    return gemini_home() / "tmp"


def _registered() -> dict[str, str]:
    """The folder of each id."""
    path = gemini_home() / "projects.json"
    registry = read_json(path)
    projects = registry.get("projects", {}) if isinstance(registry, dict) else None
    if not isinstance(projects, dict):
        raise unreadable(path, '"projects" should give an id for each folder')
    return {str(project_id): folder for folder, project_id in projects.items()}


def read(territory: Territory) -> Found:
    registered, ours = _registered(), []
    for memory in sorted(place().glob("*/memory")):
        # Like Gemini CLI, trust the folder's own marker over the registry.
        owner = (read_text(memory.parent / ".project_root") or "").strip() or registered.get(memory.parent.name)
        if owner and territory.has(Path(owner)):
            ours.append(memory)
    found = read_memory_folders(ours, territory.pool)
    # A mark of the user's own would make every later entry private that shares a rare word with one of these.
    facts = [fact._replace(entry=fact.entry.inferred_private()) for fact in found.facts]
    return Found(facts, found.places, [*found.notes, _ALL_PRIVATE] if facts else found.notes)
