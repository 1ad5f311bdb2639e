"""Changes from the repository, put where they wait for approval."""

from collections import defaultdict
from typing import NamedTuple

from ..base.errors import Refused, command
from ..base.files import remove
from ..base.strings import counted, digest, excerpt
from ..pools import pending
from ..pools.approval import decide_all
from ..pools.catalog import selector
from ..pools.comparing import text_digest
from ..pools.entries import RECALL_KEYS, new_entry
from ..pools.names import BUILT_IN
from ..pools.pending import PendingEdit, PendingWrite
from ..pools.profile import Profile
from ..pools.revision import check_text
from ..pools.store import locked
from . import layout
from .files.authors import authors_of, edit_key
from .files.pool_files import SharedEntry, as_entry, machine_file, owner_of, read_personal_pools, read_pools
from .files.snapshots import Committed
from .plan import Plan
from .report import Report
from .settings import Bridge
from .state import State, content_digest
from .verdicts import BRIDGE, Ticket, sets_audience, ticket_of, tickets_of, verdicts, widens, with_ticket

_UpstreamEntries = dict[tuple[str, str], SharedEntry]  # By the file's path and the entry's id.
_KEYS_AT_ONCE = 200  # As many as one call of the tool can change.
_QUEUED_AT_ONCE = 200  # A whole archive under one lock would keep other writers waiting too long.


class _Offer(NamedTuple):
    """One incoming edit, as it will wait."""

    edit: PendingEdit  # It has the ticket as its source note.
    ticket: Ticket
    conflict: str  # The cause, if upstream flags the entry.


def _texts_for_other_audience(plan: Plan, path: str) -> set[str]:
    texts = set[str]()
    for other in plan.pools.keys() & layout.files_of_project(path):
        if layout.is_personal(other) != layout.is_personal(path):
            texts.update(entry.text for entry in plan.pools[other].entries)
    return texts


def _offers(plan: Plan, path: str) -> list[_Offer]:
    """The incoming edits of one file."""
    if not plan.incoming[path]:
        return []
    published = {}
    if path in plan.pools:
        published = {entry.id: entry for entry in plan.pools[path].entries}
    for_other_audience = _texts_for_other_audience(plan, path)
    offers = []
    for upstream_id, before, after in plan.incoming[path]:
        ticket = Ticket(plan.state.mark, path, upstream_id, content_digest(before), content_digest(after))
        new, conflict = None, ""
        if after:
            # With the id that it has upstream, a copy of this pool can later tell what was removed there.
            new = as_entry(published[upstream_id], path).with_changes(id=upstream_id)
            conflict = published[upstream_id].conflict
        elif before and before.text in for_other_audience:  # It has not been removed.
            new = new_entry(before).declared_for("team" if layout.is_personal(path) else "me")
        edit = PendingEdit(before=before, archived=layout.is_archive_file(path)).with_changes(after=new)
        offers.append(_Offer(with_ticket(edit, ticket), ticket, conflict))
    return offers


def _pending_write(bridge: Bridge, pool: str, offers: list[_Offer], conflict: str = "") -> PendingWrite:
    """The write for these offers. Its id is the same at each sync, so that it waits only once."""
    facts = []
    for edit, ticket, _ in offers:
        facts += [ticket.mark, ticket.path, ticket.upstream_id]
        facts += [side.in_full if side else "" for side in (edit.before, edit.after)]
    edits = [offer.edit for offer in offers]
    note = bridge.upstream
    if conflict:
        note += f"; conflict: {conflict[:80]}"
    if any(map(widens, edits)):
        note += "; it is for me here, and would be for the team"
    return PendingWrite(id=digest(*facts)[:8], pool=pool, source="bridge", edits=edits, note=note)


def _changes_only_recall_keys(edit: PendingEdit) -> bool:
    if not (edit.before and edit.after) or sets_audience(edit):
        return False
    cleared = dict.fromkeys(set(RECALL_KEYS) - {"stop"})  # A stop holds up the user's agents, so it is decided alone.
    return edit.before.with_changes(**cleared).in_full == edit.after.with_changes(**cleared).in_full


