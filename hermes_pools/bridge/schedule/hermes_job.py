"""The daily sync as one of Hermes' cron jobs."""

import os
from pathlib import Path

from ...base import process
from ...base.errors import PoolsError
from ...base.files import remove, write_bytes
from ...base.installation import environment_for
from ...base.shells import to_paste
from ...base.text import excerpt
from ...pools.profile import Profile
from ...projects.hermes_records import CronJob, cron_jobs
from .job import SYNC, Programs, daily, job_environment

JOB_NAME = "hermes-pools bridge sync"
SCRIPT = "hermes-pools-sync.py"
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


def our_jobs(profile: Profile) -> list[CronJob]:
    return [job for job in cron_jobs(profile) if Path(job.script).name == SCRIPT]


def _hermes_cron(profile: Profile, programs: Programs, *arguments: str) -> None:
    if programs.hermes is None:
        raise PoolsError("There is no `hermes` program on the PATH to manage its cron job. Add it, or use --system.")
    before = our_jobs(profile)
    result = process.run([*programs.hermes, "cron", *arguments], seconds=60, environment=environment_for(profile.home))
    if result.status or our_jobs(profile) == before:  # Some versions fail with status 0.
        raise PoolsError(f"`hermes cron {arguments[0]}` failed: {result.complaint}\nPut that right, then try again.")


def set_hermes_job(profile: Profile, programs: Programs, at: str, deliver: str | None) -> str:
    """Create the job or replace it, and return where it delivers its messages."""
    old = our_jobs(profile)
    deliver = deliver or (old[0].deliver if old else "") or "local"
    command = [*programs.pools, *SYNC]
    environment = {**job_environment(profile), "PATH": os.environ.get("PATH", os.defpath)}
    script = _SCRIPT_TEXT.format(shown=excerpt(to_paste(command), 500), command=command, environment=environment)
    write_bytes(profile.home / "scripts" / SCRIPT, script.encode())
    flags = ("--name", JOB_NAME, "--no-agent", "--script", SCRIPT, f"--deliver={deliver}")
    _hermes_cron(profile, programs, "create", daily(at), *flags)
    for job in old:
        _hermes_cron(profile, programs, "remove", job.id)
    return deliver


def remove_hermes_job(profile: Profile, programs: Programs) -> bool:
    jobs = our_jobs(profile)
    for job in jobs:
        _hermes_cron(profile, programs, "remove", job.id)
    remove(profile.home / "scripts" / SCRIPT)
    return bool(jobs)
