"""Checks of what each bridge has published."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from ..base.errors import PoolsError, command
from ..base.files import file_names
from ..base.paths import short_path
from ..base.text import counted
from ..bridge import layout
from ..bridge.claude.auto_memory import auto_memory
from ..bridge.claude.mirrors import INDEX, topic_names
from ..bridge.drift import Drift, find_drift
from ..bridge.report import conflicts
from ..bridge.settings import Bridge, read_bridges, repository_at
from ..pools.profile import Profile
from .findings import Finding
from .schedule import SYNC_REMEDY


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
            self._drifts[bridge.root] = find_drift(self.profile, bridge, repository_at(bridge.root).root)
        return self._drifts[bridge.root]

    def each_bridge(self, check: Callable[[Bridge], Iterable[Finding]]) -> Callable[[], Iterator[Finding]]:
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

    def topics(self, bridge: Bridge) -> Iterator[Finding]:
        source = auto_memory(bridge.root)
        if source is None or not set(file_names(source, ".md")) - {INDEX}:
            yield Finding("skipped", "Claude Code has no topic files here")
        elif number := len([path for path in self._drift(bridge).published if path.startswith(layout.TOPICS)]):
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
        if any(each.where == INDEX for each in found.plan.withheld):
            yield Finding("warning", "the auto-memory snapshot is held back", f"See why: {command('bridge', 'drift')}")
        elif any(layout.is_mirror(path) and not path.startswith(layout.TOPICS) for path in found.files):
            yield Finding("warning", "the auto-memory snapshot is behind its source", SYNC_REMEDY)
        else:
            yield Finding("ok", "the auto-memory snapshot is current")
