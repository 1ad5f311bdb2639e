"""Whether a sync is scheduled, and how the last ones went. The session banner reads this."""

from typing import Literal

from ..pools.documents import Record, Records, load, save
from ..pools.entries import Time
from ..pools.errors import PoolsError, command
from ..pools.files import remove
from ..pools.paths import short_path
from ..pools.profile import Profile
from ..pools.text import excerpt, hours_since, timestamp

OVERDUE_HOURS = 26


class Schedule(Record):
    kind: Literal["hermes", "system"]
    at: str
    since: Time


class Run(Record):
    started: Time  # When the bridge was set up or first ran.
    succeeded: Time = ""
    error: str = ""


def read_schedule(profile: Profile) -> Schedule | None:
    return load(profile.machine / "schedule.json", Schedule)


def save_schedule(profile: Profile, schedule: Schedule | None) -> None:
    if schedule:
        save(profile.machine / "schedule.json", schedule)
    else:
        remove(profile.machine / "schedule.json")


def runs(profile: Profile) -> Records[Run]:
    return Records(profile.machine / "runs", Run)


def record_run(profile: Profile, repository: str, error: str = "") -> None:
    run = runs(profile).get(repository) or Run(started=timestamp())
    runs(profile).put(repository, run.but(error=error, succeeded=run.succeeded if error else timestamp()))


def schedule_warnings(profile: Profile) -> list[str]:
    try:
        if (schedule := read_schedule(profile)) is None:
            return []
        from .config import read_bridges

        known = {str(bridge.root): runs(profile).get(str(bridge.root)) for bridge in read_bridges(profile).bridge}
    except PoolsError as error:
        return [f"The scheduled sync cannot run. {error}"]
    warnings = []
    for root, run in known.items():
        hours = hours_since((run and run.succeeded) or max(schedule.since, run.started if run else ""))
        if run and run.error:
            warnings.append(f"The last sync of {short_path(root)} failed: {excerpt(run.error, 200)}")
        elif min(hours, hours_since(schedule.since)) > OVERDUE_HOURS:
            warnings.append(f"The scheduled sync of {short_path(root)} has not succeeded for {hours:.0f} hours.")
    return [f"{warning} Run: {command('doctor')}" for warning in warnings]
