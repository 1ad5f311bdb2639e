"""What a write does to a list of entries, and whether the pool may take the result. No files here."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Literal, NamedTuple

from ..base.errors import Refused, command
from ..base.files import MAX_BYTES
from ..base.strings import counted, excerpt, timestamp, unix_lines
from .catalog import selector
from .entries import MAX_ARCHIVED, Budget, Entry, clean, size
from .hermes_files import would_split
from .names import BUILT_IN, GLOBAL, USER, is_archive, project_of
from .profile import Profile
from .store import Pool

Verb = Literal["add", "replace", "patch", "remove", "confirm", "private", "public", "archive", "restore", "paths"]
_PLAIN_PUNCTUATION = str.maketrans('"`‘’“”‐‑–—', "''''''----")


class Operation(NamedTuple):
    action: Verb
    content: str = ""
    old_text: str = ""
    private: bool = False
    archive: bool = False  # For "add".
    paths: Sequence[str] = ()  # "add" and "archive" add these to an entry's own, and "paths" replaces them.
    seen: str = ""  # If set, `old_text` is an id, and that entry must still have this fingerprint.


class NoMatch(Refused):
    pass


class OutOfDate(Refused):
    def __init__(self) -> None:
        super().__init__("That entry has changed or gone since it was shown, so nothing was done. Look at it again.")


class Ambiguous(Refused):
    pass


class Full(Refused):
    def __init__(self, pool: str, budget: Budget, needed: int) -> None:
        self.pool = pool
        self.fact = f'Pool "{pool}" is at {budget.fraction} chars, and this change would take it to {needed:,}.'
        if pool == GLOBAL:
            remedy = f"run {command('triage')}"
        elif pool == USER:
            remedy = "raise its limit in config.yaml"
        else:
            remedy = f"make room with: {command('archive', 'OLD', *selector(pool))}"
        super().__init__(f"{self.fact} Shorten or remove entries, or {remedy}{'.' if pool in BUILT_IN else ''}")


class ArchiveFull(Refused):
    def __init__(self, project: str) -> None:
        super().__init__(
            f'The archive of "{project}" holds {MAX_ARCHIVED:,} entries at most, so nothing was saved. Remove some; '
            f"see them with: {command('show', '--archive', *selector(project))}"
        )


def _loosely(text: str) -> str:
    return " ".join(text.translate(_PLAIN_PUNCTUATION).split())


def find_among(pools: Mapping[str, Sequence[Entry]], old_text: str) -> tuple[str, int]:
    """The pool and index of the one entry meant by its id, its whole text or a part of its text.

    Of two pools that match equally well, the first wins.
    """
    old = clean(old_text)
    if not old:
        raise NoMatch("No text was given to pick an entry by. Give a part of the entry that you mean.")
    loose = _loosely(old)
    ways: list[Callable[[Entry], bool]] = [
        lambda entry: entry.id == old,
        lambda entry: entry.text == old,
        lambda entry: old in entry.text,
        lambda entry: loose in _loosely(entry.text),
    ]
    for is_meant, (name, entries) in product(ways, pools.items()):
        matches = [index for index, entry in enumerate(entries) if is_meant(entry)]
        if len({entries[index].text for index in matches}) > 1:
            raise Ambiguous(
                f'{counted(len(matches), "entry")} matched "{excerpt(old)}". Give a part that only one of them has.'
            )
        if matches:
            return name, matches[0]
    raise NoMatch(f'No entry matched "{excerpt(old)}". Copy a part of the entry that you mean.')


def find(entries: Sequence[Entry], old_text: str) -> int:
    return find_among({"": entries}, old_text)[1]


def with_entry(entries: Sequence[Entry], entry: Entry, index: int | None = None) -> list[Entry]:
    """Insert an entry. If its text is there already, the two are merged instead."""
    if any(each.text == entry.text for each in entries):
        return [each.merged_with(entry) if each.text == entry.text else each for each in entries]
    index = len(entries) if index is None else index
    return [*entries[:index], entry, *entries[index:]]


def _patched(text: str, old: str, new: str) -> str:
    start = text.find(old)
    if start < 0:
        raise NoMatch("To change a part of an entry, give that part exactly as the entry has it.")
    if text.find(old, start + 1) >= 0:
        raise Refused(f'"{excerpt(old)}" occurs more than once in that entry. Include the text around it.')
    return text.replace(old, new, 1)


def checked_text(text: str) -> str:
    if not clean(text):
        raise Refused("An entry cannot be empty. Give its text, or use remove to delete one.")
    return clean(text)


def changed(entries: Sequence[Entry], index: int, operation: Operation) -> list[Entry]:
    """The entries after an operation on the one at this index, which stays in its pool or goes altogether."""
    action, content = operation.action, operation.content
    entry, others = entries[index], [*entries[:index], *entries[index + 1 :]]
    if action == "remove":
        return [each for each in others if each.text != entry.text]
    if action in ("private", "public"):
        flags = {"private": action == "private", "private_by_inference": False}
        return [each.but(**flags) if each.text == entry.text else each for each in entries]
    if action == "patch":
        checked_text(content)
        content = _patched(entry.text, unix_lines(operation.old_text), content)
    text = entry.text if action == "confirm" else checked_text(content)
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


def has_room(pool: Pool, before: int, after: int) -> bool:
    """Whether a size fits the budget. A pool that is over its limit may still shrink, and an archive has no budget."""
    return is_archive(pool.name) or after <= min(MAX_BYTES, max(pool.limit, before))


def check_growth(pool: Pool, before: int, after: int) -> None:
    if not has_room(pool, before, after):
        raise Full(pool.name, Budget(before, pool.limit), after)


def check_count(pool: Pool, before: int, after: int) -> None:
    """Refuse more entries than an archive holds."""
    if is_archive(pool.name) and after > max(MAX_ARCHIVED, before):
        raise ArchiveFull(project_of(pool.name))


def check_size(pool: Pool, entries: Sequence[Entry]) -> None:
    check_count(pool, len(pool.entries), len(entries))
    check_growth(pool, size(pool.entries), size(entries))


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
