"""The daily job: fetch, merge, gate, commit, push, and take in what has arrived."""

import os
import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError, command
from ..base.git import NESTED, Git, is_inside_a_commit
from ..base.strings import counted, excerpt
from ..pools.actor import Actor
from ..pools.comparing import text_digest
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.store import catch_up, read_pool, remember_all_private
from . import layout
from .claude.bootstrap import follow_export
from .conflicts import conflicts_in
from .consent import Scope, checked_consent, scope_of
from .files.old_scripts import inherited_pools
from .files.pool_files import machine_file, owner_of, read_manifest, read_personal_pools, read_pools
from .files.snapshots import Checkout, Committed, GitRules
from .git import remote
from .git.checkout import CheckoutInUse, take_back_export, update_local_branch
from .git.commit import make_commit
from .incoming import receive
from .machine import machine_id, remember_seal, take_new_id
from .merging.matching import files_without_project, match_files, register_new_projects
from .merging.merge import SendMode
from .narrowing import follow_narrowings
from .old_bridges import converted
from .pages.other_agents import only_ours_differs
from .plan import Plan
from .plan_inputs import PlanRequest
from .planning import make_plan
from .quality import compact, describe_compaction
from .report import HAND_EDIT, Report, describe_hand_edit, keep_copy, plan_within_quality, tell_findings
from .schedule.runs import record_run
from .settings import Bridge, bridge_at, bridged_repository, read_bridges
from .state import Consent, State, bridge_lock, read_state, save_state

ATTEMPTS = 6


class Options(NamedTuple):
    fix: bool = False
    force: bool = False
    push: bool = True
    retire: str | None = None
    withdraw: frozenset[str] = frozenset()


def _summary(plan: Plan, changes: dict[str, bytes | None]) -> str:
    counts = Counter(edit.verb for edit in plan.outgoing)
    entries = [f"{counted(counts[verb], 'entry')} {verb}" for verb in ("added", "changed", "removed") if counts[verb]]
    return ", ".join([*entries, counted(len(changes), "file")])


