"""What a write does to a list of entries, and whether the pool may take the result. No files here."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from ..base.errors import Refused, command
from ..base.files import MAX_BYTES
from ..base.text import counted, excerpt, timestamp, unix_lines
from .entries import Budget, Entry, clean, new_entry, size
from .hermes_files import would_split
from .names import BUILT_IN, GLOBAL
from .profile import Profile
from .store import Pool

Verb = Literal["add", "replace", "patch", "remove", "confirm", "private", "public"]
_PLAIN_PUNCTUATION = str.maketrans('"`‘’“”‐‑–—', "''''''----")


class Operation(NamedTuple):
    action: Verb
    content: str = ""
    old_text: str = ""
    private: bool = False


class NoMatch(Refused):
    pass


class Ambiguous(Refused):
    pass


class Full(Refused):
    def __init__(self, pool: str, budget: Budget, needed: int) -> None:
        self.fact = f'Pool "{pool}" is at {budget.fraction} chars, and this change would take it to {needed:,}.'
        remedy = f"run {command('triage')}" if pool == GLOBAL else "raise its limit in config.yaml"
        super().__init__(f"{self.fact} Shorten or remove entries, or {remedy}.")


def _loosely(text: str) -> str:
    return " ".join(text.translate(_PLAIN_PUNCTUATION).split())


def find(entries: Sequence[Entry], old_text: str) -> int:
    """The index of the one entry meant by its id, its whole text or a part of its text."""
    old = clean(old_text)
    if not old:
        raise NoMatch("No text was given to pick an entry by. Give a part of the entry that you mean.")
    loose = _loosely(old)
    matches = (
        [index for index, entry in enumerate(entries) if entry.id == old]
        or [index for index, entry in enumerate(entries) if entry.text == old]
        or [index for index, entry in enumerate(entries) if old in entry.text]
        or [index for index, entry in enumerate(entries) if loose in _loosely(entry.text)]
    )
    if not matches:
        raise NoMatch(f'No entry matched "{excerpt(old)}". Copy a part of the entry that you mean.')
    if len({entries[index].text for index in matches}) > 1:
        raise Ambiguous(
            f'{counted(len(matches), "entry")} matched "{excerpt(old)}". Give a part that only one of them has.'
        )
    return matches[0]


def with_entry(entries: Sequence[Entry], entry: Entry, index: int | None = None) -> list[Entry]:
    """Insert an entry. If its text is there already, that entry gains its details and its privacy instead."""
    if any(each.text == entry.text for each in entries):
        return [
            each.with_details_of(entry).as_private_as(entry) if each.text == entry.text else each for each in entries
        ]
    index = len(entries) if index is None else index
    return [*entries[:index], entry, *entries[index:]]


def _patched(text: str, old: str, new: str) -> str:
    start = text.find(old)
    if start < 0:
        raise NoMatch("To change a part of an entry, give that part exactly as the entry has it.")
    if text.find(old, start + 1) >= 0:
        raise Refused(f'"{excerpt(old)}" occurs more than once in that entry. Include the text around it.')
    return text.replace(old, new, 1)


def _content(text: str) -> str:
    if not clean(text):
        raise Refused("An entry cannot be empty. Give its text, or use remove to delete one.")
    return clean(text)


def _apply_one(entries: Sequence[Entry], operation: Operation) -> list[Entry]:
    action, content, old_text, private = operation
    if action == "add":
        return with_entry(entries, new_entry(_content(content), private=private))
    index = find(entries, old_text)
    entry, others = entries[index], [*entries[:index], *entries[index + 1 :]]
    if action == "remove":
        return [each for each in others if each.text != entry.text]
    if action in ("private", "public"):
        flags = {"private": action == "private", "private_by_inference": False}
        return [each.but(**flags) if each.text == entry.text else each for each in entries]
    if action == "patch":
        _content(content)
        content = _patched(entry.text, unix_lines(old_text), content)
    text = entry.text if action == "confirm" else _content(content)
    return with_entry(others, entry.but(text=text, updated=timestamp()), index)


@contextmanager
def naming_operation(number: int, action: str, total: int) -> Iterator[None]:
    """In a batch, make a refusal say which operation it is about."""
    try:
        yield
    except Refused as error:
        if total > 1:
            error.args = (f"Operation {number} ({action}): {error} None was applied.",)
        raise


def apply(
    entries: Sequence[Entry], operations: Sequence[Operation], written: dict[str, int] | None = None
) -> list[Entry]:
    """The entries after all of the operations. `written` is filled with the number of the one that wrote each text."""
    result = list(entries)
    for number, operation in enumerate(operations, 1):
        with naming_operation(number, operation.action, len(operations)):
            try:
                (operation.content + operation.old_text).encode()
            except UnicodeEncodeError:
                raise Refused("That text is not valid Unicode. Type it again, as UTF-8.") from None
            earlier, result = result, _apply_one(result, operation)
            if written is not None:
                known = {entry.text for entry in earlier}
                written.update((entry.text, number) for entry in result if entry.text not in known)
    if len(operations) > 1:
        before, after = {entry.text for entry in entries}, {entry.text for entry in result}
        if any(entry.private and entry.text not in after for entry in entries):
            # The model cannot see the flag, and may have merged a private entry into another.
            result = [entry if entry.text in before else entry.inferred_private() for entry in result]
    return result


def check_growth(pool: Pool, before: int, after: int) -> None:
    """Refuse a size that does not fit the budget. A pool that is over its limit may still shrink."""
    if after > MAX_BYTES or after > max(pool.limit, before):
        raise Full(pool.name, Budget(before, pool.limit), after)


def check_size(pool: Pool, entries: Sequence[Entry]) -> None:
    check_growth(pool, size(pool.entries), size(entries))


def check(profile: Profile, pool: Pool, entries: Sequence[Entry], *, scan: bool = True) -> None:
    """Refuse entries that this pool must not hold."""
    check_size(pool, entries)
    known = {entry.text for entry in pool.entries}
    check_texts(profile, pool, [entry.text for entry in entries if entry.text not in known], scan=scan)


def check_texts(profile: Profile, pool: Pool, texts: Iterable[str], *, scan: bool = True) -> None:
    """Refuse new texts that this pool must not hold, whatever its budget."""
    # Hermes loads its own two files itself, and so makes no exception for joiners.
    find_threats = profile.scan_as_hermes if pool.name in BUILT_IN else profile.scan
    for text in texts:
        if scan and (threats := find_threats(text)):
            raise Refused(
                f"Blocked: Hermes' threat scan flags this text ({', '.join(threats)}), "
                "and memory goes into the system prompt. Put it in other words."
            )
        if pool.name in BUILT_IN and would_split(text):
            raise Refused(f'A line with only "§" would split this entry in {pool.path.name}. Change that line first.')
        if pool.name == GLOBAL and len(text) > profile.settings.memory_char_limit:
            raise Refused(
                f"One global entry can be {profile.settings.memory_char_limit:,} characters at most "
                "(memory_char_limit); past that, Hermes refuses to edit the file. Split it."
            )


def apply_checked(profile: Profile, pool: Pool, operations: Sequence[Operation]) -> list[Entry]:
    """The pool's entries after the operations, if it may hold them. A refusal says which operation failed."""
    written: dict[str, int] = {}
    entries, known = apply(pool.entries, operations, written), {entry.text for entry in pool.entries}
    new = sorted((written[entry.text], entry.text) for entry in entries if entry.text not in known)
    try:
        check_size(pool, entries)
    except Full as error:
        if len(operations) > 1 and new:
            longest = max(new, key=lambda each: len(each[1]))[0]
            error.fact += f" No operation was applied; operation {longest} writes the most."
        raise
    for number, text in new:
        with naming_operation(number, operations[number - 1].action, len(operations)):
            check_texts(profile, pool, [text])
    return entries
