"""Scheduling the daily sync as just one of these: a job of Hermes, a crontab line, a launchd agent, a Windows task."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...base import process, shells
from ...base.documents import read_json
from ...base.errors import PoolsError, command_of
from ...base.files import read_text, remove, write_bytes
from ...base.installation import environment_for, hermes_program, profile_flags
from ...base.locks import file_lock
from ...base.state_files import root_and_name
from ...base.strings import excerpt, timestamp
from ...pools.actor import Actor
from ...pools.profile import Profile
from ...projects.hermes_records import CronJob, cron_jobs
from ..settings import read_bridges
from . import crontab, daily_job, launchd
from .runs import Schedule, read_schedule, save_schedule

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


def _hermes_cron(profile: Profile, *arguments: str) -> None:
    if (hermes := hermes_program()) is None:
        raise PoolsError("There is no `hermes` program on the PATH to manage its cron job. Add it, or use --system.")
    before = our_jobs(profile)
    words = [hermes, *profile_flags(profile.home), "cron", *arguments]
    result = process.run(words, seconds=60, environment=environment_for(profile.home))
    if result.status or our_jobs(profile) == before:  # Some versions fail with status 0.
        raise PoolsError(f"`hermes cron {arguments[0]}` failed: {result.complaint}\nPut that right, then try again.")


def _set_hermes_job(profile: Profile, at: str, deliver: str | None) -> str:
    """Create the job or replace it, and return where it delivers its messages."""
    old = our_jobs(profile)
    deliver = deliver or (old[0].deliver if old else "") or "local"
    command = daily_job.sync_command(profile)
    environment = daily_job.environment(profile)
    script = _SCRIPT_TEXT.format(shown=excerpt(shells.to_paste(command), 500), command=command, environment=environment)
    write_bytes(profile.home / "scripts" / SCRIPT, script.encode())
    flags = ("--name", JOB_NAME, "--no-agent", "--script", SCRIPT, f"--deliver={deliver}")
    _hermes_cron(profile, "create", daily_job.cron_expression(at), *flags)
    for job in old:
        _hermes_cron(profile, "remove", job.id)
    return deliver


def _remove_hermes_job(profile: Profile) -> bool:
    jobs = our_jobs(profile)
    for job in jobs:
        _hermes_cron(profile, "remove", job.id)
    remove(profile.home / "scripts" / SCRIPT)
    return bool(jobs)


def _prepare_task(profile: Profile, at: str) -> str:
    """Write the script that the task runs, since a task has no variables. Returns the command that creates the task."""
    script = profile.files.scheduled_script
    write_bytes(script, shells.batch_file(daily_job.homes(profile), daily_job.sync_command(profile)).encode())
    creating = f"schtasks /Create /F /SC DAILY /ST {at.strip().zfill(5)} /TN {daily_job.label(profile)}"
    action = f'"{script}"'  # The scheduler splits it into words once more.
    return f"{creating} /TR {shells.quote(action, 'cmd')}"


def _drop_task(profile: Profile) -> str:
    """Remove the task's script. Returns the command that deletes the task."""
    remove(profile.files.scheduled_script)
    return f"schtasks /Delete /F /TN {daily_job.label(profile)}"


_OLD_SCRIPTS = re.compile(
    r"\.claude/memory|BRIDGE:START|bridge[-_ ](hermes|memory|to[-_ ]claude)|(memory|hermes|claude)[-_ ]bridge",
    re.IGNORECASE,
)


def rival_jobs(profile: Profile) -> list[str]:
    """Each job that seems to run the old bridge scripts, with how to stop it."""
    found = []
    ours = our_jobs(profile)
    for job in cron_jobs(profile):
        said = " ".join((job.name, job.prompt, job.script, job.skills))
        if job.script:
            with suppress(PoolsError, ValueError):
                said += read_text(profile.home / "scripts" / job.script) or ""
        if job not in ours and job.enabled and _OLD_SCRIPTS.search(said):
            pause = command_of("hermes", "cron", "pause", excerpt(job.id))
            found.append(f'the Hermes job "{excerpt(job.name)}" ({pause})')
    with suppress(PoolsError):
        for line in crontab.read_lines():
            if _OLD_SCRIPTS.search(line) and not re.search("^#|# hermes-pools-", line):
                found.append(f'the crontab line "{excerpt(line)}" (crontab -e)')
    return found


