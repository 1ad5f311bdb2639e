"""The daily job as a line in the user's crontab. It runs a script, since a PATH may be too long for such a line."""

import os
import re
import shlex
from shutil import which

from ...base import process
from ...base.errors import PoolsError
from ...base.files import remove, write_bytes
from ...base.strings import is_one_plain_line
from ...pools.profile import Profile
from . import daily_job


def read_lines() -> list[str]:
    if not which("crontab"):
        return []
    result = process.run(["crontab", "-l"], seconds=20)
    # Taking a failed read for an empty table would erase the user's other jobs.
    if result.status and not re.search("no crontab|no such file", result.complaint, re.IGNORECASE):
        raise PoolsError(f"Cannot read your crontab: {result.complaint}\nPut that right, then try again.")
    if result.status or not result.text:
        return []
    return result.text.split("\n")


def active_line(profile: Profile) -> str | None:
    for line in read_lines():
        if line.endswith(daily_job.label(profile)) and not line.startswith("#"):
            return line
    return None


def _command(profile: Profile) -> str:
    # Cron ends the command at a bare %, and some crons leave the backslash for the shell to remove.
    parts = str(profile.files.cron_script).split("%")
    return "/bin/sh " + "\\%".join(map(shlex.quote, parts))


def runs_script(profile: Profile, line: str) -> bool:
    """False for a line of release 0.3 or earlier, which holds the command itself, with a short PATH."""
    return _command(profile) in line


def _set_line(profile: Profile, line: str | None) -> bool:
    """Replace or remove our line, and say whether there was one."""
    before = read_lines()
    others = [each for each in before if not each.endswith(daily_job.label(profile))]
    after = list(others)
    if line:
        after.append(line)
    if after != before:
        result = process.run(["crontab", "-"], seconds=20, stdin=os.fsencode("".join(f"{each}\n" for each in after)))
        if result.status:
            raise PoolsError(f"Cannot write your crontab: {result.complaint}\nPut that right, then try again.")
    return others != before


def install(profile: Profile, at: str) -> None:
    if not which("crontab"):
        raise PoolsError("There is no `crontab` program. Install cron, or leave out --system to use Hermes' own.")
    if not is_one_plain_line(_command(profile)):
        raise PoolsError("A crontab cannot hold a path with a control character. Rename that folder.")
    lines = ["# Written by `hermes-pools bridge schedule --system`."]
    for key, value in daily_job.environment(profile).items():
        lines.append(f"export {key}={shlex.quote(value)}")
    lines.append(f"exec {shlex.join(daily_job.sync_command(profile))}")
    write_bytes(profile.files.cron_script, os.fsencode("\n".join(lines) + "\n"))
    _set_line(profile, f"{daily_job.cron_expression(at)} {_command(profile)} # {daily_job.label(profile)}")


def uninstall(profile: Profile) -> bool:
    """Remove the line and its script, and say whether there was a line."""
    had_line = _set_line(profile, None)
    remove(profile.files.cron_script)
    return had_line
