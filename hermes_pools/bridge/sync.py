"""The daily job: fetch, merge, gate, commit, push, and take in what has arrived."""

import os
import random
import time
from collections import Counter
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError, command
from ..base.paths import short_path
from ..base.text import counted, excerpt
from ..pools.profile import Profile
from ..projects.repository import repository_of
from . import layout, quality
from .compaction import compact, describe_compaction
from .files.old_scripts import inherited_pools
from .files.pool_files import read_pools
from .files.snapshots import Checkout, Committed
from .git import remote
from .git.checkout import check_publishable, take_back_export, update_local_branch
from .git.commit import make_commit
from .git.program import NESTED, Git
from .incoming import receive
from .merging.baseline import trusted_state
from .merging.matching import register_new_projects
from .merging.merge import Sending
from .merging.state import State, bridge_lock, read_state, save_state
from .plan import Plan, make_plan
from .report import Report, describe_hand_edit, keep_copy, tell_findings, tell_quality
from .schedule.runs import record_run
from .settings import Bridge

ATTEMPTS = 6


class Options(NamedTuple):
    fix: bool = False
    force: bool = False
    push: bool = True
    retire: str | None = None


def _summary(plan: Plan, changes: dict[str, bytes | None]) -> str:
    counts = Counter(edit.verb for edit in plan.outgoing)
    entries = [f"{counted(counts[verb], 'entry')} {verb}" for verb in ("added", "changed", "removed") if counts[verb]]
    return ", ".join([*entries, counted(len(changes), "file")])


class _Sync:
    def __init__(self, profile: Profile, bridge: Bridge, options: Options, report: Report) -> None:
        self.profile, self.bridge, self.options, self.report = profile, bridge, options, report
        self.git, self.checkout = Git(bridge.root), Checkout(bridge.root)
        self.state = self.saved = read_state(profile, bridge)

    def save(self, state: State) -> None:
        self.state = state
        if self.state != self.saved:
            self.saved = save_state(self.profile, self.bridge, self.state)

    def plan(self, base: Committed, sending: Sending) -> Plan:
        return make_plan(
            self.profile, self.bridge, self.state, base, self.checkout, sending=sending, retire=self.options.retire
        )

    @cached_property
    def sending(self) -> Sending:
        """What may go out. It is decided once, and only after upstream's files have proved readable."""
        if self.options.fix:
            change = compact(self.profile, quality.exported_names(self.profile, self.bridge))
            if change.edits:
                self.report.say(describe_compaction(change))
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
        self.save(self.state.but(pools=plan.settled, seen=seen))
        receive(self.profile, self.bridge, self.state, plan, self.report)

    def update_checkout(self, commit: str, *, is_new: bool) -> None:
        earlier = self.state.unpushed
        superseded = earlier if earlier and not self.git.contains(commit, earlier) else ""
        try:
            self.save(self.state.but(exported=take_back_export(self.state.exported)))
            obstacle = update_local_branch(self.git, self.bridge, commit, superseded)
            self.save(self.state.but(unpushed=""))
        except PoolsError as error:
            obstacle = str(error), "When that is over, sync again."
        if obstacle and (is_new or superseded):
            cause, advice = obstacle
            self.report.say(f"Your local branch was left as it is: {cause}. {advice if self.options.push else ''}")

    def tell_outcome(self, plan: Plan, base: Committed, commit: str, changes: dict[str, bytes | None]) -> None:
        self.state = tell_findings(self.report, plan, self.state)
        if not changes:
            nothing = f"Nothing to publish: {self.bridge.upstream} has it all."
            if self.report.status < 2:
                self.report.say(nothing if self.options.push else "Nothing new to commit.")
            return
        if self.options.push:
            self.report.say(f"Published {commit[:8]} to {self.bridge.upstream}: {_summary(plan, changes)}.")
        else:
            self.report.say(f"Committed {commit[:8]}, and did not push: {_summary(plan, changes)}.")
            self.report.say("Sync again before you pull: git cannot merge this commit with another machine's.")
        if plan.lost_lines:
            copy = keep_copy(self.profile, layout.AGENTS, base.read(layout.AGENTS) or b"")
            self.report.say(describe_hand_edit(plan, f"are now only in git's history and in {copy}"), 1)
        if plan.withdraws or self.options.retire:
            self.report.say("What was withdrawn is still in git's history, for anyone who can read the repository.")

    def attempt(self, tip: str | None, common: Path) -> bool:
        """Merge, commit and push once. Returns False if someone else pushed first."""
        parent = commit = self.base_commit(tip)
        base = Committed(self.git, parent, self.bridge.upstream)
        pools = read_pools(base) | inherited_pools(base)
        self.state = register_new_projects(self.profile, self.bridge, pools, trusted_state(self.git, self.state, tip))
        plan = self.plan(base, self.sending)
        changes = plan.changes(base)
        if self.sending is not Sending.ALL and not plan.outgoing and layout.MANIFEST not in base.paths:
            changes = {}  # A blocked first run starts no export.
        try:
            if changes:
                # Saved first, so that the next run knows its own entries if this one dies after the push.
                self.save(self.state.but(pools=self.state.pools | plan.proposing))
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
            self.save(self.state.but(unpushed=commit))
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


def sync_bridge(profile: Profile, bridge: Bridge, options: Options) -> Report:
    """Sync one repository. An expected error is not raised, but put into the report."""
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
