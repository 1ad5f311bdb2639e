"""Knowing cheaply that a hook has nothing to give. Every tool call asks, so this imports next to nothing."""

import os
from contextlib import suppress
from pathlib import Path

from ..base.agents import is_claude_slug
from ..base.errors import PoolsError
from ..base.file_times import signature, touch
from ..base.files import file_names, read_bytes, write_bytes
from ..base.strings import digest

# These repeat a few paths of Profile, which cannot be imported without pydantic. A test holds them together.
_MACHINE = "plugin-data/hermes-pools"
_ARCHIVES = "memories/projects/archive"


def records_folder(home: Path) -> Path:
    return home / _MACHINE / "hooks"


class QuietMark:
    """An empty file whose name stands for a session's folder and for all that could give it such a fact."""

    def __init__(self, home: Path, session: str, folder: Path) -> None:
        self._archives = [home / _ARCHIVES / name for name in file_names(home / _ARCHIVES, ".json")]
        deciding = [*self._archives, home / "config.yaml", home / _MACHINE / "bindings"]
        name = digest(session, str(folder), *(str(signature(path)) for path in deciding))
        self._path = records_folder(home) / f"{name}.quiet"

    def holds(self) -> bool:
        return not self._archives or os.path.exists(self._path)

    def put(self) -> None:
        touch(self._path)


class ClaudeFolder:
    """Where a session of Claude Code is. Its /cd fires no event, so a file remembers where it was last seen."""

    def __init__(self, home: Path, session: str, started_in: Path) -> None:
        self._path = records_folder(home) / f"{digest(session)}.folder"
        self._started_in = self.last = started_in
        with suppress(PoolsError):
            self.last = Path(os.fsdecode(read_bytes(self._path) or bytes(started_in)))

    def now(self, cwd: Path, transcript: str) -> Path | None:
        """`cwd` also follows the model's `cd`, which must not bring another project's facts.

        Only the user's /cd moves the transcript, to a folder that is named after the new one.
        """
        if not transcript:
            return self.last
        for folder in (self.last, self._started_in, cwd, *cwd.parents):
            if is_claude_slug(Path(transcript).parent.name, folder):
                return folder
        is_where_it_started = self.last == self._started_in and cwd.is_relative_to(self.last)
        return self.last if is_where_it_started else None

    def put(self, folder: Path) -> None:
        with suppress(PoolsError):
            write_bytes(self._path, bytes(folder), durable=False)
