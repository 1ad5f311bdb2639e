"""What each agent's settings need, and which agents are installed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from shutil import which
from typing import NamedTuple

from ...base import shells
from ...base.agents import AGENTS, AgentName, claude_home, claude_state_file, codex_home, gemini_home, opencode_home
from ...base.errors import PoolsError
from ...base.files import read_bytes
from ...base.shells import HookShell, system_shell
from ...base.state_files import PROJECT_VARIABLE
from ...base.strings import excerpt
from ...text.json_document import JsonDocument, JsonWithComments
from ...text.settings_document import Document
from .additions import (
    HOOKS,
    SERVER_TOOLS,
    WHOLE_SERVER,
    Addition,
    Hook,
    Permission,
    Plugin,
    Server,
    SettingsFile,
    Switch,
    Wait,
    is_false,
    is_true,
    lists,
    switched_off,
)
from .editing import read_settings
from .program import ANY_PROGRAM, SERVER, TOOLS, Program, is_our_command

_OUR_TOOLS_IN_CLAUDE = [f"mcp__{SERVER}__{tool}" for tool in TOOLS]
_CLAUDE_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode")


def _hooks(agent: AgentName, program: Program, shell: HookShell) -> list[Hook]:
    line = program.hook(agent, shell)
    return [Hook(event.name, line, event.tools) for event in AGENTS[agent].events]


def _claude_hook_shell() -> HookShell:
    return "posix" if shells.posix_shell() else "powershell"


def _claude_files(program: Program) -> list[SettingsFile]:
    command, *arguments = program.server("claude")
    # Without alwaysLoad, the model would have to search for the tools first.
    server = {"type": "stdio", "command": command, "args": arguments, "env": program.environment, "alwaysLoad": True}
    # Named, PowerShell stays the hook's shell when Git Bash is installed later.
    shell = "powershell" if _claude_hook_shell() == "powershell" else None
    settings: list[Addition] = [
        *(hook._replace(shell=shell) for hook in _hooks("claude", program, _claude_hook_shell())),
        *(Permission(("permissions", "allow"), tool) for tool in _OUR_TOOLS_IN_CLAUDE),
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


def _claude_obstacles(folder: Path) -> Iterator[str]:
    own = [claude_home() / "settings.json", folder / ".claude/settings.json", folder / ".claude/settings.local.json"]
    managed = [Path(each) / "managed-settings.json" for each in _CLAUDE_MANAGED if Path(each).is_absolute()]
    anywhere = [
        Switch(("disableAllHooks",), is_true, HOOKS),
        Switch(("permissions", "deny"), lists(f"mcp__{SERVER}", *_OUR_TOOLS_IN_CLAUDE), SERVER_TOOLS),
        Switch(("deniedMcpServers",), _names_our_server, SERVER_TOOLS),
        Switch(("allowedMcpServers",), _leaves_out_our_server, SERVER_TOOLS),
    ]
    yield from switched_off([*own, *managed], JsonDocument, anywhere)
    yield from switched_off(managed, JsonDocument, [Switch(("allowManagedHooksOnly",), is_true, HOOKS)])
    here = Switch(("projects", folder.as_posix(), "disabledMcpServers"), lists(SERVER), SERVER_TOOLS)
    yield from switched_off([claude_state_file()], JsonDocument, [here])


_CODEX_STEP = "Codex runs a new or changed hook only once you trust it. Start Codex, and review and trust ours."
_CODEX_CONDITION = "once you have trusted our hooks in it"


def _read_toml(path: Path, content: bytes) -> Document:
    from ...text.toml_document import TomlDocument  # Only Codex needs its library.

    return TomlDocument(path, content)


def _hook_owners(path: Path, read: Callable[[Path, bytes], Document]) -> set[str]:
    """Whose hooks a file has: "ours", "the user's", both or none. A fault in it is reported when it is changed."""
    with suppress(PoolsError, AttributeError, TypeError):
        events = read(path, read_settings(path) or b"").get(("hooks",)) or {}
        groups = [group for each in events.values() if isinstance(each, list) for group in each]
        owners = set()
        for group in groups:
            for hook in group.get("hooks") or []:
                owners.add("ours" if is_our_command(str(hook.get("command"))) else "the user's")
        return owners
    return set()


def _keeps_hooks_in_config(config: Path, hooks_file: Path) -> bool:
    """Whether our hooks belong in config.toml. Codex warns if both files have hooks, so ours go with the user's."""
    in_config, in_hooks_file = _hook_owners(config, _read_toml), _hook_owners(hooks_file, JsonDocument)
    if ("the user's" in in_config) != ("the user's" in in_hooks_file):
        return "the user's" in in_config
    return "ours" in in_config


