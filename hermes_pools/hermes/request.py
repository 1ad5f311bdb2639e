"""What a model request gains: the project block, the global limit in force and the extended tool."""

import re
import sys
import time
from zlib import crc32

from ..pools.actor import owner
from ..pools.budget import Budget
from ..pools.profile import Profile
from ..projects.sessions import PromptSnapshot, Session
from ..session.block import RULE
from ..session.guests import shared_memory
from . import api, runtime
from .api import Turn
from .live_sessions import LiveSession, live_session
from .memory_blocks import with_shared_memory
from .request_shapes import (
    SUMMARY,
    Request,
    conversation,
    is_known_shape,
    system_texts,
    texts_of,
    with_memory_tool,
    with_revised_system_texts,
    with_system_text,
)
from .review import plan_review, with_review_message
from .surface import is_attended
from .tool_schema import extended_tool

_GLOBAL_TITLE = f"{RULE}\nMEMORY (your personal notes) ["
_END_OF_HEADER = f"]\n{RULE}\n"
_FIGURES = re.compile(rf"\d+% (?P<dash>—|--) (?P<chars>[\d,]+)/[\d,]+ chars(?=\]\n{RULE}\n)")
_AFTER_GLOBAL = (f"\n\n{RULE}\nUSER PROFILE (", "\n\nConversation started:")
_OPENING_MESSAGES = 24  # A compaction keeps a few opening messages, and puts its summary right after them.

# From 0.22, Hermes says that memory is only for facts of every session, which rules out a project's.
_ONLY_GLOBAL = re.compile(
    "Memory is the narrow exception for facts that apply to EVERY session.{0,230}?(?=; it has a hard)"
)
_ALSO_PROJECTS = (
    "Memory keeps stable facts: one about a single project, such as its commands, conventions and pitfalls, goes into "
    "that project's memory, and one that holds everywhere into the shared memory or the user profile"
)


def revise_request(request: Request, mode: str, turn: Turn) -> Request:
    live = live_session(turn.session_id)
    if not runtime.is_background_review():
        live.last_request_at = time.time()
    live.system_texts = system_texts(request, mode)
    figures = _global_figures(live.system_texts)
    if not turn.id or turn.id != live.turn_id:
        live.begin_turn(turn, has_global_block=figures is not None)
    else:
        live.follow_move()
    if not live.enabled:
        if live.profile and live.withheld():  # Hermes may still load the user's profile.
            return with_shared_memory(request, mode, shared_memory(live.profile, live.access))
        return request

    epoch = _epoch(request, figures)
    if live.epoch not in (None, epoch) and live.delivered.later:  # A compaction may have taken arrived facts away.
        live.reread_delivered(conversation(request))
    live.epoch = epoch
    snapshot = live.snapshot(epoch)
    if not is_known_shape(request):
        live.add_notice(f"This provider's requests ({mode}) have a form in which project memory cannot be placed.")
        _show_banner_once(live)
        return request
    _show_banner_once(live)

    request = _with_snapshot(request, mode, snapshot)
    if live.session and runtime.is_background_review():
        if turn not in live.reviews:
            live.reviews[turn] = plan_review(request, live.session, snapshot)
        request = with_review_message(request, live.reviews[turn])
    project = live.access.project
    if not (project or snapshot.offers_others):
        return request
    request = with_revised_system_texts(request, mode, lambda text: _ONLY_GLOBAL.sub(_ALSO_PROJECTS, text))
    return with_memory_tool(request, lambda tool: extended_tool(tool, project, snapshot))


def _global_figures(texts: list[str]) -> re.Match[str] | None:
    """The budget in the header of Hermes' own block of global memory. The match's `string` is the text that has it."""
    for text in reversed(texts):
        start = text.rfind(_GLOBAL_TITLE)
        if start >= 0 and (figures := _FIGURES.match(text, start + len(_GLOBAL_TITLE))):
            return figures
    return None


