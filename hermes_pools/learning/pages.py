"""Filling a page with unread messages, and what is kept off it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

from pydantic import JsonValue

from ..base.strings import CONTROL, Room, digest, unix_lines
from ..base.transcripts.transcript import Message
from ..bridge.gate.secrets.find import secrets_in_answer
from ..pools.profile import Profile
from .conversations import TITLES, Conversation, Past
from .progress import OfferedPage

MOST_PAGE_CHARS = 12_000
MOST_MESSAGE_CHARS = 2_000
MOST_AGENT_CHARS = 200
_LOOKED_BACK = 20  # So many messages that were read before a page are searched for secrets that it may repeat.
_RESERVED = 1_800  # For the rest of the answer that has the page.


class _Screen:
    """Turns one conversation's messages into what a page has of them."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._secrets: set[str] = set()  # A later message may repeat one without the words that gave it away.

    def note_secrets(self, message: Message) -> None:
        self._secrets |= secrets_in_answer(message.agent_said, message.text)

    def _masked(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "****")
        return unix_lines(text)

    def _harmless(self, text: str) -> str:
        """The text without control characters. Empty if Hermes' threat scan flags it, with them or without."""
        plain = CONTROL.sub(" ", text)
        return "" if any(map(self._profile.scan, {text, plain})) else plain

    def shown(self, message: Message) -> dict[str, JsonValue] | None:
        """None for a message that is left out. A text is masked before it is cut, which could hide what a value is."""
        self.note_secrets(message)
        text = self._masked(message.text)
        if len(text) > MOST_MESSAGE_CHARS:
            text = text[:MOST_MESSAGE_CHARS] + "…"
        text = self._harmless(text)
        if not text:
            return None
        if agent_said := self._harmless(self._masked(message.agent_said)[-MOST_AGENT_CHARS:]):
            return {"agent_said": agent_said, "user_said": text}
        return {"user_said": text}


@dataclass
class Page:
    project: str
    room: Room
    # What the model reads: for each conversation and day, the program, the date and the messages.
    sections: list[JsonValue] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    finishes: dict[str, str] = field(default_factory=dict)  # The state of each conversation whose end it has.
    _used: int = 0
    _section: tuple[str, date] | None = None
    _messages: list[JsonValue] = field(default_factory=list)  # Those of the last section.

    @property
    def token(self) -> str:
        """The same for two sessions that are given the same page."""
        return digest(self.project, *self.marks)[:12]

    @property
    def record(self) -> OfferedPage:
        return OfferedPage(project=self.project, marks=self.marks, finishes=self.finishes)

    def add(self, conversation: Conversation, message: Message, shown: JsonValue) -> bool:
        """Add a message if it fits, and say whether it did. The first always does."""
        day = date.fromtimestamp(message.time)
        heading: dict[str, JsonValue] = {"with": TITLES[conversation.program], "date": day.isoformat()}
        is_new_section = self._section != (conversation.key, day)
        added = {**heading, "messages": [shown]} if is_new_section else shown
        self._used += self.room.length(json.dumps(added, ensure_ascii=False) + ", ")
        if self.marks and self._used > min(MOST_PAGE_CHARS, self.room.most) - _RESERVED:
            return False
        if is_new_section:
            self._section = (conversation.key, day)
            self._messages = []
            self.sections.append({**heading, "messages": self._messages})
        self._messages.append(shown)
        self.marks.append(conversation.mark_of(message))
        return True


def fill_page(past: Past, conversations: Iterable[Conversation], room: Room) -> tuple[Page, dict[str, str]]:
    """The next page, and the state of each conversation that turned out to have nothing to offer."""
    page = Page(past.project, room)
    without_news: dict[str, str] = {}
    seen = past.progress.read
    for conversation in conversations:
        messages = past.messages(conversation)
        screen = _Screen(past.profile)
        for message in [each for each in messages if conversation.mark_of(each) in seen][-_LOOKED_BACK:]:
            screen.note_secrets(message)
        has_news = False
        for message in messages:
            mark = conversation.mark_of(message)
            has_news = has_news or mark in page.marks  # A fork of it is on this page, which is not yet read.
            shown = None if mark in seen else screen.shown(message)
            if shown is None:
                continue
            if not page.add(conversation, message, shown):
                return page, without_news
            seen.add(mark)
            has_news = True
        if has_news:
            page.finishes[conversation.key] = conversation.state
        else:
            without_news[conversation.key] = conversation.state
    return page, without_news


def chars_of(messages: Iterable[Message]) -> int:
    """About how much text the pages with these messages have."""
    return sum(len(each.text[:MOST_MESSAGE_CHARS]) + len(each.agent_said[-MOST_AGENT_CHARS:]) for each in messages)
