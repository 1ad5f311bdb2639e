"""Every change, as one line in a log that only grows at its end and drops its oldest part when full."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from ..base.files import open_private, replace, write_all, write_bytes, writing
from ..base.models import FROM_A_FILE, Model, NewerFormat, RawDocument, Versioned
from ..base.strings import timestamp
from .entries import ArchivedEntry, Entry, Time
from .names import DELETED, name_key, read_label, relabelled
from .profile import Profile

SEGMENT_BYTES = 2 * 1024 * 1024
SEGMENTS = 16  # Each holds at least one whole change, however large, as that of an import may be.


class Edit(Model):
    """What a change did to one entry in one file. An added one has no `before`, and a removed one no `after`.

    So archiving an entry takes two edits, and so does restoring one.
    """

    model_config = ConfigDict(serialize_by_alias=True)

    label: str = Field(alias="pool")
    before: Entry | None = None
    after: Entry | None = None
    index: int = 0
    follows: str | None = Field(default=None, description="The id of the entry that stood before a removed one.")

    @field_validator("before", "after", mode="before")
    @classmethod
    def _in_the_state_of_its_file(cls, entry: object, info: ValidationInfo) -> object:
        is_archived = entry is not None and read_label(info.data.get("label", "")).archived
        return ArchivedEntry.model_validate(entry) if is_archived else entry

    @property
    def pool(self) -> str:
        return read_label(self.label).pool

    @property
    def archived(self) -> bool:
        return read_label(self.label).archived

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry in (self.before, self.after) if entry]


class Approved(Model):
    """A pending write whose author wants to hear if its approval is undone."""

    ticket: list[str]
    replaced: str = Field(default="", description="The id of the entry that it changed or removed.")
    archived: bool = False


class Resolution(Model):
    """A decision on a conflict. It may change no entry here, and whoever found the conflict still has to hear of it."""

    pool: str
    kept: list[str] = Field(description="The digests of texts, as in `dropped`.")
    dropped: list[str]
    seen_at: list[list[str]] = Field(description="Set by whoever found the conflict, to know it by.")
    stands: bool = Field(default=True, description="False in the change that undoes it.")

    @property
    def texts(self) -> frozenset[str]:
        return frozenset([*self.kept, *self.dropped])

    @property
    def opposite(self) -> "Resolution":
        return self.but(stands=not self.stands)


def ticket_becomes_a_list(change: RawDocument) -> RawDocument:
    """In version 1, a change approved one write at most."""
    ticket = change.pop("ticket", None)
    replaced = next((edit["before"]["id"] for edit in change.get("edits", []) if edit.get("before")), "")
    return {**change, "tickets": [{"ticket": ticket, "replaced": replaced}] if ticket else []}


class Change(Versioned):
    """One line of the history, and one step for `undo`."""

    migrations = (ticket_becomes_a_list,)

    version: int = 2
    id: str = Field(default_factory=lambda: os.urandom(4).hex())
    time: Time = Field(default_factory=timestamp)
    source: str
    action: str
    edits: list[Edit] = Field(default_factory=list)
    sizes: dict[str, int] = Field(default_factory=dict, description="Each file's size before the change.")
    undoes: str | None = None
    renamed: tuple[str, str] | None = None
    deleted: str | None = None
    restored: str | None = None
    purged: str | None = None
    purged_texts: list[str] = Field(default_factory=list, description="Digests, so that a bridge can withdraw them.")
    tickets: list[Approved] = Field(default_factory=list)
    authors: list[str] = Field(
        default_factory=list, exclude_if=lambda authors: not authors, description="Who committed what was approved."
    )
    resolution: Resolution | None = Field(default=None, exclude_if=lambda resolution: resolution is None)
    interrupted: bool = Field(default=False, exclude=True, description="A crash may have kept part of it undone.")

    @property
    def pools(self) -> list[str]:
        """The pools that it is about."""
        if self.resolution:
            return [self.resolution.pool]
        named = (self.renamed and self.renamed[1]) or self.deleted or self.restored or self.purged
        return [named] if named else self.edited

    @property
    def edited(self) -> list[str]:
        """The pools whose entries it has changed."""
        return list(dict.fromkeys(edit.pool for edit in self.edits))

    def concerns(self, pool: str | None) -> bool:
        names = self.edited or self.pools
        return pool is None or pool in names or pool == f"{self.deleted}{DELETED}"


def edits_between(label: str, before: Sequence[Entry], after: Sequence[Entry]) -> list[Edit]:
    remaining = {entry.id: entry for entry in after}
    edits = []
    for index, entry in enumerate(before):
        now = remaining.pop(entry.id, None)
        if now is not entry and now != entry:
            follows = before[index - 1].id if index else None
            edits.append(Edit(pool=label, before=entry, after=now, index=index, follows=follows))
    return edits + [Edit(pool=label, after=entry) for entry in remaining.values()]


def _segment(profile: Profile, age: int) -> Path:
    return profile.files.ledger / (f"history.{age}.jsonl" if age else "history.jsonl")


def _line(change: Change) -> bytes:
    return change.model_dump_json().encode() + (b" \n" if change.interrupted else b"\n")


def _rotate(profile: Profile) -> None:
    for age in reversed(range(1, SEGMENTS)):
        with suppress(FileNotFoundError):
            replace(_segment(profile, age - 1), _segment(profile, age))


@contextmanager
def recording(profile: Profile, change: Change) -> Iterator[Callable[[], None]]:
    """Log a change before it is made, so that a crash cannot lose what it removes.

    The caller holds the write lock. If it fails, the line is taken back, unless it has called the
    yielded function to say that part of the change is already on disk. The line break follows only
    when all of it is; a line that never got one is closed with a space and a line break.
    """
    path = _segment(profile, 0)
    begun: list[bool] = []
    with writing(path):
        with suppress(FileNotFoundError):
            if path.stat().st_size >= SEGMENT_BYTES:
                _rotate(profile)
        descriptor = open_private(path, os.O_RDWR | os.O_APPEND)
    end = os.lseek(descriptor, 0, os.SEEK_END)
    try:
        with writing(path):
            os.lseek(descriptor, max(0, end - 1), os.SEEK_SET)
            torn = os.read(descriptor, 1) not in (b"", b"\n")
            write_all(descriptor, (b" \n" if torn else b"") + _line(change).rstrip())
        yield lambda: begun.append(True)
        with suppress(OSError):
            os.write(descriptor, b"\n")
    except Exception:
        if not begun:
            with suppress(OSError):
                os.ftruncate(descriptor, end)
        raise
    finally:
        os.close(descriptor)


def _lines(path: Path) -> list[bytes]:
    try:
        return path.read_bytes().splitlines(keepends=True)
    except FileNotFoundError:
        return []


def _parse(line: bytes) -> Change | None:
    """None for a line that a crash tore, or that a later release wrote."""
    try:
        change = Change.model_validate_json(line, context=FROM_A_FILE)
    except (ValidationError, NewerFormat):
        return None
    return change if line.endswith(b"}\n") else change.but(interrupted=True)


def changes(profile: Profile) -> Iterator[Change]:
    """The history, newest first, with each pool under the name that it has today.

    A deleted pool is called "NAME (deleted)", so that its past does not pass to a later pool of that name.
    """
    today: dict[str, str] = {}
    restored_as: dict[str | None, str] = {}

    def now_called(label: str) -> str:
        pool = read_label(label).pool
        return relabelled(label, today.get(name_key(pool), pool))

    for age in range(SEGMENTS):
        for change in filter(None, map(_parse, reversed(_lines(_segment(profile, age))))):
            if change.deleted:
                today[name_key(change.deleted)] = restored_as.get(change.id, change.deleted + DELETED)
            if today:
                change = change.but(
                    edits=[edit.but(label=now_called(edit.label)) for edit in change.edits],
                    sizes={now_called(label): chars for label, chars in change.sizes.items()},
                )
                if change.resolution:
                    change = change.but(resolution=change.resolution.but(pool=now_called(change.resolution.pool)))
            if change.renamed:
                old, new = change.renamed
                today[name_key(old)] = today.pop(name_key(new), new)
            elif change.restored:
                restored_as[change.undoes] = today.pop(name_key(change.restored), change.restored)
            yield change


def with_undos(newest_first: Iterable[Change]) -> Iterator[tuple[Change, str | None]]:
    """Each change, with the id of the one that has undone it if that still stands."""
    undone: dict[str, str] = {}
    for change in newest_first:
        if change.undoes and change.id not in undone and not change.interrupted:
            undone[change.undoes] = change.id
        yield change, undone.get(change.id)


def drop_edits(profile: Profile, doomed: Mapping[str, Collection[int]]) -> None:
    """Drop edits, given by their change's id and their place in it. The caller holds the write lock."""
    for age in range(SEGMENTS):
        path = _segment(profile, age)
        lines, kept = _lines(path), []
        for line in lines:
            change = _parse(line)
            if change and change.id in doomed:
                rest = change.but(edits=[edit for at, edit in enumerate(change.edits) if at not in doomed[change.id]])
                kept += [_line(rest)] if rest.pools else []
            elif change or line.rstrip().endswith(b"}"):  # A torn line may hold the text, and is of no use.
                kept.append(line)
        if kept != lines:
            write_bytes(path, b"".join(kept))
