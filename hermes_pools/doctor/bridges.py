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
from ..bridge.claude.topics import INDEX, select_topics
from ..bridge.drift import Drift, find_drift
from ..bridge.report import conflicts, waiting_for_consent
from ..bridge.settings import Bridge, bridged_repository, read_bridges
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
            self._drifts[bridge.root] = find_drift(self.profile, bridge, bridged_repository(bridge).root)
        return self._drifts[bridge.root]

    def each_bridge(self, check: Callable[[Bridge], Iterable[Finding]]) -> Callable[[], Iterator[Finding]]:
        def run() -> Iterator[Finding]:
            if not self.bridges:
                yield Finding("skipped", "No repository is bridged")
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
        yield (
            Finding("warning", f"{bridge.upstream} lacks {number}", SYNC_REMEDY)
            if found.found
            else Finding("ok", "no drift")
        )
        for message in conflicts(found.plan).values():
            yield Finding("warning", message, f"Use {command('remove')}, replace or confirm, then sync.")
        for message in waiting_for_consent(found.plan).values():
            yield Finding("warning", message, "Until then it stays on this machine.")

    def topics(self, bridge: Bridge) -> Iterator[Finding]:
        source = auto_memory(bridge.root)
        if source is None or not set(file_names(source, ".md")) - {INDEX}:
            yield Finding("skipped", "Claude Code has no topic files here")
        elif number := len([path for path in self._drift(bridge).published if path.startswith(layout.TOPICS)]):
            yield Finding("ok", f"{counted(number, 'topic')} mirrored")
        else:
            remedy = (
                SYNC_REMEDY
                if any(select_topics(source, bridge.topics))
                else "Add patterns to `topics` in bridges.toml."
            )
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
