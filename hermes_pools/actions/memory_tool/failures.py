"""Counting a model's refused writes, so that it can be told to stop."""

MOST_FAILURES = 3


class Failures:
    """How many writes in a row the pools have refused. An adapter makes a new one for each turn."""

    count = 0
