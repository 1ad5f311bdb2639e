"""Claude Code's conversations: `SLUG/ID.jsonl`. Those of its subagents lie deeper."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from .files import FileFormat, checked_folder, seconds, take_rows
from .transcript import Contents, Row, Transcript, rows

_START_ROWS = 100
_NOT_SPOKEN = ("isSidechain", "isMeta", "isCompactSummary", "isVisibleInTranscriptOnly")
# Older versions give no source, and `sdk` is `claude -p` or an editor.
_PERSONS_SOURCES = (None, "typed", "queued", "sdk")
_INSERTED = re.compile(r'<(system-reminder|pasted_content id="\w+")>.*?(</\1>|\Z)', re.DOTALL)
# Commands, their output and an editor's context have no mark but a tag, such as <bash-stdout> or <ide_selection>.
_PROGRAMS_TEXT = re.compile(r"\s*(<[a-z]+[-_][\w-]+[ >]|\[Request interrupted)")


def transcripts(place: Path) -> Iterator[Transcript]:
    return FileFormat(["*/*.jsonl"], _folder, _read).listed(place)


def _folder(path: Path) -> str:
    for row in islice(rows(path, Contents()), _START_ROWS):
        if row.get("isSidechain"):
            return ""
        if "cwd" in row:
            return checked_folder(row["cwd"])
    return ""


def _read(path: Path) -> Contents:
    contents = Contents()
    return take_rows(path, contents, partial(_take, contents))


def _take(contents: Contents, row: Row) -> None:
    kind = row["type"]
    if any(row.get(mark) for mark in _NOT_SPOKEN):
        return
    if kind == "assistant":
        if row["message"].get("model") != "<synthetic>":
            contents.agent_says("\n".join(_texts(row["message"]["content"])))
    elif kind == "attachment" and row["attachment"]["type"] == "environment":
        # A fork gives its own folder to each row that it copies. Only this one still says where they were written.
        written_in = row["attachment"]["snapshot"]["workingDirectory"]
        if written_in != row["cwd"]:
            contents.folders.add(checked_folder(written_in))
    elif kind in ("user", "attachment"):
        if text := _typed(row):
            folder = checked_folder(row["cwd"])
            contents.user_says(row["uuid"], seconds(row["timestamp"]), text)
            contents.folders.add(folder)
    elif "uuid" in row and kind not in ("system", "progress"):  # A row without one is a note, such as the title.
        contents.skipped += 1


def _typed(row: Row) -> str:
    """The user's own words in a row: a prompt, one sent while the agent worked, or the reason for a refusal."""
    if row["type"] == "attachment":
        queued = row["attachment"]
        if queued["type"] == "queued_command" and queued.get("commandMode") == "prompt" and _is_persons(queued):
            return _own_words(queued["prompt"])
        return ""
    if row.get("feedbackTyped"):
        return _own_words(row["userFeedback"])
    if _is_persons(row):
        return _own_words(row["message"]["content"])
    return ""


def _is_persons(prompt: Row) -> bool:
    origin = prompt.get("origin") or {"kind": "human"}
    if origin["kind"] != "human" or prompt.get("isMeta") or prompt.get("rowSource") in ("harness", "hook"):
        return False
    return prompt.get("promptSource") in _PERSONS_SOURCES


def _own_words(content: str | list[Row]) -> str:
    texts = [_INSERTED.sub("", text) for text in _texts(content)]
    return "\n".join(text for text in texts if not _PROGRAMS_TEXT.match(text)).strip()


def _texts(content: str | list[Row]) -> list[str]:
    if isinstance(content, str):
        return [content]
    if any(block["type"] == "tool_result" for block in content):  # A text beside it is a tool's or a hook's.
        return []
    return [block["text"] for block in content if block["type"] == "text"]
