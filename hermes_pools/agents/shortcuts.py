"""Telling, without loading the pools, that a message or a finished tool call brings no fact."""

import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..base.databases import read_only
from ..base.files import file_names
from ..base.programs import Runs
from ..base.state_files import StateFiles
from ..base.strings import digest
from ..pools.path_parts import fixed_parts
from ..pools.search.cues import cues_in_output, cues_of_command
from .hook_files import FolderCache, file_state


class CuesToCome(NamedTuple):
    """An archive's index file, and what a conversation has had of it."""

    file: str
    state: str  # The file's signature when it was read. Empty if it is not that of the archive.
    spent: list[int]  # The positions of the entries that cannot come any more.

    def match(self, runs: Runs, failure: str) -> bool:
        with read_only(Path(self.file)) as database:
            found = [*cues_of_command(database, runs), *cues_in_output(database, failure)]
        return any(position not in self.spent for position, _ in found)

    def may_bring(self, message: str) -> bool:
        from ..pools.search.ranking import TermIndex  # Most events are tool calls, which need none of this.
        from ..pools.search.scoring import ENOUGH, scores

        with read_only(Path(self.file)) as database:
            return any(score >= ENOUGH for score, _ in scores(TermIndex(database), message))


class NothingToGive:
    """A cache that can only say that an event brings nothing. In any doubt, the pools are asked.

    It has the fixed parts of the patterns that are still to come in one conversation, where each archive's index
    is, and the state of each file that decides those.
    """

    def __init__(self, files: StateFiles, conversation: str, folder: Path) -> None:
        self._files = files
        self._cache = FolderCache(files.hooks / f"{digest(conversation)}.quiet", folder)  # One for all its folders.
        self.folder = self._cache.folder

    def _spelling(self, path: Path) -> str | None:
        """What a pattern may match of the path. None in another worktree, which may go by its main checkout."""
        path = Path(os.path.realpath(path))
        apart = (each for each in (path, *path.parents) if not self.folder.is_relative_to(each))
        if any(os.path.isfile(each / ".git") for each in apart):
            return None
        if path.is_relative_to(self.folder):
            path = path.relative_to(self.folder)
        return path.as_posix()

    def current(self) -> dict[str, Any] | None:
        """What is cached, unless one of the files that it rests on has changed."""
        cached = self._cache.get()
        if cached and all(repr(file_state(file)) == was for file, was, _ in cached["cues"]):
            return cached
        return None

    def holds_for(self, message: str, runs: Runs, failure: str, paths: Sequence[Path]) -> bool:
        """Whether an event with these parts surely brings nothing."""
        if not (message or paths) or not file_names(self._files.archives, ".json"):
            return True
        with suppress(OSError, ValueError, LookupError, TypeError, sqlite3.DatabaseError):
            cached, spellings = self.current(), list(map(self._spelling, paths))
            if cached is None or None in spellings:
                return False
            tables = [CuesToCome(*each) for each in cached["cues"]]
            if message:
                return not any(table.may_bring(message) for table in tables)
            if runs.by_program and any(table.match(runs, failure) for table in tables):
                return False
            text = "/".join(["", *cached["above"], *filter(None, spellings), ""])
            return not any(all(part in text for part in parts) for parts in cached["patterns"])
        return False

    def spent(self, file: str) -> list[int]:
        """The spent positions on record for this index file, unless anything has changed since."""
        with suppress(ValueError, LookupError, TypeError):
            tables = [CuesToCome(*each) for each in (self.current() or {})["cues"]]
            return [position for table in tables if table.file == file for position in table.spent]
        return []

    def put(
        self, patterns: Iterable[str], cues: Sequence[CuesToCome], above: Iterable[str], deciding: Iterable[Path]
    ) -> None:
        """`above` has the folder's own path from the root of each project that it lies in."""
        parts = [fixed_parts(pattern) for pattern in patterns if not pattern.startswith("!")]
        self._cache.put({"above": list(above), "cues": cues, "patterns": parts}, deciding)
