"""Reading what an agent gives its hook. This runs on every tool call, so it imports next to nothing."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from ..actions.touched_paths import files_in_command, paths_in_command, paths_in_patch, usable
from ..base.agent_homes import PROBE, is_claude_slug

MOST_BYTES = 32 * 1024 * 1024  # An event has the tool's whole result in it.
_STARTS = ("SessionStart", "SubagentStart")
_MESSAGES = ("UserPromptSubmit",)
_TOUCHES = ("PostToolUse", "AfterTool")
_PATH_KEYS = ("file_path", "notebook_path", "path", "dir_path")
_PLAIN_READ = re.compile(r"(?:cat|head|tail|grep|sed -n) [^;&|<>$`\n]+")


class Event(NamedTuple):
    name: str
    folder: Path  # The one whose project the session has.
    first_folder: Path  # Where the session started. Claude Code's /cd leads away from it.
    conversation: str  # A subagent has one of its own. It is empty if the agent gives no id.
    source: str  # Why a session starts.
    paths: list[Path]  # Those that a tool call has touched.
    loads_rules: bool = False  # Whether the call makes Claude Code load the repository's rules for those paths.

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
        typed += paths_in_command(command, folder, is_powershell=tool == "PowerShell")
        files = files_in_command(command, cwd / folder, is_powershell=tool == "PowerShell")
    return [*(cwd / os.path.expanduser(path) for path in usable(typed)), *files]


def _loads_rules(tool: str, given: object, paths: list[Path]) -> bool:
    """Claude Code loads them for its file tools, and for a command that does nothing but read one file."""
    if tool not in ("Bash", "PowerShell"):
        return True
    return bool(_PLAIN_READ.fullmatch(_text(given, "command"))) and len(set(filter(os.path.isfile, paths))) == 1


def _claude_folder(first_folder: Path, cwd: Path, transcript: str) -> Path | None:
    """The session's folder. `cwd` also follows the model's `cd`, which must not bring another project's facts.

    Only the user's /cd moves the transcript, to a folder that is named after the new one.
    """
    kept_under = Path(transcript).parent.name
    for folder in (first_folder, cwd, *cwd.parents) if transcript else ():
        if is_claude_slug(kept_under, folder):
            return folder
    return first_folder if not transcript or cwd.is_relative_to(first_folder) else None


def parse_event(raw: bytes, agent: str | None) -> Event | None:
    """None if there is nothing for us to answer."""
    try:
        data = json.loads(raw) if len(raw) <= MOST_BYTES else None
    except (ValueError, RecursionError):
        return None
    name, cwd = _text(data, "hook_event_name") or "SessionStart", _text(data, "cwd")
    if name not in (*_STARTS, *_MESSAGES, *_TOUCHES, PROBE) or not os.path.isabs(cwd) or "\0" in cwd:
        return None
    tool, given = _text(data, "tool_name"), data and data.get("tool_input")
    paths = _touched(tool, given, Path(cwd)) if name in _TOUCHES else []
    if name in _TOUCHES and not paths:
        return None
    started_in = os.environ.get("CLAUDE_PROJECT_DIR") if agent == "claude" else None
    first_folder = Path(started_in or cwd)
    folder = _claude_folder(first_folder, Path(cwd), _text(data, "transcript_path")) if started_in else first_folder
    if folder is None:
        return None
    session = _text(data, "session_id")
    conversation = session and f"{session} {_text(data, 'agent_id')}"
    return Event(
        name, folder, first_folder, conversation, _text(data, "source"), paths, _loads_rules(tool, given, paths)
    )
