"""Reading an agent's event, and answering it. This runs on every tool call, so it imports next to nothing at first."""

import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..base.agents import AGENTS, PROBE, Agent
from ..base.state_files import StateFiles
from ..pools.search.cues import OUTPUT_CHARS
from ..session.touched_paths import files_in_command, paths_in_command, paths_in_patch, text_under, usable
from .shortcuts import KnownFolder, NothingToGive, claude_folder, codex_start_folder

if TYPE_CHECKING:
    from ..pools.profile import Profile
    from .conversation import Kept

MOST_BYTES = 32 * 1024 * 1024  # An event has the tool's whole result in it.
_KINDS = {event.name: event.kind for agent in AGENTS.values() for event in agent.events}
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "path", "dir_path")
_PLAIN_READ = re.compile(r"(?:cat|head|tail|grep|sed -n) [^;&|<>$`\n]+")


class HookCall(NamedTuple):
    """One event of an agent, in terms that are the same for all of them."""

    name: str
    cwd: Path
    session: str  # Empty if the agent gives no id.
    subagent: str
    transcript: str
    is_by_hand: bool  # An agent says where its transcript is, or that it keeps none. A person who tries us does not.
    source: str  # Why a session starts.
    message: str = ""
    command: str = ""
    failure: str = ""  # The command's output, unless it is known to have succeeded.
    paths: Sequence[Path] = ()  # What a tool call has touched.
    loads_rules: bool = False  # Whether the call makes Claude Code load the repository's rules for those paths.

    @property
    def conversation(self) -> str:
        """The key of its record. A subagent's conversation is not its session's."""
        return self.session and f"{self.session} {self.subagent}"

    @property
    def is_start(self) -> bool:
        return _KINDS.get(self.name) == "start"


def _included(tool_input: object) -> list[str]:
    """The files of Gemini CLI's `read_many_files`."""
    files = tool_input.get("include") if isinstance(tool_input, dict) else None
    return [each for each in files if isinstance(each, str)] if isinstance(files, list) else []


def _users_words(prompt: str) -> str:
    """The part of a prompt that the user has written."""
    prompt = prompt.lstrip()
    if prompt.startswith("<task-notification>"):  # Claude Code submits this when a background task has ended.
        return ""
    if prompt.startswith("<hook_context>"):  # Gemini CLI puts what hooks have given before the first prompt.
        return prompt.rpartition("</hook_context>")[2]
    return prompt


def _command(tool: str, tool_input: object) -> str:
    return "" if tool == "apply_patch" else text_under(tool_input, "command")  # Codex gives a patch as a command.


def _failure(data: dict[str, object]) -> str:
    """The output of a command that has failed, or may have."""
    if error := text_under(data, "error"):  # Claude Code, and our plugin for opencode.
        return error
    if output := text_under(data, "tool_response"):  # Codex gives no status at all.
        return output
    output = text_under(data.get("tool_response"), "llmContent")  # Gemini CLI has a line with the status.
    if re.search(r"^Exit Code: (?!0\b)", output[-OUTPUT_CHARS:], re.MULTILINE):
        return output
    return ""


def _touched(tool: str, tool_input: object, cwd: Path) -> list[Path]:
    """The files and folders that a tool call works on."""
    typed = [text_under(tool_input, key) for key in _PATH_KEYS]
    typed += _included(tool_input)
    typed += paths_in_patch(text_under(tool_input, "command") or text_under(tool_input, "patchText"))
    files = []
    if command := _command(tool, tool_input):
        folder = text_under(tool_input, "dir_path") or text_under(tool_input, "workdir")
        typed += paths_in_command(command, folder, is_powershell=tool == "PowerShell")
        files = files_in_command(command, cwd / folder, is_powershell=tool == "PowerShell")
    return [cwd / os.path.expanduser(path) for path in usable(typed)] + files


def _loads_rules(tool: str, tool_input: object, paths: list[Path]) -> bool:
    """Whether Claude Code loads rules for the call: it does for a file tool, and a command that only reads one file."""
    if tool not in ("Bash", "PowerShell"):
        return True
    is_plain_read = bool(_PLAIN_READ.fullmatch(text_under(tool_input, "command")))
    return is_plain_read and len(set(filter(os.path.isfile, paths))) == 1


