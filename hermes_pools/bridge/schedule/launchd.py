"""The daily job as a launchd agent. On macOS, cron skips a time that the machine sleeps through and has no keychain."""

import os
import plistlib
import sys
from contextlib import suppress
from pathlib import Path

from ...base import process
from ...base.errors import PoolsError
from ...base.files import read_bytes, remove, write_bytes
from ...base.strings import excerpt, is_one_plain_line
from ...pools.profile import Profile
from . import daily_job


def on_macos() -> bool:
    return sys.platform == "darwin"


def agent_file(profile: Profile) -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{daily_job.label(profile)}.plist"


def _domain() -> str:
    """The user's login session, which has the keychain and the ssh agent."""
    return f"gui/{os.getuid()}"


def _service(profile: Profile) -> str:
    return f"{_domain()}/{daily_job.label(profile)}"


def _launchctl(*arguments: str) -> None:
    result = process.run(["launchctl", *arguments], seconds=60)
    if result.status:
        raise PoolsError(
            f"`launchctl {arguments[0]}` failed: {result.complaint}\n"
            "Check that you are logged in at this Mac's screen, then try again."
        )


def is_loaded(profile: Profile) -> bool:
    return process.run(["launchctl", "print", _service(profile)], seconds=20).status == 0


def _property_list(profile: Profile, at: str) -> bytes:
    command, environment = daily_job.sync_command(profile), daily_job.environment(profile)
    for text in (*command, *environment.values()):
        if not is_one_plain_line(text):
            raise PoolsError(f"A launchd agent cannot hold a control character. Rename that folder: {excerpt(text)}")
    hour, minute = daily_job.hour_and_minute(at)
    agent = {
        "Label": daily_job.label(profile),
        "ProgramArguments": command,
        "EnvironmentVariables": environment,
        "StartCalendarInterval": {"Hour": hour, "Minute": minute},
        "StandardOutPath": str(profile.files.launchd_log),
        "StandardErrorPath": str(profile.files.launchd_log),
    }
    return plistlib.dumps(agent)


def _load(profile: Profile, content: bytes) -> None:
    write_bytes(agent_file(profile), content)
    _launchctl("enable", _service(profile))  # One that was once disabled could not be loaded.
    _launchctl("bootstrap", _domain(), str(agent_file(profile)))


def install(profile: Profile, at: str) -> None:
    """Create the agent or replace it. If launchd refuses the new one, the earlier one is put back."""
    content = _property_list(profile, at)
    earlier = read_bytes(agent_file(profile))
    uninstall(profile)  # launchd reads the file only when it loads the agent.
    try:
        _load(profile, content)
    except PoolsError:
        remove(agent_file(profile))
        if earlier:
            with suppress(PoolsError):
                _load(profile, earlier)
        raise


def uninstall(profile: Profile) -> bool:
    """Unload the agent and remove its file, and say whether there was one."""
    had_file = agent_file(profile).exists()
    was_loaded = is_loaded(profile)
    if was_loaded:
        _launchctl("bootout", _service(profile))
    remove(agent_file(profile))
    return had_file or was_loaded
