"""What opencode needs. It has no hooks, and runs a server's tools unasked unless the user has a rule against that."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from ...base.agent_homes import opencode_home
from ...base.files import read_bytes
from .additions import Server, SettingsFile
from .json_document import JsonWithComments
from .program import SERVER, TOOLS, Program
from .switches import Switch, is_false, switched_off

_FILES = ("opencode.jsonc", "opencode.json", "config.json")


def _settings_path() -> Path:
    """opencode merges these files, so one that has a server of our name is the one to look at."""
    paths = [opencode_home() / name for name in _FILES]
    found = {path: content for path in paths if (content := read_bytes(path)) is not None}
    naming = [path for path, content in found.items() if JsonWithComments(path, content).get(("mcp", SERVER))]
    return next(iter(naming or found), paths[1])


def files(program: Program) -> list[SettingsFile]:
    server = {"type": "local", "command": program.server("opencode"), "environment": program.environment}
    return [SettingsFile("settings", _settings_path(), [Server("mcp", server)], JsonWithComments)]


def _rules_say(verdict: object) -> Callable[[object], bool]:
    """A test of whether the last rule that matches one of our tools has this verdict."""

    def last_rule(rules: object, tool: str) -> object:
        if not isinstance(rules, dict):
            return rules
        matching = (rules[pattern] for pattern in reversed(rules) if fnmatchcase(f"{SERVER}_{tool}", pattern))
        return last_rule(next(matching, None), tool)  # A rule may be a table of rules again.

    return lambda rules: any(last_rule(rules, tool) == verdict for tool in TOOLS)


def obstacles(folder: Path) -> Iterator[str]:
    all_switches = [
        Switch(("mcp", SERVER, "enabled"), is_false, "our server"),
    ]
    for keys in ((), ("agent", "build")):  # That is the agent with which a session starts.
        all_switches.append(Switch((*keys, "tools"), _rules_say(False), "our server"))
        all_switches.append(Switch((*keys, "permission"), _rules_say("deny"), "our server"))
    paths = [*(opencode_home() / name for name in _FILES), folder / "opencode.jsonc", folder / "opencode.json"]
    return switched_off(paths, JsonWithComments, all_switches)
