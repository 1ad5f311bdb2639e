"""What Claude Code needs."""

import os
from pathlib import Path

from ...bridge.claude.auto_memory import claude_home
from .additions import Addition, Hook, Permission, Server, SettingsFile
from .program import SERVER, TOOLS, Program


def files(program: Program) -> list[SettingsFile]:
    command, *arguments = program.server("claude")
    # Without alwaysLoad, the model would have to search for the tools first.
    server = {"type": "stdio", "command": command, "args": arguments, "env": program.environment, "alwaysLoad": True}
    hook = program.hook("claude")
    settings: list[Addition] = [
        Hook("SessionStart", hook),
        Hook("SubagentStart", hook),
        Hook("PostToolUse", hook, "Read|Edit|MultiEdit|Write|NotebookEdit|Bash"),
        *(Permission(("permissions", "allow"), f"mcp__{SERVER}__{tool}") for tool in TOOLS),
    ]
    folder = claude_home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    return [
        SettingsFile("server", folder / ".claude.json", [Server("mcpServers", server)]),
        SettingsFile("hooks", claude_home() / "settings.json", settings),
    ]
