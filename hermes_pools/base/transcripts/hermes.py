"""Hermes' conversations, in state.db.

Hermes stores much with the role "user" that nobody has typed. It marks some of that in columns. Nearly all the rest
is in square brackets, or follows a heading in them.
"""

import os
import re
import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .tables import as_text, as_time, contents_of, json_object, listed, message_id, one_row, optional_columns
from .transcript import Contents, Row, Transcript

_LOCAL_SOURCES = {"cli", "oneshot", "tui", "desktop", "acp"}
_UNATTENDED_SOURCES = {"cron", "subagent", "batch", "curator", "kanban", "tool", "bot_room"}
_KANBAN_PROMPT = "work kanban task "  # Before 0.22, only this tells a worker's session from a person's.
_LIST_OF_PARTS = "\0json:"

# Where something of Hermes' begins, whose end cannot be told. A link, or a tag such as "[bug]", is the user's.
_ADDITION = re.compile(
    r"^(\[(?![^\]\n]{1,200}\]\()(/|[A-Z][\w-]*[ :]|screenshot\])"
    r"|--- (Attached Context|Context Warnings) ---|<memory-context>)",
    re.MULTILINE,
)
# The notes that end with their bracket, and that the user's words follow.
_LEADING_NOTES = re.compile(
    r"(\[(Replying to|Triggering message|The user (sent|attached) an image|If you need a closer look|User attached"
    r"|Note: |System note: |Voice input|OUT-OF-BAND USER)((?!\n\[).)*\]\s+)+",
    re.DOTALL,
)
_PROMPTS_WITHOUT_BRACKETS = re.compile(
    r"Continue from the compressed conversation context|You've reached the maximum number of tool-calling"
    r"|You just executed tool calls but|Your previous turn indicated a tool call|Set up the '.*\(automation blueprint"
)
_REASONING = re.compile(r"<(think|thinking|thought|reasoning\w*)>.*?(</\1>|\Z)", re.DOTALL | re.IGNORECASE)


class _Session(NamedTuple):
    id: str
    parent: str
    sources: set[str]  # Where it began, and where it was last continued.
    folder: str
    settings: Row
    end_reason: str
    started: float


def transcripts(place: Path) -> Iterator[Transcript]:
    return listed(place, partial(_list, place))


def _list(place: Path, database: sqlite3.Connection) -> list[Transcript]:
    sessions = _sessions(database)
    found = []
    totals = database.execute("SELECT session_id, max(timestamp), count(*) FROM messages GROUP BY session_id")
    for session_id, latest, count in totals.fetchall():
        if lineage := _lineage(sessions, session_id):
            changed = as_time(latest) or lineage[0].started
            read = partial(contents_of, place, partial(_read, lineage))
            found.append(Transcript(session_id, changed, count, partial(_folder, lineage), read))
    return found


def _sessions(database: sqlite3.Connection) -> dict[str, _Session]:
    optional = optional_columns(
        database, "sessions", "parent_session_id", "created_source", "cwd", "model_config", "end_reason"
    )
    sessions = {}
    for started, *texts in database.execute(f"SELECT started_at, id, source, {optional} FROM sessions").fetchall():
        session_id, source, parent, first_source, folder, config, end_reason = map(as_text, texts)
        settings = json_object(config)
        folder = folder or as_text(settings.get("cwd"))  # Where an editor's session has it.
        sources = {source, first_source or source}
        sessions[session_id] = _Session(session_id, parent, sources, folder, settings, end_reason, as_time(started))
    return sessions


def _lineage(sessions: dict[str, _Session], session_id: str) -> list[_Session]:
    """The session, and then those that it carries on after a compaction or a branch. Empty if it is no person's."""
    lineage: list[_Session] = []
    session = sessions.get(session_id)
    while session and session not in lineage:
        if session.sources & _UNATTENDED_SOURCES or "_delegate_from" in session.settings:
            return []
        lineage.append(session)
        parent = sessions.get(session.parent)
        if not parent:
            break
        if parent.end_reason not in ("compression", "branched") and "_branched_from" not in session.settings:
            if session.sources & _LOCAL_SOURCES and "_reset_from" not in session.settings:
                return []  # A subagent that an older Hermes has left unmarked.
            break
        session = parent
    return lineage


def _folder(lineage: list[_Session]) -> str:
    if not all(session.sources <= _LOCAL_SOURCES for session in lineage):
        return ""
    for session in lineage:
        if os.path.isabs(session.folder) and "\0" not in session.folder:
            return session.folder
    return ""


