"""File locks of the kind that Hermes takes on MEMORY.md. A wait is bounded, and a lock ends with its process."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import PoolsError
from .files import open_private, writing
from .paths import short_path

WAIT_SECONDS = 10.0


def _take(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # Windows says "permission denied" for a lock that is held, and Wine gives no cause at all.
        if sys.platform == "win32" or isinstance(error, BlockingIOError | PermissionError):
            return False
        raise
    return True


def _release(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_UN)


@contextmanager
def file_lock(path: Path, seconds: float | None = None) -> Iterator[None]:
    seconds = WAIT_SECONDS if seconds is None else seconds
    with writing(path):
        descriptor = open_private(path, os.O_RDWR)
    try:
        deadline = time.monotonic() + seconds
        with writing(path):
            while not _take(descriptor):
                if time.monotonic() >= deadline:
                    raise PoolsError(
                        f"Another program has held {short_path(path)} for over {seconds:g} seconds, so "
                        "nothing was changed. Wait for it or end it, then try again."
                    )
                time.sleep(0.002)
        try:
            yield
        finally:
            _release(descriptor)
    finally:
        os.close(descriptor)
