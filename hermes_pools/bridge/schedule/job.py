"""What the daily job runs, and when."""

import os
import re
from typing import NamedTuple

from ...base.errors import PoolsError
from ...base.text import excerpt
from ...pools.profile import Profile

SYNC = ("bridge", "sync", "--all", "--fix", "--quiet")


class Programs(NamedTuple):
    """Absolute command lines, each with the flags that pick the profile."""

    pools: list[str]
    hermes: list[str] | None


def daily(at: str) -> str:
    match = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", at.strip())
    if not match:
        raise PoolsError(f'--at takes a time of day such as 04:00 or 16:30, not "{excerpt(at)}".')
    return f"{int(match[2])} {int(match[1])} * * *"


def job_environment(profile: Profile) -> dict[str, str]:
    kept = {key: os.environ[key] for key in ("HOME", "CLAUDE_CONFIG_DIR") if os.environ.get(key)}
    return {**kept, "HERMES_HOME": str(profile.home)}
