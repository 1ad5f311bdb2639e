"""Where Claude Code keeps its own memory of a repository."""

import os
import re
from pathlib import Path

from ...base.agent_homes import claude_home
from ...base.documents import read_json
from ...base.files import file_names
from ...base.paths import expand

_SLUG_CHARS = 200


def auto_memory(root: Path) -> Path | None:
    """The folder with Claude Code's memory of this repository. Only the user's settings can move it."""
    settings = read_json(claude_home() / "settings.json")
    moved = settings.get("autoMemoryDirectory") if isinstance(settings, dict) else None
    if isinstance(moved, str) and os.path.isabs(expand(moved)):
        return Path(expand(moved)) if os.path.isdir(expand(moved)) else None
    # Claude Code counts in UTF-16, where an emoji is two characters.
    slug = re.sub("[^a-zA-Z0-9]", lambda match: "--" if ord(match[0]) > 0xFFFF else "-", str(root))
    projects = claude_home() / "projects"
    names = [slug]
    if len(slug) > _SLUG_CHARS:
        names = [name for name in file_names(projects, "") if name.startswith(slug[:_SLUG_CHARS])]
    found = [projects / name / "memory" for name in names if os.path.isdir(projects / name / "memory")]
    return found[0] if len(found) == 1 else None  # Of two, one would be another repository's.
