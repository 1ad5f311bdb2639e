"""A pool and its archive while they take pending writes, one after another. Only `commit` writes."""

from collections import defaultdict
from collections.abc import Container, Sequence

from ..base.errors import Refused
from ..base.strings import excerpt, timestamp
from .entries import DELIMITER, Content, Entry, free_id
from .history import Approved, Change
from .operations import Full, check_count, check_growth, check_texts, with_entry
from .pending import PendingEdit, PendingWrite
from .placing import overflows, surplus
from .profile import Profile
from .store import Pool, commit, read_archive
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


class _Entries:
    """The entries of a pool or an archive. An edit costs no more than the entries that it touches."""

    def __init__(self, pool: Pool) -> None:
        self.pool, self.by_id = pool, {entry.id: entry for entry in pool.entries}
        self.ids_by_text: dict[str, list[str]] = defaultdict(list)
        for entry in pool.entries:
            self.ids_by_text[entry.text].append(entry.id)
        self.weight = self._weight(pool.entries)

    @property
    def entries(self) -> list[Entry]:
        return list(self.by_id.values())

    @staticmethod
    def _weight(entries: Sequence[Entry]) -> int:
        """The size with a delimiter after every entry, which, unlike the size itself, adds up."""
        return sum(len(entry.text) + len(DELIMITER) for entry in entries)

    def touched_by(self, edits: Sequence[PendingEdit]) -> tuple[list[Entry], list[Entry]]:
        """The entries that the edits concern, before and after them, if there is room for the result."""
        texts = dict.fromkeys(side.text for edit in edits for side in (edit.before, edit.after) if side)
        before = [self.by_id[key] for text in texts for key in self.ids_by_text[text]]
        after = apply_edits(before, edits, self.by_id)
        weight = self.weight - self._weight(before) + self._weight(after)
        check_count(self.pool, len(self.by_id), len(self.by_id) - len(before) + len(after))
        check_growth(self.pool, max(0, self.weight - len(DELIMITER)), max(0, weight - len(DELIMITER)))
        return before, after

    def exchange(self, before: Sequence[Entry], after: Sequence[Entry]) -> None:
        self.weight += self._weight(after) - self._weight(before)
        for key in {entry.id for entry in before} - {entry.id for entry in after}:
            del self.by_id[key]
        for entry in before:
            self.ids_by_text[entry.text].clear()
        for entry in after:
            self.by_id[entry.id] = entry
            self.ids_by_text[entry.text].append(entry.id)


def _own_additions(edits: Sequence[PendingEdit]) -> set[str]:
    """A restored entry is no addition. Nor is a teammate's, which the next sync would then archive for everyone."""
    added = {edit.after.text for edit in edits if edit.after and not (edit.before or edit.ticket)}
    return added - {edit.before.text for edit in edits if edit.before}


class Draft:
    """The caller holds the write lock. The archive is read when an edit first needs it."""

    def __init__(self, profile: Profile, pool: Pool) -> None:
        self.profile, self.pool = profile, pool
        self.overflow: list[Entry] = []
        self._parts = {False: _Entries(pool)}  # By whether it is the archive.

    def _part(self, *, archived: bool) -> _Entries:
        if archived not in self._parts:
            self._parts[archived] = _Entries(read_archive(self.profile, self.pool.name))
        return self._parts[archived]

    def with_text(self, content: Content | None, *, archived: bool) -> Entry | None:
        part = self._part(archived=archived)
        ids = part.ids_by_text.get(content.text) if content else None
        return part.by_id[ids[0]] if ids else None

    def _apply(self, edits: Sequence[PendingEdit]) -> None:
        parts = {each: self._part(archived=each) for each in {edit.archived for edit in edits}}
        touched = {each: parts[each].touched_by([edit for edit in edits if edit.archived == each]) for each in parts}
        known = {entry.text for before, _ in touched.values() for entry in before}
        new = [entry.text for _, after in touched.values() for entry in after if entry.text not in known]
        check_texts(self.profile, self.pool, new)
        for each, part in parts.items():
            part.exchange(*touched[each])

    def _surplus(self, edits: Sequence[PendingEdit]) -> list[Entry]:
        entries = self._part(archived=False).entries
        added = _own_additions(edits) - {entry.text for entry in entries}
        revised = apply_edits(entries, [edit for edit in edits if not edit.archived])
        return surplus(self.pool.holding(entries), revised, lambda entry: entry.text in added)

    def apply(self, write: PendingWrite) -> None:
        """Apply the whole write, or raise and change nothing."""
        try:
            self._apply(write.edits)
        except Full:
            left_over = self._surplus(write.edits) if overflows(self.profile, self.pool.name) else []
            if not left_over:
                raise
            texts = {entry.text for entry in left_over}
            self._apply(
                [each.but(archived=True) if each.after and each.after.text in texts else each for each in write.edits]
            )
            self.overflow += left_over

    def commit(self, source: str, tickets: Sequence[Approved] = ()) -> Written:
        revised = [(part.pool, part.entries) for part in self._parts.values()]
        change = commit(self.profile, revised, Change(source=source, action="approve", tickets=list(tickets)))
        return Written(self.pool.holding(revised[0][1]), change, self.overflow)
