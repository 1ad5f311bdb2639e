"""`bridge schedule`."""

import sys
from argparse import Namespace
from shutil import which

from ..bridge import schedule
from ..bridge.config import read_bridges
from ..bridge.runs import Schedule, read_schedule, save_schedule
from ..bridge.schedule_health import gateway_is_running
from ..host.installation import hermes_program, profile_name, required_program
from ..pools.errors import PROGRAM, PoolsError, command
from ..pools.profile import Profile
from ..pools.text import timestamp
from .context import open_profile
from .output import say


def _programs(profile: Profile) -> schedule.Programs:
    flags, hermes = ["-p", profile_name(profile.home)], hermes_program()
    own = (
        [sys.executable, "-P", "-m", "hermes_pools", *flags]
        if PROGRAM == "hermes-pools"
        else [required_program(), *flags, "pools"]
    )
    return schedule.Programs(own, [hermes, *flags] if hermes else None)


def _leave_system(profile: Profile, programs: schedule.Programs, known: Schedule | None) -> bool:
    if sys.platform == "win32" and known and known.kind == "system":
        say("To remove the Task Scheduler job, run:", schedule.task_scheduler_command(profile, programs, None))
    try:
        return schedule.set_crontab_line(profile, None)
    except PoolsError:
        if known and known.kind == "system":
            raise
        return False  # Some users may not use cron at all.


def _use_system(profile: Profile, programs: schedule.Programs, at: str) -> None:
    if sys.platform == "win32":
        say("To create the Task Scheduler job, run:", schedule.task_scheduler_command(profile, programs, at))
    elif which("crontab"):
        schedule.set_crontab_line(profile, schedule.crontab_line(profile, programs, at))
        say(f"Your crontab now syncs every bridged repository daily at {at}.")
    else:
        raise PoolsError("There is no `crontab` program. Install cron, or leave out --system to use Hermes' own.")
    schedule.remove_hermes_job(profile, programs)


def _use_hermes(profile: Profile, programs: schedule.Programs, at: str, deliver: str | None) -> None:
    deliver = schedule.set_hermes_job(profile, programs, at, deliver)
    say(f"A Hermes cron job now syncs every bridged repository daily at {at}. It needs no model.")
    if deliver == "local":
        say("If it fails, the session banner says so. To get a message too, add for example: --deliver telegram")
    if not gateway_is_running(profile.home):
        say("The gateway is not running, and Hermes' jobs fire only while it is. Start it, or use --system.")


def run(args: Namespace) -> None:
    profile = open_profile(args)
    programs, known = _programs(profile), read_schedule(profile)
    if args.remove:
        removed = [schedule.remove_hermes_job(profile, programs), _leave_system(profile, programs, known)]
        save_schedule(profile, None)
        say("The daily sync is removed." if any(removed) or known else "No daily sync was scheduled.")
        return
    at = (args.at or (known.at if known else "04:00")).strip()
    schedule.daily(at)
    if args.system and args.deliver:
        raise PoolsError(
            "--deliver is for Hermes' own job. With --system, cron mails the output; leave one of them out."
        )
    if args.system:
        _use_system(profile, programs, at)
    else:
        _use_hermes(profile, programs, at, args.deliver)
        _leave_system(profile, programs, known)
    save_schedule(
        profile,
        Schedule(kind="system" if args.system else "hermes", at=at, since=known.since if known else timestamp()),
    )
    for rival in schedule.rival_jobs(profile):
        say(f"Warning: the old bridge scripts would overwrite what a sync writes. Stop {rival}.")
    if not read_bridges(profile).bridge:
        say(f"No repository is bridged yet. Run this in one: {command('bridge', 'init')}")