def _pending_writes(bridge: Bridge, plan: Plan, pool: str, paths: list[str]) -> list[PendingWrite]:
    """One write for each change. An entry that was archived or restored is one, so that half cannot be approved.

    So is the outcome of a conflict. So are all changes of a topic, cues or a date alone, of which tidying makes many.
    """
    offers = []
    rivals: dict[str, str] = {}
    for path in paths:
        offers += _offers(plan, path)
        rivals |= {side.text: side.rival for side in plan.state.conflicts_of(path) if side.is_decided}
    removals = {}  # By the file's path and the text.
    for offer in offers:
        if offer.edit.before and not offer.edit.after:
            removals[offer.ticket.path, offer.edit.before.text] = offer
    losers = {rivals.get(text_digest(text)): (path, text) for path, text in removals}  # By the text that has won.

    writes, of_keys = [], []
    for offer in offers:
        before, after = offer.edit.before, offer.edit.after
        if after is None:
            continue
        if _changes_only_recall_keys(offer.edit) and not offer.conflict:
            of_keys.append(offer)
            continue
        together = [offer]
        if before is None:
            moved_from = layout.in_other_state(offer.ticket.path), after.text
            loser = losers.get(text_digest(after.text))
            if moved_from in removals:
                together.insert(0, removals.pop(moved_from))
            elif loser in removals:
                together.insert(0, removals.pop(loser))
        writes.append((together, offer.conflict))

    result = [_pending_write(bridge, pool, [offer]) for offer in removals.values()]
    result += [_pending_write(bridge, pool, together, conflict) for together, conflict in writes]
    for start in range(0, len(of_keys), _KEYS_AT_ONCE):
        result.append(_pending_write(bridge, pool, of_keys[start : start + _KEYS_AT_ONCE]))
    return result


def _authors(base: Committed, plan: Plan, writes: list[PendingWrite]) -> dict[str, str]:
    """Who committed each write, by its id. An edit of a page is not by whoever carried it into the pool file."""
    authors = {}
    to_look_up: dict[str, dict[str, str]] = defaultdict(dict)  # By path: each write's text, by its id.
    for write in writes:
        edit, path = write.edits[-1], tickets_of(write)[-1].path
        content = edit.after or edit.before
        if content is None:
            continue
        if author := plan.edited_by.get(edit_key(path, content.in_full, is_there=bool(edit.after))):
            authors[write.id] = excerpt(author, 200)
        else:
            to_look_up[path][write.id] = content.in_full
    for path, texts in to_look_up.items():
        found = authors_of(base, path, texts.values())
        authors |= {write_id: found.get(text, "") for write_id, text in texts.items()}
    return authors


def _is_still_offered(upstream: _UpstreamEntries, write: PendingWrite) -> bool:
    """Whether upstream has each entry as the write would make it."""
    return all(content_digest(upstream.get((each.path, each.upstream_id))) == each.after for each in tickets_of(write))


def _as_offered_now(upstream: _UpstreamEntries, reopened: PendingWrite) -> PendingWrite | None:
    """A reopened write as upstream has its change today, if it still does.

    The decision that was undone may have archived the new text, and syncs may have moved it upstream since.
    """
    if _is_still_offered(upstream, reopened):
        return reopened
    edit, *others = reopened.edits
    old = ticket_of(edit)
    if others or not (old and edit.after):
        return None
    for (path, upstream_id), shared in upstream.items():
        if path in layout.in_both_states(old.path) and content_digest(shared) == old.after:
            # It is new to that file. The text that it replaced is offered for removal, like any that upstream has lost.
            addition = edit.with_changes(before=None, archived=layout.is_archive_file(path))
            ticket = old._replace(path=path, upstream_id=upstream_id, before="")
            return reopened.with_changes(edits=[with_ticket(addition, ticket)])
    return None


def _queue(
    profile: Profile, base: Committed, plan: Plan, upstream: _UpstreamEntries, pool: str, wanted: list[PendingWrite]
) -> list[PendingWrite]:
    """Make the queue hold exactly the wanted writes of this bridge, and return the undecided ones.

    A reopened write counts as rejected, so no merge wants it. It stays for as long as upstream has its change.
    """
    queue = pending.queue(profile, pool)
    queue.remove_empty()
    wanted_ids = {write.id for write in wanted}
    new_ids = {write_id for write_id in wanted_ids if not queue.path(write_id).exists()}
    authors = _authors(base, plan, [write for write in wanted if write.id in new_ids])
    with locked(profile):
        for path, write in queue.items():
            if write.id in wanted_ids or all(ticket.mark != plan.state.mark for ticket in tickets_of(write)):
                continue
            offered = _as_offered_now(upstream, write) if write.reopened else None
            if offered is None:
                remove(path)
            elif offered != write:
                queue.put(write.id, offered)
        # The user may have decided some while this sync was pushing.
        decided = {verdict.ticket for _, verdict in verdicts(profile, pool).items([])}
    waiting = [write for write in wanted if decided.isdisjoint(tickets_of(write))]
    new = [write for write in waiting if write.id in new_ids]
    for start in range(0, len(new), _QUEUED_AT_ONCE):
        with locked(profile):
            for write in new[start : start + _QUEUED_AT_ONCE]:
                # One that a power cut loses is offered again by the next sync.
                queue.put(write.id, write.with_changes(author=authors.get(write.id, "")), durable=False)
    return waiting


