"""Codex's conversations: `sessions/Y/M/D/rollout-TIME-ID.jsonl`, and the same in `archived_sessions`.

Only the events that Codex shows are read. What it sends to the model also has AGENTS.md, skills and hooks' texts.
"""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from .files import FileFormat, checked_folder, seconds, take_rows
from .transcript import Contents, Row, Transcript, rows

_ID_CHARS = 36
_PERSONS_SOURCES = ("cli", "exec", "vscode")
_OTHER_ROWS = re.compile(
    "response_item|compacted|world_state|token_usage_record|dynamic_tools_updated|retained_context"
    "|security_risk_score|realtime_item|inter_agent_communication(_metadata)?"
)
# An editor puts the open files and the selection before this heading.
_REQUEST_HEADING = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
# What /init and a form send is stored as if it had been typed.
_PROGRAMS_TEXTS = ("Generate a file named AGENTS.md that serves as", "<send_user_message_question_reply>")


def transcripts(place: Path) -> Iterator[Transcript]:
    patterns = ["sessions/*/*/*/rollout-*.jsonl", "archived_sessions/rollout-*.jsonl"]
    return FileFormat(patterns, _folder, _read, _ID_CHARS).listed(place)


def _folder(path: Path) -> str:
    session = next(rows(path, Contents()), {})["payload"]
    if session.get("source", "cli") in _PERSONS_SOURCES and session.get("thread_source") in (None, "user"):
        return checked_folder(session["cwd"])
    return ""


def _read(path: Path) -> Contents:
    reader = _Reader()
    return take_rows(path, reader.contents, reader.take)


class _Reader:
    def __init__(self) -> None:
        self.contents = Contents()
        self.thread = ""
        self.folder = ""
        self.turn = ""

    def take(self, row: Row) -> None:
        if row["type"] == "session_meta":
            if not self.thread:  # A fork may go on with a copy of its parent's.
                self.thread = row["payload"]["id"]
            self.folder = row["payload"]["cwd"]
        elif row["type"] == "turn_context":
            self.folder = row["payload"]["cwd"]
        elif row["type"] == "event_msg":
            self._take_event(row["payload"], row["timestamp"])
        elif not _OTHER_ROWS.fullmatch(row["type"]):
            self.contents.skipped += 1

    def _take_event(self, event: Row, timestamp: str) -> None:
        self.turn = str(event.get("turn_id", self.turn))
        if self.turn.startswith("external-import"):  # Another agent's conversation, with its tools' output as prose.
            return
        if event["type"] == "item_completed":
            item = event["item"]
            if event.get("thread_id", self.thread) != self.thread:  # A review's subagent writes here too.
                return
            if item["type"] == "UserMessage":
                self._user_says(item["id"], timestamp, _text(item))
            elif item["type"] == "AgentMessage":
                self.contents.agent_says(_text(item))
        elif event["type"] == "user_message":  # Older versions have this and the next.
            self._user_says(self._id_for(event["message"]), timestamp, event["message"])
        elif event["type"] == "agent_message":
            self.contents.agent_says(event["message"])

    def _user_says(self, message_id: str, timestamp: str, text: str) -> None:
        if not text.startswith(_PROGRAMS_TEXTS):
            folder = checked_folder(self.folder)
            self.contents.user_says(message_id, seconds(timestamp), _REQUEST_HEADING.split(text)[-1])
            self.contents.folders.add(folder)

    def _id_for(self, text: str) -> str:
        """An id for a message that has none. It leaves out the time, which a fork changes."""
        previous = [message.id for message in self.contents.messages[-1:]]
        return hashlib.sha256(ascii([self.folder, self.turn, previous, text]).encode()).hexdigest()[:32]


def _text(item: Row) -> str:
    return "\n".join(part["text"] for part in item["content"] if part["type"] in ("text", "Text"))
