"""SessionAccess by in a profile that has no pools, without loading the rest of the plugin.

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

_DAY = 24 * 3600  # As in base/file_times.py, which takes too long to import.
_KEPT_SECONDS = 30 * _DAY
_awake: set[Path] = set()  # The homes for which this process has loaded the whole plugin.


def wake() -> None:
    _awake.add(runtime.home())


def is_awake() -> bool:
    return runtime.home() in _awake


def _has_our_settings() -> bool:
    section = runtime.config().get("memory") or {}
    return not isinstance(section, Mapping) or any(
        str(key).strip().lower().startswith(SETTING_PREFIXES) for key in section
    )


def _has_state(files: StateFiles, session_id: str) -> bool:
    """Whether anything is stored that could give a session a project, or its banner something to say."""
    of_projects = (files.pools, files.pools_of_old_scripts, files.bindings, files.hermes_projects)
    of_sessions = (files.choices, files.launches, files.pending, files.schedule, files.launcher)
    return any(map(os.path.lexists, (*of_projects, *of_sessions, files.sessions / f"{digest(session_id)}.json")))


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
    for folder in {runtime.workspace(task_id), runtime.workspace(), Path(configured), Path()} - {None}:
        real = Path(os.path.realpath(str(folder)))
        yield from (real, *real.parents)


def _may_be_in_a_project(platform: str, task_id: str) -> bool:
    """A cron job has a folder of its own, and a worktree may go by a marker in its main checkout."""
    if runtime.variable(PROJECT_VARIABLE).strip() or platform == "cron" or api.call("current_cron_execution"):
        return True
    return any(os.path.lexists(folder / MARKER) or os.path.isfile(folder / ".git") for folder in _folders(task_id))


@lru_cache(maxsize=1024)
def _leave_mark(marks: Path, session_id: str, folder: Path | None) -> None:
    """Note that the session began without pools, so that its prompt stays as it is once there are some."""
    with suppress(OSError):
        for above in (marks.parent, marks):
            above.mkdir(0o700, parents=True, exist_ok=True)
        is_first_of_the_day = marks.stat().st_mtime // _DAY != time.time() // _DAY
        (marks / digest(session_id)).touch(0o600)
        (marks / digest(session_id)).write_bytes(os.fsencode(os.path.realpath(folder)) if folder else b"")
        for mark in marks.iterdir() if is_first_of_the_day else ():
            if time.time() - mark.stat().st_mtime > _KEPT_SECONDS:
                mark.unlink()


def stays_idle(session_id: str, platform: str, task_id: str) -> bool:
    """Whether this message or request of a session can pass as it is."""
    if is_awake():
        return False
    files = StateFiles(runtime.home())
    with suppress(OSError):  # The working folder is gone.
        has_work = _has_state(files, session_id) or _has_our_settings() or may_have_private_entries()
        if not (has_work or _may_be_in_a_project(platform, task_id)):
            if session_id:
                _leave_mark(files.idle_sessions, session_id, runtime.workspace(task_id))
            return True
    wake()
    return False
