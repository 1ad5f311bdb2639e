"""Removing the records of sessions that Hermes no longer has."""

from contextlib import suppress

from ..base.documents import load
from ..base.errors import PoolsError, Unreadable
from ..base.file_times import DAY, is_older, take_daily_turn
from ..base.files import file_names, remove
from ..pools.profile import Profile
from .hermes_records import session_ids
from .sessions import Session, choices, session_key, sessions

_GRACE = 30 * DAY  # Hermes may not have stored a session yet, or its database may come back from a backup.
_MOST_AT_ONCE = 500


def _prune(profile: Profile) -> None:
    records = sessions(profile)
    old = [name for name in file_names(records.folder, ".json") if is_older(records.folder / name, _GRACE)]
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
    with suppress(PoolsError, OSError):
        if take_daily_turn(profile.machine / "sessions.pruned"):
            _prune(profile)