class _Sync:
    def __init__(self, profile: Profile, bridge: Bridge, options: Options, report: Report, common: Path) -> None:
        self.profile, self.bridge, self.options, self.report, self.common = profile, bridge, options, report, common
        self.git, self.checkout = Git(bridge.root), Checkout(bridge.root)
        self.state = self.saved = read_state(profile, bridge)
        self.notes = Report()  # What only the last attempt should say.

    def save(self, state: State) -> None:
        self.state = state
        if self.state != self.saved:
            self.saved = save_state(self.profile, self.bridge, self.state)

    def plan(self, scope: Scope, base: Committed, send_mode: SendMode) -> Plan:
        request = PlanRequest(send_mode, retire=self.options.retire, withdraw=self.options.withdraw)
        return make_plan(self.profile, self.bridge, self.state, scope, base, self.checkout, request)

    def base_commit(self, tip: str | None, consent: Consent) -> str:
        own_branch = not tip and not self.options.push and self.git.current_branch() == self.bridge.branch
        if commit := tip or (own_branch and self.git.commit_id("HEAD")):
            return commit
        was_there = bool(self.state.last_commit or remote.last_seen(self.git, self.bridge))
        return remote.starting_point(self.git, self.bridge, may_start=consent.may_start_branch, was_there=was_there)

    def prepare(self, base: Committed, consent: Consent) -> Scope:
        """Settle who we are and what we may send. Nothing changes here until upstream's files have proved readable."""
        profile, bridge = self.profile, self.bridge
        pools, manifest = read_pools(base) | inherited_pools(base), read_manifest(base)
        pools |= read_personal_pools(base) if consent.personal else {}
        if message := take_new_id(profile, manifest.seals if manifest else {}):
            self.report.say(message)
        remember_all_private(profile)
        scope = scope_of(profile, bridge, consent, base)
        if unknown := files_without_project(scope.own + scope.waiting + scope.isolated, pools, self.state):
            self.state = register_new_projects(profile, bridge, unknown, self.state)
            scope = scope_of(profile, bridge, consent, base)
        is_narrowed = any(layout.is_personal(path) or pool.narrowed for path, pool in pools.items())
        if is_narrowed and (bridge.is_hub or consent.personal):
            names = {path: each.pool for path, each in match_files(scope.exported(bridge), pools, self.state).items()}
            if narrowed := follow_narrowings(profile, self.state, pools, names):
                self.report.say(
                    f"Kept {counted(narrowed, 'fact')} from the team, as marked on another of your machines."
                )
        if self.options.fix and (change := compact(profile, scope.pool_names(bridge))).edits:
            self.report.say(describe_compaction(change))
        return scope

    def plan_changes(self, scope: Scope, base: Committed) -> tuple[Plan, dict[str, bytes | None]]:
        self.notes = Report()
        if self.options.retire or self.options.withdraw:
            plan, is_blocked = self.plan(scope, base, SendMode.REMOVALS), True
        else:
            pools = [read_pool(self.profile, name) for name in scope.pool_names(self.bridge)]
            make = partial(self.plan, scope, base)
            plan, is_blocked = plan_within_quality(pools, make, base, self.notes, force=self.options.force)
        changes = plan.changes(base)
        takes_back = plan.outgoing or None in changes.values()
        # A blocked first run starts no export.
        if is_blocked and not takes_back and layout.MANIFEST not in base.paths:
            return plan, {}
        return plan, changes

    def own_texts(self, plan: Plan) -> dict[str, list[str]]:
        """The digests of the global and user texts that this machine has in the team's files."""
        files = {kind: plan.pools.get(machine_file(kind, machine_id(self.profile))) for kind in BUILT_IN}
        return {kind: [text_digest(entry.text) for entry in file.entries] for kind, file in files.items() if file}

    def take_in(self, plan: Plan, base: Committed, seen: str, *, is_sent: bool) -> None:
        """Save the plan's state, and queue its incoming changes. `seen` is upstream's commit by now."""
        merged = {path: plan.state.pools[path].with_changes(seen=seen) for path in plan.incoming}
        conflicts = conflicts_in(base, plan, self.state, is_sent=is_sent)
        state = plan.state.with_pools(merged).with_changes(
            conflicts=conflicts, last_commit=seen, reported=self.state.reported
        )
        if is_sent:
            state = state.with_changes(published_own=self.own_texts(plan))
        self.save(state)
        plan = plan._replace(state=state)
        receive(self.profile, self.bridge, base, plan, self.report)

    def update_checkout(self, commit: str, *, is_new: bool) -> None:
        earlier = self.state.unpushed
        superseded = earlier if earlier and not self.git.contains(commit, earlier) else ""
        obstacle: tuple[str, str] | None = "your own commit is under way", "The next `git pull --rebase` brings it."
        try:
            if not is_inside_a_commit(self.common):
                self.save(self.state.with_changes(exported=take_back_export(self.state.exported)))
                obstacle = update_local_branch(self.git, self.bridge, commit, superseded, only_ours_differs)
                self.save(self.state.with_changes(unpushed=""))
        except CheckoutInUse as error:
            obstacle = str(error), "When that is over, sync again."
        except PoolsError as error:
            obstacle = "it could not be updated", str(error)
        if obstacle and (is_new or superseded):
            cause, advice = obstacle
            self.report.say(f"Your local branch was left as it is: {cause}. {advice if self.options.push else ''}")

    def tell_outcome(self, plan: Plan, base: Committed, commit: str, changes: dict[str, bytes | None]) -> None:
        self.report.extend(self.notes)
        self.state = self.state.with_changes(reported=tell_findings(self.report, plan, self.state.reported))
        if not changes:
            nothing = f"Nothing to publish: {self.bridge.upstream} has {plan.what_upstream_has}."
            if self.report.status < 2:
                self.report.say(nothing if self.options.push else "Nothing new to commit.")
            return
        if self.options.push:
            self.report.say(f"Published {commit[:8]} to {self.bridge.upstream}: {_summary(plan, changes)}.")
        else:
            self.report.say(f"Committed {commit[:8]}, and did not push: {_summary(plan, changes)}.")
            self.report.say("Sync again before you pull: git cannot merge this commit with another machine's.")
        for path in plan.lost_lines:
            fate = f"are now only in git's history and in {keep_copy(self.profile, path, base.read(path) or b'')}"
            self.report.warn(describe_hand_edit(plan, path, fate), HAND_EDIT)
        if plan.withdraws or self.options.retire or self.options.withdraw:
            self.report.say("What was withdrawn is still in git's history, for anyone who can read the repository.")

    def tell_of_other_machines(self, plan: Plan) -> None:
        """At a machine's first sync with a hub, say how to get the global entries of the user's other machines."""
        machines = {owner[1] for path in plan.pools if (owner := owner_of(path))} - {machine_id(self.profile)}
        if not self.bridge.is_hub or self.state.last_commit:
            return
        for machine in sorted(machines):
            self.report.say(
                f"To take the global and user entries of {machine} too: {command('bridge', 'adopt', machine)}"
            )

    def attempt(self, tip: str | None) -> bool:
        """Merge, commit and push once. Returns False if someone else pushed first."""
        consent = checked_consent(self.profile, self.bridge, self.state, self.git, pushing=self.options.push)
        parent = commit = self.base_commit(tip, consent)
        base = Committed(self.git, parent, self.bridge.upstream)
        scope = self.prepare(base, consent)
        plan, changes = self.plan_changes(scope, base)
        try:
            if changes:
                GitRules(base).check_publishable([path for path, data in changes.items() if data is not None])
                remember_seal(self.profile, plan.seal)
                self.save(plan.while_on_its_way(self.state))
                commit = make_commit(self.git, self.common, parent, changes, self.state.unpushed)
            if self.options.push and commit != tip and not remote.push(self.git, self.bridge, commit, tip):
                return False
        except PoolsError:
            self.take_in(self.plan(scope, base, SendMode.NOTHING), base, tip or "", is_sent=False)
            raise
        if self.options.push and not tip:
            self.report.say(f"Started the branch {self.bridge.upstream}, which the remote did not have.")
        self.tell_outcome(plan, base, commit, changes if commit != parent else {})
        self.tell_of_other_machines(plan)
        if self.options.push or commit == parent:
            self.take_in(plan, base, commit, is_sent=True)
        else:
            self.take_in(self.plan(scope, base, SendMode.NOTHING), base, tip or "", is_sent=False)
        self.update_checkout(commit, is_new=commit != parent)
        follow_export(self.bridge.root)
        if tip and commit != parent and not self.options.push:
            self.save(self.state.with_changes(unpushed=commit))
        return True

    def run(self) -> None:
        for number in range(ATTEMPTS):
            find_tip = remote.fetch if self.options.push else remote.last_seen
            if self.attempt(find_tip(self.git, self.bridge)):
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
        repository = bridged_repository(bridge)
        bridge = converted(profile, bridge)
        with bridge_lock(bridge):
            _Sync(profile, bridge, options, report, repository.common).run()
    except (PoolsError, OSError) as error:
        report.fail(str(error))
    if options.push and not options.retire and not options.withdraw:
        with suppress(PoolsError):
            record_run(profile, str(bridge.root), excerpt(report.urgent[-1], 300) if report.status == 2 else "")
    return report


def sync_at(profile: Profile, actor: Actor, folder: Path | None, options: Options) -> Iterator[tuple[Bridge, Report]]:
    """Sync the folder's repository or, without a folder, every bridged one."""
    actor.check_is_owner()
    bridges = [bridge_at(profile, folder)] if folder else read_bridges(profile).bridge
    catch_up(profile)
    for bridge in bridges:
        yield bridge, sync_bridge(profile, bridge, options)
