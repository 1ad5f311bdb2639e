"""Whether Hermes' gateway is running. Its cron jobs fire only while it is."""

import os
import sys
from pathlib import Path

from ...base.documents import read_json
from ...base.errors import PoolsError
from ...base.locks import file_lock


def gateway_is_running(home: Path) -> bool:
    if sys.platform != "win32" and (home / "gateway.lock").exists():
        try:
            with file_lock(home / "gateway.lock", 0):
                return False
        except PoolsError:
            return True
    record = read_json(home / "gateway.pid")
    pid = record.get("pid") if isinstance(record, dict) else record
    if not isinstance(pid, int) or pid <= 0:
        return False
    try:
        if sys.platform != "win32":  # There, this call would interrupt the process.
            os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return True