def _read(lineage: list[_Session], database: sqlite3.Connection) -> Contents:
    """The first session's messages. The others are read only to know which of them are copies."""
    contents = Contents()
    ids = _MessageIds(lineage[-1].id)
    known = set()
    for session_id, role, time, text in _spoken_rows(database, lineage, contents):
        is_own = session_id == lineage[0].id
        if role == "assistant":
            prose = _prose(text)
            ids.agent_says(prose)
            if is_own:
                contents.agent_says(prose)
            continue
        if text.startswith(_KANBAN_PROMPT):
            return Contents()
        typed = _typed(text)
        if not typed:
            continue
        key = ids.user_says(typed)
        if is_own and key not in known:
            known.add(key)
            contents.user_says(key, time, typed)
    return contents


def _spoken_rows(
    database: sqlite3.Connection, lineage: list[_Session], contents: Contents
) -> Iterator[tuple[str, str, float, str]]:
    """The session, role, time and text of each row of the user's or the agent's, also if it was compacted or undone."""
    keys = []
    for session in lineage:
        statement = "SELECT id, session_id FROM messages WHERE session_id = ? AND role IN ('user', 'assistant')"
        keys += database.execute(f"{statement} AND typeof(id) = 'integer'", (session.id,)).fetchall()
    marks = optional_columns(database, "messages", "display_kind", "observed", "_compressed_summary")
    for key, session_id in sorted(keys):
        row = one_row(database, f"SELECT role, timestamp, content, {marks} FROM messages WHERE id = ?", key)
        role, timestamp, content, kind, is_overheard, is_summary = row or [None] * 6
        text = _text(content)
        time = as_time(timestamp) or lineage[0].started
        if row is None or text is None or not time:
            if session_id == lineage[0].id:
                contents.skipped += 1
        elif not is_overheard and not is_summary and kind in (None, "", "steer"):
            yield session_id, role, time, text


def _text(content: object) -> str | None:
    """The text of a row, or None if it cannot be understood. Of a list of parts, only the first is the speaker's."""
    if content is None:
        return ""
    if not isinstance(content, str):
        return None
    if not content.startswith(_LIST_OF_PARTS):
        return content
    match json_object(f'{{"parts": {content.removeprefix(_LIST_OF_PARTS)}}}'):
        case {"parts": [{"type": "text", "text": str(text)}, *_]}:
            return as_text(text)
        case {"parts": list()}:
            return ""
    return None


def _typed(text: str) -> str:
    """What the user has typed of a row's text."""
    text = text.strip()
    if notes := _LEADING_NOTES.match(text):
        text = text[notes.end() :]
        if "]\n\n" in text:  # A quotation may have brackets of its own, and end only here.
            return ""
    if "\n[New message]\n" in text or _PROMPTS_WITHOUT_BRACKETS.match(text):
        return ""
    return _ADDITION.split(text, maxsplit=1)[0].strip()


def _prose(text: str) -> str:
    """What the agent has shown the user of a row's text. A summary may have the agent's role too."""
    text = _REASONING.sub("", text).strip()
    if _ADDITION.match(text):
        return ""
    return text


class _MessageIds:
    """Gives ids to the messages of one conversation, in its order.

    Hermes 0.19 copies a message with a new row id and a new time, so a copy is known only by its words. The same
    words, such as "yes", are a new message if they answer something new. The opening message and the latest one never
    are, because a compaction and /retry repeat them after a new reply.
    """

    def __init__(self, conversation: str) -> None:
        self._conversation = conversation
        self._latest_ids: dict[str, str] = {}  # By text.
        self._answers: dict[tuple[str, str], str] = {}  # By text and the reply before it.
        self._replies: set[str] = set()
        self._reply = ""
        self._reply_is_new = False
        self._previous = ""

    def agent_says(self, prose: str) -> None:
        if prose:
            self._reply = message_id(prose)
            self._reply_is_new = self._reply not in self._replies
            self._replies.add(self._reply)

    def user_says(self, text: str) -> str:
        words = message_id(self._conversation, text)
        opening = next(iter(self._latest_ids), "")
        if words not in self._latest_ids:
            self._latest_ids[words] = words
        elif self._reply_is_new and words not in (opening, self._previous):
            self._latest_ids[words] = message_id(words, self._reply)
        self._previous = words
        self._reply_is_new = False
        return self._answers.setdefault((words, self._reply), self._latest_ids[words])
