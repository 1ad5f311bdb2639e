"""Invented conversations, stored as Hermes and opencode store theirs. A known id makes a conversation go on."""

import json
import sqlite3
from contextlib import closing, contextmanager

TIME = 1_750_000_000

_HERMES = """
CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, source TEXT NOT NULL, model_config TEXT,
    parent_session_id TEXT, started_at REAL NOT NULL, end_reason TEXT, cwd TEXT);
CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL,
    role TEXT NOT NULL, content TEXT, timestamp REAL NOT NULL, observed INTEGER DEFAULT 0,
    active INTEGER NOT NULL DEFAULT 1, api_content TEXT, display_kind TEXT);
CREATE INDEX IF NOT EXISTS idx_messages_session ON messages(session_id, timestamp);
"""
_OPENCODE = """
CREATE TABLE IF NOT EXISTS session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT NOT NULL,
    time_updated INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id TEXT NOT NULL, time_created INTEGER NOT NULL,
    data TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id TEXT NOT NULL, session_id TEXT NOT NULL,
    data TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS message_session_time_created_id_idx ON message (session_id, time_created, id);
CREATE INDEX IF NOT EXISTS part_message_id_id_idx ON part (message_id, id);
CREATE INDEX IF NOT EXISTS part_session_idx ON part (session_id);
"""


@contextmanager
def writing(path, schema=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; {schema}")
        yield database


def insert(database, table, verb="INSERT", **row):
    marks = ", ".join("?" * len(row))
    database.execute(f"{verb} INTO {table} ({', '.join(row)}) VALUES ({marks})", list(row.values()))


def hermes_conversation(path, folder, session_id, turns, time=TIME, source="cli", tool_output="", **columns):
    """`turns` are pairs of the user's text and the agent's reply. `columns` are further ones of the session."""
    with writing(path, _HERMES) as database:
        cwd = folder and str(folder)
        insert(
            database, "sessions", "INSERT OR IGNORE", id=session_id, source=source, started_at=time, cwd=cwd, **columns
        )
        for number, (said, reply) in enumerate(turns):
            for role, text in (("user", said), ("tool", tool_output), ("assistant", reply)):
                if text:
                    insert(
                        database, "messages", session_id=session_id, role=role, content=text, timestamp=time + number
                    )


def opencode_conversation(path, folder, session_id, turns, time=TIME, parent=None, tool_output=""):
    """`turns` are pairs of the user's text and the agent's reply. In place of a text, there may be a list of parts."""
    with writing(path, _OPENCODE) as database:
        now = int(time * 1000)
        session = {"id": session_id, "parent_id": parent, "directory": str(folder), "time_updated": now}
        insert(database, "session", "REPLACE", **session)
        (count,) = database.execute("SELECT count(*) FROM message WHERE session_id = ?", (session_id,)).fetchone()
        for turn in turns:
            for role, parts in zip(("user", "assistant"), turn, strict=True):
                count += 1
                key = f"msg_{session_id}_{count:06}"
                data = json.dumps({"role": role, "time": {"created": now + count}})
                insert(database, "message", id=key, session_id=session_id, time_created=now + count, data=data)
                if isinstance(parts, str):
                    parts = [{"type": "text", "text": parts}]
                if role == "assistant" and tool_output:
                    parts = [{"type": "tool", "tool": "read", "state": {"output": tool_output}}, *parts]
                for number, part in enumerate(parts):
                    data = json.dumps(part)
                    insert(database, "part", id=f"{key}_{number:03}", message_id=key, session_id=session_id, data=data)
