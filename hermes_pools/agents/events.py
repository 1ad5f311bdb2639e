"""Reading what an agent gives its hook. This runs on every tool call, so it imports next to nothing."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from ..actions.touched_paths import files_in_command, paths_in_command, paths_in_patch, usable

MOST_BYTES = 32 * 1024 * 1024  # An event has the tool's whole result in it.
_STARTS = ("SessionStart", "SubagentStart")
_TOUCHES = ("PostToolUse", "AfterTool")
_PATH_KEYS = ("file_path", "notebook_path", "path", "dir_path")


class Event(NamedTuple):
    name: str
    folder: Path  # The one whose project the session has.
    conversation: str  # A subagent has one of its own. It is empty if the agent gives no id.
    source: str  # Why a session starts.
    paths: list[Path]  # Those that a tool call has touched.

    @property
    def is_start(self) -> bool:
        return self.name in _STARTS


def _text(data: object, key: str) -> str:
    value = data.get(key) if isinstance(data, dict) else None
    return value if isinstance(value, str) else ""


def _included(given: object) -> list[str]:
    """The files of Gemini CLI's `read_many_files`."""
    files = given.get("include") if isinstance(given, dict) else None
    return [each for each in files if isinstance(each, str)] if isinstance(files, list) else []


def _touched(tool: str, given: object, cwd: Path) -> list[Path]:
    command, files = _text(given, "command"), []
    typed = [*(_text(given, key) for key in _PATH_KEYS), *_included(given), *paths_in_patch(command)]
    if command and tool != "apply_patch":  # Codex gives a patch as a command.
        folder = _text(given, "dir_path") or _text(given, "workdir")
        typed += paths_in_command(command, folder)
        files = files_in_command(command, cwd / folder)
    return [*(cwd / os.path.expanduser(path) for path in usable(typed)), *files]


def parse_event(raw: bytes, agent: str | None) -> Event | None:
    """None if there is nothing for us to answer."""
    try:
        data = json.loads(raw) if len(raw) <= MOST_BYTES else None
    except (ValueError, RecursionError):
        return None
    name, cwd = _text(data, "hook_event_name") or "SessionStart", _text(data, "cwd")
    if name not in (*_STARTS, *_TOUCHES) or not os.path.isabs(cwd) or "\0" in cwd:
        return None
    paths = _touched(_text(data, "tool_name"), data.get("tool_input"), Path(cwd)) if data and name in _TOUCHES else []
    if name in _TOUCHES and not paths:
        return None
    # Claude Code's `cwd` follows its shell, and a `cd` must not bring another project's facts.
    folder = (agent == "claude" and os.environ.get("CLAUDE_PROJECT_DIR")) or cwd
    session = _text(data, "session_id")
    conversation = session and f"{session} {_text(data, 'agent_id')}"
    return Event(name, Path(folder), conversation, _text(data, "source"), paths)