def _codex_files(program: Program) -> list[SettingsFile]:
    command, *arguments = program.server("codex")
    server = {
        "command": command,
        "args": arguments,
        "env": program.environment,
        "env_vars": [PROJECT_VARIABLE, "CODEX_HOME"],  # Codex strips the rest of the environment.
        "enabled_tools": TOOLS,
        "default_tools_approval_mode": "approve",
        "omit_tools_from": ["deferred"],
    }
    # By itself Codex waits about as long as the server takes to start, and then goes on without its tools.
    wait = Wait(("mcp_optional_startup_grace_ms",), 5000)
    settings: list[Addition] = [wait, Server("mcp_servers", server)]
    hooks: list[Addition] = [hook._replace(keeps_positions=True) for hook in _hooks("codex", program, system_shell())]
    config, hooks_file = codex_home() / "config.toml", codex_home() / "hooks.json"
    if _keeps_hooks_in_config(config, hooks_file):
        return [
            SettingsFile("server", config, [*settings, *hooks], _read_toml),
            SettingsFile("hooks", hooks_file, [], misplaced=hooks),
        ]
    return [SettingsFile("server", config, settings, _read_toml, hooks), SettingsFile("hooks", hooks_file, hooks)]


def _switches_of_our_hooks() -> Iterator[Switch]:
    """Codex keeps one for each hook, under its file, its event and its position."""
    for file in _codex_files(ANY_PROGRAM):
        with suppress(PoolsError):
            document = file.read(file.path, read_settings(file.path) or b"")
            for hook in (each for each in file.additions if isinstance(each, Hook)):
                event = re.sub("(?<=.)(?=[A-Z])", "_", hook.event).lower()
                for *_, group, _, number in hook.places(document):
                    name = f"{file.path}:{event}:{group}:{number}"
                    yield Switch(("hooks", "state", name, "enabled"), is_false, "one of our hooks")


def _has_event_that_is_no_list(events: object) -> bool:
    return isinstance(events, dict) and not all(isinstance(groups, list) for groups in events.values())


def _codex_obstacles(folder: Path) -> Iterator[str]:
    all_switches = [
        Switch(("features", "hooks"), is_false, HOOKS),
        Switch(("features", "codex_hooks"), is_false, HOOKS),  # Its earlier name.
        Switch(("mcp_servers", SERVER, "enabled"), is_false, SERVER_TOOLS),
        Switch(("mcp_servers", SERVER, "disabled_tools"), lists(*TOOLS), SERVER_TOOLS),
        *_switches_of_our_hooks(),
    ]
    yield from switched_off([codex_home() / "config.toml", folder / ".codex/config.toml"], _read_toml, all_switches)
    broken = Switch(("hooks",), _has_event_that_is_no_list, HOOKS, ", since Codex refuses an event that is not a list")
    yield from switched_off([codex_home() / "hooks.json"], JsonDocument, [broken])


_GEMINI_STEP = "Gemini CLI starts servers only in a folder that you trust. Trust a project's folder when it asks."
_GEMINI_CONDITION = "in the folders that you trust"
_GEMINI_OWN_FILES = ("settings.json", "projects.json")  # Antigravity shares the folder, and GEMINI.md.


def _gemini_files(program: Program) -> list[SettingsFile]:
    command, *arguments = program.server("gemini")
    server = {"command": command, "args": arguments, "env": program.environment, "includeTools": TOOLS, "trust": True}
    additions: list[Addition] = [Server("mcpServers", server), *_hooks("gemini", program, system_shell())]
    return [SettingsFile("settings", gemini_home() / "settings.json", additions, JsonWithComments)]


def _has_our_hook(names: object) -> bool:
    """A hook without a name goes by its command."""
    return isinstance(names, list) and any(is_our_command(str(name)) for name in names)


def _gemini_obstacles(folder: Path) -> Iterator[str]:
    in_settings = [
        Switch(("hooksConfig", "enabled"), is_false, HOOKS),
        Switch(("hooksConfig", "disabled"), _has_our_hook, HOOKS),
        Switch(("tools", "exclude"), lists(*(f"mcp_{SERVER}_{tool}" for tool in TOOLS)), SERVER_TOOLS),
        Switch(("mcp", "excluded"), lists(SERVER), SERVER_TOOLS),
        Switch(("mcp", "allowed"), lambda names: bool(names) and not lists(SERVER)(names), SERVER_TOOLS),
        Switch(("mcpServers", SERVER, "excludeTools"), lists(*TOOLS), SERVER_TOOLS),
    ]
    paths = [gemini_home() / "settings.json", folder / ".gemini/settings.json"]
    yield from switched_off(paths, JsonWithComments, in_settings)
    by_command = Switch((SERVER, "enabled"), is_false, SERVER_TOOLS)  # As `gemini mcp disable` leaves it.
    yield from switched_off([gemini_home() / "mcp-server-enablement.json"], JsonWithComments, [by_command])


