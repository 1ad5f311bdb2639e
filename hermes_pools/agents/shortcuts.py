"""What a hook can tell without loading the pools. It runs on every tool call, so this imports next to nothing."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..base.agents import is_claude_slug
from ..base.databases import read_only
from ..base.errors import PoolsError
from ..base.file_times import CLOCK_TICK_SECONDS, Signature, signature
from ..base.files import file_names, read_bytes, remove, write_bytes
from ..base.state_files import PROJECT_VARIABLE, StateFiles
from ..base.strings import digest
from ..pools.search.cues import cues_in_output, cues_of_command
from ..session.touched_paths import fixed_parts


def _state(path: str) -> Signature | None:
    """The file's signature. An empty SQLite log counts as no file, since merely reading a database leaves one."""
    found = signature(path)
    if found and path.endswith("-wal") and found[2] == 0:
        return None
    return found


class CuesToCome(NamedTuple):
    """An archive's index file, and what a conversation has had of it."""

    file: str
    state: str  # The file's signature when it was read. Empty if it is not that of the archive.
    spent: list[int]  # The positions of the entries that cannot come any more.

    def match(self, command: str, failure: str) -> bool:
        with read_only(Path(self.file)) as database:
            found = [*cues_of_command(database, command), *cues_in_output(database, failure)]
        return any(position not in self.spent for position, _ in found)


class NothingToGive:
    """A cache that can only say that an event brings nothing. In any doubt, the pools are asked.

    It has the fixed parts of the patterns that are still to come in one conversation, where each archive's index
    is, and the state of each file that decides those.
    """

    def __init__(self, files: StateFiles, conversation: str, folder: Path) -> None:
        self._files = files
        self._began = time.time()
        self.folder = Path(os.path.realpath(folder))
        self._path = files.hooks / f"{digest(conversation)}.quiet"  # One for all the conversation's folders.
        self._place = [str(self.folder), os.environ.get(PROJECT_VARIABLE, "")]

    def _spelling(self, path: Path) -> str | None:
        """What a pattern may match of the path. None in another worktree, which may go by its main checkout."""
        path = Path(os.path.realpath(path))
        apart = (each for each in (path, *path.parents) if not self.folder.is_relative_to(each))
        if any(os.path.isfile(each / ".git") for each in apart):
            return None
        if path.is_relative_to(self.folder):
            path = path.relative_to(self.folder)
        return path.as_posix()

    def _current(self) -> dict[str, Any] | None:
        """What is cached, unless one of the files that it rests on has changed."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            cached: dict[str, Any] = json.loads(self._path.read_bytes())
            files = [*cached["files"], *(table[:2] for table in cached["cues"])]
            if cached["place"] == self._place and all(repr(_state(path)) == was for path, was in files):
                return cached
        return None

    def holds_for(self, message: str, command: str, failure: str, paths: Sequence[Path]) -> bool:
        """Whether an event with these parts surely brings nothing."""
        if not (message or paths) or not file_names(self._files.archives, ".json"):
            return True
        with suppress(OSError, ValueError, LookupError, TypeError, sqlite3.DatabaseError):
            cached, spellings = self._current(), list(map(self._spelling, paths))
            if cached is None or None in spellings:
                return False
            tables = [CuesToCome(*each) for each in cached["cues"]]
            if message:
                return not tables
            if command and any(table.match(command, failure) for table in tables):
                return False
            text = "/".join(["", *cached["above"], *filter(None, spellings), ""])
            return not any(all(part in text for part in parts) for parts in cached["patterns"])
        return False

    def spent(self, file: str) -> list[int]:
        """The spent positions on record for this index file, unless anything has changed since."""
        with suppress(LookupError, TypeError):
            tables = [CuesToCome(*each) for each in (self._current() or {})["cues"]]
            return [position for table in tables if table.file == file for position in table.spent]
        return []

    def put(
        self, patterns: Iterable[str], cues: Sequence[CuesToCome], above: Iterable[str], deciding: Iterable[Path]
    ) -> None:
        """`above` has the folder's own path from the root of each project that it lies in."""
        states = {path: _state(path) for path in map(str, deciding)}
        # File times move in ticks. A file that changed in this run's tick or since may differ from what we have read.
        is_settled = all(state[1] / 1e9 < self._began - CLOCK_TICK_SECONDS for state in states.values() if state)
        cached = {
            "place": self._place,
            "files": [(path, repr(state)) for path, state in states.items()],
            "above": list(above),
            "cues": cues,
            "patterns": [fixed_parts(pattern) for pattern in patterns if not pattern.startswith("!")],
        }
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
