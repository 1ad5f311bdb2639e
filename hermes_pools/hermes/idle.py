"""Staying idle in a profile that has no pools, without loading the rest of the plugin.

It only ever answers that there is nothing to do. At the first sign of a pool or of a private entry, the plugin wakes
and stays awake.
"""

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..base.state_files import MARKER, PROJECT_VARIABLE, SETTING_PREFIXES, StateFiles, other_homes
from ..base.strings import digest
from . import api, runtime
from .api import Turn

_DAY = 24 * 3600  # As in base/file_times.py, which takes too long to import.
_KEPT_SECONDS = 30 * _DAY
_awake: set[Path] = set()  # The homes for which this process has loaded the whole plugin.


def wake() -> None:
    _awake.add(runtime.home())


def is_awake() -> bool:
    return runtime.home() in _awake


def _has_our_settings() -> bool:
    section = runtime.config().get("memory") or {}
    if not isinstance(section, Mapping):
        return True
    return any(str(key).strip().lower().startswith(SETTING_PREFIXES) for key in section)


def _has_state(files: StateFiles, session_id: str) -> bool:
    """Whether anything is stored that could give a session a project, or its banner something to say."""
    of_projects = [files.pools, files.pools_of_old_scripts, files.bindings, files.hermes_projects]
    of_sessions = [files.choices, files.launches, files.pending, files.schedule, files.launcher]
    of_this_session = files.sessions / f"{digest(session_id)}.json"
    return any(os.path.lexists(path) for path in [*of_projects, *of_sessions, of_this_session])


def _has_private_entries(record: Path) -> bool:
    """Whether our record of `global` or `user` keeps an entry from the team. One that cannot be read may."""
    try:
        entries = json.loads(record.read_bytes())["entries"]
        return any(entry.get("private") or entry.get("audience", "team") != "team" for entry in entries)
    except FileNotFoundError:
        return False
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return True


def may_have_private_entries() -> bool:
    """Whether Hermes' own memory may have something that a guest must not get."""
    home = runtime.home()
    homes = [home]
    if not os.path.lexists(StateFiles(home).ledger):  # It may be a clone, whose audiences only the original knows.
        homes += other_homes(home)
    for files in map(StateFiles, homes):
        if os.path.lexists(files.private_texts):
            return True
        if any(_has_private_entries(files.ledger / f"{name}.json") for name in ("global", "user")):
            return True
    return False


def _folders(task_id: str) -> Iterator[Path]:
    """Each folder that some surface takes a session's project from, with the folders above it."""
    configured = os.path.expandvars(os.path.expanduser(runtime.terminal_setting("cwd")))
    for folder in {runtime.workspace(task_id), runtime.workspace(), Path(configured), Path()}:
        if folder is not None:
            real = Path(os.path.realpath(folder))
            yield real
            yield from real.parents


def _may_be_in_a_project(turn: Turn) -> bool:
    if runtime.variable(PROJECT_VARIABLE).strip():
        return True
    if turn.platform == "cron" or api.call("current_cron_execution"):  # A job has a folder of its own.
        return True
    for folder in _folders(turn.task_id):
        is_worktree = os.path.isfile(folder / ".git")  # It may go by a marker in its main checkout.
        if is_worktree or os.path.lexists(folder / MARKER):
            return True
    return False


def _has_work(files: StateFiles, turn: Turn) -> bool:
    try:
        return (
            _has_state(files, turn.session_id)
            or _has_our_settings()
            or may_have_private_entries()
            or _may_be_in_a_project(turn)
        )
    except OSError:  # The working folder is gone.
        return True


def _remove_old_marks(marks: Path) -> None:
    for mark in marks.iterdir():
        if time.time() - mark.stat().st_mtime > _KEPT_SECONDS:
            mark.unlink()


@lru_cache(maxsize=1024)
def _leave_mark(marks: Path, session_id: str, folder: Path | None) -> None:
    """Note that the session began without pools, so that its prompt stays as it is once there are some."""
    with suppress(OSError):
        marks.parent.mkdir(0o700, parents=True, exist_ok=True)
        marks.mkdir(0o700, exist_ok=True)
        is_first_of_the_day = marks.stat().st_mtime // _DAY != time.time() // _DAY
        mark = marks / digest(session_id)
        mark.touch(0o600)
        mark.write_bytes(os.fsencode(os.path.realpath(folder)) if folder else b"")
        if is_first_of_the_day:
            _remove_old_marks(marks)


def stays_idle(turn: Turn) -> bool:
    """Whether the turn's message or request can pass as it is. If not, the plugin wakes."""
    if is_awake():
        return False
    files = StateFiles(runtime.home())
    if _has_work(files, turn):
        wake()
        return False
    if turn.session_id:
        _leave_mark(files.idle_sessions, turn.session_id, runtime.workspace(turn.task_id))
    return True
