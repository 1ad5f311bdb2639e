"""Writing the memory files into a checkout, and leaving git to the user."""

from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path

from ..base.files import remove, write_bytes
from ..base.paths import short_path
from ..base.text import counted
from ..pools.profile import Profile
from . import layout, quality
from .files.snapshots import Checkout, Committed
from .git import remote
from .git.checkout import take_back_export
from .git.line_endings import file_digest
from .git.program import Git
from .merging.baseline import trusted_state
from .merging.merge import Sending
from .merging.state import State, bridge_lock, read_state, save_state
from .plan import Plan, make_plan
from .report import Report, describe_hand_edit, keep_copy, tell_findings, tell_quality
from .settings import Bridge


class _Export:
    def __init__(self, profile: Profile, bridge: Bridge, root: Path) -> None:
        self.profile, self.bridge = profile, bridge
        self.state: State = read_state(profile, bridge)
        self.git, self.checkout = Git(root), Checkout(root)
        self.head_id = self.git.commit_id("HEAD")
        self.head = Committed(self.git, self.head_id, "HEAD")
        self.merged_in: set[str] = set()

    def is_users(self, path: str) -> bool:
        """Whether the user has edited this file in the checkout, so that neither git nor an export could restore it."""
        data = self.checkout.read(path)
        written = self.state.exported.get(str(self.checkout.root / path))
        return data is not None and written != file_digest(data) and not self.head.has(path, data)

    def plan(self, sending: Sending) -> Plan:
        """Merge with the newest that git has, and with what the user has typed into the pool files since."""
        tip = remote.last_seen(self.git, self.bridge)
        self.state = trusted_state(self.git, self.state, tip)
        if tip and not (self.head_id and self.git.contains(self.head_id, tip)):
            base = Committed(self.git, tip, self.bridge.upstream)
        else:
            base = Committed(self.git, self.head_id, self.checkout.where)
            self.merged_in = set(filter(self.is_users, filter(layout.is_pool, self.checkout.paths)))
            for path in self.merged_in:
                base.overlay(path, self.checkout.read(path) or b"")
        return make_plan(self.profile, self.bridge, self.state, base, self.checkout, sending=sending, for_checkout=True)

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
            users, old = self.is_users(path), self.checkout.read(path) or b""
            if path == layout.AGENTS:
                if plan.lost_lines:
                    report.say(describe_hand_edit(plan, f"are now only in {keep_copy(self.profile, path, old)}"), 1)
            elif users and path not in self.merged_in and path != layout.MANIFEST:
                report.say(f"{path} had uncommitted changes. They are now in {keep_copy(self.profile, path, old)}.", 1)
            # A file that still holds the user's edit is theirs, and no sync may take it back.
            keeps_edit = path in self.merged_in or (path == layout.AGENTS and plan.keeps_edit)
            if users and keeps_edit:
                exported.pop(str(root / path), None)
            else:
                exported[str(root / path)] = file_digest(data)
        state = tell_findings(report, plan, self.state)
        save_state(self.profile, self.bridge, state.but(exported=exported, pools=state.pools | plan.proposing))
        for path, data in changes.items():
            if data is None:
                remove(root / path)
            else:
                write_bytes(root / path, data, private=False)


def preview(profile: Profile, bridge: Bridge, root: Path) -> Plan:
    return _Export(profile, bridge, root).plan(Sending.ALL)


def export_files(profile: Profile, bridge: Bridge, root: Path, *, dry_run: bool, force: bool) -> Report:
    report = Report()
    with bridge_lock(bridge):
        work = _Export(profile, bridge, root)
        adding = tell_quality(report, quality.score(quality.exported_pools(profile, bridge)), force=force)
        plan = work.plan(Sending.ALL if adding else Sending.REMOVALS)
        changes = plan.changes(work.checkout)
        if not adding and layout.MANIFEST not in work.checkout.paths:
            return report
        if dry_run:
            for line in work.diff(changes):
                report.say(line)
            if plan.lost_lines:
                report.say(describe_hand_edit(plan, "would go"), 1)
            tell_findings(report, plan, work.state)
        else:
            work.write(plan, changes, report)
    verb = "Would write" if dry_run else "Wrote"
    where = short_path(root / ".claude")
    report.say(f"{verb} {counted(len(changes), 'file')} in {where}." if changes else f"{where} is up to date.")
    return report
