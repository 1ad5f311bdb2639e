"""What a model has failed to save in this turn, so that a retry keeps its audience and giving up loses nothing."""

from collections.abc import Iterable, Sequence
from time import monotonic

from ..pools.audiences import Audience, narrowest
from ..pools.entries import Entry, clean
from ..pools.names import BUILT_IN
from ..pools.operations import Operation

_PAUSE_SECONDS = 90


def narrowed(operation: Operation, audience: Audience) -> Operation:
    """The operation for this audience, unless it asks for a narrower one."""
    if audience == "team":
        return operation
    return operation._replace(audience=narrowest([audience, operation.audience or "team"]))


class Failures:
    """The writes that the pools have refused in one turn."""

    def __init__(self) -> None:
        self.begin_turn()

    def begin_turn(self) -> None:
        self.count = 0  # Of refusals in a row.
        # The texts that are still unsaved: by pool and text, and by pool and the entry that was to be replaced.
        self._adds: dict[tuple[str, str], Operation] = {}
        self._replacements: dict[tuple[str, str], Operation] = {}
        self._making_room_in: set[str] = set()  # The pools that have refused an add since the last success.
        self.audiences: dict[str, Audience] = {}  # Of the refused texts that are not for the team.
        self.retry_audience: Audience = "team"  # Of any add until such a text is saved, as a retry may reword it.

    def note_success(self, written: Sequence[Entry] = ()) -> None:
        self.count = 0
        saved = {entry.text for entry in written}
        self._adds = {(pool, text): add for (pool, text), add in self._adds.items() if text not in saved}
        self._replacements = {}
        self._making_room_in = set()
        if any(entry.private or entry.text in self.audiences for entry in written):
            self.retry_audience = "team"

    def note_refusal(self, pool: str, texts: Sequence[Operation]) -> None:
        """Count a refusal, and remember its texts. After an add, a replacement only makes room for it."""
        self.count += 1
        if pool in BUILT_IN:  # They have no archive to keep a text in.
            return
        if any(operation.action == "add" for operation in texts):
            self._making_room_in.add(pool)
        for operation in texts:
            if operation.action == "add":
                self._adds[pool, clean(operation.content)] = operation
            elif operation.action == "replace" and pool not in self._making_room_in:
                self._replacements[pool, clean(operation.old_text)] = operation

    def take_unsaved(self) -> dict[str, list[Operation]]:
        """The operations of each project's unsaved texts, which are then forgotten."""
        by_pool: dict[str, list[Operation]] = {}
        for (pool, _), operation in [*self._replacements.items(), *self._adds.items()]:
            by_pool.setdefault(pool, []).append(operation)
        self._adds = {}
        self._replacements = {}
        return by_pool

    def note_audiences(self, refused: Iterable[Operation]) -> None:
        for operation in refused:
            if operation.audience and operation.audience != "team":
                self.audiences[clean(operation.content)] = operation.audience
                self.retry_audience = narrowest([self.retry_audience, operation.audience])

    def with_audiences(self, operations: Iterable[Operation]) -> list[Operation]:
        """The operations, with each add that may be a retry as private as the text that was refused."""
        result = []
        for operation in operations:
            audience: Audience = "team"
            if operation.action == "add":
                audience = narrowest([self.retry_audience, self.audiences.get(clean(operation.content), "team")])
            result.append(narrowed(operation, audience))
        return result


class FailuresWithoutTurns(Failures):
    """For a server, which is not told of turns. A model retries at once, so a pause stands for a new turn."""

    def __init__(self) -> None:
        super().__init__()
        self._last_write = monotonic()

    def begin_write(self) -> None:
        if monotonic() - self._last_write > _PAUSE_SECONDS:
            self.begin_turn()
        self._last_write = monotonic()
