"""What Claude Code needs."""

from collections.abc import Iterator
from pathlib import Path

from ...base import shells
from ...base.agent_homes import claude_home, claude_state_file
from . import switches
from .additions import Addition, Hook, Permission, Server, SettingsFile
from .json_document import JsonDocument
from .program import SERVER, TOOLS, Program
from .switches import Switch, is_true, lists, switched_off

_EARLIER_TOOLS = "Read|Edit|MultiEdit|Write|NotebookEdit|Bash"
_OUR_TOOLS = [f"mcp__{SERVER}__{tool}" for tool in TOOLS]
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode")


def hook_shell() -> shells.HookShell:
    return "posix" if shells.posix_shell() else "powershell"


def files(program: Program) -> list[SettingsFile]:
    command, *arguments = program.server("claude")
    # Without alwaysLoad, the model would have to search for the tools first.
    server = {"type": "stdio", "command": command, "args": arguments, "env": program.environment, "alwaysLoad": True}
    # Named, PowerShell stays the hook's shell when Git Bash is installed later.
    hook = Hook("", program.hook("claude", hook_shell()), shell="powershell" if hook_shell() == "powershell" else None)
    settings: list[Addition] = [
        hook._replace(event="SessionStart"),
        hook._replace(event="SubagentStart"),
        hook._replace(event="UserPromptSubmit"),  # /cd has no event of its own.
        hook._replace(event="PostToolUse", tools=f"{_EARLIER_TOOLS}|PowerShell", earlier_tools=_EARLIER_TOOLS),
        *(Permission(("permissions", "allow"), tool) for tool in _OUR_TOOLS),
    ]
    return [
        SettingsFile("server", claude_state_file(), [Server("mcpServers", server)]),
        SettingsFile("hooks", claude_home() / "settings.json", settings),
    ]


def _names_our_server(servers: object) -> bool:
    return isinstance(servers, list) and {"serverName": SERVER} in servers


def _leaves_out_our_server(servers: object) -> bool:
    """An entry may also allow a server by its command."""
    return SERVER not in str(servers) and "hermes_pools" not in str(servers)


def obstacles(folder: Path) -> Iterator[str]:
    own = [claude_home() / "settings.json", folder / ".claude/settings.json", folder / ".claude/settings.local.json"]
    managed = [Path(each) / "managed-settings.json" for each in _MANAGED if Path(each).is_absolute()]
    anywhere = [
        Switch(("disableAllHooks",), is_true, switches.HOOKS),
        Switch(("permissions", "deny"), lists(f"mcp__{SERVER}", *_OUR_TOOLS), switches.TOOLS),
        Switch(("deniedMcpServers",), _names_our_server, switches.TOOLS),
        Switch(("allowedMcpServers",), _leaves_out_our_server, switches.TOOLS),
    ]
    yield from switched_off([*own, *managed], JsonDocument, anywhere)
    yield from switched_off(managed, JsonDocument, [Switch(("allowManagedHooksOnly",), is_true, switches.HOOKS)])
    here = Switch(("projects", folder.as_posix(), "disabledMcpServers"), lists(SERVER), switches.TOOLS)
    yield from switched_off([claude_state_file()], JsonDocument, [here])