def _spoken_text(message: object) -> str:
    """The text of a message of the user's or the model's."""
    if not isinstance(message, dict) or message.get("role") in ("system", "developer", "tool"):
        return ""
    return "".join(texts_of(message.get("content")))


def _epoch(request: Request, figures: re.Match[str] | None) -> str:
    """A value that changes when Hermes compacts the conversation, which no hook reports, or reloads its memory."""
    texts = [_spoken_text(message) for message in conversation(request)[:_OPENING_MESSAGES]]
    checksum = 0
    for text, following in zip(texts, [*texts[1:], ""], strict=False):
        if SUMMARY in text:
            checksum = crc32((text + following[:200]).encode(errors="replace"), checksum)
    budget = figures[0] if figures else ""
    return f"{budget}|{checksum}"


def _with_snapshot(request: Request, mode: str, snapshot: PromptSnapshot) -> Request:
    """The request with the snapshot's memory in its system text."""
    if snapshot.shared is not None:
        request = with_shared_memory(request, mode, snapshot.shared)
    texts = system_texts(request, mode)
    figures = _global_figures(texts)
    if figures and (snapshot.block or snapshot.global_limit):
        return with_system_text(request, mode, figures.string, _beside_global_block(figures, snapshot))
    if not snapshot.block:
        return request
    if not texts:
        return with_system_text(request, mode, None, snapshot.block)
    return with_system_text(request, mode, texts[-1], _in_place_of_global_block(texts[-1], snapshot.block))


def _in_place_of_global_block(text: str, block: str) -> str:
    """A system text without global memory, with the block where that would be."""
    for follower in _AFTER_GLOBAL:
        position = text.rfind(follower)
        if position >= 0:
            return f"{text[:position]}\n\n{block}{text[position:]}"
    return f"{text}\n\n{block}".lstrip("\n")


def _beside_global_block(figures: re.Match[str], snapshot: PromptSnapshot) -> str:
    """The system text that has these figures, with our limit in them and the project block after Hermes' block."""
    chars = int(figures["chars"].replace(",", ""))
    shown = figures[0]
    if snapshot.global_limit:
        budget = Budget(chars, snapshot.global_limit)
        shown = f"{budget.percent}% {figures['dash']} {budget.fraction} chars"
    text = figures.string[: figures.start()] + shown + figures.string[figures.end() :]
    if not snapshot.block:
        return text

    end = figures.start() + len(shown) + len(_END_OF_HEADER) + chars
    if end == len(text) or text.startswith("\n\n", end):
        return f"{text[:end]}\n\n{snapshot.block}{text[end:]}"
    # Hermes rewords the prompt for some providers, and then the count no longer says where its block ends.
    start = figures.start() - len(_GLOBAL_TITLE)
    return f"{text[:start]}{snapshot.block}\n\n{text[start:]}"


def _banner_text(profile: Profile, live: LiveSession, session: Session) -> str:
    from ..session.banner import banner  # Most surfaces show none, and need not import this.

    shown = banner(profile, owner("session"), live.access, session.notices)
    if not (session.project or shown.problems or shown.waiting):
        return ""
    if session.project and profile.scan("") is None:
        shown.problems.append("This Hermes has no threat scan where we expect it, so entries load unscanned.")
    return "\n".join(shown.lines("/pools pending"))


def _show_banner_once(live: LiveSession) -> None:
    """Show the banner once for each project, also if a compaction has given the session a new id."""
    session = live.session
    if not session or not live.profile:
        return
    earlier = live.announced
    if earlier is None and session.first_id:
        earlier = live_session(session.first_id).announced
    live.announced = session
    if earlier and earlier.project == session.project:
        return

    can_post = is_attended(live.surface)
    if not (can_post or live.has_own_terminal):
        return
    text = _banner_text(live.profile, live, session)
    if text and can_post:
        api.call("post_message", text)
    elif text:
        print(text, file=sys.stderr if runtime.is_for_scripts() else sys.stdout, flush=True)
