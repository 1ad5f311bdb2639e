"""The second step of a delivery: fitting the selected facts into a host's room, and recording what was given."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..base.strings import Room, counted, digest
from ..pools.entries import DELIMITER, Entry
from ..pools.names import name_key

GAP = "\n\n"
_TAG = re.compile(r"\[pools ref [0-9a-f]{10}\]")


def tag_for(kind: Literal["facts", "pointer", "entry"], project: str, *texts: str) -> str:
    """Tag each delivered fact, so that we can tell which ones survived a compaction."""
    return f"[pools ref {digest(kind, name_key(project), *texts)[:10]}]"


def tags_in(texts: Iterable[str]) -> set[str]:
    return {tag for text in texts for tag in _TAG.findall(text)}


@dataclass
class DeliveredFacts:
    """The one record of what a conversation has been given. Each host keeps it in its own way."""

    at_start: set[str] = field(default_factory=set)  # Tags. Some hosts forget these on a resume, and keep the rest.
    later: set[str] = field(default_factory=set)
    arrived: list[str] = field(default_factory=list)  # The other projects whose facts have come.

    def has(self, tag: str) -> bool:
        return tag in self.later or tag in self.at_start


Way = Literal["start", "arrival", "message", "command", "error", "file"]


class ChosenFact(NamedTuple):
    """An entry that a conversation is given, and why."""

    project: str
    entry: Entry
    way: Way
    cue: str = ""  # The entry's own cue or pattern that has matched, if one has.


class Delivery(NamedTuple):
    """A text to add to a conversation, and the entries that are in it."""

    text: str = ""
    facts: Sequence[ChosenFact] = ()


class Piece(NamedTuple):
    """One thing to give, whole or not at all. The pieces with one heading stand together under it."""

    heading: str  # All the text, if the piece stands alone. Empty if only its tag is to be recorded.
    text: str = ""
    tag: str = ""  # A piece with a tag comes once.
    facts: Sequence[ChosenFact] = ()
    brings: str = ""  # The project that arrives with it.
    instead: "Piece | None" = None  # What to give if this does not fit.


class Selection(NamedTuple):
    """What one event may bring, and how much of it."""

    pieces: Iterable[Piece]  # The most wanted first.
    most: int = sys.maxsize  # How many entries.
    most_chars: int = sys.maxsize
    opening: Piece = Piece("")
    cut: str = ""  # Says how many {entries} did not fit.
    is_start: bool = False
    is_complete: bool = True  # False if a pool could not be read.


class _Packing:
    """The pieces that have been taken so far, and the room that is left."""

    def __init__(self, room: Room, delivered: DeliveredFacts, tags: set[str]) -> None:
        self.length = room.length
        self.room_left = room.most
        self.delivered = delivered
        self.tags = tags  # The set of `delivered` that gains the pieces' tags.
        self.texts: dict[str, list[str]] = {}  # Under each heading.
        self.count = 0
        self.facts: list[ChosenFact] = []

    def _cost(self, piece: Piece) -> int:
        added = ""
        if piece.heading not in self.texts:
            added = GAP + piece.heading if self.texts else piece.heading
        if piece.text:
            added += DELIMITER if self.texts.get(piece.heading) else "\n"
        return self.length(added + piece.text)

    def take(self, piece: Piece) -> bool:
        """Add the piece, unless it has been given. False if there is no room for it."""
        if self.delivered.has(piece.tag):
            return True
        if piece.heading:
            cost = self._cost(piece)
            if cost > self.room_left:
                return piece.instead is not None and self.take(piece.instead)
            self.room_left -= cost
            under_heading = self.texts.setdefault(piece.heading, [])
            if piece.text:
                under_heading.append(piece.text)
                self.count += 1
            self.facts += piece.facts
        if piece.tag:
            self.tags.add(piece.tag)
        if piece.brings and piece.brings not in self.delivered.arrived:
            self.delivered.arrived.append(piece.brings)
        return True

    def blocks(self) -> list[str]:
        """Each heading with its texts."""
        return [f"{heading}\n{DELIMITER.join(texts)}" if texts else heading for heading, texts in self.texts.items()]


def pack(selection: Selection, room: Room, delivered: DeliveredFacts) -> Delivery:
    """As many of the pieces as fit, none of them cut. `delivered` gains them."""
    opening = selection.opening
    most_chars = min(room.most, selection.most_chars)
    longest_cut = selection.cut.format(entries=counted(10**9, "more entry"))
    for line in (opening.heading, longest_cut):
        if line:
            most_chars -= room.length(line + GAP)
    packing = _Packing(
        room._replace(most=most_chars), delivered, delivered.at_start if selection.is_start else delivered.later
    )
    left_out = 0
    for piece in selection.pieces:
        if not packing.take(piece) and piece.text:
            left_out += 1
        if packing.count == selection.most:
            break

    blocks = packing.blocks()
    if left_out and selection.cut:
        blocks.append(selection.cut.format(entries=counted(left_out, "more entry")))
    if not blocks:
        return Delivery()
    if opening.heading:
        blocks.insert(0, opening.heading)
    if opening.tag:
        packing.tags.add(opening.tag)
    return Delivery(GAP.join(blocks), packing.facts)
