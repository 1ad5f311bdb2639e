"""Checks of the bridges: what each has published, what it has not pushed, and that the daily sync runs."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from ..base.errors import PoolsError, command, command_of
from ..base.files import file_names
from ..base.git import Git, RepositoryRefused
from ..base.paths import real_path, short_path
from ..base.shells import on_windows
from ..base.strings import counted, excerpt, hours_since
from ..bridge import layout
from ..bridge.claude.topics import INDEX, auto_memory, select_topics
from ..bridge.drift import Drift, find_drift
from ..bridge.report import conflicts, describe_leftover, waiting_for_consent
from ..bridge.schedule import crontab, daily_job, launchd
from ..bridge.schedule.runs import Schedule, is_overdue, overdue_hours, read_schedule, runs
from ..bridge.schedule.scheduling import gateway_is_running, our_jobs, rival_jobs, use_system
from ..bridge.settings import Bridge, bridged_repository, read_bridges
from ..pools.profile import Profile
from ..projects.hermes_records import cron_jobs
from .findings import Finding, or_else

_UNCOUNTED = "Until then, its unpushed commits cannot be counted."
_NO_BRIDGES = Finding("skipped", "No repository is bridged")


def _sync_remedy() -> str:
    return f"Run in that repository: {command('bridge', 'sync')}"


def gateway(profile: Profile) -> Iterator[Finding]:
    if gateway_is_running(profile.home):
        yield Finding("ok", "The gateway is running")
    elif our_jobs(profile):
        start = command_of("hermes", "gateway", "start")
        remedy = f"Run `{start}`, or do without it: {command('bridge', 'schedule', '--system')}"
        yield Finding("critical", "The gateway is down, so the daily sync does not run", remedy)
    else:
        yield Finding("skipped", "The gateway is not running, and no sync depends on it")


def _system_job_problem(profile: Profile, planned: Schedule) -> Finding | None:
    """What is wrong with the crontab line or the launchd agent. --fix brings back none that the user has stopped."""
    remedy = f"Run: {command('bridge', 'schedule', '--system')}"
    if launchd.on_macos() and launchd.agent_file(profile).exists():
        if launchd.is_loaded(profile):
            return None
        return Finding("warning", "The sync's launchd agent is not loaded", remedy)
    line = crontab.active_line(profile)
    if line is None and launchd.on_macos():
        return Finding("warning", "The sync's launchd agent is gone", remedy)
    if line is None:
        return Finding("warning", "The sync is gone from your crontab", remedy)
    if launchd.on_macos():
        message = "Cron runs the sync without your keychain, and skips it while this Mac is asleep"
    elif not crontab.runs_script(profile, line):
        message = "Cron runs the sync without your PATH, which git's hooks may need"
    elif not profile.files.cron_script.exists():
        message = "The script that your crontab runs is gone"
    else:
        return None
    if not line.startswith(daily_job.cron_expression(planned.at)):  # A repair would undo the user's own choice of time.
        return Finding("warning", message, f"{remedy} --at HH:MM")

    def schedule_again() -> None:
        use_system(profile, planned.at, planned)

    return Finding("warning", message, remedy, schedule_again)


def jobs(profile: Profile) -> Iterator[Finding]:
    all_jobs, sync_jobs, planned = cron_jobs(profile), our_jobs(profile), read_schedule(profile)
    problems = []
    for job in sync_jobs:
        if not job.enabled or job.state == "paused":
            resume = command_of("hermes", "cron", "resume", job.id)
            problems.append(Finding("warning", "The sync job is paused", f"Run: {resume}"))
        elif job.last_status not in ("", "ok"):
            problems.append(Finding("warning", f"The sync job failed: {excerpt(job.last_error, 200)}", _sync_remedy()))
    if planned and planned.kind == "hermes" and not sync_jobs:
        problems.append(Finding("warning", "The sync job is gone from Hermes", f"Run: {command('bridge', 'schedule')}"))
    if planned and planned.kind == "system" and not on_windows() and (problem := _system_job_problem(profile, planned)):
        problems.append(problem)
    for rival in rival_jobs(profile) if read_bridges(profile).bridge else []:
        problems.append(Finding("warning", "A job seems to run the old bridge scripts", f"Stop {rival}."))
    yield from problems
    if not problems:
        message = f"{counted(len(all_jobs), 'Hermes job')}, {sum(job.enabled for job in all_jobs)} active"
        yield Finding("ok" if all_jobs or planned else "skipped", message)


def cron_output(profile: Profile) -> Iterator[Finding]:
    sync_jobs, planned = our_jobs(profile), read_schedule(profile)
    if not sync_jobs:
        yield Finding("skipped", "No Hermes job carries the sync")
        return
    times = [file.stat().st_mtime for file in (profile.home / "cron" / "output").glob("*/*")]
    if times:
        hours = (time.time() - max(times)) / 3600
        message = f"The newest cron output is {hours:.0f} hours old"
    else:
        hours = hours_since(planned.since) if planned else 0
        message = "No cron job has run yet"
    if is_overdue(hours):
        yield Finding("warning", message, f"See whether jobs fire: {command_of('hermes', 'cron', 'status')}")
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
        yield Finding("warning", f"the last sync failed: {run.error}", _sync_remedy())
    elif overdue_hours(planned, run):
        yield Finding("warning", message, _sync_remedy())
    else:
        yield Finding("ok" if succeeded else "skipped", message)


class BridgeChecks:
    """Several checks need a bridge's drift, so this works it out only once."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._drifts: dict[Path, Drift] = {}

    @cached_property
    def bridges(self) -> list[Bridge]:
        return read_bridges(self.profile).bridge

    def _drift(self, bridge: Bridge) -> Drift:
        if bridge.root not in self._drifts:
            self._drifts[bridge.root] = find_drift(self.profile, bridge, bridged_repository(bridge).root)
        return self._drifts[bridge.root]

    def each_bridge(self, check: Callable[[Bridge], Iterable[Finding]]) -> Callable[[], Iterator[Finding]]:
        def run() -> Iterator[Finding]:
            if not self.bridges:
                yield _NO_BRIDGES
            for bridge in self.bridges:
                try:
                    findings = list(check(bridge))
                except PoolsError as error:
                    findings = [
                        Finding("critical", str(error), f"Put that right, or run in it: {command('bridge', 'remove')}")
                    ]
                yield from (each._replace(message=f"{short_path(bridge.root)}: {each.message}") for each in findings)

        return run

    def drift(self, bridge: Bridge) -> Iterator[Finding]:
        found = self._drift(bridge)
        number = counted(len(found.entries) + len(found.files), "change")
        if found.found:
            yield Finding("warning", f"{bridge.upstream} lacks {number}", _sync_remedy())
        else:
            yield Finding("ok", "no drift")
        for leftover in found.plan.exposed:
            yield Finding("warning", describe_leftover(leftover), "Every sync names it until then.")
        for message in conflicts(found.plan).values():
            yield Finding("warning", message, "Sync first if it is not listed there yet.")
        for message in waiting_for_consent(found.plan).values():
            yield Finding("warning", message, "Until then it stays on this machine.")

    def topics(self, bridge: Bridge) -> Iterator[Finding]:
        source = auto_memory(bridge.root)
        if source is None or not set(file_names(source, ".md")) - {INDEX}:
            yield Finding("skipped", "Claude Code has no topic files here")
        elif number := len([path for path in self._drift(bridge).published if path.startswith(layout.TOPICS)]):
            yield Finding("ok", f"{counted(number, 'topic')} mirrored")
        else:
            is_any_selected = bool(select_topics(source, bridge.topics))
            remedy = _sync_remedy() if is_any_selected else "Add patterns to `topics` in bridges.toml."
            yield Finding("warning", "none of Claude Code's topic files is mirrored", remedy)

    def snapshot(self, bridge: Bridge) -> Iterator[Finding]:
        source = auto_memory(bridge.root)
        if source is None or not (source / INDEX).exists():
            yield Finding("skipped", "Claude Code has no auto memory here")
            return
        found = self._drift(bridge)
        if any(each.where == INDEX for each in found.plan.withheld):
            yield Finding("warning", "the auto-memory snapshot is held back", f"See why: {command('bridge', 'drift')}")
        elif any(layout.is_mirror(path) and not path.startswith(layout.TOPICS) for path in found.files):
            yield Finding("warning", "the auto-memory snapshot is behind its source", _sync_remedy())
        else:
            yield Finding("ok", "the auto-memory snapshot is current")


