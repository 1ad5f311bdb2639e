"""One description of each coding agent that we know: its files, its events and its limits.

`connect`, `hook`, `mcp`, `import`, `learn`, `doctor` and the bridge all go by it.
"""

import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from .paths import expand
from .strings import Room, utf8_bytes, utf16_units

if TYPE_CHECKING:
    from .transcripts.transcript import Transcript

AgentName = Literal["claude", "codex", "gemini", "opencode"]  # Also the name of its program.

PROBE = "hermes-pools doctor"  # The event with which `doctor` tries an agent's hook.
_SLUG_CHARS = 200


def claude_home() -> Path:
    return Path(expand(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def claude_state_file() -> Path:
    """It has Claude Code's servers and the folders that it has run in. By default it lies beside its home."""
    return (claude_home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"


def claude_slug(folder: Path) -> str:
    """The path with dashes for all but letters and digits. Claude Code counts in UTF-16, so an emoji gets two."""
    return re.sub("[^a-zA-Z0-9]", lambda match: "--" if ord(match[0]) > 0xFFFF else "-", str(folder))


def claude_slugs(folder: Path) -> list[str]:
    """The folder's slug, and the other that it may have.

    The Finder stores the "é" of "café" as two characters, and on macOS Claude Code makes one of them first.
    """
    composed = Path(unicodedata.normalize("NFC", str(folder)))
    return list(dict.fromkeys([claude_slug(composed), claude_slug(folder)]))


def is_claude_slug(name: str, folder: Path) -> bool:
    """Whether Claude Code keeps its transcripts and memory of `folder` under this name. A long one ends in a hash."""
    for slug in claude_slugs(folder):
        if name == slug or (len(slug) > _SLUG_CHARS and name.startswith(slug[:_SLUG_CHARS])):
            return True
    return False


def codex_home() -> Path:
    return Path(expand(os.environ.get("CODEX_HOME") or "~/.codex"))


def gemini_home() -> Path:
    # The variable stands for the user's home, not for .gemini itself.
    return Path(expand(os.environ.get("GEMINI_CLI_HOME") or "~")) / ".gemini"


def opencode_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"


# A reader is imported only when it is used, since every run of the hook loads this file.


def _claude_transcripts() -> Iterable["Transcript"]:
    from .transcripts import claude

    return claude.transcripts(claude_home() / "projects")


def _codex_transcripts() -> Iterable["Transcript"]:
    from .transcripts import codex

    return codex.transcripts(codex_home())


def _gemini_transcripts() -> Iterable["Transcript"]:
    from .transcripts import gemini

    return gemini.transcripts(gemini_home() / "tmp")


def _opencode_transcripts() -> Iterable["Transcript"]:
    from .transcripts import opencode

    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return opencode.transcripts(data / "opencode" / "opencode.db")


class HookEvent(NamedTuple):
    name: str
    kind: Literal["start", "compaction", "message", "before tool", "tool"]
    tools: str = ""  # A pattern for the tools whose calls we want to hear of. Empty is all.


class InstructionFiles(NamedTuple):
    """The files that a host loads by itself, from its working folder and those above it in the repository."""

    first_of: tuple[tuple[str, ...], ...] = ()  # It loads the first group of which any file exists.
    rules: tuple[str, ...] = ()  # Patterns for further files, of which each may have a scope.
    settings: tuple[str, ...] = ()  # A repository's settings files, whose key `instructions` names further files.
    users_own: Callable[[], Path] | None = None  # The file that it loads in every folder.
    on_touch: tuple[str, ...] = ()  # In a folder further down, once it works on a file there.
    looks_above: bool = True
    includes: Literal["none", "from its folder", "from the repository"] = "none"  # Which `@` includes it follows.
    most_bytes: int = sys.maxsize  # Of all files at the start together. Past that, the host may cut them.
    most_bytes_on_touch: int = sys.maxsize


HERMES_INSTRUCTIONS = InstructionFiles(
    ((".hermes.md",), ("HERMES.md",), ("AGENTS.md",), ("CLAUDE.md",), (".cursorrules", ".cursor/rules/*.mdc")),
    on_touch=("AGENTS.md", "CLAUDE.md", ".cursorrules"),
    looks_above=False,
    most_bytes=19_000,
    most_bytes_on_touch=8_000,
)


class Agent(NamedTuple):
    name: AgentName | None  # None for one that does not say which it is.
    title: str
    home: Callable[[], Path]
    transcripts: Callable[[], Iterable["Transcript"]] = tuple  # Its past conversations.
    events: tuple[HookEvent, ...] = ()
    # Past its room, an agent cuts a text anywhere, or shows only its start.
    hook_room: Room = Room(10_000, utf8_bytes)
    instructions_room: Room | None = None  # With no start event, the facts come as our server's instructions.
    forgets_start_on_resume: bool = False  # A resumed conversation has lost what it was given at its start.
    escapes_angle_brackets: bool = False  # In a hook's text, and without telling its model.
    start_folder_variable: str = ""  # Where a hook finds the session's folder, if the event's follows every `cd`.
    gives_tools_folder: bool = False  # The event of a tool call has the folder that the model chose for that call.
    own_memory: str = ""  # Where it keeps memories of its own, within its home.
    repository_files: tuple[str, ...] = ()  # The user's own files in a repository, which `bridge init --for` extends.
    instruction_files: InstructionFiles = InstructionFiles()


_CLAUDE_TOOLS = "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell"
_OPENCODE_SETTINGS = ("opencode.json", "opencode.jsonc")
_GEMINI_TOOLS = "^(read_file|read_many_files|write_file|replace|run_shell_command)$"
AGENTS: dict[AgentName, Agent] = {
    "claude": Agent(
        "claude",
        "Claude Code",
        claude_home,
        _claude_transcripts,
        events=(
            HookEvent("SessionStart", "start"),
            HookEvent("SubagentStart", "start"),
            HookEvent("UserPromptSubmit", "message"),
            HookEvent("PreToolUse", "before tool", "Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell"),
            HookEvent("PostToolUse", "tool", _CLAUDE_TOOLS),
            HookEvent("PostToolUseFailure", "tool", "Bash|PowerShell"),
        ),
        hook_room=Room(10_000, utf16_units),
        start_folder_variable="CLAUDE_PROJECT_DIR",
        own_memory="projects",
        instruction_files=InstructionFiles(
            (("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"), ("AGENTS.md",)),
            rules=(".claude/rules/**/*.md",),
            users_own=lambda: claude_home() / "CLAUDE.md",
            on_touch=("CLAUDE.md",),
            includes="from its folder",
        ),
    ),
    "codex": Agent(
        "codex",
        "Codex",
        codex_home,
        _codex_transcripts,
        events=(
            HookEvent("SessionStart", "start"),
            HookEvent("SubagentStart", "start"),
            HookEvent("UserPromptSubmit", "message"),
            HookEvent("PreToolUse", "before tool", "^(Bash|apply_patch)$"),
            HookEvent("PostToolUse", "tool"),
        ),
        gives_tools_folder=True,
        own_memory="memories/MEMORY.md",
        repository_files=("AGENTS.md",),
        instruction_files=InstructionFiles((("AGENTS.override.md",), ("AGENTS.md",)), most_bytes=32 * 1024),
    ),
    "gemini": Agent(
        "gemini",
        "Gemini CLI",
        gemini_home,
        _gemini_transcripts,
        events=(
            HookEvent("SessionStart", "start"),
            HookEvent("BeforeAgent", "message"),
            HookEvent("BeforeTool", "before tool", "^(write_file|replace|run_shell_command)$"),
            HookEvent("AfterTool", "tool", _GEMINI_TOOLS),
        ),
        hook_room=Room(),
        forgets_start_on_resume=True,
        escapes_angle_brackets=True,
        own_memory="tmp",
        repository_files=("GEMINI.md",),
        instruction_files=InstructionFiles((("GEMINI.md",),), includes="from the repository"),
    ),
    "opencode": Agent(
        "opencode",
        "opencode",
        opencode_home,
        _opencode_transcripts,
        events=(  # Our plugin passes these on.
            HookEvent("session.compacted", "compaction"),
            HookEvent("chat.message", "message"),
            HookEvent("tool.execute.before", "before tool"),
            HookEvent("tool.execute.after", "tool"),
        ),
        hook_room=Room(),
        instructions_room=Room(),
        repository_files=_OPENCODE_SETTINGS,
        instruction_files=InstructionFiles((("AGENTS.md",), ("CLAUDE.md",)), settings=_OPENCODE_SETTINGS),
    ),
}
ANY_AGENT = Agent(None, "an agent", Path.home, instructions_room=Room(3_900, utf16_units))


def described(name: AgentName | None) -> Agent:
    return AGENTS[name] if name else ANY_AGENT
