"""Checks that the daily sync runs."""

import sys
import time
from collections.abc import Iterator

from ..base.errors import command
from ..base.text import counted, excerpt, hours_since
from ..bridge.schedule.gateway import gateway_is_running
from ..bridge.schedule.hermes_job import our_jobs
from ..bridge.schedule.old_jobs import rival_jobs
from ..bridge.schedule.runs import is_overdue, overdue_hours, read_schedule, runs
from ..bridge.schedule.system_job import has_crontab_line
from ..bridge.settings import Bridge, read_bridges
from ..pools.profile import Profile
from ..projects.hermes_records import cron_jobs
from .findings import Finding

SYNC_REMEDY = f"Run in that repository: {command('bridge', 'sync')}"
_SCHEDULE = f"Run: {command('bridge', 'schedule')}"


def gateway(profile: Profile) -> Iterator[Finding]:
    if gateway_is_running(profile.home):
        yield Finding("ok", "The gateway is running")
    elif our_jobs(profile):
        remedy = f"Run `hermes gateway start`, or do without it: {command('bridge', 'schedule', '--system')}"
        yield Finding("critical", "The gateway is down, so the daily sync does not run", remedy)
    else:
        yield Finding("skipped", "The gateway is not running, and no sync depends on it")


def jobs(profile: Profile) -> Iterator[Finding]:
    jobs, ours, planned = (cron_jobs(profile), our_jobs(profile), read_schedule(profile))
    problems = []
    for job in ours:
        if not job.enabled or job.state == "paused":
            problems.append(("The sync job is paused", f"Run: hermes cron resume {job.id}"))
        elif job.last_status not in ("", "ok"):
            problems.append((f"The sync job failed: {excerpt(job.last_error, 200)}", SYNC_REMEDY))
    if planned and planned.kind == "hermes" and not ours:
        problems.append(("The sync job is gone from Hermes", _SCHEDULE))
    if planned and planned.kind == "system" and sys.platform != "win32" and not has_crontab_line(profile):
        problems.append(("The sync is gone from your crontab", f"{_SCHEDULE} --system"))
    for rival in rival_jobs(profile) if read_bridges(profile).bridge else []:
        problems.append(("A job seems to run the old bridge scripts", f"Stop {rival}."))
    yield from (Finding("warning", *problem) for problem in problems)
    if not problems:
        active = len([job for job in jobs if job.enabled])
        yield Finding("ok" if jobs or planned else "skipped", f"{counted(len(jobs), 'Hermes job')}, {active} active")


def cron_output(profile: Profile) -> Iterator[Finding]:
    ours, planned = our_jobs(profile), read_schedule(profile)
    if not ours:
        yield Finding("skipped", "No Hermes job carries the sync")
        return
    times = [file.stat().st_mtime for file in (profile.home / "cron" / "output").glob("*/*")]
    hours = (time.time() - max(times)) / 3600 if times else hours_since(planned.since) if planned else 0
    message = f"The newest cron output is {hours:.0f} hours old" if times else "No cron job has run yet"
    if is_overdue(hours):
        yield Finding("warning", message, "See whether jobs fire: hermes cron status")
    else:
        yield Finding("ok" if times else "skipped", message)


def last_sync(profile: Profile, bridge: Bridge) -> Iterator[Finding]:
    run, planned = runs(profile).get(str(bridge.root)), read_schedule(profile)
    if planned is None:
        yield Finding("skipped", "no sync is scheduled")
        return
    succeeded = run.succeeded if run else ""
    message = (
        f"the last sync succeeded {hours_since(succeeded):.0f} hours ago" if succeeded else "no sync has succeeded yet"
    )
    if run and run.error:
        yield Finding("warning", f"the last sync failed: {run.error}", SYNC_REMEDY)
    elif overdue_hours(planned, run):
        yield Finding("warning", message, SYNC_REMEDY)
    else:
        yield Finding("ok" if succeeded else "skipped", message)