def _adopted_from(write: PendingWrite) -> tuple[str, str]:
    """For a copy of another machine's entry: the bridge's mark, and the file that has it. Otherwise both are empty."""
    match write.source_note:
        case [mark, path]:
            return mark, path
    return "", ""


def _drop_outdated_adoptions(profile: Profile, plan: Plan) -> None:
    """An entry is no longer offered for adoption once its machine has removed, changed or narrowed it."""
    for name in BUILT_IN:
        queue = pending.queue(profile, name)
        for path, write in queue.items([]):
            mark, source_path = _adopted_from(write)
            if mark != plan.state.mark:
                continue
            file = plan.pools.get(source_path)
            published = {entry.text for entry in file.entries} if file else set()
            if any(edit.after and edit.after.text not in published for edit in write.edits):
                with locked(profile):
                    remove(path)


def keep_adoptions(profile: Profile, machine: str) -> None:
    """Let a machine's entries go on waiting here although it is about to be retired: they may be the last copies."""
    with locked(profile):
        for name in BUILT_IN:
            queue = pending.queue(profile, name)
            for _, write in queue.items([]):
                _, source_path = _adopted_from(write)
                if owner_of(source_path) == (name, machine):
                    queue.put(write.id, write.with_changes(source_note=[]))


def _accept(profile: Profile, pool: str, waiting: list[PendingWrite], report: Report) -> tuple[int, str]:
    """Approve what a bridge with `accept` may. Returns how many writes still wait, and why the first was refused."""
    taken = [write for write in waiting if not any(map(widens, write.edits))]
    refused = list(decide_all(profile, taken, "approve", "bridge", BRIDGE).refused.values())
    approved = len(taken) - len(refused)
    if approved:
        report.say(f'Took {counted(approved, "change")} into "{pool}".')
    reason = f" {refused[0]}" if refused else ""
    return len(waiting) - approved, reason


def receive(profile: Profile, bridge: Bridge, base: Committed, plan: Plan, report: Report) -> None:
    """Queue the plan's incoming changes. Save the state first, since this deletes the verdicts that it has used."""
    for file in plan.verdicts:
        remove(file)
    _drop_outdated_adoptions(profile, plan)
    files: dict[str, list[str]] = defaultdict(list)
    for path in plan.incoming:
        files[plan.state.pools[path].project].append(path)
    upstream = {(path, entry.id): entry for path, file in plan.pools.items() for entry in file.entries}
    for pool, paths in files.items():
        waiting = _queue(profile, base, plan, upstream, pool, _pending_writes(bridge, plan, pool, paths))
        left, reason = len(waiting), ""
        if bridge.accept and waiting:
            left, reason = _accept(profile, pool, waiting, report)
        if left:
            report.say(
                f'{counted(left, "incoming change")} for "{pool}" waiting for approval.{reason} '
                f"Review with: {command('pending', *selector(pool))}"
            )


class Adoption(NamedTuple):
    waiting: list[PendingWrite]
    known: int  # How many of the entries this machine has already.
    refused: dict[str, Refused]  # By the text.


def offer_entries_of(profile: Profile, upstream: Committed, machine: str, state: State) -> Adoption:
    files, waiting, known, refused = read_pools(upstream) | read_personal_pools(upstream), [], 0, {}
    paths = [(name, machine_file(name, machine)) for name in BUILT_IN]
    for name, path in paths + [(name, layout.personal(path)) for name, path in paths if state.is_personal]:
        entries = files[path].entries if path in files else []
        authors = authors_of(upstream, path, [entry.in_full for entry in entries]) if entries else {}
        with locked(profile, name) as pools:
            here = {entry.text for entry in pools[name].entries}
            for entry in entries:
                if entry.text in here:
                    known += 1
                    continue
                try:
                    check_text(profile, pools[name], entry.text)
                except Refused as error:
                    refused[entry.text] = error
                    continue
                write = PendingWrite(
                    id=digest("adopt", name, entry.text)[:8],  # The same each time, so that it waits only once.
                    pool=name,
                    source="bridge",
                    edits=[PendingEdit(after=as_entry(entry, path))],
                    note=f"{upstream.where}; machine {machine}",
                    author=authors.get(entry.in_full, ""),
                ).with_changes(source_note=[state.mark, path])
                pending.queue(profile, name).put(write.id, write)
                waiting.append(write)
    return Adoption(waiting, known, refused)
