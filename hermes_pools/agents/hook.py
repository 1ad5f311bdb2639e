"""Reading an agent's event, and answering it. This runs on every tool call, so it imports next to nothing at first."""

import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..base.agents import AGENTS, PROBE, Agent
from ..base.state_files import StateFiles
from ..base.strings import digest
from ..pools.stop_patterns import StopPattern
from ..session.stop_matching import Attempt
from ..session.tool_calls import ToolCall, files_of, places_of, read_call, text_under
from .hook_files import FolderCache, KnownFolder, claude_folder, codex_start_folder

if TYPE_CHECKING:
    from ..pools.profile import Profile
    from .conversation import Kept

MOST_BYTES = 32 * 1024 * 1024  # An event has the tool's whole result in it.
_KINDS = {event.name: event.kind for agent in AGENTS.values() for event in agent.events}
_STATUS_CHARS = 4_000  # Gemini CLI puts the line with the status near the end of an output.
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
    tool: ToolCall | None = None
    output: str = ""  # Of a command.
    has_failed: bool = False  # Also if the agent does not say.

    @property
    def conversation(self) -> str:
        """The key of its record. A subagent's conversation is not its session's."""
        return self.session and f"{self.session} {self.subagent}"

    @property
    def is_start(self) -> bool:
        return _KINDS.get(self.name) == "start"

    @property
    def is_about_a_tool(self) -> bool:
        return _KINDS.get(self.name) in ("before tool", "tool")


def _users_words(prompt: str) -> str:
    """The part of a prompt that the user has written."""
    prompt = prompt.lstrip()
    if prompt.startswith("<task-notification>"):  # Claude Code submits this when a background task has ended.
        return ""
    if prompt.startswith("<hook_context>"):  # Gemini CLI puts what hooks have given before the first prompt.
        return prompt.rpartition("</hook_context>")[2]
    return prompt


def _outcome(data: dict[str, object]) -> tuple[str, bool]:
    """The output of a command, and whether the command has failed or may have."""
    if error := text_under(data, "error"):  # Claude Code, and our plugin for opencode.
        return error, True
    if output := text_under(data, "tool_response"):  # Codex gives no status at all.
        return output, True
    response = data.get("tool_response")
    if output := text_under(response, "llmContent"):  # Gemini CLI.
        return output, bool(re.search(r"^Exit Code: (?!0\b)", output[-_STATUS_CHARS:], re.MULTILINE))
    return f"{text_under(response, 'stdout')}\n{text_under(response, 'stderr')}".strip(), False


def _loads_rules(tool: ToolCall, paths: list[Path]) -> bool:
    """Whether Claude Code loads rules for the call: it does for a file tool, and a command that only reads one file."""
    if not tool.script:
        return True
    return bool(_PLAIN_READ.fullmatch(tool.script)) and len(set(filter(os.path.isfile, paths))) == 1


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
    if not call.is_about_a_tool:
        return call
    tool = read_call(text_under(data, "tool_name"), data.get("tool_input"), Path(cwd))
    if not (tool.script or tool.named):
        return None
    output, has_failed = _outcome(data)
    return call._replace(tool=tool, output=output, has_failed=has_failed)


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
    elif call.is_about_a_tool:
        if last is None and call.is_by_hand:
            return call.cwd, False
        return last or codex_start_folder(call.transcript), False
    elif last and (call.subagent or call.source == "compact"):
        return last, False
    else:
        folder = call.cwd
    is_before_tool = _KINDS[call.name] == "before tool"  # That event brings no facts, so it leaves a move to the next.
    if folder is None or folder == last or call.subagent or is_before_tool:
        return folder, False
    known.put(folder)
    return folder, last is not None


def _facts(call: HookCall, agent: Agent, files: StateFiles, open_profile: Callable[[], "Profile"]) -> tuple[str, str]:
    """The text for the model, and the line for the user."""
    folder, has_moved = _folder(call, agent, files)
    if folder is None:
        return "", ""
    from .shortcuts import NothingToGive  # The hook before a tool must not wait for SQLite.

    tool = call.tool or ToolCall(folder)
    paths = [*places_of(tool), *files_of(tool)]
    failure = tool.error_in(call.output, has_failed=call.has_failed)
    shortcut = NothingToGive(files, call.conversation, folder)
    kept = _kept(call, agent)
    is_usual = not (call.is_start or has_moved) and kept == "everything"
    if is_usual and shortcut.holds_for(call.message, tool.runs, failure, paths):
        return "", ""
    from ..session.delivery import Event, Message, Start, events_after
    from ..session.why import notice
    from .conversation import Conversation

    events: list[Event] = []
    if call.is_start or has_moved:
        events.append(Start(has_moved=not call.is_start))
    if call.message:
        events.append(Message(call.message))
    events += events_after(tool, paths, failure)
    conversation = Conversation(open_profile(), folder, agent, call.session, call.conversation)
    rules_loaded_for = paths if _loads_rules(tool, paths) else []
    # A message only takes from what is still to come, so a current shortcut stays true.
    to_renew = None if is_usual and call.message and shortcut.current() else shortcut
    text, facts = conversation.give(events, agent.hook_room, kept, rules_loaded_for, to_renew)
    if call.is_start and call.source == "fork":  # It has the facts, and they are now on record.
        return "", ""
    return text, notice(conversation.profile, facts)


def _may_be_stopped(tool: ToolCall, cache: FolderCache) -> bool:
    """False if the call runs into none of the patterns that the cache has for its folder."""
    cached = cache.get()
    if cached is None:
        return True
    attempt = Attempt(tool)
    return any(attempt.may_match(StopPattern(*pattern)) for pattern in cached["stops"])


def _stop(call: HookCall, agent: Agent, files: StateFiles, open_profile: Callable[[], "Profile"]) -> tuple[str, str]:
    """If a fact stops the call: the text for the model, and the line for the user."""
    tool = call.tool
    if not (tool and (tool.script or tool.changes)):
        return "", ""
    if not (files.pools.is_dir() or files.pools_of_old_scripts.is_dir()):
        return "", ""
    folder, _ = _folder(call, agent, files)
    if folder is None:
        return "", ""
    cache = FolderCache(files.hooks / f"{digest(str(folder))}.stops", folder)
    if not _may_be_stopped(tool, cache):
        return "", ""
    from .conversation import Conversation
    from .stopping import stop

    return stop(Conversation(open_profile(), folder, agent, call.session, call.conversation), tool, cache)


def _denial(event: str, text: str, line: str) -> dict[str, object]:
    if event == "BeforeTool":  # Gemini CLI has a shape of its own.
        return {"decision": "deny", "reason": text, "systemMessage": line}
    details = {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": text}
    return {"hookSpecificOutput": details, "systemMessage": line}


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
    if _KINDS[call.name] == "before tool":
        text, line = _stop(call, agent, StateFiles(home), open_profile)
        return json.dumps(_denial(call.name, text, line)) if text else ""
    facts, line = _facts(call, agent, StateFiles(home), open_profile)
    if not facts:
        return ""
    if agent.escapes_angle_brackets and ("<" in facts or ">" in facts):
        facts += f"\n\n{_ESCAPES}"
    output: dict[str, object] = {"hookSpecificOutput": {"hookEventName": call.name, "additionalContext": facts}}
    if line:
        output["systemMessage"] = line
    return json.dumps(output)
