"""Telling from a file's times that it has changed, or that a daily job is due."""

import os
import time
from contextlib import suppress
from pathlib import Path

from .files import open_private

DAY = 24 * 3600
CLOCK_TICK_SECONDS = 0.016  # File times move in ticks of up to this length.

Signature = tuple[int, int, int, int]


def signature_of(status: os.stat_result) -> Signature:
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def signature(path: str | Path) -> Signature | None:
    """What changes whenever the file does. None if there is no file to be seen."""
    try:
        return signature_of(os.stat(path))
    except OSError:
        return None


def is_older(path: Path, seconds: float) -> bool:
    """False for a file that is not there."""
    try:
        return time.time() - path.stat().st_mtime > seconds
    except FileNotFoundError:
        return False


def touch(path: Path) -> None:
    """Make an empty file, or renew its time. This is for marks whose loss does no harm, so it never fails."""
    with suppress(OSError):
        os.close(open_private(path, os.O_WRONLY))
        os.utime(path)


def take_daily_turn(stamp: Path) -> bool:
    """True at most once a day. On the other calls, this only looks at the stamp's age."""
    if stamp.exists() and not is_older(stamp, DAY):
        return False
    stamp.touch(0o600)
    return True
