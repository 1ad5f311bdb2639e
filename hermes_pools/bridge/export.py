"""Writing the memory files into a checkout, and leaving git to the user."""

from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path

from ..base.files import remove, write_bytes
from ..base.git import Git, file_digest
from ..base.paths import short_path
from ..base.strings import counted
from ..pools.actor import Actor
from ..pools.profile import Profile
from ..pools.store import catch_up, read_pool, remember_all_private
from . import layout
from .consent import checked_consent, scope_of
from .files.pool_files import read_manifest
from .files.snapshots import Checkout, Committed
from .git import remote
from .git.checkout import take_back_export
from .machine import remember_seal, take_new_id
from .merging.merge import SendMode
from .old_bridges import converted
from .plan import Plan
from .plan_inputs import PlanRequest
from .planning import make_plan
from .report import HAND_EDIT, Report, describe_hand_edit, keep_copy, plan_within_quality, tell_findings
from .settings import Bridge, bridge_at, repository_at
from .state import State, bridge_lock, read_state, save_state


class _Export:
    def __init__(self, profile: Profile, bridge: Bridge, root: Path, state: State) -> None:
        self.profile, self.bridge, self.state = profile, bridge, state
        self.git, self.checkout = Git(root), Checkout(root)
        self.head_id = self.git.commit_id("HEAD")
        self.head = Committed(self.git, self.head_id, "HEAD")
        self.merged_in: set[str] = set()
        tip = remote.last_seen(self.git, bridge)
        upstream = Committed(self.git, tip, bridge.upstream) if tip else self.head
        consent = checked_consent(profile, bridge, state, self.git, pushing=False)
        self.scope = scope_of(profile, bridge, consent, upstream)
        is_behind = tip and not (self.head_id and self.git.contains(self.head_id, tip))
        self.base = upstream if is_behind else self._head_with_users_edits()

    def is_edited_by_user(self, path: str) -> bool:
        """Whether the user has edited this file in the checkout, so that neither git nor an export could restore it."""
        data = self.checkout.read(path)
        written = self.state.exported.get(str(self.checkout.root / path))
        return data is not None and written != file_digest(data) and not self.head.has(path, data)

    def _head_with_users_edits(self) -> Committed:
        """HEAD, with what the user has typed into the pool files since."""
        base = Committed(self.git, self.head_id, self.checkout.where)
        self.merged_in = set(filter(self.is_edited_by_user, filter(layout.is_pool, self.checkout.paths)))
        for path in self.merged_in:
            base.overlay(path, self.checkout.read(path) or b"")
        return base

    def plan(self, send_mode: SendMode) -> Plan:
        request = PlanRequest(send_mode, for_checkout=True)
        return make_plan(self.profile, self.bridge, self.state, self.scope, self.base, self.checkout, request)

    def diff(self, changes: dict[str, bytes | None]) -> Iterator[str]:
        for path, data in changes.items():
            old, new = (
                (each or b"").decode(errors="replace").splitlines() for each in (self.checkout.read(path), data)
            )
            yield from unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm="")

    def write(self, plan: Plan, changes: dict[str, bytes | None], report: Report) -> None:
        root = self.checkout.root
        exported = take_back_export(self.state.exported, keep={str(root / path) for path in plan.files})
        for path, data in changes.items():
            is_edited, old = self.is_edited_by_user(path), self.checkout.read(path) or b""
            is_page = path == layout.AGENTS_PAGE or layout.has_facts_block(path)
            keeps_edit = path in self.merged_in or path in plan.keeps_edits
            if path in plan.lost_lines:
                fate = f"are now only in {keep_copy(self.profile, path, old)}"
                report.warn(describe_hand_edit(plan, path, fate), HAND_EDIT)
            elif is_edited and not keeps_edit and not is_page and path != layout.MANIFEST:
                report.warn(
                    f"{path} had uncommitted changes. They are now in {keep_copy(self.profile, path, old)}.", HAND_EDIT
                )
            if is_edited and keeps_edit:  # No sync may take back a file that still holds the user's edit.
                exported.pop(str(root / path), None)
            else:
                exported[str(root / path)] = file_digest(data)
        reported = tell_findings(report, plan, self.state.reported)
        remember_seal(self.profile, plan.seal)
        save_state(
            self.profile,
            self.bridge,
            plan.while_on_its_way(self.state).with_changes(exported=exported, reported=reported),
        )
        for path, data in changes.items():
            if data is None:
                remove(root / path)
            else:
                write_bytes(root / path, data, private=False)


def preview(profile: Profile, bridge: Bridge, root: Path, state: State) -> Plan:
    remember_all_private(profile)
    return _Export(profile, bridge, root, state).plan(SendMode.ALL)


def export_files(profile: Profile, actor: Actor, folder: Path, *, dry_run: bool, force: bool) -> Report:
    actor.check_is_owner()
    bridge = converted(profile, bridge_at(profile, folder))
    root = repository_at(folder).root
    if not dry_run:
        catch_up(profile)
    report = Report()
    with bridge_lock(bridge):
        work = _Export(profile, bridge, root, read_state(profile, bridge))
        if not dry_run:
            remember_all_private(profile)
            manifest = read_manifest(work.base)
            if message := take_new_id(profile, manifest.seals if manifest else {}):
                report.say(message)
        pools = [read_pool(profile, name) for name in work.scope.pool_names(bridge)]
        plan, is_blocked = plan_within_quality(pools, work.plan, work.base, report, force=force)
        changes = plan.changes(work.checkout)
        if is_blocked and layout.MANIFEST not in work.checkout.paths:
            return report
        if dry_run:
            for line in work.diff(changes):
                report.say(line)
            for path in plan.lost_lines:
                report.warn(describe_hand_edit(plan, path, "would go"), HAND_EDIT)
            tell_findings(report, plan, work.state.reported, everything=True)
        else:
            work.write(plan, changes, report)
    verb = "Would write" if dry_run else "Wrote"
    where = short_path(root / ".claude")
    report.say(f"{verb} {counted(len(changes), 'file')} in {where}." if changes else f"{where} is up to date.")
    return report
