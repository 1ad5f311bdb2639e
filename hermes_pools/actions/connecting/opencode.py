"""What opencode needs. It has no hooks, and runs a server's tools unasked unless the user has a rule against that."""

from pathlib import Path

from ...base.agent_homes import opencode_home
from ...base.files import read_bytes
from .additions import Server, SettingsFile
from .json_document import JsonWithComments
from .program import SERVER, Program


def _settings_path() -> Path:
    """opencode merges these files, so one that has a server of our name is the one to look at."""
    paths = [opencode_home() / name for name in ("opencode.jsonc", "opencode.json", "config.json")]
    found = {path: content for path in paths if (content := read_bytes(path)) is not None}
    naming = [path for path, content in found.items() if JsonWithComments(path, content).get(("mcp", SERVER))]
    return next(iter(naming or found), paths[1])


def files(program: Program) -> list[SettingsFile]:
    server = {"type": "local", "command": program.server("opencode"), "environment": program.environment}
    return [SettingsFile("settings", _settings_path(), [Server("mcp", server)], JsonWithComments)]
