"""Placing the project block in Hermes' system prompt."""

import re

from ..actions.prompt_block import RULE
from ..pools.entries import Budget

_GLOBAL_TITLE = f"{RULE}\nMEMORY (your personal notes) ["
_USER_TITLE = f"{RULE}\nUSER PROFILE ("
_FIGURES = re.compile(rf"\d+% (—|--) ([\d,]+)/[\d,]+ chars(?=\]\n{RULE}\n)")


_ONLY_GLOBAL = "Memory is the narrow exception for facts that apply to EVERY session"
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


def with_project_guidance(text: str) -> str:
    """From 0.22, Hermes says that memory is only for facts of every session, which rules out a project's."""
    start = text.find(_ONLY_GLOBAL)
    end = text.find("; it has a hard", start, start + 300) if start >= 0 else -1
    return text if end < 0 else text[:start] + _ALSO_PROJECTS + text[end:]
