"""Which project pools there are, and which file holds each."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from ..base.documents import load, save
from ..base.errors import PoolsError, command
from ..base.files import file_names
from ..base.models import Versioned
from .names import BUILT_IN, GLOBAL, checked_name, file_name, name_fault, name_key, name_of_file
from .profile import Profile


class FileNames(Versioned):
    """The pools whose file a marker's `memory_file` has named."""

    files: dict[str, str] = Field(default_factory=dict)


class Location(NamedTuple):
    name: str
    path: Path
    exists: bool


def _folders(profile: Profile) -> tuple[Path, Path]:
    return profile.files.pools, profile.files.pools_of_old_scripts


def _custom_files(profile: Profile) -> dict[str, str]:
    """The file of each pool that is not stored under its own name."""
    record = load(profile.files.file_names, FileNames) or FileNames()
    stored = {name: os.path.basename(file) for name, file in record.files.items()}
    return stored | profile.unclaimed


def set_file(profile: Profile, name: str, file: str | None) -> None:
    """Record which file holds a pool. None means the one with the pool's name."""
    files = _custom_files(profile)
    wanted = {each: path for each, path in files.items() if name_key(each) != name_key(name)}
    if file and name_key(file) != name_key(file_name(name)):
        wanted[name] = file
    if wanted != files:
        save(profile.files.file_names, FileNames(files=wanted))


def has_custom_file(profile: Profile, name: str) -> bool:
    return name in _custom_files(profile)


def _find_file(profile: Profile, file: str) -> Path | None:
    """The pool file of this name or, failing that, one whose name differs only in case or Unicode form."""
    folders = _folders(profile)
    for folder in folders:
        if os.path.lexists(folder / file):
            return folder / file
    key = name_key(name_of_file(file))
    for folder in folders:
        for other in file_names(folder, ".json"):
            if name_key(name_of_file(other)) == key:
                return folder / other
    return None


def locate(profile: Profile, name: str) -> Location:
    """Where the project's pool is or will be, under the spelling that is already in use."""
    key = name_key(name)
    file = file_name(name)
    custom = None
    for other, path in _custom_files(profile).items():
        if key in (name_key(other), name_key(name_of_file(path))):
            custom = other
            file = path
    if found := _find_file(profile, file):
        return Location(custom or name_of_file(found.name), found, True)
    if custom:
        return Location(custom, profile.files.pools / file, False)
    name = profile.settings.project_names.get(key, name)
    return Location(name, profile.files.pools / file_name(name), False)


def archive_path(profile: Profile, project: str) -> Path:
    """Where the project's archive is or will be. It has the name of the pool's file."""
    return profile.files.archives / locate(profile, project).path.name


def has_archive(profile: Profile, name: str) -> bool:
    return name not in BUILT_IN and os.path.lexists(archive_path(profile, name))


def exists(profile: Profile, name: str) -> bool:
    return profile.settings.project(name) is not None or locate(profile, name).exists


def project_names(profile: Profile) -> list[str]:
    custom = {name_key(file): name for name, file in _custom_files(profile).items()}
    names = []
    for folder in _folders(profile):
        for file in file_names(folder, ".json"):
            names.append(custom.get(name_key(file)) or name_of_file(file))
    on_disk = {name for name in (*names, *profile.unclaimed) if name_fault(name) is None}
    keys = set(map(name_key, on_disk))
    configured = {name for key, name in profile.settings.project_names.items() if key not in keys}
    return sorted(on_disk | configured, key=lambda name: (name_key(name), name))


def all_names(profile: Profile) -> list[str]:
    return [*BUILT_IN, *project_names(profile)]


def find_project(profile: Profile, typed: str) -> str | None:
    """The project with this name or, failing that, with this alias."""
    name = checked_name(typed)
    if exists(profile, name):
        return locate(profile, name).name
    if aliased := profile.settings.aliases.get(name_key(name)):
        return locate(profile, aliased).name
    return None


def existing_project(profile: Profile, typed: str, may_name: Callable[[str], bool] = lambda _: True) -> str:
    """The project that the user has named. It must exist, so that a typing error cannot start a new pool."""
    if found := find_project(profile, typed):
        return found
    from difflib import get_close_matches

    name = checked_name(typed)
    close = get_close_matches(name, list(filter(may_name, project_names(profile))), 1)
    hint = f' Did you mean "{close[0]}"?' if close else ""
    raise PoolsError(
        f'There is no pool named "{name}".{hint}',
        f"To create it, run this in the project's folder: {command('init', '--name', name)}",
        see="pools",
    )


def existing_pool(profile: Profile, typed: str) -> str:
    key = name_key(typed.strip())
    return key if key in BUILT_IN else existing_project(profile, typed)


def selector(pool: str) -> list[str]:
    """The flags that pick this pool on the command line."""
    return ["--global"] if pool == GLOBAL else ["--project", pool]
