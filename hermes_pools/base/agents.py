"""The other coding agents that we know, and where each keeps its files."""

import os
import re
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
PROBE = "hermes-pools doctor"  # The event with which `doctor` tries an agent's hook.
_SLUG_CHARS = 200


def claude_home() -> Path:
    return Path(expand(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def claude_state_file() -> Path:
    """It has Claude Code's servers and the folders that it has run in. By default it lies beside its home."""
    return (claude_home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"


def is_claude_slug(name: str, folder: Path) -> bool:
    """Whether Claude Code keeps its transcripts and memory of `folder` under this name. A long one ends in a hash."""
    # It counts in UTF-16, where an emoji is two characters.
    slug = re.sub("[^a-zA-Z0-9]", lambda match: "--" if ord(match[0]) > 0xFFFF else "-", str(folder))
    return name == slug if len(slug) <= _SLUG_CHARS else name.startswith(slug[:_SLUG_CHARS])


def codex_home() -> Path:
    return Path(expand(os.environ.get("CODEX_HOME") or "~/.codex"))


def gemini_home() -> Path:
    # The variable stands for the user's home, not for .gemini itself.
    return Path(expand(os.environ.get("GEMINI_CLI_HOME") or "~")) / ".gemini"


def opencode_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"
