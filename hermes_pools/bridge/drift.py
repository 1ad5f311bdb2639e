"""How the upstream branch, as last seen, differs from what this machine would publish."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..base.errors import Unreadable
from ..base.git import Git
from ..pools.actor import Actor
from ..pools.profile import Profile
from . import layout
from .consent import checked_consent, scope_of
from .files.pool_files import parse_pool
from .files.snapshots import Checkout, Committed, Snapshot, last_seen_upstream
from .old_bridges import converted
from .plan import OutgoingEdit, Plan
from .plan_inputs import PlanRequest
from .planning import make_plan
from .settings import Bridge, bridge_at, repository_at
from .state import read_state

NOT_EXPORTED, NOT_COMMITTED, NOT_PUSHED = "not exported", "not committed", "not pushed"


class Drift(NamedTuple):
    entries: list[tuple[OutgoingEdit, str]]
    files: dict[str, str]
    plan: Plan
    published: set[str]

    @property
    def found(self) -> bool:
        return bool(self.entries or self.files)


def _texts(snapshot: Snapshot, path: str) -> set[str] | None:
    with suppress(Unreadable):
        if (text := snapshot.text(path)) is not None:
            return {entry.in_full for entry in parse_pool(text, path).entries}
        return set() if layout.MANIFEST in snapshot.paths else None
    return None


def find_drift(profile: Profile, bridge: Bridge, root: Path) -> Drift:
    bridge = converted(profile, bridge)
    git, checkout, state = Git(root), Checkout(root), read_state(profile, bridge)
    base = last_seen_upstream(git, bridge)
    consent = checked_consent(profile, bridge, state, git, pushing=False)
    scope = scope_of(profile, bridge, consent, base)
    plan = make_plan(profile, bridge, state, scope, base, checkout, PlanRequest())
    changes = plan.changes(base)
    if not changes:
        return Drift([], {}, plan, base.paths)
    # A commit that upstream contains is merely old, whatever it happens to hold.
    commits = [git.commit_id(revision) for revision in (state.unpushed, "HEAD") if revision]
    ahead = [commit for commit in commits if commit and not (base.commit and git.contains(base.commit, commit))]
    stages: list[tuple[Snapshot, str]] = [(Committed(git, commit, "HEAD"), NOT_PUSHED) for commit in ahead]
    stages.append((checkout, NOT_COMMITTED))
    paths = {each.path for each in plan.outgoing}
    known = [({path: _texts(snapshot, path) for path in paths}, stage) for snapshot, stage in stages]

    def entry_stage(each: OutgoingEdit) -> str:
        for by_path, stage in known:
            texts = by_path[each.path]
            if texts is not None and each.before not in texts and (each.after is None or each.after in texts):
                return stage
        return NOT_EXPORTED

    files = {
        path: next((stage for snapshot, stage in stages if snapshot.has(path, data)), NOT_EXPORTED)
        for path, data in changes.items()
        if layout.is_mirror(path) or not plan.outgoing
    }
    return Drift([(each, entry_stage(each)) for each in plan.outgoing], files, plan, base.paths)


def drift_at(profile: Profile, actor: Actor, folder: Path) -> tuple[Bridge, Drift]:
    actor.check_is_owner()
    bridge = bridge_at(profile, folder)
    return bridge, find_drift(profile, bridge, repository_at(folder).root)
