"""Where Claude Code keeps its own memory of a repository."""

import os
from pathlib import Path

from ...base.agent_homes import claude_home, is_claude_slug
from ...base.documents import read_json
from ...base.files import file_names
from ...base.paths import expand
from ...projects.repository import repository_of
from ..git.program import Git

_LOCAL_SETTINGS = ".claude/settings.local.json"


def _moved_by(settings_file: Path) -> Path | None:
    settings = read_json(settings_file)
    moved = settings.get("autoMemoryDirectory") if isinstance(settings, dict) else None
    return Path(expand(moved)) if isinstance(moved, str) and os.path.isabs(expand(moved)) else None


def moved_for_all_projects() -> Path | None:
    return _moved_by(claude_home() / "settings.json")


def _is_the_users_own(root: Path) -> bool:
    """Whether the folder's local settings are not the repository's, which could point at any memory of the user's."""
    path = root / _LOCAL_SETTINGS
    if os.path.realpath(path) != os.path.join(os.path.realpath(root), *_LOCAL_SETTINGS.split("/")):
        return False
    if os.path.lexists(path.with_name(".git")):  # A submodule.
        return False
    return repository_of(root) is None or Git(root).ask("ls-files", "--", f":(icase){_LOCAL_SETTINGS}") == ""


def _moved_for(root: Path) -> Path | None:
    has_own_settings = os.path.isfile(root / _LOCAL_SETTINGS) and _is_the_users_own(root)
    return _moved_by(root / _LOCAL_SETTINGS) if has_own_settings else None


def auto_memory(root: Path) -> Path | None:
    """The folder with Claude Code's memory of this repository. Only the user's own settings can move it."""
    if moved := _moved_for(root) or moved_for_all_projects():
        return moved if os.path.isdir(moved) else None
    projects = claude_home() / "projects"
    folders = [projects / name / "memory" for name in file_names(projects, "") if is_claude_slug(name, root)]
    found = list(filter(os.path.isdir, folders))
    return found[0] if len(found) == 1 else None  # Of two, one would be another repository's.
