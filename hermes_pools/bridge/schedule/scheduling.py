"""Scheduling the daily sync, with Hermes' cron or the system's, and never with both."""

from collections.abc import Sequence
from shutil import which
from typing import NamedTuple

from ...base import shells
from ...base.errors import PoolsError
from ...base.installation import hermes_program, own_command, profile_flags
from ...base.strings import timestamp
from ...pools.actor import Actor
from ...pools.profile import Profile
from ..settings import read_bridges
from .jobs import (
    JobCommands,
    crontab_line,
    daily,
    drop_task,
    gateway_is_running,
    prepare_task,
    remove_hermes_job,
    rival_jobs,
    set_crontab_line,
    set_hermes_job,
)
from .runs import Schedule, read_schedule, save_schedule


class Scheduled(NamedTuple):
    at: str
    deliver: str = ""  # Where a Hermes job sends its messages.
    gateway_is_down: bool = False
    to_run: str = ""  # A Task Scheduler command, which on Windows is left to the user.
    rivals: Sequence[str] = ()
    has_bridges: bool = True


def _programs(profile: Profile) -> JobCommands:
    hermes = hermes_program()
    return JobCommands(own_command(profile.home), [hermes, *profile_flags(profile.home)] if hermes else None)


def _leave_system(profile: Profile, known: Schedule | None) -> tuple[bool, str]:
    """Remove our crontab line. Returns whether there was one, and what the user has to run on Windows."""
    was_system = known is not None and known.kind == "system"
    to_run = drop_task(profile) if was_system and shells.on_windows() else ""
    try:
        return set_crontab_line(profile, None), to_run
    except PoolsError:
        if was_system:
            raise
        return False, to_run  # Some users may not use cron at all.


def _use_system(profile: Profile, programs: JobCommands, at: str) -> Scheduled:
    to_run = prepare_task(profile, programs, at) if shells.on_windows() else ""
    if not to_run:
        if not which("crontab"):
            raise PoolsError("There is no `crontab` program. Install cron, or leave out --system to use Hermes' own.")
        set_crontab_line(profile, crontab_line(profile, programs, at))
    remove_hermes_job(profile, programs)
    return Scheduled(at, to_run=to_run)


def schedule(profile: Profile, actor: Actor, at: str | None, deliver: str | None, *, system: bool) -> Scheduled:
    actor.check_is_owner()
    programs, known = _programs(profile), read_schedule(profile)
    at = (at or (known.at if known else "04:00")).strip()
    daily(at)
    if system and deliver:
        raise PoolsError(
            "--deliver is for Hermes' own job. With --system, cron mails the output; leave one of them out."
        )
    if system:
        done = _use_system(profile, programs, at)
    else:
        deliver = set_hermes_job(profile, programs, at, deliver)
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
    programs, known = _programs(profile), read_schedule(profile)
    had_job = remove_hermes_job(profile, programs)
    had_line, to_run = _leave_system(profile, known)
    save_schedule(profile, None)
    return Unscheduled(had_job or had_line or known is not None, to_run)
