"""The daily job: fetch, merge, gate, commit, push, and take in what has arrived."""

import os
import random
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..pools.errors import PoolsError, command
from ..pools.paths import short_path
from ..pools.profile import Profile
from ..pools.text import counted, excerpt
from ..projects.repository import repository_of
from . import layout, quality, remote
from .checkout import catch_up, check_publishable, take_back_export
from .commit import make_commit
from .config import Bridge
from .git import NESTED, Git
from .incoming import receive
from .legacy import inherited_pools
from .merge import Sending
from .plan import Plan, make_plan
from .recall import trusted_state
from .report import Report, describe_hand_edit, keep_copy, tell_findings, tell_quality
from .runs import record_run
from .shared import read_pools
from .snapshots import Checkout, Committed
from .sources import welcome
from .state import bridge_lock, read_state, save_state

ATTEMPTS = 6


class Options(NamedTuple):
    fix: bool = False
    force: bool = False
    push: bool = True
    retire: str | None = None


def summary(plan: Plan, changes: dict[str, bytes | None]) -> str:
    counts = {
        "added": sum(each.before is None for each in plan.outgoing),
        "changed": sum(None not in (each.before, each.after) for each in plan.outgoing),
        "removed": sum(each.after is None for each in plan.outgoing),
    }
    entries = [f"{counted(number, 'entry')} {verb}" for verb, number in counts.items() if number]
    return ", ".join([*entries, counted(len(changes), "file")])


