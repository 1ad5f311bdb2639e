"""When each project was last used, so that a short list can start with those that matter."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..base.file_times import touch
from ..base.text import digest
from ..pools.names import file_name, name_key
from ..pools.profile import Profile


def _path(profile: Profile, project: str) -> Path:
    return profile.machine / "used" / digest(name_key(project))


def mark_used(profile: Profile, project: str) -> None:
    touch(_path(profile, project))


def _modified(path: Path) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def most_recent_first(profile: Profile, projects: Iterable[str]) -> list[str]:
    """A session, an arrival and a write each count as a use."""

    def last_use(name: str) -> int:
        return max(_modified(_path(profile, name)), _modified(profile.memories / "projects" / file_name(name)))

    return sorted(projects, key=last_use, reverse=True)
