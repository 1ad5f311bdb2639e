"""Every change, as one line in a log that only grows at its end and drops its oldest part when full."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from pydantic import ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from ..base.files import open_private, replace, write_all, write_bytes, writing
from ..base.models import FROM_A_FILE, Model, NewerFormat, RawDocument, Versioned
from ..base.strings import timestamp
from .entries import ArchivedEntry, Entry, Time
from .names import DELETED, name_key, read_label, relabelled
from .profile import Profile

SEGMENT_BYTES = 2 * 1024 * 1024
SEGMENTS = 16  # Each holds at least one whole change, however large, as that of an import may be.
_INTERRUPTED = b" \n"  # Closes the line of a change that may not have been made in full.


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
        if entry is not None and read_label(info.data.get("label", "")).archived:
            return ArchivedEntry.model_validate(entry)
        return entry

    @property
    def pool(self) -> str:
        return read_label(self.label).pool

    @property
    def archived(self) -> bool:
        return read_label(self.label).archived

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry in (self.before, self.after) if entry]


class Remark(Model):
    """What the source of a change says about a pool, in keys of its own. It is recorded even if no entry changes."""

    pool: str
    stands: bool = Field(default=True, description="False in the change that undoes it.")

    @property
    def opposite(self) -> Self:
        return self.with_changes(stands=not self.stands)


def receipt_becomes_a_list(change: RawDocument) -> RawDocument:
    """In version 1, a change approved one write at most."""
    note = change.pop("ticket", None)
    if not note:
        return {**change, "tickets": []}
    replaced = next((edit["before"]["id"] for edit in change.get("edits", []) if edit.get("before")), "")
    return {**change, "tickets": [{"ticket": note, "replaced": replaced}]}


class Change(Versioned):
    """One line of the history, and one step for `undo`."""

    model_config = ConfigDict(serialize_by_alias=True)
    migrations = (receipt_becomes_a_list,)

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
    purged_texts: list[str] = Field(default_factory=list, description="The digests of what a purge has erased.")
    receipts: list[RawDocument] = Field(
        default_factory=list, alias="tickets", description="What the sender of approved writes needs for an undo."
    )
    authors: list[str] = Field(
        default_factory=list, exclude_if=lambda authors: not authors, description="Who wrote what was approved."
    )
    remark: Remark | None = Field(default=None, alias="resolution", exclude_if=lambda remark: remark is None)
    interrupted: bool = Field(default=False, exclude=True, description="A crash may have kept part of it undone.")

    @property
    def pools(self) -> list[str]:
        """The pools that it is about."""
        if self.remark:
            return [self.remark.pool]
        if self.renamed:
            return [self.renamed[1]]
        if named := self.deleted or self.restored or self.purged:
            return [named]
        return self.edited

    @property
    def edited(self) -> list[str]:
        """The pools whose entries it has changed."""
        return list(dict.fromkeys(edit.pool for edit in self.edits))

    def concerns(self, pool: str | None) -> bool:
        """Whether it belongs in this pool's history. None stands for all pools."""
        if pool is None:
            return True
        if self.deleted and pool == self.deleted + DELETED:
            return True
        return pool in (self.edited or self.pools)


def edits_between(label: str, before: Sequence[Entry], after: Sequence[Entry]) -> list[Edit]:
    """The edits that turn one file's entries `before` into those `after`."""
    unmatched = {entry.id: entry for entry in after}
    edits = []
    previous_id = None
    for index, entry in enumerate(before):
        now = unmatched.pop(entry.id, None)
        if now is not entry and now != entry:  # Most are the very same object, and that is quicker to tell.
            edits.append(Edit(pool=label, before=entry, after=now, index=index, follows=previous_id))
        previous_id = entry.id
    for entry in unmatched.values():
        edits.append(Edit(pool=label, after=entry))
    return edits


def _segment(profile: Profile, age: int) -> Path:
    """One of the history's files. Age 0 is the one that grows."""
    if age == 0:
        return profile.files.ledger / "history.jsonl"
    return profile.files.ledger / f"history.{age}.jsonl"


def _line(change: Change) -> bytes:
    ending = _INTERRUPTED if change.interrupted else b"\n"
    return change.model_dump_json().encode() + ending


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
    has_begun = False

    def note_begun() -> None:
        nonlocal has_begun
        has_begun = True

    with writing(path):
        with suppress(FileNotFoundError):
            if path.stat().st_size >= SEGMENT_BYTES:
                _rotate(profile)
        descriptor = open_private(path, os.O_RDWR | os.O_APPEND)
    end = os.lseek(descriptor, 0, os.SEEK_END)
    try:
        with writing(path):
            os.lseek(descriptor, max(0, end - 1), os.SEEK_SET)
            line = _line(change).rstrip()
            if os.read(descriptor, 1) not in (b"", b"\n"):
                line = _INTERRUPTED + line
            write_all(descriptor, line)
        yield note_begun
        with suppress(OSError):
            os.write(descriptor, b"\n")
    except Exception:
        if not has_begun:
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
    if line.endswith(b"}\n"):
        return change
    return change.with_changes(interrupted=True)


def _as_recorded(profile: Profile) -> Iterator[Change]:
    """The history, newest first."""
    for age in range(SEGMENTS):
        for line in reversed(_lines(_segment(profile, age))):
            if change := _parse(line):
                yield change


def _with_names(change: Change, names: Mapping[str, str]) -> Change:
    """The change with other names for its pools. `names` is by the key of the name that it has recorded."""

    def renamed(label: str) -> str:
        pool = read_label(label).pool
        return relabelled(label, names.get(name_key(pool), pool))

    if change.remark:
        change = change.with_changes(remark=change.remark.with_changes(pool=renamed(change.remark.pool)))
    return change.with_changes(
        edits=[edit.with_changes(label=renamed(edit.label)) for edit in change.edits],
        sizes={renamed(label): chars for label, chars in change.sizes.items()},
    )


def changes(profile: Profile) -> Iterator[Change]:
    """The history, newest first, with each pool under the name that it has today.

    A deleted pool is called "NAME (deleted)", so that its past does not pass to a later pool of that name.
    """
    today: dict[str, str] = {}  # Today's name of each pool, by the key of the name that it had at this point.
    restored_as: dict[str | None, str] = {}  # By the id of a deletion that has been undone.
    for change in _as_recorded(profile):
        if change.deleted:
            today[name_key(change.deleted)] = restored_as.get(change.id, change.deleted + DELETED)
        if today:
            change = _with_names(change, today)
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


def _line_without(line: bytes, unwanted: Mapping[str, Collection[int]]) -> bytes:
    """The line without the unwanted edits. Empty if nothing is left of it."""
    change = _parse(line)
    if change is None and not line.rstrip().endswith(b"}"):
        return b""  # A torn line may hold the text, and is of no use.
    if change is None or change.id not in unwanted:
        return line
    edits = [edit for place, edit in enumerate(change.edits) if place not in unwanted[change.id]]
    rest = change.with_changes(edits=edits)
    if not rest.pools:
        return b""
    return _line(rest)


def drop_edits(profile: Profile, unwanted: Mapping[str, Collection[int]]) -> None:
    """Drop edits, given by their change's id and their place in it. The caller holds the write lock."""
    for age in range(SEGMENTS):
        path = _segment(profile, age)
        lines = _lines(path)
        kept = [_line_without(line, unwanted) for line in lines]
        if kept != lines:
            write_bytes(path, b"".join(kept))
