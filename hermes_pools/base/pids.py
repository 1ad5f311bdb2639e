"""Whether another process is still there."""

import os
import sys


def is_alive(pid: int) -> bool:
    """Always true on Windows, where the test would interrupt the process."""
    try:
        if pid > 0 and sys.platform != "win32":
            os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return pid > 0
