"""What a model request gains: the project block, the global limit in force and the extended tool."""

import re
import sys
from zlib import crc32

from ..pools.actor import owner
from ..pools.entries import Budget
from ..pools.profile import Profile
from ..projects.sessions import Session
from ..session.block import RULE
from ..session.guests import shared_memory
from ..session.packing import tags_in
from . import api, runtime
from .live_sessions import LiveSession, live_session
from .memory_blocks import with_shared_memory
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
from .surface import is_attended
from .tool_schema import Offer

_GLOBAL_TITLE = f"{RULE}\nMEMORY (your personal notes) ["
_USER_TITLE = f"{RULE}\nUSER PROFILE ("
_FIGURES = re.compile(rf"\d+% (—|--) ([\d,]+)/[\d,]+ chars(?=\]\n{RULE}\n)")


# From 0.22, Hermes says that memory is only for facts of every session, which rules out a project's.
_ONLY_GLOBAL = re.compile(
    "Memory is the narrow exception for facts that apply to EVERY session.{0,230}?(?=; it has a hard)"
)
_ALSO_PROJECTS = (
    "Memory keeps stable facts: one about a single project, such as its commands, conventions and pitfalls, goes into "
    "that project's memory, and one that holds everywhere into the shared memory or the user profile"
)


def global_figures(text: str) -> re.Match[str] | None:
    """Find the budget in the header of Hermes' own block of global memory."""
    start = text.rfind(_GLOBAL_TITLE)
    return _FIGURES.match(text, start + len(_GLOBAL_TITLE)) if start >= 0 else None


def revise(text: str, figures: re.Match[str] | None, block: str, global_limit: int | None) -> str:
    """Put the block after Hermes' global one, whose `figures` are given, and correct the limit there."""
    if figures is None:
        if not block:
            return text
        at = text.rfind(f"\n\n{_USER_TITLE}")
        at = at if at >= 0 else text.rfind("\n\nConversation started:")
        return f"{text[:at]}\n\n{block}{text[at:]}" if at >= 0 else f"{text}\n\n{block}".lstrip("\n")
    chars = int(figures[2].replace(",", ""))
    shown = figures[0]
    if global_limit:
        budget = Budget(chars, global_limit)
        shown = f"{budget.percent}% {figures[1]} {budget.fraction} chars"
    head, start, end = figures.start() - len(_GLOBAL_TITLE), figures.start(), figures.end()
    if not block:
        return text[:start] + shown + text[end:]
    after = end + len(f"]\n{RULE}\n") + chars
    if after == len(text) or text.startswith("\n\n", after):
        return "".join((text[:start], shown, text[end:after], "\n\n", block, text[after:]))
    # Hermes rewords the prompt for some providers, and then the count no longer says where its block ends.
    return "".join((text[:head], block, "\n\n", text[head:start], shown, text[end:]))


def _banner_text(profile: Profile, current: LiveSession, session: Session) -> str:
    from ..session.banner import banner  # Most surfaces show none, and need not import this.

    shown = banner(profile, owner("session"), current.access, session.notices)
    if session.project and profile.scan("") is None:
        shown.problems.append("This Hermes has no threat scan where we expect it, so entries load unscanned.")
    return "\n".join(shown.lines("/pools pending")) if session.project or shown.problems or shown.waiting else ""


def announce(current: LiveSession) -> None:
    """Show the banner once for each project, also if a compaction has given the session a new id."""
    session, profile = current.session, current.profile
    if not session or not profile:
        return
    earlier = current.announced or (live_session(session.first_id).announced if session.first_id else None)
    current.announced = session
    if earlier and earlier.project == session.project:
        return
    can_post = is_attended(current.surface)
    if (can_post or current.has_own_terminal) and (text := _banner_text(profile, current, session)):
        if can_post:
            api.call("post_message", text)
        else:
            print(text, file=sys.stderr if runtime.is_for_scripts() else sys.stdout, flush=True)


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
        if figures := global_figures(text):
            return text, figures
    return texts[-1] if texts else None, None


def _with_project_guidance(request: Request, mode: str) -> Request:
    for text in system_texts(request, mode):
        if (corrected := _ONLY_GLOBAL.sub(_ALSO_PROJECTS, text)) != text:
            request = with_system_text(request, mode, text, corrected)
    return request


def revise_request(request: Request, mode: str, session_id: str, turn: str, platform: str, task_id: str) -> Request:
    return with_sent_messages(request, lambda sent: _revised(sent, mode, session_id, turn, platform, task_id))


def _revised(request: Request, mode: str, session_id: str, turn: str, platform: str, task_id: str) -> Request:
    current = live_session(session_id)
    current.system_texts = texts = system_texts(request, mode)
    text, figures = _text_with_memory(texts)
    if turn != current.turn or not turn:
        current.begin_turn(turn, platform, task_id, has_global_block=figures is not None)
    else:
        current.follow_move()
    if not current.enabled:
        if current.profile and current.withheld():  # Hermes may still load the user's profile.
            return with_shared_memory(request, mode, shared_memory(current.profile, current.access))
        return request
    epoch = _epoch(request, figures)
    if current.epoch not in (None, epoch) and current.given.later:  # A compaction may have taken arrived facts away.
        current.given.later = tags_in(added_texts(conversation(request)))
    current.epoch, frozen = epoch, current.frozen(epoch)
    if not is_known_shape(request):
        current.notice(f"This provider's requests ({mode}) have a form in which project memory cannot be placed.")
        announce(current)
        return request
    announce(current)
    if frozen.shared is not None:
        request = with_shared_memory(request, mode, frozen.shared)
        text, figures = _text_with_memory(system_texts(request, mode))
    if frozen.block or (figures and frozen.global_limit):
        revised = revise(text or "", figures, frozen.block, frozen.global_limit)
        request = with_system_text(request, mode, text, revised)
    offer = Offer(current.access.project, frozen.offers_others)
    if not (offer.own or offer.others):
        return request
    return with_project_tool(_with_project_guidance(request, mode), offer)