_OPENCODE_FILES = ("opencode.jsonc", "opencode.json", "config.json")


def _opencode_settings() -> Path:
    """The settings file to change. opencode merges all of them, so one that has a server of our name comes first."""
    paths = [opencode_home() / name for name in _OPENCODE_FILES]
    found = {path: content for path in paths if (content := read_bytes(path)) is not None}
    # A file without that name is not parsed, so that a fault in it does not stop `connect --remove`.
    mentioning = {path: content for path, content in found.items() if SERVER.encode() in content}
    naming = [path for path, content in mentioning.items() if JsonWithComments(path, content).get(("mcp", SERVER))]
    return next(iter(naming or found), paths[1])


def _opencode_files(program: Program) -> list[SettingsFile]:
    server = {"type": "local", "command": program.server("opencode"), "environment": program.environment}
    plugin = Plugin(program.hook_words("opencode"), program.environment)
    return [
        SettingsFile("settings", _opencode_settings(), [Server("mcp", server)], JsonWithComments),
        SettingsFile("plugin", opencode_home() / "plugins" / f"{SERVER}.js", [], plugin=plugin),
    ]


def _rules_say(answer: object) -> Callable[[object], bool]:
    """A test of whether the last rule that matches one of our tools gives this answer."""

    def last_rule(rules: object, tool: str) -> object:
        if not isinstance(rules, dict):
            return rules
        matching = (rules[pattern] for pattern in reversed(rules) if fnmatchcase(f"{SERVER}_{tool}", pattern))
        return last_rule(next(matching, None), tool)  # A rule may be a table of rules again.

    return lambda rules: any(last_rule(rules, tool) == answer for tool in TOOLS)


def _opencode_obstacles(folder: Path) -> Iterator[str]:
    all_switches = [Switch(("mcp", SERVER, "enabled"), is_false, WHOLE_SERVER)]
    for keys in ((), ("agent", "build")):  # A session of opencode starts with its agent "build".
        all_switches.append(Switch((*keys, "tools"), _rules_say(False), WHOLE_SERVER))
        all_switches.append(Switch((*keys, "permission"), _rules_say("deny"), WHOLE_SERVER))
    paths = [*(opencode_home() / name for name in _OPENCODE_FILES), folder / "opencode.jsonc", folder / "opencode.json"]
    return switched_off(paths, JsonWithComments, all_switches)


class Connector(NamedTuple):
    """How to connect one of the agents in base/agents.py."""

    name: AgentName
    files: Callable[[Program], list[SettingsFile]]
    obstacles: Callable[[Path], Iterable[str]]  # The settings that turn us off, for a session in this folder.
    hook_shell: Callable[[], HookShell] = system_shell
    users_step: str = ""  # What the user has to do in the agent after `connect`.
    condition: str = ""  # Ends the sentence "It gets memory". We cannot check it.
    own_files: tuple[str, ...] = (".",)  # In its home. Any of them shows that it is installed.

    @property
    def title(self) -> str:
        return AGENTS[self.name].title

    @property
    def is_installed(self) -> bool:
        home = AGENTS[self.name].home()
        return bool(which(self.name)) or any((home / name).exists() for name in self.own_files)


CONNECTORS = (
    Connector("claude", _claude_files, _claude_obstacles, _claude_hook_shell),
    Connector("codex", _codex_files, _codex_obstacles, users_step=_CODEX_STEP, condition=_CODEX_CONDITION),
    Connector(
        "gemini",
        _gemini_files,
        _gemini_obstacles,
        users_step=_GEMINI_STEP,
        condition=_GEMINI_CONDITION,
        own_files=_GEMINI_OWN_FILES,
    ),
    Connector("opencode", _opencode_files, _opencode_obstacles),
)


def named(names: Sequence[str]) -> list[Connector]:
    """The agents that the user has named, with spaces or commas between them."""
    wanted = []
    for typed in names:
        wanted += typed.lower().replace(",", " ").split() or [typed]
    for name in wanted:
        if name not in AGENTS:
            raise PoolsError(f'There is no agent "{excerpt(name)}" to connect. Choose from: {", ".join(AGENTS)}.')
    return [agent for agent in CONNECTORS if agent.name in wanted]
