"""The `.hermes-project` file. It arrives with cloned repositories, so nothing in it is trusted."""

import json
import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from ..base.documents import load
from ..base.files import unreadable, write_bytes
from ..base.models import Typed
from ..base.state_files import MARKER
from ..pools.names import MAX_NAME_CHARS, file_name, name_fault, name_key, name_of_file, valid_name


def _name(name: str) -> str | None:
    return valid_name(name) if name.strip() else None


def _memory_file(file: str) -> str | None:
    if not file.strip():
        return None
    stem = file.strip()
    stem = stem[:-5] if stem.lower().endswith(".json") else stem
    if name_fault(stem) or file_name(stem) != f"{stem}.json":
        raise ValueError('expected a plain file name inside the pools folder, such as "my-project.json"')
    return file_name(valid_name(stem))


_Name = Annotated[str, Field(max_length=MAX_NAME_CHARS, coerce_numbers_to_str=True), AfterValidator(_name)]


class Marker(Typed):
    """A .hermes-project file. It may also be empty, which names the project after its folder."""

    name: _Name | None = None
    memory_file: Annotated[str, AfterValidator(_memory_file)] | None = Field(
        default=None, description="A plain file name inside the pools folder."
    )
    inherit: bool = Field(default=True, description="False: the projects above it in the repository do not load too.")

    @property
    def request(self) -> str:
        """What the marker asks for, in a form to compare. Empty if it leaves the choice to us."""
        return name_key(f"{self.name or ''}/{self.memory_file or ''}").removesuffix("/")

    @property
    def pool(self) -> str | None:
        return self.name or (self.memory_file and name_of_file(self.memory_file))


def read_marker(folder: Path) -> Marker:
    marker = load(folder / MARKER, Marker)
    if marker is None:
        raise unreadable(folder / MARKER, "it is a link to nothing", "Replace it with a file")
    return marker


def is_foreign(marker: Path, working_folder: Path) -> bool:
    """Whether another user left the marker there, as anyone can in a shared temp folder."""
    if not hasattr(os, "geteuid"):
        return False
    owners = {os.geteuid(), 0}
    if working_folder.exists():
        owners.add(working_folder.stat().st_uid)
    return marker.lstat().st_uid not in owners or (marker.exists() and marker.stat().st_uid not in owners)


def write_marker(folder: Path, name: str, memory_file: str | None = None) -> None:
    """Make the marker name this pool. Its other keys stay."""
    path = folder / MARKER
    if path.is_symlink():
        raise unreadable(path, "it is a symbolic link", "Replace it with a file")
    others = (load(path, Marker) or Marker()).model_dump(exclude_unset=True, exclude={"name", "memory_file"})
    ours = {"name": name, **({"memory_file": memory_file} if memory_file else {})}
    text = json.dumps({**ours, **others}, indent=2, ensure_ascii=False)
    write_bytes(path, text.encode() + b"\n", private=False)
