"""Approving and rejecting pending writes."""

from collections import defaultdict
from collections.abc import Container, Sequence

from ..base.documents import dump
from ..base.errors import Refused
from ..base.files import write_bytes
from ..base.text import excerpt, timestamp
from .entries import DELIMITER, Content, Entry, free_id
from .history import Approved, Change
from .operations import check_growth, check_texts, with_entry
from .pending import PendingEdit, PendingWrite, Verdict, queue, verdicts
from .profile import Profile
from .store import Pool, commit, locked
from .writes import Written


def apply_edits(entries: Sequence[Entry], edits: Sequence[PendingEdit], other_ids: Container[str] = ()) -> list[Entry]:
    """The entries after a pending write's edits. It is refused if one of them is no longer as it was shown."""
    result = list(entries)
    for edit in edits:
        before, after, texts = edit.before, edit.after, [entry.text for entry in result]
        if before and before.text in texts:
            index = texts.index(before.text)
            old = result.pop(index)
            if after:
                new = old.changed_like(before, after.content)
                result = with_entry(result, new.but(updated=timestamp()).as_private_as(after), index)
        elif after and not before:
            entry_id = free_id(free_id(after.id, after.text, other_ids), after.text, {entry.id for entry in result})
            result = with_entry(result, after.but(id=entry_id))
        elif before and not (after and after.text in texts):
            raise Refused(
                f'The entry "{excerpt(before.text)}" has changed or gone since this write was held, '
                "so it was not applied. Reject it, and make the change again if you still want it."
            )
    return result


class _Draft:
    """A pool that takes one write after another. Each costs no more than the entries that it touches."""

    def __init__(self, profile: Profile, pool: Pool) -> None:
        self.profile, self.pool = profile, pool
        self.entries = {entry.id: entry for entry in pool.entries}
        self.ids_by_text: dict[str, list[str]] = defaultdict(list)
        for entry in pool.entries:
            self.ids_by_text[entry.text].append(entry.id)
        self.weight = self._weight(pool.entries)

    @staticmethod
    def _weight(entries: Sequence[Entry]) -> int:
        """The size with a delimiter after every entry, which, unlike the size itself, adds up."""
        return sum(len(entry.text) + len(DELIMITER) for entry in entries)

    def with_text(self, content: Content | None) -> Entry | None:
        ids = self.ids_by_text.get(content.text) if content else None
        return self.entries[ids[0]] if ids else None

    def apply(self, write: PendingWrite) -> None:
        """Apply the whole write, or raise and change nothing."""
        texts = dict.fromkeys(side.text for edit in write.edits for side in (edit.before, edit.after) if side)
        before = [self.entries[key] for text in texts for key in self.ids_by_text[text]]
        after = apply_edits(before, write.edits, self.entries)
        weight = self.weight - self._weight(before) + self._weight(after)
        check_growth(self.pool, max(0, self.weight - len(DELIMITER)), max(0, weight - len(DELIMITER)))
        check_texts(self.profile, self.pool, [entry.text for entry in after if not self.ids_by_text[entry.text]])
        self.weight = weight
        for key in {entry.id for entry in before} - {entry.id for entry in after}:
            del self.entries[key]
        for text in texts:
            self.ids_by_text[text].clear()
        for entry in after:
            self.entries[entry.id] = entry
            self.ids_by_text[entry.text].append(entry.id)

    def commit(self, source: str, tickets: Sequence[Approved] = ()) -> Written:
        entries = list(self.entries.values())
        change = commit(
            self.profile, [(self.pool, entries)], Change(source=source, action="approve", tickets=list(tickets))
        )
        return Written(self.pool.holding(entries), change)


def write_now(profile: Profile, write: PendingWrite) -> Written:
    """Make a write that the user approved before it was ever queued."""
    with locked(profile, write.pool) as pools:
        draft = _Draft(profile, pools[write.pool])
        draft.apply(write)
        return draft.commit(write.source)


def give_verdict(profile: Profile, pool: str, ticket: list[str], entry: Entry | None, *, approved: bool) -> None:
    """Record a decision for whoever queued the write. `entry` is the one that the pool has for it now."""
    verdict = Verdict(ticket=ticket, approved=approved)
    if entry:
        verdict = verdict.but(entry=entry.id, updated=entry.updated)
    # There may be thousands, and one that a power cut loses only means that the user is asked again.
    path = verdicts(profile, pool).path(" ".join([str(verdict.order), *ticket]))
    write_bytes(path, dump(verdict, path), durable=False)


def _approve(draft: _Draft, writes: Sequence[PendingWrite]) -> dict[str, Refused]:
    """Apply as many of the writes as can be, as one change."""
    refused: dict[str, Refused] = {}
    tickets, sources = [], []
    while writes:  # A later write may free the room that an earlier one needs.
        refused = {}
        for write in writes:
            replaced = draft.with_text(write.edits[0].before) if write.ticket else None
            try:
                draft.apply(write)
            except Refused as error:
                refused[write.id] = error
                continue
            sources.append(write.source)
            if write.ticket:
                tickets.append(Approved(ticket=write.ticket, replaced=replaced.id if replaced else ""))
        if len(refused) == len(writes):
            break
        writes = [write for write in writes if write.id in refused]
    if sources:
        draft.commit(sources[0], tickets)
    return refused


def _decide_in_pool(
    profile: Profile, name: str, writes: Sequence[PendingWrite], *, approve: bool
) -> dict[str, Refused]:
    needs_pool = approve or any(write.ticket for write in writes)  # A broken pool's writes can still be rejected.
    with locked(profile, *([name] if needs_pool else [])) as pools:
        waiting = queue(profile, name)
        refused = {
            write.id: Refused(f"The write {write.id} was decided meanwhile. Look at what still waits.")
            for write in writes
            if not waiting.path(write.id).exists()
        }
        draft = _Draft(profile, pools[name]) if needs_pool else None
        if draft and approve:
            refused |= _approve(draft, [write for write in writes if write.id not in refused])
        for write in writes:
            if write.id not in refused:
                if draft and write.ticket:
                    kept = draft.with_text(write.edits[0].after if approve else write.edits[0].before)
                    give_verdict(profile, name, write.ticket, kept, approved=approve)
                waiting.delete(write.id)
    return refused


def decide_all(profile: Profile, writes: Sequence[PendingWrite], *, approve: bool) -> dict[str, Refused]:
    """Approve or reject the writes, as one change for each pool. Returns why each that is left still waits."""
    by_pool: dict[str, list[PendingWrite]] = defaultdict(list)
    for write in writes:
        by_pool[write.pool].append(write)
    refused: dict[str, Refused] = {}
    for name, of_pool in by_pool.items():
        refused |= _decide_in_pool(profile, name, of_pool, approve=approve)
    return refused
