"""How much text each agent takes, and how it counts. Past its cap, an agent cuts anywhere or shows only the start."""

import sys

from ..actions.visits.briefing import Cap
from ..base.agent_homes import AgentName


def _utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _utf8_bytes(text: str) -> int:
    return len(text.encode())


_WHOLE = Cap(sys.maxsize)
_STRICTEST_HOOK = Cap(10_000, _utf8_bytes)
_HOOKS: dict[AgentName | None, Cap] = {"claude": Cap(10_000, _utf16_units), "codex": _STRICTEST_HOOK, "gemini": _WHOLE}
_INSTRUCTIONS: dict[AgentName | None, Cap] = {"opencode": _WHOLE, None: Cap(3_900, _utf16_units)}


def hook_cap(agent: AgentName | None) -> Cap:
    return _HOOKS.get(agent, _STRICTEST_HOOK)


def instructions_cap(agent: AgentName | None) -> Cap | None:
    """None for an agent that gets its facts by hook."""
    return _INSTRUCTIONS.get(agent)
