"""Knowing cheaply that no fact in a folder has `paths`. Every tool call asks, so this imports next to nothing."""

import os
from pathlib import Path

from ...base.file_times import signature, touch
from ...base.files import file_names
from ...base.text import digest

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
