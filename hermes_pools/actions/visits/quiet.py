"""Knowing cheaply that a hook has nothing to give. Every tool call asks, so this imports next to nothing."""

import os
from contextlib import suppress
from pathlib import Path

from ...base.errors import PoolsError
from ...base.file_times import signature, touch
from ...base.files import file_names, read_bytes, write_bytes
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


class BriefedFolder:
    """The folder whose facts a conversation was last given. There is a file only once it has left its first one."""

    def __init__(self, home: Path, conversation: str, first_folder: Path) -> None:
        self._path = records_folder(home) / f"{digest(conversation)}.folder"
        self._digest = digest(str(first_folder)).encode()
        with suppress(PoolsError):
            self._digest = read_bytes(self._path) or self._digest

    def is_at(self, folder: Path) -> bool:
        return self._digest == digest(str(folder)).encode()

    def put(self, folder: Path) -> None:
        with suppress(PoolsError):
            write_bytes(self._path, digest(str(folder)).encode(), durable=False)
