"""What Codex needs."""

import sys
from pathlib import Path

from ...base.agent_homes import codex_home
from ...projects.resolve import ENVIRONMENT
from .additions import Hook, Server, SettingsFile, Wait
from .document import Document
from .program import TOOLS, Program

USERS_STEP = "Codex runs a new or changed hook only once you trust it. Start Codex, and review and trust ours."
_EVENTS = ("SessionStart", "SubagentStart", "PostToolUse")


def _read_toml(path: Path, content: bytes) -> Document:
    from .toml_document import TomlDocument  # Only Codex needs its library.

    return TomlDocument(path, content)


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
    hook = program.hook("codex", powershell=sys.platform == "win32")
    return [
        SettingsFile("server", codex_home() / "config.toml", [wait, Server("mcp_servers", server)], _read_toml),
        SettingsFile("hooks", codex_home() / "hooks.json", [Hook(event, hook) for event in _EVENTS]),
    ]