def _gateway_runs_in(home: Path) -> bool:
    if sys.platform != "win32" and (home / "gateway.lock").exists():
        try:
            with file_lock(home / "gateway.lock", 0):
                return False
        except PoolsError:
            return True
    record = read_json(home / "gateway.pid")
    pid = record.get("pid") if isinstance(record, dict) else record
    return isinstance(pid, int) and process.is_alive(pid)


def _serves(home: Path, profile: str) -> bool:
    try:
        state = read_json(home / "gateway_state.json")
        served = state.get("served_profiles") if isinstance(state, dict) else None
        return isinstance(served, list) and profile in served and _gateway_runs_in(home)
    except PoolsError:  # A broken file of another profile is no fault of this one.
        return False


def gateway_is_running(home: Path) -> bool:
    """Whether this profile has a gateway of its own, or another profile's serves it too."""
    root, name = root_and_name(home)
    return _gateway_runs_in(home) or any(_serves(other, name) for other in (root, *root.glob("profiles/*")))


class Scheduled(NamedTuple):
    at: str
    deliver: str = ""  # Where a Hermes job sends its messages.
    gateway_is_down: bool = False
    to_run: str = ""  # A Task Scheduler command, which on Windows is left to the user.
    rivals: Sequence[str] = ()
    has_bridges: bool = True
    launchd_log: Path | None = None  # Set if a launchd agent runs the sync.


def _has_launchd_agent(profile: Profile) -> bool:
    return launchd.on_macos() and launchd.agent_file(profile).exists()


def _remove_crontab_line(profile: Profile, *, is_expected: bool) -> bool:
    """Say whether there was one. Some users may not use cron at all, which matters only if a line is expected."""
    try:
        crontab.read_lines()
    except PoolsError:
        if is_expected:
            raise
        return False
    return crontab.uninstall(profile)


def _leave_system(profile: Profile, known: Schedule | None) -> tuple[bool, str]:
    """Remove our crontab line and launchd agent. Returns whether there was one, and what to run on Windows."""
    was_system = known is not None and known.kind == "system"
    to_run = _drop_task(profile) if was_system and shells.on_windows() else ""
    had_line = _remove_crontab_line(profile, is_expected=was_system and not _has_launchd_agent(profile))
    had_agent = launchd.on_macos() and launchd.uninstall(profile)
    return had_line or had_agent, to_run


def _use_launchd(profile: Profile, at: str, known: Schedule | None) -> None:
    was_in_crontab = known is not None and known.kind == "system" and not _has_launchd_agent(profile)
    launchd.install(profile, at)
    try:
        _remove_crontab_line(profile, is_expected=was_in_crontab)
    except PoolsError:
        launchd.uninstall(profile)  # Or else the sync would run twice.
        raise


def use_system(profile: Profile, at: str, known: Schedule | None) -> Scheduled:
    """Give the sync to the system's scheduler, in place of whatever ran it. `known` is the schedule on record."""
    if shells.on_windows():
        done = Scheduled(at, to_run=_prepare_task(profile, at))
    elif launchd.on_macos():
        _use_launchd(profile, at, known)
        done = Scheduled(at, launchd_log=profile.files.launchd_log)
    else:
        crontab.install(profile, at)
        done = Scheduled(at)
    _remove_hermes_job(profile)
    return done


def schedule(profile: Profile, actor: Actor, at: str | None, deliver: str | None, *, system: bool) -> Scheduled:
    actor.check_is_owner()
    known = read_schedule(profile)
    at = (at or (known.at if known else "04:00")).strip()
    daily_job.hour_and_minute(at)
    if system and deliver:
        raise PoolsError(
            "--deliver is for Hermes' own job. With --system, Hermes sends no message; leave one of them out."
        )
    if system:
        done = use_system(profile, at, known)
    else:
        deliver = _set_hermes_job(profile, at, deliver)
        _, to_run = _leave_system(profile, known)
        done = Scheduled(at, deliver, not gateway_is_running(profile.home), to_run)
    save_schedule(
        profile, Schedule(kind="system" if system else "hermes", at=at, since=known.since if known else timestamp())
    )
    return done._replace(rivals=rival_jobs(profile), has_bridges=bool(read_bridges(profile).bridge))


class Unscheduled(NamedTuple):
    was_scheduled: bool
    to_run: str


def unschedule(profile: Profile, actor: Actor) -> Unscheduled:
    actor.check_is_owner()
    known = read_schedule(profile)
    had_job = _remove_hermes_job(profile)
    had_line, to_run = _leave_system(profile, known)
    save_schedule(profile, None)
    return Unscheduled(had_job or had_line or known is not None, to_run)
