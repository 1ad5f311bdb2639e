"""What Codex needs."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ...base import shells
from ...base.agent_homes import codex_home
from ...base.errors import PoolsError
from ...projects.resolve import ENVIRONMENT
from . import switches
from .additions import Addition, Hook, Server, SettingsFile, Wait
from .document import Document
from .json_document import JsonDocument
from .program import ANY_PROGRAM, SERVER, TOOLS, Program, is_our_command
from .rewriting import read_settings
from .switches import Switch, is_false, lists, switched_off

USERS_STEP = "Codex runs a new or changed hook only once you trust it. Start Codex, and review and trust ours."
CONDITION = "once you have trusted our hooks in it"
_EVENTS = ("SessionStart", "SubagentStart", "PostToolUse")


def _read_toml(path: Path, content: bytes) -> Document:
    from .toml_document import TomlDocument  # Only Codex needs its library.

    return TomlDocument(path, content)


def _hook_owners(path: Path, read: Callable[[Path, bytes], Document]) -> set[str]:
    """Whose hooks a file has: "ours", "the user's", both or none. A fault in it is reported when it is changed."""
    with suppress(PoolsError, AttributeError, TypeError):
        events = read(path, read_settings(path) or b"").get(("hooks",)) or {}
        groups = [group for each in events.values() if isinstance(each, list) for group in each]
        commands = [str(hook.get("command")) for group in groups for hook in group.get("hooks") or []]
        return {"ours" if is_our_command(command) else "the user's" for command in commands}
    return set()


def _keeps_hooks_in_config(config: Path, hooks_file: Path) -> bool:
    """Codex warns if both files have hooks, so ours go where the user's are. Otherwise they stay where they are."""
    in_config, in_hooks_file = _hook_owners(config, _read_toml), _hook_owners(hooks_file, JsonDocument)
    if ("the user's" in in_config) != ("the user's" in in_hooks_file):
        return "the user's" in in_config
    return "ours" in in_config


def files(program: Program) -> list[SettingsFile]:
    command, *arguments = program.server("codex")
    server = {
        "command": command,
        "args": arguments,
        "env": program.environment,
        "env_vars": [ENVIRONMENT],  # Codex strips the rest of the environment.
        "enabled_tools": TOOLS,
        "default_tools_approval_mode": "approve",
        "omit_tools_from": ["deferred"],
    }
    # By itself Codex waits about as long as the server takes to start, and then goes on without its tools.
    wait = Wait(("mcp_optional_startup_grace_ms",), 5000)
    settings: list[Addition] = [wait, Server("mcp_servers", server)]
    line = program.hook("codex", shells.system_shell())
    hooks: list[Addition] = [Hook(event, line, keeps_positions=True) for event in _EVENTS]
    config, hooks_file = codex_home() / "config.toml", codex_home() / "hooks.json"
    if _keeps_hooks_in_config(config, hooks_file):
        return [
            SettingsFile("server", config, [*settings, *hooks], _read_toml),
            SettingsFile("hooks", hooks_file, [], misplaced=hooks),
        ]
    return [SettingsFile("server", config, settings, _read_toml, hooks), SettingsFile("hooks", hooks_file, hooks)]


def _switches_of_our_hooks() -> Iterator[Switch]:
    """Codex keeps one for each hook, under its file, its event and its position."""
    for file in files(ANY_PROGRAM):
        with suppress(PoolsError):
            document = file.read(file.path, read_settings(file.path) or b"")
            for hook in (each for each in file.additions if isinstance(each, Hook)):
                event = re.sub("(?<=.)(?=[A-Z])", "_", hook.event).lower()
                for *_, group, _, number in hook.places(document):
                    name = f"{file.path}:{event}:{group}:{number}"
                    yield Switch(("hooks", "state", name, "enabled"), is_false, "one of our hooks")


def _has_odd_event(events: object) -> bool:
    return isinstance(events, dict) and not all(isinstance(groups, list) for groups in events.values())


def obstacles(folder: Path) -> Iterator[str]:
    all_switches = [
        Switch(("features", "hooks"), is_false, switches.HOOKS),
        Switch(("features", "codex_hooks"), is_false, switches.HOOKS),  # Its earlier name.
        Switch(("mcp_servers", SERVER, "enabled"), is_false, switches.TOOLS),
        Switch(("mcp_servers", SERVER, "disabled_tools"), lists(*TOOLS), switches.TOOLS),
        *_switches_of_our_hooks(),
    ]
    yield from switched_off([codex_home() / "config.toml", folder / ".codex/config.toml"], _read_toml, all_switches)
    broken = Switch(("hooks",), _has_odd_event, switches.HOOKS, ", since Codex refuses an event that is not a list")
    yield from switched_off([codex_home() / "hooks.json"], JsonDocument, [broken])
