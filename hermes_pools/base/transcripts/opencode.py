"""opencode's conversations, in opencode.db. Only the tables `session`, `message` and `part` are read."""

import re
import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .tables import as_text, as_time, contents_of, json_object, listed, message_id, one_row
from .transcript import Contents, Row, Transcript

_MILLISECONDS = 1000
_QUOTED_ARGUMENT = re.compile(r'"((?:\\"|[^"])*+)"')  # How `opencode run` stores an argument that has spaces.


def transcripts(place: Path) -> Iterator[Transcript]:
    return listed(place, partial(_list, place))


def _list(place: Path, database: sqlite3.Connection) -> list[Transcript]:
    sessions = database.execute(
        "SELECT id, directory, time_updated, (SELECT count(*) FROM part WHERE session_id = session.id)"
        " FROM session WHERE parent_id IS NULL AND typeof(id) = 'text'"  # A subagent's session has a parent.
    )
    found = []
    for session_id, directory, updated, parts in sessions.fetchall():
        read = partial(contents_of, place, partial(_read, session_id))
        found.append(Transcript(session_id, as_time(updated, _MILLISECONDS), parts, partial(_folder, directory), read))
    return found


def _folder(directory: object) -> str:
    folder = as_text(directory)
    if folder.startswith("/") and "\0" not in folder:
        return folder
    return ""


def _read(session_id: str, database: sqlite3.Connection) -> Contents:
    contents = Contents()
    keys = database.execute("SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id", (session_id,))
    for (key,) in keys.fetchall():
        match _data(database, "message", key):
            case {"role": "assistant", "summary": True}:
                pass
            case {"role": "assistant", **message}:
                contents.agent_says(_text(database, key, contents))
                match message:
                    case {"path": {"cwd": cwd}} if _folder(cwd):
                        contents.folders.add(_folder(cwd))
            case {"role": "user", "time": {"created": created}} if time := as_time(created, _MILLISECONDS):
                text = _text(database, key, contents)
                if quoted := _QUOTED_ARGUMENT.fullmatch(text):
                    text = quoted[1].replace('\\"', '"')
                # A fork gives its copy another key, and keeps the time.
                contents.user_says(message_id(created, text), time, text)
            case _:
                contents.skipped += 1
    return contents


def _text(database: sqlite3.Connection, message_key: object, contents: Contents) -> str:
    """A message's own words. Files, and what opencode or a plugin has added, are in other parts."""
    texts = []
    keys = database.execute("SELECT id FROM part WHERE message_id = ? ORDER BY id", (message_key,))
    for (key,) in keys.fetchall():
        match _data(database, "part", key):
            case {"type": "text", "text": str(text), **marks}:
                if not marks.get("synthetic") and not marks.get("ignored"):
                    texts.append(as_text(text))
            case {"type": str(kind)} if kind != "text":
                pass
            case _:
                contents.skipped += 1
    return "\n".join(texts)


def _data(database: sqlite3.Connection, table: str, key: object) -> Row:
    row = one_row(database, f"SELECT data FROM {table} WHERE id = ?", key)
    if row is None:
        return {}
    return json_object(row[0])