def _unpushed_in(folder: Path, allowed: int = 0) -> Finding:
    if not os.path.lexists(folder / ".git"):
        return Finding("warning", f"{short_path(folder)} is not a git repository", "Correct the path in bridges.toml.")
    try:
        number = int(Git(folder).ask("rev-list", "--count", "HEAD", "--not", "--remotes") or 0)
    except RepositoryRefused as error:
        return Finding("warning", str(error), _UNCOUNTED)
    message = f"{short_path(folder)} has {counted(number, 'unpushed commit')}"
    return Finding("warning", message, "Push them: git push") if number > allowed else Finding("ok", message)


def unpushed(profile: Profile) -> list[Finding]:
    findings = (_unpushed_in(bridge.root, allowed=5) for bridge in read_bridges(profile).bridge)
    return or_else(findings, _NO_BRIDGES)


def watched(profile: Profile) -> list[Finding]:
    findings = (_unpushed_in(real_path(folder)) for folder in read_bridges(profile).watch)
    return or_else(findings, Finding("skipped", "bridges.toml has none under watch"))


def submodules(roots: Iterable[Path]) -> list[Finding]:
    listing = ("submodule", "--quiet", "foreach", "--recursive", "git rev-parse --show-toplevel")
    findings = []
    for root in roots:
        if not (root / ".gitmodules").exists():
            continue
        try:
            folders = Git(root).run(*listing).text.splitlines()
        except PoolsError as error:
            findings.append(Finding("warning", str(error), _UNCOUNTED))
        else:
            findings.extend(_unpushed_in(Path(folder)) for folder in folders)
    return or_else(findings, Finding("skipped", "No submodules"))
