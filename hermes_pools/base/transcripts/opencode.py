"""opencode's conversations, in opencode.db. Only the tables `session`, `message` and `part` are read."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..errors import Unreadable
from ..files import read_text
from .tables import as_text, as_time, contents_of, json_object, listed, message_id, one_row
from .transcript import Contents, Row, Transcript

_MILLISECONDS = 1000
_QUOTED_ARGUMENT = re.compile(r'"((?:\\"|[^"])*+)"')  # How `opencode run` stores an argument that has spaces.
# What opencode leaves unmarked: an editor's attachment, a picture that a compaction has dropped, /init, and a skill.
_NOT_TYPED = re.compile(
    r"\A\[(/|\w+:/).*\]\n|\A\[Attached \S+/|\ACreate or update `AGENTS.md` for this repository\.\n"
    r"|\APlease analyze this codebase and create an AGENTS\.md|\nBase directory for this skill: "
)
_FRONT_MATTER = re.compile(r"\A---\n.*?^---$", re.DOTALL | re.MULTILINE)
_TEMPLATE = re.compile(r'"template"\s*:\s*("(?:\\.|[^"\\])*+")')
# This only recognises a template's shell snippet. Without the brackets, Hermes' plugin scan takes it for one.
_PLACEHOLDER = re.compile(r"\$ARGUMENTS|\$\d+|\{(?:file|env):[^{}]+\}|[!]`[^`]+`")


def transcripts(place: Path) -> Iterator[Transcript]:
    return listed(place, partial(_list, place))


def _list(place: Path, database: sqlite3.Connection) -> list[Transcript]:
    sessions = database.execute(
        "SELECT id, directory, time_updated, (SELECT count(*) FROM part WHERE session_id = session.id)"
        " FROM session WHERE parent_id IS NULL AND typeof(id) = 'text'"  # A subagent's session has a parent.
    )
    found = []
    for session_id, directory, updated, parts in sessions.fetchall():
        read = partial(contents_of, place, partial(_read, session_id, _folder(directory)))
        found.append(Transcript(session_id, as_time(updated, _MILLISECONDS), parts, partial(_folder, directory), read))
    return found


def _folder(directory: object) -> str:
    folder = as_text(directory)
    if folder.startswith("/") and "\0" not in folder:
        return folder
    return ""


def _read(session_id: str, folder: str, database: sqlite3.Connection) -> Contents:
    contents = Contents()
    commands = _commands(folder)
    latest = ""
    repeatable = ""
    keys = database.execute("SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id", (session_id,))
    for (key,) in keys.fetchall():
        match _data(database, "message", key):
            case {"role": "assistant", "summary": True}:
                repeatable = latest  # After a compaction, opencode may send it again as a new message.
            case {"role": "assistant"}:
                contents.agent_says("\n".join(_texts(database, key, contents)))
                repeatable = ""
            case {"role": "user", "time": {"created": created}} if time := as_time(created, _MILLISECONDS):
                text = _typed(_texts(database, key, contents), commands)
                if text and text != repeatable:
                    latest = text
                    # A fork gives its copy another key, and keeps the time.
                    contents.user_says(message_id(created, text), time, text)
            case _:
                contents.skipped += 1
    return contents


def _templates(place: Path) -> Iterator[str]:
    """Those of the commands in one folder of settings. A command is a Markdown file, or a key in opencode.json."""
    with suppress(OSError):
        for path in place.glob("command*/**/*.md"):
            with suppress(Unreadable):
                yield _FRONT_MATTER.sub("", read_text(path) or "")
    yield from _templates_in_json(place)


def _templates_in_json(place: Path) -> Iterator[str]:
    for name in ("opencode.json", "opencode.jsonc"):
        with suppress(Unreadable, ValueError):
            yield from map(json.loads, _TEMPLATE.findall(read_text(place / name) or ""))


def _commands(folder: str) -> list[list[str]]:
    """The fixed pieces of text of each command that the user has written, for this folder or for all."""
    templates = list(_templates(Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"))
    if folder:
        for each in (Path(folder), *Path(folder).parents):
            templates += [*_templates_in_json(each), *_templates(each / ".opencode")]
    commands = [[piece.strip() for piece in _PLACEHOLDER.split(template)] for template in templates]
    return [pieces for pieces in commands if any(pieces)]


def _typed(texts: list[str], commands: list[list[str]]) -> str:
    """What the user has typed of a message. A command's expansion is stored as if it had been typed."""
    text = "\n".join(each for each in texts if not _NOT_TYPED.search(each))
    for pieces in commands:
        if text.startswith(pieces[0]) and all(piece in text for piece in pieces):
            return ""
    if quoted := _QUOTED_ARGUMENT.fullmatch(text):
        return quoted[1].replace('\\"', '"')
    return text


def _texts(database: sqlite3.Connection, message_key: object, contents: Contents) -> list[str]:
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
    return texts


def _data(database: sqlite3.Connection, table: str, key: object) -> Row:
    row = one_row(database, f"SELECT data FROM {table} WHERE id = ?", key)
    if row is None:
        return {}
    return json_object(row[0])
