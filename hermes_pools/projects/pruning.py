"""Removing the records of sessions that Hermes no longer has."""

import time
from contextlib import suppress
from pathlib import Path

from ..base.documents import load
from ..base.errors import PoolsError, Unreadable
from ..base.files import file_names, remove
from ..pools.profile import Profile
from .hermes_records import session_ids
from .sessions import Session, choices, session_key, sessions

_DAY = 24 * 3600
_GRACE = 30 * _DAY  # Hermes may not have stored a session yet, or its database may come back from a backup.
_MOST_AT_ONCE = 500


def _is_older(path: Path, seconds: float) -> bool:
    try:
        return time.time() - path.stat().st_mtime > seconds
    except FileNotFoundError:
        return False


def _prune(profile: Profile) -> None:
    records = sessions(profile)
    old = [name for name in file_names(records.folder, ".json") if _is_older(records.folder / name, _GRACE)]
    kept = {records.path(each).name for each in session_ids(profile)} if old else set()
    if not kept:  # A database that is missing or empty proves nothing.
        return
    removed = 0
    for path in (records.folder / name for name in old if name not in kept):
        with suppress(Unreadable):
            session = load(path, Session)
            if session and not session.is_a_programs:
                choices(profile).delete(session_key(session.id))
                remove(path)
                removed += 1
        if removed == _MOST_AT_ONCE:
            return


def prune_when_due(profile: Profile) -> None:
    """Prune at most once a day. On the other calls, this only looks at one file's age."""
    stamp = profile.machine / "sessions.pruned"
    with suppress(PoolsError, OSError):
        if not stamp.exists() or _is_older(stamp, _DAY):
            stamp.touch(0o600)
            _prune(profile)
