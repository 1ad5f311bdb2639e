"""Replacing all of an agent's settings files or none, while the agent may be writing them too."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from ...base.errors import PoolsError
from ...base.files import read_bytes, remove, write_bytes
from ...base.paths import short_path

MAX_SETTINGS_BYTES = 64 * 1024 * 1024  # Claude Code keeps its state beside its servers, and that grows large.


class ChangedMeanwhile(PoolsError):
    """Another program wrote the file after we had read it."""


class Rewrite(NamedTuple):
    path: Path
    before: bytes | None  # None is no file.
    after: bytes | None
    changes: Sequence[str] = ()
    notes: Sequence[str] = ()


def read_settings(path: Path) -> bytes | None:
    return read_bytes(path, MAX_SETTINGS_BYTES)


def _replace(path: Path, before: bytes | None, after: bytes | None) -> None:
    if read_settings(path) != before:
        raise ChangedMeanwhile(f"Another program keeps changing {short_path(path)}. End it, then try again.")
    if after is None:
        remove(path.resolve())
    else:
        write_bytes(path, after)


def _take_back(rewrite: Rewrite) -> None:
    with suppress(PoolsError):  # The first failure is the one to report.
        _replace(rewrite.path, rewrite.after, rewrite.before)


def rewrite_all(rewrites: Sequence[Rewrite]) -> None:
    needed = [each for each in rewrites if each.before != each.after]
    for each in needed:
        if each.before is not None and not os.access(each.path, os.W_OK):
            raise PoolsError(f"{short_path(each.path)} is read-only. Make it writable, then try again.")
    with ExitStack() as on_failure:
        for each in needed:
            _replace(each.path, each.before, each.after)
            on_failure.callback(_take_back, each)
        on_failure.pop_all()
