"""Whether Hermes' gateway is running. Its cron jobs fire only while it is."""

import sys
from pathlib import Path

from ...base.documents import read_json
from ...base.errors import PoolsError
from ...base.installation import root_and_name
from ...base.locks import file_lock
from ...base.pids import is_alive


def _runs_in(home: Path) -> bool:
    if sys.platform != "win32" and (home / "gateway.lock").exists():
        try:
            with file_lock(home / "gateway.lock", 0):
                return False
        except PoolsError:
            return True
    record = read_json(home / "gateway.pid")
    pid = record.get("pid") if isinstance(record, dict) else record
    return isinstance(pid, int) and is_alive(pid)


def _serves(home: Path, profile: str) -> bool:
    try:
        state = read_json(home / "gateway_state.json")
        served = state.get("served_profiles") if isinstance(state, dict) else None
        return isinstance(served, list) and profile in served and _runs_in(home)
    except PoolsError:  # A broken file of another profile is no fault of this one.
        return False


def gateway_is_running(home: Path) -> bool:
    """Whether this profile has a gateway of its own, or another profile's serves it too."""
    root, name = root_and_name(home)
    return _runs_in(home) or any(_serves(other, name) for other in (root, *root.glob("profiles/*")))
