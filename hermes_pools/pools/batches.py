"""Applying a list of operations to a pool and its archive, all or none. Nothing here writes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..base.errors import Refused, Unreadable
from .catalog import has_archive
from .entries import Entry, clean, free_id, new_entry
from .names import archive_of
from .operations import (
    Full,
    NoMatch,
    Operation,
    OutOfDate,
    changed,
    check_size,
    check_texts,
    checked_text,
    find_among,
    naming_operation,
    with_entry,
)
from .placing import overflows, surplus
from .profile import Profile
from .scopes import checked_patterns
from .store import Pool, read_archive

MayPick = Callable[[Entry], bool]  # Whether an operation may mean this entry.


class Applied(NamedTuple):
    revised: list[tuple[Pool, list[Entry]]]  # The pool and, if that was needed, its archive, with their new entries.
    overflow: list[Entry]  # New entries that went to the archive since they did not fit.
    met_hidden_entry: bool  # An added text is there already, in an entry that the writer may not see.

    @property
    def entries(self) -> list[Entry]:
        """Those of the pool itself."""
        return self.revised[0][1]


class _Batch:
    """The archive is read only when an operation needs it, so that its size does not slow an ordinary add."""

    def __init__(self, profile: Profile, pool: Pool, may_pick: MayPick) -> None:
        self.may_pick = may_pick
        self.profile, self.pool, self.loaded = profile, pool, pool.name
        self.before, self.entries = {pool.name: pool}, {pool.name: list(pool.entries)}
        self.written: dict[str, int] = {}  # The number of the operation that wrote each text.
        self.met_hidden_entry = False

    def archive(self) -> str:
        name = archive_of(self.loaded)
        if name not in self.before:
            self.before[name] = read_archive(self.profile, self.loaded)
            self.entries[name] = list(self.before[name].entries)
        return name

    def find(self, operation: Operation, first: str) -> tuple[str, Entry]:
        """A broken archive is in the way only if the entry is not in the pool."""
        fault = None
        try:
            if has_archive(self.profile, self.loaded):
                self.archive()
        except Unreadable as error:
            fault = error
        choices = {name: list(filter(self.may_pick, self.entries[name])) for name in (first, *self.entries)}
        if operation.seen:
            for name, entries in choices.items():
                for entry in entries:
                    if entry.id == operation.old_text and entry.fingerprint == operation.seen:
                        return name, entry
            raise fault or OutOfDate()
        try:
            name, index = find_among(choices, operation.old_text)
        except NoMatch as error:
            raise fault or error from None
        return name, choices[name][index]

    def drop(self, name: str, text: str) -> None:
        self.entries[name] = [each for each in self.entries[name] if each.text != text]

    def shift(self, entry: Entry, origin: str, target: str) -> None:
        self.drop(origin, entry.text)
        entry_id = free_id(entry.id, entry.text, {each.id for each in self.entries[target]})
        self.entries[target] = with_entry(self.entries[target], entry.but(id=entry_id))

    def set_paths(self, name: str, text: str, paths: list[str] | None) -> None:
        self.entries[name] = [each.but(paths=paths) if each.text == text else each for each in self.entries[name]]

    def add_paths(self, text: str, patterns: Sequence[str]) -> None:
        earlier = next(each.patterns for each in self.entries[self.archive()] if each.text == text)
        self.set_paths(self.archive(), text, checked_patterns([*earlier, *patterns]))

    def add(self, operation: Operation) -> None:
        entry = new_entry(checked_text(operation.content), private=operation.private)
        patterns = checked_patterns(operation.paths)
        name = self.archive() if operation.archive or patterns else self.loaded
        twin = next((each for each in self.entries[self.loaded] if each.text == entry.text), None)
        copies = (each for entries in self.entries.values() for each in entries if each.text == entry.text)
        if not all(map(self.may_pick, copies)):
            self.met_hidden_entry = True
            return
        if twin and patterns:
            self.shift(twin, self.loaded, name)
        elif twin:
            name = self.loaded
        self.entries[name] = with_entry(self.entries[name], entry)
        if patterns:
            self.add_paths(entry.text, patterns)

    def archive_or_restore(self, operation: Operation) -> None:
        origin, target = self.loaded, self.archive()
        if operation.action == "restore":
            origin, target = target, origin
        name, entry = self.find(operation, origin)
        if name == origin:
            self.shift(entry, origin, target)
            if target == self.loaded and entry.patterns:  # It now loads whatever is touched.
                self.set_paths(target, entry.text, None)
        if operation.paths:
            self.add_paths(entry.text, operation.paths)

    def replace_paths(self, operation: Operation) -> None:
        patterns, archive = checked_patterns(operation.paths), self.archive()
        name, entry = self.find(operation, archive)
        if name != archive and patterns:
            self.shift(entry, name, archive)
        self.set_paths(archive, entry.text, patterns or None)

    def change(self, operation: Operation) -> None:
        name, entry = self.find(operation, self.loaded)
        self.entries[name] = changed(self.entries[name], self.entries[name].index(entry), operation)
        for other in self.entries.keys() - {name}:
            # An add does not look into the archive, so the text may be in both. The copy must not outlive it.
            twin = next((at for at, each in enumerate(self.entries[other]) if each.text == entry.text), None)
            if twin is not None and self.may_pick(self.entries[other][twin]):
                self.entries[other] = changed(self.entries[other], twin, operation)

    def texts(self) -> set[str]:
        return {entry.text for entries in self.entries.values() for entry in entries}

    def apply(self, number: int, operation: Operation) -> None:
        try:
            (operation.content + operation.old_text + "".join(operation.paths)).encode()
        except UnicodeEncodeError:
            raise Refused("That text is not valid Unicode. Type it again, as UTF-8.") from None
        known = self.texts()
        if operation.action == "add":
            self.add(operation)
        elif operation.action in ("archive", "restore"):
            self.archive_or_restore(operation)
        elif operation.action == "paths":
            self.replace_paths(operation)
        else:
            self.change(operation)
        if operation.content:
            self.written |= dict.fromkeys(self.texts() - known, number)

    def keep_private_words_private(self) -> None:
        """The model cannot see the flag, and may have merged a private entry into another."""
        earlier, now = [entry for pool in self.before.values() for entry in pool.entries], self.texts()
        if any(entry.private and entry.text not in now for entry in earlier):
            known = {entry.text for entry in earlier}
            for name, entries in self.entries.items():
                self.entries[name] = [entry if entry.text in known else entry.inferred_private() for entry in entries]

    def overflow(self, added: set[str]) -> list[Entry]:
        """Archive those of the added texts that do not fit."""
        left_over = surplus(self.pool, self.entries[self.loaded], lambda entry: entry.text in added)
        for entry in left_over:
            self.shift(entry, self.loaded, self.archive())
        return left_over

    def check(self, operations: Sequence[Operation]) -> None:
        known = {entry.text for pool in self.before.values() for entry in pool.entries}
        new = sorted((self.written[text], text) for text in self.texts() - known)
        try:
            for name, pool in self.before.items():
                check_size(pool, self.entries[name])
        except Full as error:
            if len(operations) > 1 and new:
                longest = max(new, key=lambda each: len(each[1]))[0]
                error.fact += f" No operation was applied; operation {longest} writes the most."
            raise
        for number, text in new:
            with naming_operation(number, operations[number - 1].action, len(operations)):
                check_texts(self.profile, self.pool, [text])


def apply_checked(
    profile: Profile, pool: Pool, operations: Sequence[Operation], may_pick: MayPick = lambda _: True
) -> Applied:
    """The entries after the operations, if the pool may hold them. A refusal says which operation failed."""
    batch, overflow = _Batch(profile, pool, may_pick), []
    for number, operation in enumerate(operations, 1):
        with naming_operation(number, operation.action, len(operations)):
            batch.apply(number, operation)
    if len(operations) > 1:
        batch.keep_private_words_private()
    if overflows(profile, pool.name):
        added = {clean(each.content) for each in operations if each.action == "add"}
        overflow = batch.overflow(added - {entry.text for entry in pool.entries})
    batch.check(operations)
    revised = [(each, batch.entries[name]) for name, each in batch.before.items()]
    return Applied(revised, overflow, batch.met_hidden_entry)
