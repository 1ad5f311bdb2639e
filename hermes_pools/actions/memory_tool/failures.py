"""Counting a model's refused writes, so that it can be told to stop."""

from time import monotonic

MOST_FAILURES = 3
_PAUSE_SECONDS = 90


class Failures:
    """The writes that the pools have refused in a row. An adapter makes a new one for each turn."""

    def __init__(self) -> None:
        self.count = 0
        self.facts: dict[str, list[str]] = {}  # For each pool, what the model last tried to save there.

    def clear(self) -> None:
        self.count, self.facts = 0, {}


class FailuresWithoutTurns(Failures):
    """For a server, which is not told of turns. A model retries at once, so a pause stands for a new turn."""

    def __init__(self) -> None:
        super().__init__()
        self._last_write = monotonic()

    def begin_write(self) -> None:
        if monotonic() - self._last_write > _PAUSE_SECONDS:
            self.clear()
        self._last_write = monotonic()
