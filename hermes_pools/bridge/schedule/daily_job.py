"""What the daily job is, whichever scheduler runs it: its name, its time, its command and its environment."""

import os
import re

from ...base.errors import PoolsError
from ...base.installation import own_command
from ...base.strings import digest, excerpt
from ...pools.profile import Profile


def label(profile: Profile) -> str:
    """The job's name in the system's scheduler. Each profile has its own."""
    return f"hermes-pools-{digest(str(profile.home))[:8]}"


def hour_and_minute(at: str) -> tuple[int, int]:
    match = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", at.strip())
    if not match:
        raise PoolsError(f'--at takes a time of day such as 04:00 or 16:30, not "{excerpt(at)}".')
    return int(match[1]), int(match[2])


def cron_expression(at: str) -> str:
    hour, minute = hour_and_minute(at)
    return f"{minute} {hour} * * *"


def sync_command(profile: Profile) -> list[str]:
    return [*own_command(profile.home), "bridge", "sync", "--all", "--fix", "--quiet"]


def homes(profile: Profile) -> dict[str, str]:
    """The variables that say where the user's files are."""
    kept = {key: os.environ[key] for key in ("HOME", "CLAUDE_CONFIG_DIR") if os.environ.get(key)}
    return {**kept, "HERMES_HOME": str(profile.home)}


def environment(profile: Profile) -> dict[str, str]:
    """The homes and the user's PATH. A scheduler's own PATH lacks what git's hooks need from Homebrew or nvm."""
    return {**homes(profile), "PATH": os.environ.get("PATH", os.defpath)}
