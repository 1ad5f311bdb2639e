"""The daily sync as a line in the user's crontab, or as a task on Windows."""

import os
import re
from pathlib import Path
from shutil import which

from ...base import process
from ...base.errors import PoolsError
from ...base.files import remove, write_bytes
from ...base.shells import batch_file, quote
from ...base.text import CONTROL, digest
from ...pools.profile import Profile
from .job import SYNC, Programs, daily, job_environment


def _tag(profile: Profile) -> str:
    return f"hermes-pools-{digest(str(profile.home))[:8]}"


def read_crontab() -> list[str]:
    if not which("crontab"):
        return []
    result = process.run(["crontab", "-l"], seconds=20)
    # Taking a failed read for an empty table would erase the user's other jobs.
    if result.status and not re.search("no crontab|no such file", result.complaint, re.IGNORECASE):
        raise PoolsError(f"Cannot read your crontab: {result.complaint}\nPut that right, then try again.")
    return result.text.split("\n") if result.text and not result.status else []


def has_crontab_line(profile: Profile) -> bool:
    return any(line.endswith(_tag(profile)) and not line.startswith("#") for line in read_crontab())


def crontab_line(profile: Profile, programs: Programs, at: str) -> str:
    tools = [tool for tool in (which("git"), *(programs.hermes or [])[:1]) if tool]
    path = os.pathsep.join(dict.fromkeys([*map(os.path.dirname, tools), "/usr/local/bin", "/usr/bin", "/bin"]))
    settings = [f"{key}={value}" for key, value in {**job_environment(profile), "PATH": path}.items()]
    words = ["env", *settings, *programs.pools, *SYNC]
    if CONTROL.search("".join(words)) or "\n" in "".join(words):
        raise PoolsError("A crontab cannot hold a path with a control character. Rename that folder.")
    # Cron ends the command at a bare %, and some crons leave the backslash for the shell to remove.
    line = " ".join("\\%".join(quote(part, "posix") for part in word.split("%")) for word in words)
    return f"{daily(at)} /usr/bin/{line} # {_tag(profile)}"


def set_crontab_line(profile: Profile, line: str | None) -> bool:
    """Replace or remove our line, and say whether there was one."""
    before = read_crontab()
    others = [each for each in before if not each.endswith(_tag(profile))]
    after = [*others, line] if line else others
    if after != before:
        result = process.run(["crontab", "-"], seconds=20, stdin=os.fsencode("".join(f"{each}\n" for each in after)))
        if result.status:
            raise PoolsError(f"Cannot write your crontab: {result.complaint}\nPut that right, then try again.")
    return others != before


def _task_script(profile: Profile) -> Path:
    return profile.machine / "sync.cmd"


def prepare_task(profile: Profile, programs: Programs, at: str) -> str:
    """Write the script that the task runs, since a task has no variables. Returns the command that creates the task."""
    script = _task_script(profile)
    write_bytes(script, batch_file(job_environment(profile), [*programs.pools, *SYNC]).encode())
    creating = f"schtasks /Create /F /SC DAILY /ST {at.strip().zfill(5)} /TN {_tag(profile)}"
    action = f'"{script}"'  # The scheduler splits it into words once more.
    return f"{creating} /TR {quote(action, 'cmd')}"


def drop_task(profile: Profile) -> str:
    """Remove the task's script. Returns the command that deletes the task."""
    remove(_task_script(profile))
    return f"schtasks /Delete /F /TN {_tag(profile)}"
