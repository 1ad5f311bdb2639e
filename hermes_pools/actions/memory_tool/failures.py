"""Counting a model's refused writes, so that it can be told to stop."""

MOST_FAILURES = 3


class Failures:
    """The writes that the pools have refused in a row. An adapter makes a new one for each turn."""

    def __init__(self) -> None:
        self.count = 0
        self.facts: dict[str, list[str]] = {}  # For each pool, what the model last tried to save there.

    def clear(self) -> None:
        self.count, self.facts = 0, {}
