"""Invented conversations, stored as Claude Code, Codex and Gemini CLI store theirs.

Each function takes the user's home, the project's folder, the conversation's id, pairs of what the user said and the
agent replied, and the time. It returns the file, and appends if that conversation is there already. `tool_output` is
put in each turn as a tool's result.
"""

import json
import re
import uuid
import zlib
from datetime import UTC, datetime

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC).timestamp()


def append(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def _stamp(time):
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _new_id():
    return str(uuid.uuid4())


def claude(home, folder, session, turns, time=NOON, tool_output=""):
    path = home / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(folder)) / f"{session}.jsonl"

    def row(kind, content, **more):
        where = {"isSidechain": False, "cwd": str(folder), "sessionId": session, "timestamp": _stamp(time)}
        return {"type": kind, "uuid": _new_id(), "message": {"role": kind, "content": content}, **where, **more}

    rows = [{"type": "permission-mode", "permissionMode": "default", "sessionId": session}]
    for said, reply in turns:
        rows.append(row("user", said, origin={"kind": "human"}, promptSource="typed"))
        if tool_output:
            rows.append(row("user", [{"type": "tool_result", "tool_use_id": "toolu_1", "content": tool_output}]))
        rows.append(row("assistant", [{"type": "text", "text": reply}]))
    return append(path, *rows)


def codex(home, folder, session, turns, time=NOON, tool_output=""):
    """The id is padded with zeros to the length of a real one."""
    session = session.rjust(36, "0")
    path = home / f".codex/sessions/2026/03/02/rollout-2026-03-02T12-00-00-{session}.jsonl"

    def row(kind, **payload):
        return {"timestamp": _stamp(time), "type": kind, "payload": payload}

    def item(kind, part):
        whole = {"type": kind, "id": _new_id(), "content": [part]}
        return row("event_msg", type="item_completed", thread_id=session, item=whole)

    rows = []
    if not path.exists():
        rows.append(row("session_meta", id=session, cwd=str(folder), source="cli", thread_source="user"))
    for said, reply in turns:
        rows.append(row("turn_context", cwd=str(folder)))
        rows.append(item("UserMessage", {"type": "text", "text": said}))
        if tool_output:
            rows.append(row("response_item", type="function_call_output", call_id="call_1", output=tool_output))
        rows.append(item("AgentMessage", {"type": "Text", "text": reply}))
    return append(path, *rows)


def gemini(home, folder, session, turns, time=NOON, tool_output=""):
    project = home / f".gemini/tmp/project-{zlib.crc32(bytes(folder))}"
    path = project / f"chats/session-2026-03-02T12-00-{session}.jsonl"

    def row(kind, content, **more):
        return {"id": _new_id(), "timestamp": _stamp(time), "type": kind, "content": content, **more}

    rows = []
    if not path.exists():
        rows.append({"sessionId": session, "startTime": _stamp(time), "kind": "main"})
        rows.append(row("user", [{"text": "<session_context>\nThe folder's listing.\n</session_context>"}]))
    for said, reply in turns:
        rows.append(row("user", [{"text": said}]))
        if tool_output:
            rows.append(row("gemini", "", model="scripted"))
            rows.append(row("user", [{"functionResponse": {"name": "read_file", "response": {"output": tool_output}}}]))
        rows.append(row("gemini", reply, model="scripted"))
        rows.append({"$set": {"lastUpdated": _stamp(time)}})
    append(path, *rows)
    (project / ".project_root").write_text(str(folder))
    return path


WRITERS = {"claude": claude, "codex": codex, "gemini": gemini}
