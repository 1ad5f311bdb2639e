"""Whether the daily sync runs, and what it depends on."""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from ..pools.documents import parse_json
from ..pools.errors import PoolsError, command
from ..pools.files import read_text
from ..pools.locks import file_lock
from ..pools.profile import Profile
from ..pools.text import counted, excerpt, hours_since
from ..projects.hermes_records import cron_jobs
from . import schedule
from .checks import Finding
from .config import Bridge, read_bridges
from .runs import OVERDUE_HOURS, read_schedule, runs

SYNC_REMEDY = f"Run in that repository: {command('bridge', 'sync')}"
_SCHEDULE = f"Run: {command('bridge', 'schedule')}"


def gateway_is_running(home: Path) -> bool:
    if sys.platform != "win32" and (home / "gateway.lock").exists():
        try:
            with file_lock(home / "gateway.lock", 0):
                return False
        except PoolsError:
            return True
    record = parse_json(read_text(home / "gateway.pid") or "", home / "gateway.pid")
    pid = record.get("pid") if isinstance(record, dict) else record
    if not isinstance(pid, int) or pid <= 0:
        return False
    try:
        if sys.platform != "win32":  # There, this call would interrupt the process.
            os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return True


def gateway(profile: Profile) -> Iterator[Finding]:
    if gateway_is_running(profile.home):
        yield Finding("ok", "The gateway is running")
    elif schedule.our_jobs(profile):
        remedy = f"Run `hermes gateway start`, or do without it: {command('bridge', 'schedule', '--system')}"
        yield Finding("critical", "The gateway is down, so the daily sync does not run", remedy)
    else:
        yield Finding("skipped", "The gateway is not running, and no sync depends on it")


def jobs(profile: Profile) -> Iterator[Finding]:
    jobs, ours, planned = (cron_jobs(profile), schedule.our_jobs(profile), read_schedule(profile))
    problems = []
    for job in ours:
        if not job.get("enabled", True) or job.get("state") == "paused":
            problems.append(("The sync job is paused", f"Run: hermes cron resume {job.get('id')}"))
        elif job.get("last_status") not in (None, "ok"):
            problems.append((f"The sync job failed: {excerpt(str(job.get('last_error')), 200)}", SYNC_REMEDY))
    if planned and planned.kind == "hermes" and not ours:
        problems.append(("The sync job is gone from Hermes", _SCHEDULE))
    if planned and planned.kind == "system" and sys.platform != "win32" and not schedule.has_crontab_line(profile):
        problems.append(("The sync is gone from your crontab", f"{_SCHEDULE} --system"))
    for rival in schedule.rival_jobs(profile) if read_bridges(profile).bridge else []:
        problems.append(("A job seems to run the old bridge scripts", f"Stop {rival}."))
    yield from (Finding("warning", *problem) for problem in problems)
    if not problems:
        active = sum(bool(job.get("enabled", True)) for job in jobs)
        yield Finding("ok" if jobs or planned else "skipped", f"{counted(len(jobs), 'Hermes job')}, {active} active")


def cron_output(profile: Profile) -> Iterator[Finding]:
    ours, planned = schedule.our_jobs(profile), read_schedule(profile)
    if not ours:
        yield Finding("skipped", "No Hermes job carries the sync")
        return
    times = [file.stat().st_mtime for file in (profile.home / "cron" / "output").glob("*/*")]
    hours = (time.time() - max(times)) / 3600 if times else hours_since(planned.since) if planned else 0
    message = f"The newest cron output is {hours:.0f} hours old" if times else "No cron job has run yet"
    if hours > OVERDUE_HOURS:
        yield Finding("warning", message, "See whether jobs fire: hermes cron status")
    else:
        yield Finding("ok" if times else "skipped", message)


def last_run(profile: Profile, bridge: Bridge) -> Iterator[Finding]:
    run, planned = runs(profile).get(str(bridge.root)), read_schedule(profile)
    if planned is None:
        yield Finding("skipped", "no sync is scheduled")
    elif run and run.error:
        yield Finding("warning", f"the last sync failed: {run.error}", SYNC_REMEDY)
    else:
        succeeded = run.succeeded if run else ""
        hours = hours_since(succeeded or max(planned.since, run.started if run else ""))
        message = f"the last sync succeeded {hours:.0f} hours ago" if succeeded else "no sync has succeeded yet"
        yield (
            Finding("warning", message, SYNC_REMEDY)
            if hours > OVERDUE_HOURS
            else Finding("ok" if succeeded else "skipped", message)
        )
