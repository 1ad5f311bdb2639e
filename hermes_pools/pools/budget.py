"""How a pool's size is counted, and how full it is."""

from collections.abc import Sequence
from typing import NamedTuple

from .entries import DELIMITER, Entry


def size(entries: Sequence[Entry]) -> int:
    return len(DELIMITER.join([entry.text for entry in entries]))


def tokens_for(chars: int) -> int:
    """About how many tokens an English text of this size is."""
    return chars // 4


class Budget(NamedTuple):
    chars: int
    limit: int

    @property
    def share(self) -> int:
        """How full it is, in percent, rounded down exactly as Hermes does it, so that both show one figure."""
        return int(self.chars / self.limit * 100)

    @property
    def percent(self) -> int:
        """The share for a header, where Hermes stops at 100."""
        return min(100, self.share)

    @property
    def fraction(self) -> str:
        return f"{self.chars:,}/{self.limit:,}"

    def __str__(self) -> str:
        return f"{self.percent}% -- {self.fraction} chars"
