"""What Gemini CLI needs."""

import sys

from ...base.agent_homes import gemini_home
from .additions import Addition, Hook, Server, SettingsFile
from .json_document import JsonWithComments
from .program import TOOLS, Program

USERS_STEP = "Gemini CLI starts servers only in a folder that you trust. Trust a project's folder when it asks."


def files(program: Program) -> list[SettingsFile]:
    command, *arguments = program.server("gemini")
    server = {"command": command, "args": arguments, "env": program.environment, "includeTools": TOOLS, "trust": True}
    hook = program.hook("gemini", powershell=sys.platform == "win32")
    additions: list[Addition] = [
        Server("mcpServers", server),
        Hook("SessionStart", hook),
        Hook("AfterTool", hook, "^(read_file|read_many_files|write_file|replace|run_shell_command)$"),
    ]
    return [SettingsFile("settings", gemini_home() / "settings.json", additions, JsonWithComments)]
