"""What one run of the hook leaves for the next: a session's folder, and what was worked out for that folder.

The hook runs on every tool call, so this imports next to nothing.
"""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..base.agents import is_claude_slug
from ..base.errors import PoolsError
from ..base.file_times import CLOCK_TICK_SECONDS, Signature, signature
from ..base.files import read_bytes, remove, write_bytes
from ..base.state_files import PROJECT_VARIABLE, StateFiles
from ..base.strings import digest


def file_state(path: str) -> Signature | None:
    """The file's signature. An empty SQLite log counts as no file, since merely reading a database leaves one."""
    found = signature(path)
    if found and path.endswith("-wal") and found[2] == 0:
        return None
    return found


class FolderCache:
    """Values that hold for one folder for as long as none of the files that they rest on has changed."""

    def __init__(self, path: Path, folder: Path) -> None:
        self.folder = Path(os.path.realpath(folder))
        self._path = path
        self._began = time.time()
        self._place = [str(self.folder), os.environ.get(PROJECT_VARIABLE, "")]

    def get(self) -> dict[str, Any] | None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            cached: dict[str, Any] = json.loads(self._path.read_bytes())
            if cached["place"] == self._place and all(repr(file_state(path)) == was for path, was in cached["files"]):
                return cached
        return None

    def put(self, values: dict[str, object], deciding: Iterable[Path]) -> None:
        states = {path: file_state(path) for path in map(str, deciding)}
        # File times move in ticks. A file that changed in this run's tick or since may differ from what we have read.
        is_settled = all(state[1] / 1e9 < self._began - CLOCK_TICK_SECONDS for state in states.values() if state)
        cached = {"place": self._place, "files": [(path, repr(state)) for path, state in states.items()], **values}
        with suppress(PoolsError):
            remove(self._path)  # If the new one cannot be written, the old one must not stay.
            if is_settled:
                write_bytes(self._path, json.dumps(cached).encode(), durable=False)


class KnownFolder:
    """The folder in which the user last had a session. No agent's /cd fires an event, so a file remembers it."""

    def __init__(self, files: StateFiles, session: str) -> None:
        self._path = files.hooks / f"{digest(session)}.folder"
        self.last: Path | None = None
        with suppress(PoolsError):
            if stored := read_bytes(self._path):
                self.last = Path(os.fsdecode(stored))

    def put(self, folder: Path) -> None:
        with suppress(PoolsError):
            write_bytes(self._path, bytes(folder), durable=False)


def claude_folder(started_in: Path, last: Path, cwd: Path, transcript: str) -> Path | None:
    """Where a session of Claude Code is. `cwd` also follows the model's `cd`, which must not change the project.

    Only the user's /cd moves the transcript, to a folder that is named after the new one.
    """
    if not transcript:
        return last
    for folder in (last, started_in, cwd, *cwd.parents):
        if is_claude_slug(Path(transcript).parent.name, folder):
            return folder
    if last == started_in and cwd.is_relative_to(last):
        return last
    return None


def codex_start_folder(transcript: str) -> Path | None:
    """The folder that a session of Codex was started in, which the first row of its transcript has."""
    with suppress(OSError, ValueError, LookupError, TypeError), open(transcript, "rb") as file:
        return Path(json.loads(file.readline())["payload"]["cwd"])
    return None
