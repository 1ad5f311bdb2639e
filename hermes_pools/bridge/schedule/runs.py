"""Whether a sync is scheduled, and how the last ones went. The session banner reads this."""

from typing import Literal

from ...base.documents import Records, load, save
from ...base.errors import PoolsError, command
from ...base.files import remove
from ...base.models import Versioned
from ...base.paths import short_path
from ...base.strings import excerpt, hours_since, timestamp
from ...pools.entries import Time
from ...pools.profile import Profile

OVERDUE_HOURS = 26


class Schedule(Versioned):
    kind: Literal["hermes", "system"]
    at: str
    since: Time


class Run(Versioned):
    started: Time  # When the bridge was set up or first ran.
    succeeded: Time = ""
    error: str = ""


def read_schedule(profile: Profile) -> Schedule | None:
    return load(profile.files.schedule, Schedule)


def save_schedule(profile: Profile, schedule: Schedule | None) -> None:
    if schedule:
        save(profile.files.schedule, schedule)
    else:
        remove(profile.files.schedule)


def runs(profile: Profile) -> Records[Run]:
    return Records(profile.files.scheduled_runs, Run)


def record_run(profile: Profile, repository: str, error: str = "") -> None:
    run = runs(profile).get(repository) or Run(started=timestamp())
    runs(profile).put(repository, run.with_changes(error=error, succeeded=run.succeeded if error else timestamp()))


def is_overdue(hours: float) -> bool:
    """Whether a daily job should have run again within this many hours."""
    return hours > OVERDUE_HOURS


def overdue_hours(schedule: Schedule, run: Run | None) -> float | None:
    """How long a bridge has gone without a good sync, if the schedule should have brought one by now."""
    hours = hours_since((run and run.succeeded) or max(schedule.since, run.started if run else ""))
    return hours if is_overdue(min(hours, hours_since(schedule.since))) else None


def sync_troubles(profile: Profile) -> dict[str, str]:
    """A message for each repository whose last sync has failed, or whose scheduled one is overdue."""
    from ..settings import read_bridges  # Without a schedule, a session's banner does not pay for this.

    schedule, troubles = read_schedule(profile), {}
    for root in (str(bridge.root) for bridge in read_bridges(profile).bridge):
        if (run := runs(profile).get(root)) and run.error:
            troubles[root] = f"The last sync of {short_path(root)} failed: {excerpt(run.error, 200)}"
        elif schedule and (hours := overdue_hours(schedule, run)):
            troubles[root] = f"The scheduled sync of {short_path(root)} has not succeeded for {hours:.0f} hours."
    return troubles


def schedule_warnings(profile: Profile) -> list[str]:
    """Without a schedule there are none, since whoever ran a sync has seen how it went."""
    try:
        troubles = sync_troubles(profile) if read_schedule(profile) else {}
    except PoolsError as error:
        return [f"The scheduled sync cannot run. {error}"]
    return [f"{trouble} Run: {command('doctor')}" for trouble in troubles.values()]
