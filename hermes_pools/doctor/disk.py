"""Checks of the disk that holds the memory."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from ..base.paths import short_path
from ..pools.profile import Profile
from .findings import Finding, Status


def folder_size(folder: Path) -> Iterator[Finding]:
    if not folder.is_dir():
        yield Finding("skipped", f"There is no {short_path(folder)}")
        return
    total = 0
    for parent, _, files in os.walk(folder):
        total += sum(os.lstat(path).st_size for name in files if os.path.lexists(path := os.path.join(parent, name)))
    yield Finding("info", f"{short_path(folder)} holds {total / 1e6:,.1f} MB")


def disk(profile: Profile) -> Iterator[Finding]:
    usage = shutil.disk_usage(next(folder for folder in (profile.home, *profile.home.parents) if folder.exists()))
    percent = 100 * usage.used / max(1, usage.used + usage.free)
    status: Status = "critical" if percent > 90 else "warning" if percent > 80 else "ok"
    yield Finding(status, f"The disk is {percent:.0f}% full", "" if status == "ok" else "Free some space on it.")
