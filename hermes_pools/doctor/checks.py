"""The list of checks, and running them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from ..base.agents import claude_home
from ..base.errors import PoolsError, Unreadable
from ..base.paths import real_path
from ..bridge.settings import read_bridges
from ..pools.catalog import project_names
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from . import agents, bridges, plugin, projects
from .bridges import BridgeChecks
from .findings import Check, Finding, or_else

Health = Literal["ok", "warning", "critical"]


def _checks(profile: Profile) -> dict[str, Callable[[], Iterable[Finding]]]:
    of_bridges = BridgeChecks(profile)

    def with_hermes(check: Callable[[Profile], Iterable[Finding]]) -> Callable[[], Iterable[Finding]]:
        no_hermes = [Finding("skipped", "There is no Hermes here, only other agents")]
        return lambda: no_hermes if agents.serves_only_other_agents(profile) else check(profile)

    return {
        "plugin": with_hermes(plugin.plugin),
        "copy": with_hermes(plugin.copy),
        "provider": with_hermes(plugin.provider),
        "threat-scan": partial(plugin.threat_scan, profile),
        "settings": partial(plugin.settings, profile),
        "limits": partial(plugin.limits, profile),
        "markers": partial(projects.markers, profile),
        "folders": partial(projects.folders, profile),
        "connections": partial(agents.connected_agents, profile),
        "stale-facts": partial(projects.stale_facts, profile),
        "approvals": partial(projects.approvals, profile),
        "gateway": partial(bridges.gateway, profile),
        "cron-jobs": partial(bridges.jobs, profile),
        "cron-output": partial(bridges.cron_output, profile),
        "last-sync": of_bridges.each_bridge(partial(bridges.last_sync, profile)),
        "drift": of_bridges.each_bridge(of_bridges.drift),
        "hermes-budgets": partial(projects.budgets, profile, BUILT_IN),
        "project-budgets": lambda: or_else(
            projects.budgets(profile, project_names(profile)), Finding("skipped", "No project pools")
        ),
        "disk": partial(plugin.disk, profile),
        "hermes-size": partial(plugin.folder_size, profile.home),
        "claude-size": partial(plugin.folder_size, claude_home()),
        "unpushed": partial(bridges.unpushed, profile),
        "watched": partial(bridges.watched, profile),
        "submodules": lambda: bridges.submodules(bridge.root for bridge in of_bridges.bridges),
        "watched-submodules": lambda: bridges.submodules(map(real_path, read_bridges(profile).watch)),
        "topics": of_bridges.each_bridge(of_bridges.topics),
        "snapshot": of_bridges.each_bridge(of_bridges.snapshot),
    }


def _run(open_profile: Callable[[], Profile]) -> Iterator[Check]:
    try:
        profile = open_profile()
    except Unreadable as error:
        yield Check("settings", Finding("critical", str(error), "Every other check needs that file."))
        return
    for name, check in _checks(profile).items():
        try:
            for finding in check():
                yield Check(name, finding)
        except (PoolsError, OSError) as error:  # One check that cannot run does not stop the others.
            yield Check(name, Finding("critical", str(error), "Put that right, then run this again."))


def _repair(checks: list[Check]) -> list[str]:
    done = []
    for _, finding in checks:
        if finding.repair:
            try:
                finding.repair()
                done.append(f"Repaired: {finding.message}.")
            except PoolsError as error:
                done.append(f"Could not repair: {finding.message}. {error}")
    return done


class Examination(NamedTuple):
    checks: list[Check]
    repairs: list[str]

    @property
    def verdict(self) -> Health:
        statuses = {check.finding.status for check in self.checks}
        return "critical" if "critical" in statuses else "warning" if "warning" in statuses else "ok"


def examine(open_profile: Callable[[], Profile], *, fix: bool) -> Examination:
    """Run every check. With `fix`, make the safe repairs, and check again with the settings as they are then."""
    checks = list(_run(open_profile))
    repairs = _repair(checks) if fix else []
    return Examination(list(_run(open_profile)) if repairs else checks, repairs)