def parse_call(raw: bytes) -> HookCall | None:
    """The event that an agent has sent. None if there is nothing for us to answer."""
    if len(raw) > MOST_BYTES:
        return None
    try:
        data = json.loads(raw)
    except (ValueError, RecursionError):
        return None
    name = text_under(data, "hook_event_name") or "SessionStart"
    cwd = text_under(data, "cwd")
    if name not in (*_KINDS, PROBE) or not os.path.isabs(cwd) or "\0" in cwd:
        return None
    call = HookCall(
        name,
        Path(cwd),
        session=text_under(data, "session_id"),
        subagent=text_under(data, "agent_id"),
        transcript=text_under(data, "transcript_path"),
        is_by_hand="transcript_path" not in data,
        source=text_under(data, "source"),
    )
    if _KINDS.get(name) == "message":
        return call._replace(message=_users_words(text_under(data, "prompt")))
    if _KINDS.get(name) != "tool":
        return call
    tool, tool_input = text_under(data, "tool_name"), data.get("tool_input")
    paths = _touched(tool, tool_input, Path(cwd))
    if not paths:
        return None
    call = call._replace(paths=paths, loads_rules=_loads_rules(tool, tool_input, paths))
    if command := _command(tool, tool_input):
        return call._replace(command=command, failure=_failure(data))
    return call


_ESCAPES = "(Above, &lt; and &gt; stand for the plain angle brackets. memory_read gives the exact text.)"


def _kept(call: HookCall, agent: Agent) -> "Kept":
    """What the conversation still holds of what we gave it. A fork has it all, though under a new id."""
    if _KINDS.get(call.name) == "compaction":
        return "nothing"
    if not call.is_start or call.source == "fork":
        return "everything"
    if call.source != "resume":
        return "nothing"
    return "tool results" if agent.forgets_start_on_resume else "everything"


def _folder(call: HookCall, agent: Agent, files: StateFiles) -> tuple[Path | None, bool]:
    """The session's folder, if it can be told, and whether the user has just moved the session there.

    An event's `cwd` counts only where the model cannot have chosen it.
    """
    started_in = os.environ.get(agent.start_folder_variable)
    if not (started_in or agent.gives_tools_folder):
        return call.cwd, False
    known = KnownFolder(files, call.session)
    last = known.last
    if started_in:
        last = last or Path(started_in)
        folder = claude_folder(Path(started_in), last, call.cwd, call.transcript)
    elif _KINDS[call.name] == "tool":
        if last is None and call.is_by_hand:
            return call.cwd, False
        return last or codex_start_folder(call.transcript), False
    elif last and (call.subagent or call.source == "compact"):
        return last, False
    else:
        folder = call.cwd
    if folder is None or folder == last or call.subagent:
        return folder, False
    known.put(folder)
    return folder, last is not None


def _facts(call: HookCall, agent: Agent, files: StateFiles, open_profile: Callable[[], "Profile"]) -> tuple[str, str]:
    """The text for the model, and the line for the user."""
    folder, has_moved = _folder(call, agent, files)
    if folder is None:
        return "", ""
    shortcut = NothingToGive(files, call.conversation, folder)
    kept = _kept(call, agent)
    is_usual = not (call.is_start or has_moved) and kept == "everything"
    if is_usual and shortcut.holds_for(call.message, call.command, call.failure, call.paths):
        return "", ""
    from ..session.delivery import Command, Event, Failure, Message, Start, Touch
    from ..session.why import notice
    from .conversation import Conversation

    events: list[Event] = []
    if call.is_start or has_moved:
        events.append(Start(has_moved=not call.is_start))
    if call.message:
        events.append(Message(call.message))
    if call.command:
        events += [Failure(call.failure), Command(call.command)]
    if call.paths:
        events.append(Touch(call.paths))
    conversation = Conversation(open_profile(), folder, agent, call.session, call.conversation)
    rules_loaded_for = call.paths if call.loads_rules else ()
    # A message only takes from what is still to come, so the shortcut stays true.
    to_renew = None if is_usual and call.message else shortcut
    text, facts = conversation.give(events, agent.hook_room, kept, rules_loaded_for, to_renew)
    if call.is_start and call.source == "fork":  # It has the facts, and they are now on record.
        return "", ""
    return text, notice(conversation.profile, facts)


def _about_this_hook(profile: "Profile") -> str:
    """The answer to `doctor`. It also shows that the libraries load and that the settings can be read."""
    found = {"scans": profile.scan("") is not None, "starts_hermes": "hermes_cli.main" in sys.modules}
    return json.dumps({"home": str(profile.home), **found})


def answer(raw: bytes, agent: Agent, home: Path, open_profile: Callable[[], "Profile"]) -> str:
    """What to print for the event in `raw`, which may be nothing."""
    call = parse_call(raw)
    if call is None:
        return ""
    if call.name == PROBE:
        return _about_this_hook(open_profile())
    facts, line = _facts(call, agent, StateFiles(home), open_profile)
    if not facts:
        return ""
    if agent.escapes_angle_brackets and ("<" in facts or ">" in facts):
        facts += f"\n\n{_ESCAPES}"
    output: dict[str, object] = {"hookSpecificOutput": {"hookEventName": call.name, "additionalContext": facts}}
    if line:
        output["systemMessage"] = line
    return json.dumps(output)
