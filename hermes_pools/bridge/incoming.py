"""Changes from the repository, put where they wait for approval."""

from ..base.errors import command
from ..base.files import remove
from ..base.text import counted, digest
from ..pools import pending
from ..pools.approval import decide_all
from ..pools.catalog import selector
from ..pools.entries import new_entry
from ..pools.pending import PendingEdit, PendingWrite
from ..pools.profile import Profile
from ..pools.store import locked
from .files.authors import authors_of
from .files.snapshots import Committed
from .links import content_digest
from .merging.merge import IncomingEdit
from .plan import Plan
from .report import Report
from .settings import Bridge


def _pending_write(bridge: Bridge, pool: str, prefix: list[str], edit: IncomingEdit) -> PendingWrite:
    # With the id that it has upstream, a copy of this pool can later tell what was removed there.
    after = new_entry(edit.after).but(id=edit.upstream_id) if edit.after else None
    contents = [side.in_full if side else "" for side in (edit.before, edit.after)]
    return PendingWrite(
        id=digest(*prefix, edit.upstream_id, *contents)[:8],
        pool=pool,
        source="bridge",
        edits=[PendingEdit(before=edit.before, after=after)],
        note=bridge.upstream + (f"; conflict: {edit.conflict[:80]}" if edit.conflict else ""),
        ticket=[*prefix, edit.upstream_id, content_digest(edit.before), content_digest(edit.after)],
    )


def _changed_content(write: PendingWrite) -> str:
    content = write.edits[0].after or write.edits[0].before
    return content.in_full if content else ""


def _queue(
    profile: Profile, base: Committed, pool: str, prefix: list[str], wanted: list[PendingWrite]
) -> list[PendingWrite]:
    """Make the queue hold exactly the wanted writes from this file, and return those that are still undecided."""
    queue, ids = pending.queue(profile, pool), {write.id for write in wanted}
    new = {write.id: _changed_content(write) for write in wanted if not queue.path(write.id).exists()}
    authors = authors_of(base, prefix[1], new.values()) if new else {}
    with locked(profile):
        for path, write in queue.items():
            if write.ticket[:1] == prefix[:1] and write.id not in ids:
                remove(path)
        # The user may have decided some while this sync was pushing.
        decided = {tuple(verdict.ticket) for _, verdict in pending.verdicts(profile, pool).items([])}
        waiting = [write for write in wanted if tuple(write.ticket) not in decided]
        for write in waiting:
            if write.id in new:
                queue.put(write.id, write.but(author=authors.get(new[write.id], "")))
    return waiting


def receive(profile: Profile, bridge: Bridge, base: Committed, plan: Plan, report: Report) -> None:
    """Queue the plan's incoming changes. Save the state first, since this deletes the verdicts that it has used."""
    for file in plan.verdicts:
        remove(file)
    for path, incoming in plan.incoming.items():
        pool, prefix = plan.state.pools[path].pool, plan.state.ticket_for(path)
        waiting = _queue(profile, base, pool, prefix, [_pending_write(bridge, pool, prefix, edit) for edit in incoming])
        left, reason = len(waiting), ""
        if bridge.accept and waiting:
            refused = decide_all(profile, waiting, approve=True)
            left, reason = len(refused), next((f" {error}" for error in refused.values()), "")
            if left < len(waiting):
                report.say(f'Took {counted(len(waiting) - left, "change")} into "{pool}".')
        if left:
            report.say(
                f'{counted(left, "incoming change")} for "{pool}" waiting for approval.{reason} '
                f"Review with: {command('pending', *selector(pool))}"
            )
