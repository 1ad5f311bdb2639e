"""The other coding agents that we know, and where each keeps its files."""

import os
from pathlib import Path
from typing import Literal

from .paths import expand

AgentName = Literal["claude", "codex", "gemini", "opencode"]  # Also the name of its program.

AGENTS: dict[AgentName, str] = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "opencode": "opencode",
}


def claude_home() -> Path:
    return Path(expand(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def claude_state_file() -> Path:
    """It has Claude Code's servers and the folders that it has run in. By default it lies beside its home."""
    return (claude_home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"


def codex_home() -> Path:
    return Path(expand(os.environ.get("CODEX_HOME") or "~/.codex"))


def gemini_home() -> Path:
    # The variable stands for the user's home, not for .gemini itself.
    return Path(expand(os.environ.get("GEMINI_CLI_HOME") or "~")) / ".gemini"


def opencode_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"
