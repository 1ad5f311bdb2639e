"""What Claude Code needs."""

from ...base.agent_homes import claude_home, claude_state_file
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
    return [
        SettingsFile("server", claude_state_file(), [Server("mcpServers", server)]),
        SettingsFile("hooks", claude_home() / "settings.json", settings),
    ]