class _Sync:
    def __init__(self, profile: Profile, bridge: Bridge, options: Options, report: Report) -> None:
        self.profile, self.bridge, self.options, self.report = profile, bridge, options, report
        self.git, self.checkout = Git(bridge.root), Checkout(bridge.root)
        self.state = self.saved = read_state(profile, bridge)

    def save(self, **changes: object) -> None:
        self.state = self.state.but(**changes)
        if self.state != self.saved:
            self.saved = save_state(self.profile, self.bridge, self.state)

    def plan(self, base: Committed, sending: Sending) -> Plan:
        return make_plan(
            self.profile, self.bridge, self.state, base, self.checkout, sending=sending, retire=self.options.retire
        )

    @cached_property
    def sending(self) -> Sending:
        """Decided once, and only after upstream's files have proved readable."""
        if self.options.fix:
            change = quality.compact(self.profile, quality.exported_names(self.profile, self.bridge))
            if change.edits:
                self.report.say(quality.describe_compaction(change))
        if self.options.retire:
            return Sending.REMOVALS
        score = quality.score(quality.exported_pools(self.profile, self.bridge))
        return Sending.ALL if tell_quality(self.report, score, force=self.options.force) else Sending.REMOVALS

    def base_commit(self, tip: str | None) -> str:
        if tip:
            return tip
        self.state = self.state.but(pools={})  # What we remember is of a branch that is gone.
        own_branch = self.git.current_branch() == self.bridge.branch and not self.options.push
        return (own_branch and self.git.commit_id("HEAD")) or remote.starting_point(self.git, self.bridge)

    def take_in(self, plan: Plan, seen: str) -> None:
        self.save(pools=plan.settled, seen=seen)
        receive(self.profile, self.bridge, self.state, plan, self.report)

    def update_checkout(self, commit: str, *, is_new: bool) -> None:
        earlier = self.state.unpushed
        superseded = earlier if earlier and not self.git.contains(commit, earlier) else ""
        try:
            self.save(exported=take_back_export(self.state.exported))
            obstacle = catch_up(self.git, self.bridge, commit, superseded)
            self.save(unpushed="")
        except PoolsError as error:
            obstacle = str(error), "When that is over, sync again."
        if obstacle and (is_new or superseded):
            self.report.say(f"Your local branch was left as it is: {obstacle[0]}. {obstacle[1] * self.options.push}")

    def tell_outcome(self, plan: Plan, base: Committed, commit: str, changes: dict[str, bytes | None]) -> None:
        self.state = tell_findings(self.report, plan, self.state)
        if not changes:
            nothing = f"Nothing to publish: {self.bridge.upstream} has it all."
            if self.report.status < 2:
                self.report.say(nothing if self.options.push else "Nothing new to commit.")
            return
        if self.options.push:
            self.report.say(f"Published {commit[:8]} to {self.bridge.upstream}: {summary(plan, changes)}.")
        else:
            self.report.say(f"Committed {commit[:8]}, and did not push: {summary(plan, changes)}.")
            self.report.say("Sync again before you pull: git cannot merge this commit with another machine's.")
        if plan.lost_lines:
            copy = keep_copy(self.profile, layout.AGENTS, base.read(layout.AGENTS) or b"")
            self.report.say(describe_hand_edit(plan, f"are now only in git's history and in {copy}"), 1)
        if plan.withdraws or self.options.retire:
            self.report.say("What was withdrawn is still in git's history, for anyone who can read the repository.")

    def attempt(self, tip: str | None, common: Path) -> bool:
        """False if someone else pushed first."""
        parent = commit = self.base_commit(tip)
        base = Committed(self.git, parent, self.bridge.upstream)
        pools = read_pools(base) | inherited_pools(base)
        self.state = welcome(self.profile, self.bridge, pools, trusted_state(self.git, self.state, tip))
        plan = self.plan(base, self.sending)
        changes = plan.changes(base)
        if self.sending is not Sending.ALL and not plan.outgoing and layout.MANIFEST not in base.paths:
            changes = {}  # A blocked first run starts no export.
        try:
            if changes:
                # Saved first, so that the next run knows its own entries if this one dies after the push.
                self.save(pools=self.state.pools | plan.proposing)
                commit = make_commit(self.git, common, parent, changes, self.state.unpushed)
            if self.options.push and commit != tip and not remote.push(self.git, self.bridge, commit, tip):
                return False
        except PoolsError:
            self.take_in(self.plan(base, Sending.NOTHING), tip or "")
            raise
        if self.options.push and not tip:
            self.report.say(f"Started the branch {self.bridge.upstream}, which the remote did not have.")
        self.tell_outcome(plan, base, commit, changes if commit != parent else {})
        if self.options.push or commit == parent:
            self.take_in(plan, commit)
        else:
            self.take_in(self.plan(base, Sending.NOTHING), tip or "")
        self.update_checkout(commit, is_new=commit != parent)
        if tip and commit != parent and not self.options.push:
            self.save(unpushed=commit)
        return True

    def run(self, common: Path) -> None:
        check_publishable(self.git)
        for number in range(ATTEMPTS):
            tip = (remote.fetch if self.options.push else remote.last_seen)(self.git, self.bridge)
            if self.attempt(tip, common):
                return
            time.sleep(random.uniform(0, 0.1 * 2**number))
        raise PoolsError(
            f"Nothing was published: others pushed to {self.bridge.upstream} first, {ATTEMPTS} times. Sync again."
        )


def sync(profile: Profile, bridge: Bridge, options: Options) -> Report:
    """Never raises an expected error: the report has it."""
    report = Report()
    if os.environ.get(NESTED):
        return report  # A git hook has called us back from within a sync.
    try:
        repository = repository_of(bridge.root)
        if repository is None or repository.root != bridge.root:
            raise PoolsError(
                f"{short_path(bridge.root)} is no longer a git repository. If it has moved, run "
                f"`{command('bridge', 'init')}` in it; if it is gone, delete its table in bridges.toml."
            )
        with bridge_lock(bridge):
            _Sync(profile, bridge, options, report).run(repository.common)
    except (PoolsError, OSError) as error:
        report.say(str(error), 2)
    if options.push and not options.retire:
        with suppress(PoolsError):
            record_run(profile, str(bridge.root), excerpt(report.urgent[-1], 300) if report.status == 2 else "")
    return report
