"""What a run would do to a repository's memory files. planning.py works it out."""

from pathlib import Path
from typing import NamedTuple

from ..base.strings import digest
from . import layout
from .files.pool_files import SharedPool
from .files.snapshots import Snapshot
from .gate.rules import Withheld
from .merging.merge import IncomingEdit
from .state import PoolState, State


class OutgoingEdit(NamedTuple):
    """A change to one entry that upstream lacks."""

    pool: str
    path: str
    before: str | None
    after: str | None

    @property
    def verb(self) -> str:
        if self.before is None:
            return "added"
        if self.after is None:
            return "removed"
        return "changed"


class Leftover(NamedTuple):
    """Something that stays published until the user acts, since a sync may not take it back unasked."""

    where: str  # A pool, or a file's path.
    path: str
    text: str  # Empty for a whole file.
    reason: str
    is_exposed: bool = False  # It must not be there, so every sync and `drift` name it, with status 1.
    next_step: str = ""  # If `bridge withdraw` cannot take it back.

    @property
    def id(self) -> str:
        return withdrawal_id(self.path, self.text)


def withdrawal_id(path: str, text: str = "") -> str:
    """What `bridge withdraw` knows a published entry or file by."""
    return digest(path, text)[:8]


def changed_files(files: dict[str, bytes | None], snapshot: Snapshot) -> dict[str, bytes | None]:
    return {path: data for path, data in sorted(files.items()) if not snapshot.has(path, data)}


class Plan(NamedTuple):
    state: State  # The bridge's state once this plan is upstream.
    proposing: dict[str, PoolState]  # By path: the state to save before a push.
    pools: dict[str, SharedPool]  # Every pool file, the personal ones too.
    files: dict[str, bytes | None]  # All that we write, changed or not.
    edited_by: dict[str, str]  # As in the manifest.
    seal: str

    outgoing: list[OutgoingEdit]
    incoming: dict[str, list[IncomingEdit]]  # By the file's path.
    verdicts: list[Path]  # The files of those that `state` has taken in.

    withheld: list[Withheld]
    withdraws: bool  # Whether something that was published is now withheld.
    scan_skipped: bool
    leftovers: list[Leftover]
    waiting_projects: list[str]  # These wait for consent.
    lost_lines: dict[str, list[str]]  # By page: typed lines that it will lose.
    keeps_edits: set[str]  # The pages in which the user's own text stays.
    notices: list[str]  # Each is said once, until it changes.
    problems: list[str]  # About the pages, and said until they are mended.

    @property
    def exposed(self) -> list[Leftover]:
        return [each for each in self.leftovers if each.is_exposed]

    @property
    def what_upstream_has(self) -> str:
        """Ends the sentence "origin/main has ...", for when there is nothing to publish."""
        if self.withheld or self.waiting_projects:
            return "all that may leave"
        return "it all"

    def changes(self, snapshot: Snapshot) -> dict[str, bytes | None]:
        return changed_files(self.files, snapshot)

    def adds_to(self, snapshot: Snapshot) -> bool:
        """Whether it sends a new text, and does not only take texts back."""
        mirrors = (data for path, data in self.changes(snapshot).items() if layout.is_mirror(path))
        return any(edit.after for edit in self.outgoing) or any(mirrors)

    def while_on_its_way(self, before: State) -> State:
        """The state to save before this can reach upstream, so that the next run knows its own entries."""
        return before.with_pools(self.proposing).with_changes(
            consent=self.state.consent, objections=self.state.objections
        )
