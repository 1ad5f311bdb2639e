"""What Gemini CLI needs."""

from collections.abc import Iterator
from pathlib import Path

from ...base import shells
from ...base.agent_homes import gemini_home
from . import switches
from .additions import Addition, Hook, Server, SettingsFile
from .json_document import JsonWithComments
from .program import SERVER, TOOLS, Program, is_our_command
from .switches import Switch, is_false, lists, switched_off

USERS_STEP = "Gemini CLI starts servers only in a folder that you trust. Trust a project's folder when it asks."
CONDITION = "in the folders that you trust"


def files(program: Program) -> list[SettingsFile]:
    command, *arguments = program.server("gemini")
    server = {"command": command, "args": arguments, "env": program.environment, "includeTools": TOOLS, "trust": True}
    hook = program.hook("gemini", shells.system_shell())
    additions: list[Addition] = [
        Server("mcpServers", server),
        Hook("SessionStart", hook),
        Hook("AfterTool", hook, "^(read_file|read_many_files|write_file|replace|run_shell_command)$"),
    ]
    return [SettingsFile("settings", gemini_home() / "settings.json", additions, JsonWithComments)]


def _has_our_hook(names: object) -> bool:
    """A hook without a name goes by its command."""
    return isinstance(names, list) and any(is_our_command(str(name)) for name in names)


def obstacles(folder: Path) -> Iterator[str]:
    in_settings = [
        Switch(("hooksConfig", "enabled"), is_false, switches.HOOKS),
        Switch(("hooksConfig", "disabled"), _has_our_hook, switches.HOOKS),
        Switch(("tools", "exclude"), lists(*(f"mcp_{SERVER}_{tool}" for tool in TOOLS)), switches.TOOLS),
        Switch(("mcp", "excluded"), lists(SERVER), switches.TOOLS),
        Switch(("mcp", "allowed"), lambda names: bool(names) and not lists(SERVER)(names), switches.TOOLS),
        Switch(("mcpServers", SERVER, "excludeTools"), lists(*TOOLS), switches.TOOLS),
    ]
    paths = [gemini_home() / "settings.json", folder / ".gemini/settings.json"]
    yield from switched_off(paths, JsonWithComments, in_settings)
    by_command = Switch((SERVER, "enabled"), is_false, switches.TOOLS)  # As `gemini mcp disable` leaves it.
    yield from switched_off([gemini_home() / "mcp-server-enablement.json"], JsonWithComments, [by_command])
