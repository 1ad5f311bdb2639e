"""Gemini CLI's conversations: `NAME/chats/session-*.jsonl`. Those of its subagents lie deeper.

It stores shell output, an editor's context and summaries as rows of the user's, with no mark. A prompt is known by
what follows: the model itself answers it.
"""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from .files import FileFormat, checked_folder, seconds, take_rows
from .transcript import Contents, Row, Transcript, rows

_MOST_PATH_BYTES = 4096
# Gemini escapes each `<` in a hook's text.
_CONTEXT = re.compile(r"<(hook_context|session_context)>.*?(</\1>|\Z)", re.DOTALL)
# The model answers the first two. It seems to answer the others if the prompt after them is too long to read.
_PROGRAMS_TEXTS = (
    "Please continue.",
    "System: ",
    "I ran the following shell command:",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
)


def transcripts(place: Path) -> Iterator[Transcript]:
    return FileFormat(["*/chats/session-*.jsonl"], _folder, _read).listed(place)


def _folder(path: Path) -> str:
    header, first = islice(rows(path, Contents()), 2)
    if "sessionId" not in header or header.get("kind", "main") != "main":
        return ""
    if first.get("id", "").startswith("import-"):  # From a file, which may be anyone's and of any project.
        return ""
    with (path.parent.parent / ".project_root").open("rb") as file:
        return checked_folder(file.read(_MOST_PATH_BYTES).decode().rstrip("\r\n"))


def _read(path: Path) -> Contents:
    reader = _Reader()
    return take_rows(path, reader.contents, reader.take)


class _Reader:
    def __init__(self) -> None:
        self.contents = Contents()
        self.unanswered: Row | None = None
        self.messages_before: dict[str, int] = {}  # By the id of each row so far.

    def take(self, row: Row) -> None:
        if "$rewindTo" in row:
            self.unanswered = None
            self.contents.rewind(self.messages_before[row["$rewindTo"]])
        elif row.keys() & {"$set", "$patch", "sessionId"}:  # A patch also removes real prompts, as on resuming.
            return
        elif row["type"] in ("user", "gemini"):
            self._take_turn(row)
        elif row["type"] in ("info", "warning", "error"):
            self.messages_before.setdefault(row["id"], len(self.contents.messages))
        else:
            self.contents.skipped += 1

    def _take_turn(self, row: Row) -> None:
        if row["id"] in self.messages_before:  # A row is written again whenever one of its tool calls moves on.
            return
        self.messages_before[row["id"]] = len(self.contents.messages)
        prompt = self.unanswered
        self.unanswered = None
        if row["type"] == "user":
            self.unanswered = row
        elif isinstance(row["content"], str):  # A reply that Gemini makes up or copies, as in compressing, is a list.
            if prompt:
                self.contents.user_says(prompt["id"], seconds(prompt["timestamp"]), self._typed(prompt))
            self.contents.agent_says(row["content"])

    def _typed(self, prompt: Row) -> str:
        """The user's own words. `displayContent` has them if something else was sent, as for a command or a file."""
        text = _first_text(prompt.get("displayContent") or prompt["content"])
        if text != _first_text(prompt["content"]):
            last_said = [message.text for message in self.contents.messages[-1:]]
            if text.startswith("/") or text in last_said:  # A turn that a hook forces shows the last prompt again.
                return ""
        if text.startswith(_PROGRAMS_TEXTS):
            return ""
        return text


def _first_text(content: str | list[Row]) -> str:
    """A row's first part, without context. The other parts are files and what hooks have added."""
    if not isinstance(content, str):
        if any("functionResponse" in part for part in content):
            return ""
        content = content[0].get("text", "")
    return _CONTEXT.sub("", content).strip()
