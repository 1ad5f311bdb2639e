"""What a model request gains: the project block, the global limit in force and the extended tool."""

import re
from zlib import crc32

from ..actions.tags import tags_in
from . import system_prompt
from .banner import announce
from .live_sessions import live
from .request_shapes import (
    SUMMARY,
    Request,
    added_texts,
    conversation,
    is_known_shape,
    system_texts,
    texts_of,
    with_project_tool,
    with_sent_messages,
    with_system_text,
)
from .tool_schema import Offer

_NOT_SAID = ("system", "developer", "tool")
_HEAD = 24  # Hermes keeps a few opening messages, and puts its summary of the rest right after them.


def _text(message: object) -> str:
    content = message.get("content") if isinstance(message, dict) and message.get("role") not in _NOT_SAID else ""
    return content if isinstance(content, str) else "".join(texts_of(content))


def _epoch(request: Request, figures: re.Match[str] | None) -> str:
    """A value that changes when Hermes compacts the conversation, which no hook reports, or reloads its memory."""
    head = conversation(request)[:_HEAD]
    summary = 0
    for index, message in enumerate(head):
        if SUMMARY in (text := _text(message)):
            following = _text(head[index + 1])[:200] if index + 1 < len(head) else ""
            summary = crc32((text + following).encode(errors="replace"), summary)
    return f"{figures[0] if figures else ''}|{summary}"


def _text_with_memory(texts: list[str]) -> tuple[str | None, re.Match[str] | None]:
    """The system text that has Hermes' block of global memory, with that block's figures, or else the last text."""
    for text in reversed(texts):
        if figures := system_prompt.global_figures(text):
            return text, figures
    return texts[-1] if texts else None, None


def _with_project_guidance(request: Request, mode: str) -> Request:
    for text in system_texts(request, mode):
        if (corrected := system_prompt.with_project_guidance(text)) is not text:
            request = with_system_text(request, mode, text, corrected)
    return request


def revise_request(request: Request, mode: str, session_id: str, turn: str, platform: str, task_id: str) -> Request:
    return with_sent_messages(request, lambda sent: _revised(sent, mode, session_id, turn, platform, task_id))


def _revised(request: Request, mode: str, session_id: str, turn: str, platform: str, task_id: str) -> Request:
    text, figures = _text_with_memory(system_texts(request, mode))
    current = live(session_id)
    if turn != current.turn or not turn:
        current.begin_turn(turn, platform, task_id, has_global_block=figures is not None)
    else:
        current.follow_move()
    if not current.enabled:
        return request
    epoch = _epoch(request, figures)
    if current.epoch not in (None, epoch) and current.seen:  # A compaction may have taken arrived facts away.
        current.seen = tags_in(added_texts(conversation(request)))
    current.epoch, frozen = epoch, current.frozen(epoch)
    if not is_known_shape(request):
        current.notice(f"This provider's requests ({mode}) have a form in which project memory cannot be placed.")
        announce(current)
        return request
    announce(current)
    if frozen.block or (figures and frozen.global_limit):
        revised = system_prompt.revise(text or "", figures, frozen.block, frozen.global_limit)
        request = with_system_text(request, mode, text, revised)
    offer = Offer(current.standing.project, frozen.offers_others)
    if not (offer.own or offer.others):
        return request
    return with_project_tool(_with_project_guidance(request, mode), offer)
