"""The health of the pools and the bridges."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path

from ..pools.catalog import project_names
from ..pools.errors import PoolsError, command
from ..pools.files import file_names
from ..pools.names import GLOBAL, USER
from ..pools.paths import real_path, short_path
from ..pools.profile import Profile
from ..pools.store import read_pool
from ..pools.text import counted
from . import layout
from .checks import Finding, Status
from .claude import auto_memory, claude_home
from .config import Bridge, read_bridges, repository_at
from .drift import Drift, drift
from .git import Git
from .mirrors import INDEX, topic_names
from .quality import fullness, is_nearly_full, room_remedy
from .report import conflicts
from .schedule_health import SYNC_REMEDY, cron_output, gateway, jobs, last_run


def _folder_size(folder: Path) -> Iterator[Finding]:
    if not folder.is_dir():
        yield Finding("skipped", f"There is no {short_path(folder)}")
        return
    total = 0
    for parent, _, files in os.walk(folder):
        total += sum(os.lstat(path).st_size for name in files if os.path.lexists(path := os.path.join(parent, name)))
    yield Finding("info", f"{short_path(folder)} holds {total / 1e6:,.1f} MB")


def _unpushed(folder: Path, most: int) -> Finding:
    if not os.path.lexists(folder / ".git"):
        return Finding("warning", f"{short_path(folder)} is not a git repository", "Correct the path in bridges.toml.")
    number = int(Git(folder).ask("rev-list", "--count", "HEAD", "--not", "--remotes") or 0)
    message = f"{short_path(folder)} has {counted(number, 'unpushed commit')}"
    return Finding("warning", message, "Push them: git push") if number > most else Finding("ok", message)


class Health:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._drifts: dict[Path, Drift] = {}

    @cached_property
    def bridges(self) -> list[Bridge]:
        return read_bridges(self.profile).bridge

    def _drift(self, bridge: Bridge) -> Drift:
        if bridge.root not in self._drifts:
            self._drifts[bridge.root] = drift(self.profile, bridge, repository_at(bridge.root).root)
        return self._drifts[bridge.root]

    def _each_bridge(self, check: Callable[[Bridge], Iterable[Finding]]) -> Callable[[], Iterator[Finding]]:
        def run() -> Iterator[Finding]:
            if not self.bridges:
                yield Finding("skipped", "No repository is bridged")
            for bridge in self.bridges:
                try:
                    findings = list(check(bridge))
                except PoolsError as error:
                    findings = [Finding("critical", str(error), "Put that right, or delete its table in bridges.toml.")]
                yield from (each._replace(message=f"{short_path(bridge.root)}: {each.message}") for each in findings)

        return run

    def drift(self, bridge: Bridge) -> Iterator[Finding]:
        found = self._drift(bridge)
        number = counted(len(found.entries) + len(found.files), "change")
        yield (
            Finding("warning", f"{bridge.upstream} lacks {number}", SYNC_REMEDY)
            if found.found
            else Finding("ok", "no drift")
        )
        for message in conflicts(found.plan).values():
            yield Finding("warning", message, f"Use {command('remove')}, replace or confirm, then sync.")

    def budgets(self, names: Iterable[str]) -> Iterator[Finding]:
        for name in names:
            try:
                pool = read_pool(self.profile, name)
            except PoolsError as error:
                yield Finding("critical", str(error), "Mend the file; until then the pool takes no writes.")
                continue
            label, chars = pool.path.name if pool.kind != "project" else f'Pool "{name}"', pool.budget.chars
            status: Status = "critical" if chars > pool.limit else "warning" if is_nearly_full(pool) else "ok"
            yield Finding(status, f"{label} is {fullness(pool)}", "" if status == "ok" else room_remedy(pool))

    def disk(self) -> Iterator[Finding]:
        usage = shutil.disk_usage(
            next(folder for folder in (self.profile.home, *self.profile.home.parents) if folder.exists())
        )
        percent = 100 * usage.used / max(1, usage.used + usage.free)
        status: Status = "critical" if percent > 90 else "warning" if percent > 80 else "ok"
        yield Finding(status, f"The disk is {percent:.0f}% full", "" if status == "ok" else "Free some space on it.")

    def watched(self) -> Iterator[Finding]:
        folders = read_bridges(self.profile).watch
        yield from [_unpushed(real_path(folder), 0) for folder in folders] or [
            Finding("skipped", "bridges.toml has none under watch")
        ]

    def submodules(self, roots: Iterable[Path]) -> Iterator[Finding]:
        folders = [
            Path(line)
            for root in roots
            if (root / ".gitmodules").exists()
            for line in (
                Git(root).ask("submodule", "--quiet", "foreach", "--recursive", "git rev-parse --show-toplevel") or ""
            ).splitlines()
        ]
        yield from [_unpushed(folder, 0) for folder in folders] or [Finding("skipped", "No submodules")]

    def topics(self, bridge: Bridge) -> Iterator[Finding]:
        source = auto_memory(bridge.root)
        if source is None or not set(file_names(source, ".md")) - {INDEX}:
            yield Finding("skipped", "Claude Code has no topic files here")
        elif number := sum(path.startswith(layout.TOPICS) for path in self._drift(bridge).published):
            yield Finding("ok", f"{counted(number, 'topic')} mirrored")
        else:
            remedy = SYNC_REMEDY if topic_names(source, bridge) else "Add patterns to `topics` in bridges.toml."
            yield Finding("warning", "none of Claude Code's topic files is mirrored", remedy)

    def snapshot(self, bridge: Bridge) -> Iterator[Finding]:
        source = auto_memory(bridge.root)
        if source is None or not (source / INDEX).exists():
            yield Finding("skipped", "Claude Code has no auto memory here")
            return
        found = self._drift(bridge)
        if any(hold.where == INDEX for hold in found.plan.holds):
            yield Finding("warning", "the auto-memory snapshot is held back", f"See why: {command('bridge', 'drift')}")
        elif any(layout.is_mirror(path) and not path.startswith(layout.TOPICS) for path in found.files):
            yield Finding("warning", "the auto-memory snapshot is behind its source", SYNC_REMEDY)
        else:
            yield Finding("ok", "the auto-memory snapshot is current")

    def checks(self) -> list[tuple[str, Callable[[], Iterable[Finding]]]]:
        profile = self.profile
        return [
            ("gateway", partial(gateway, profile)),
            ("cron-jobs", partial(jobs, profile)),
            ("cron-output", partial(cron_output, profile)),
            ("last-sync", self._each_bridge(partial(last_run, profile))),
            ("drift", self._each_bridge(self.drift)),
            ("hermes-budgets", lambda: self.budgets([GLOBAL, USER])),
            (
                "project-budgets",
                lambda: list(self.budgets(project_names(profile))) or [Finding("skipped", "No project pools")],
            ),
            ("disk", self.disk),
            ("hermes-size", lambda: _folder_size(profile.home)),
            ("claude-size", lambda: _folder_size(claude_home())),
            (
                "unpushed",
                lambda: (
                    [_unpushed(each.root, 5) for each in self.bridges]
                    or [Finding("skipped", "No repository is bridged")]
                ),
            ),
            ("watched", self.watched),
            ("submodules", lambda: self.submodules(bridge.root for bridge in self.bridges)),
            ("watched-submodules", lambda: self.submodules(map(real_path, read_bridges(profile).watch))),
            ("topics", self._each_bridge(self.topics)),
            ("snapshot", self._each_bridge(self.snapshot)),
        ]
