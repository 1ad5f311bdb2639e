"""Changes from the repository, put where they wait for approval."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..base.errors import Refused, command
from ..base.files import remove
from ..base.strings import counted, digest, excerpt
from ..pools import pending
from ..pools.approval import decide_all
from ..pools.catalog import selector
from ..pools.comparing import text_digest
from ..pools.entries import new_entry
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
from .state import State, Ticket, content_digest

_UpstreamEntries = dict[tuple[str, str], SharedEntry]  # By the file's path and the entry's id.
_KEYS_AT_ONCE = 200  # As many as one call of the tool can change.
_QUEUED_AT_ONCE = 200  # A whole archive under one lock would keep other writers waiting too long.


def _texts_for_other_audience(plan: Plan, path: str) -> set[str]:
    others = (each for each in layout.files_of_project(path) if layout.is_personal(each) != layout.is_personal(path))
    return {entry.text for each in others if each in plan.pools for entry in plan.pools[each].entries}


def _pending_edits(plan: Plan, path: str) -> Iterator[tuple[PendingEdit, str]]:
    """Each change of one file, and its conflict if it has one."""
    edits, for_me = plan.incoming[path], layout.is_personal(path)
    published = {entry.id: entry for entry in plan.pools[path].entries} if edits and path in plan.pools else {}
    elsewhere = _texts_for_other_audience(plan, path) if edits else ()
    for edit in edits:
        before, after = content_digest(edit.before), content_digest(edit.after)
        ticket = list(Ticket(plan.state.mark, path, edit.upstream_id, before, after))
        held = PendingEdit(before=edit.before, archived=layout.is_archive_file(path), for_me=for_me, ticket=ticket)
        conflict = ""
        if edit.after:
            shared = published[edit.upstream_id]
            conflict = shared.conflict
            # With the id that it has upstream, a copy of this pool can later tell what was removed there.
            held = held.but(after=as_entry(shared, path).but(id=edit.upstream_id))
        elif edit.before and edit.before.text in elsewhere:  # It has not been removed, but has another audience.
            held = held.but(after=new_entry(edit.before).declared_for("team" if for_me else "me"), sets_audience=True)
        yield held, conflict


def _pending_write(bridge: Bridge, pool: str, edits: list[PendingEdit], conflict: str) -> PendingWrite:
    facts = [
        fact
        for edit in edits
        for fact in (*edit.ticket[:3], *(side.in_full if side else "" for side in (edit.before, edit.after)))
    ]
    note = bridge.upstream + (f"; conflict: {conflict[:80]}" if conflict else "")
    if any(edit.sets_audience and edit.for_me for edit in edits):
        note += "; it is for me here, and would be for the team"
    return PendingWrite(id=digest(*facts)[:8], pool=pool, source="bridge", edits=edits, note=note)


def _pending_writes(bridge: Bridge, plan: Plan, pool: str, paths: list[str]) -> list[PendingWrite]:
    """One write for each change. An entry that was archived or restored is one, so that half cannot be approved.

    So is the outcome of a conflict. So are all changes of a topic, cues or a date alone, of which tidying makes many.
    """
    offers = [offer for path in paths for offer in _pending_edits(plan, path)]
    removals = {
        (edit.for_me, edit.archived, edit.before.text): edit for edit, _ in offers if edit.before and not edit.after
    }
    rivals = {side.text: side.rival for path in paths for side in plan.state.conflicts_of(path) if side.is_decided}
    losers = {rivals.get(text_digest(text)): (for_me, archived, text) for for_me, archived, text in removals}
    writes, of_keys = [], []
    for edit, conflict in offers:
        if edit.changes_only_recall_keys and not conflict:
            of_keys.append(edit)
        elif edit.after:
            removal = None if edit.before else removals.pop((edit.for_me, not edit.archived, edit.after.text), None)
            if not (removal or edit.before) and (loser := losers.get(text_digest(edit.after.text))):
                removal = removals.pop(loser, None)
            writes.append(([removal, edit] if removal else [edit], conflict))
    alone = [([edit], "") for edit in removals.values()]
    batches = [(of_keys[at : at + _KEYS_AT_ONCE], "") for at in range(0, len(of_keys), _KEYS_AT_ONCE)]
    return [_pending_write(bridge, pool, edits, conflict) for edits, conflict in (*alone, *writes, *batches)]


def _authors(base: Committed, plan: Plan, writes: list[PendingWrite]) -> dict[str, str]:
    """Who committed each write, by its id. An edit of a page is not by whoever carried it into the pool file."""
    by_path: dict[str, dict[str, str]] = defaultdict(dict)
    of_pages = {}
    for write in writes:
        edit = write.edits[-1]
        path = Ticket(*edit.ticket).path
        if content := edit.after or edit.before:
            if author := plan.edited_by.get(edit_key(path, content.in_full, is_there=bool(edit.after))):
                of_pages[write.id] = excerpt(author, 200)
            else:
                by_path[path][write.id] = content.in_full
    found = {path: authors_of(base, path, contents.values()) for path, contents in by_path.items()}
    return of_pages | {key: found[path].get(content, "") for path in by_path for key, content in by_path[path].items()}


def _is_still_offered(upstream: _UpstreamEntries, write: PendingWrite) -> bool:
    """Whether upstream has each entry as the write would make it."""
    return all(content_digest(upstream.get((path, key))) == after for _, path, key, _, after in write.tickets)


def _as_offered_now(upstream: _UpstreamEntries, reopened: PendingWrite) -> PendingWrite | None:
    """The decision that was undone may have archived the new text, and syncs may have moved it upstream since."""
    if _is_still_offered(upstream, reopened):
        return reopened
    edit, *others = reopened.edits
    if others or not edit.after:
        return None
    old = Ticket(*edit.ticket)
    for (path, upstream_id), shared in upstream.items():
        if path in layout.in_both_states(old.path) and content_digest(shared) == old.after:
            # It is new to that file. The text that it replaced is offered for removal, like any that upstream has lost.
            ticket = list(old._replace(path=path, upstream_id=upstream_id, before=""))
            return reopened.but(edits=[edit.but(before=None, archived=layout.is_archive_file(path), ticket=ticket)])
    return None


def _queue(
    profile: Profile, base: Committed, plan: Plan, upstream: _UpstreamEntries, pool: str, wanted: list[PendingWrite]
) -> list[PendingWrite]:
    """Make the queue hold exactly the wanted writes of this bridge, and return the undecided ones.

    A reopened write counts as rejected, so no merge wants it. It stays for as long as upstream has its change.
    """
    queue, ids = pending.queue(profile, pool), {write.id for write in wanted}
    queue.remove_empty()
    new_ids = {key for key in ids if not queue.path(key).exists()}
    authors = _authors(base, plan, [write for write in wanted if write.id in new_ids])
    with locked(profile):
        for path, write in queue.items():
            is_outdated = write.id not in ids and any(Ticket(*each).mark == plan.state.mark for each in write.tickets)
            if not is_outdated:
                continue
            offered = _as_offered_now(upstream, write) if write.reopened else None
            if offered is None:
                remove(path)
            elif offered != write:
                queue.put(write.id, offered)
        # The user may have decided some while this sync was pushing.
        decided = {tuple(verdict.ticket) for _, verdict in pending.verdicts(profile, pool).items([])}
    waiting = [write for write in wanted if decided.isdisjoint(map(tuple, write.tickets))]
    new = [write for write in waiting if write.id in new_ids]
    for start in range(0, len(new), _QUEUED_AT_ONCE):
        with locked(profile):
            for write in new[start : start + _QUEUED_AT_ONCE]:
                # One that a power cut loses is offered again by the next sync.
                queue.put(write.id, write.but(author=authors.get(write.id, "")), durable=False)
    return waiting


def _drop_outdated_adoptions(profile: Profile, plan: Plan) -> None:
    """An entry is no longer offered for adoption once its machine has removed, changed or narrowed it."""
    for name in BUILT_IN:
        queue = pending.queue(profile, name)
        for path, write in queue.items([]):
            if not write.adopted_from or write.adopted_from[0] != plan.state.mark:
                continue
            file = plan.pools.get(write.adopted_from[1])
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
                if write.adopted_from and owner_of(write.adopted_from[1]) == (name, machine):
                    queue.put(write.id, write.but(adopted_from=[]))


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
            taken = [write for write in waiting if not write.widens]
            refused = decide_all(profile, taken, "approve", "bridge").refused
            left, reason = left - len(taken) + len(refused), next((f" {error}" for error in refused.values()), "")
            if left < len(waiting):
                report.say(f'Took {counted(len(waiting) - left, "change")} into "{pool}".')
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
                    adopted_from=[state.mark, path],
                )
                pending.queue(profile, name).put(write.id, write)
                waiting.append(write)
    return Adoption(waiting, known, refused)
