"""The daily sync, as a Hermes cron job or a line in the user's crontab."""

import os
import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from shutil import which
from typing import Any, NamedTuple

from ..pools.errors import PoolsError
from ..pools.files import read_text, remove, write_bytes
from ..pools.profile import Profile
from ..pools.text import CONTROL, digest, excerpt
from ..projects.hermes_records import cron_jobs
from . import process

SYNC = ("bridge", "sync", "--all", "--fix", "--quiet")
JOB_NAME = "hermes-pools bridge sync"
SCRIPT = "hermes-pools-sync.py"
_OLD_SCRIPTS = re.compile(
    r"\.claude/memory|BRIDGE:START|bridge[-_ ](hermes|memory|to[-_ ]claude)|(memory|hermes|claude)[-_ ]bridge",
    re.IGNORECASE,
)
_SCRIPT_TEXT = '''\
"""Written by `hermes-pools bridge schedule`. Hermes delivers what this prints."""

import os
import subprocess
import sys

# {shown}
COMMAND = {command!a}
ENVIRONMENT = {environment!a}

status = subprocess.call(COMMAND, env=dict(os.environ, **ENVIRONMENT), stdin=subprocess.DEVNULL, stderr=sys.stdout)
sys.exit(0 if status == 1 else status)  # With 1, the sync has done its job and has something to say.
'''


class Programs(NamedTuple):
    """Absolute command lines, each with the flags that pick the profile."""

    pools: list[str]
    hermes: list[str] | None


def daily(at: str) -> str:
    match = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", at.strip())
    if not match:
        raise PoolsError(f'--at takes a time of day such as 04:00 or 16:30, not "{excerpt(at)}".')
    return f"{int(match[2])} {int(match[1])} * * *"


def _environment(profile: Profile) -> dict[str, str]:
    kept = {key: os.environ[key] for key in ("HOME", "CLAUDE_CONFIG_DIR") if os.environ.get(key)}
    return {**kept, "HERMES_HOME": str(profile.home)}


def our_jobs(profile: Profile) -> list[dict[str, Any]]:
    return [job for job in cron_jobs(profile) if Path(str(job.get("script") or "")).name == SCRIPT]


def _hermes_cron(profile: Profile, programs: Programs, *arguments: str) -> None:
    if programs.hermes is None:
        raise PoolsError("There is no `hermes` program on the PATH to manage its cron job. Add it, or use --system.")
    environment = {**os.environ, "HERMES_HOME": str(profile.home)}
    before = our_jobs(profile)
    result = process.run([*programs.hermes, "cron", *arguments], seconds=60, environment=environment)
    if result.status or our_jobs(profile) == before:  # Some versions fail with status 0.
        raise PoolsError(f"`hermes cron {arguments[0]}` failed: {result.complaint}\nPut that right, then try again.")


def set_hermes_job(profile: Profile, programs: Programs, at: str, deliver: str | None) -> str:
    """Returns where the job delivers its messages."""
    old = our_jobs(profile)
    deliver = deliver or (str(old[0].get("deliver") or "local") if old else "local")
    command = [*programs.pools, *SYNC]
    environment = {**_environment(profile), "PATH": os.environ.get("PATH", os.defpath)}
    script = _SCRIPT_TEXT.format(shown=excerpt(shlex.join(command), 500), command=command, environment=environment)
    write_bytes(profile.home / "scripts" / SCRIPT, script.encode())
    flags = ("--name", JOB_NAME, "--no-agent", "--script", SCRIPT, f"--deliver={deliver}")
    _hermes_cron(profile, programs, "create", daily(at), *flags)
    for job in old:
        _hermes_cron(profile, programs, "remove", str(job["id"]))
    return deliver


def remove_hermes_job(profile: Profile, programs: Programs) -> bool:
    jobs = our_jobs(profile)
    for job in jobs:
        _hermes_cron(profile, programs, "remove", str(job["id"]))
    remove(profile.home / "scripts" / SCRIPT)
    return bool(jobs)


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
    settings = [f"{key}={value}" for key, value in {**_environment(profile), "PATH": path}.items()]
    words = ["env", *settings, *programs.pools, *SYNC]
    if CONTROL.search("".join(words)) or "\n" in "".join(words):
        raise PoolsError("A crontab cannot hold a path with a control character. Rename that folder.")
    # Cron ends the command at a bare %, and some crons leave the backslash for the shell to remove.
    line = " ".join("\\%".join(shlex.quote(part) for part in word.split("%")) for word in words)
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


def task_scheduler_command(profile: Profile, programs: Programs, at: str | None) -> str:
    """Creates the task or, without a time, deletes it."""
    if at is None:
        return f"schtasks /Delete /F /TN {_tag(profile)}"
    task = subprocess.list2cmdline([*programs.pools, *SYNC])
    creating = ["schtasks", "/Create", "/F", "/SC", "DAILY", "/ST", at.strip().zfill(5), "/TN", _tag(profile)]
    return subprocess.list2cmdline([*creating, "/TR", task])


def rival_jobs(profile: Profile) -> list[str]:
    """Jobs that seem to run the shell scripts, which would overwrite agents.md, each with how to stop it."""
    found = []
    ours = our_jobs(profile)
    for job in cron_jobs(profile):
        said = " ".join(str(job.get(key) or "") for key in ("name", "prompt", "script", "skills"))
        if job.get("script"):
            with suppress(PoolsError, ValueError):
                said += read_text(profile.home / "scripts" / str(job["script"])) or ""
        if job not in ours and job.get("enabled", True) and _OLD_SCRIPTS.search(said):
            found.append(
                f'the Hermes job "{excerpt(str(job.get("name")))}" (hermes cron pause {excerpt(str(job.get("id")))})'
            )
    with suppress(PoolsError):
        for line in read_crontab():
            if _OLD_SCRIPTS.search(line) and not re.search("^#|# hermes-pools-", line):
                found.append(f'the crontab line "{excerpt(line)}" (crontab -e)')
    return found
