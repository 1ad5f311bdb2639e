"""The public calls that later versions of Hermes offer on a plugin's context. Each answers for the calling task."""

import logging
from typing import Any

log = logging.getLogger(__name__)
_context: object = None


def remember(context: object) -> None:
    global _context
    _context = context


def offers(name: str) -> bool:
    return callable(getattr(_context, name, None))


def call(name: str, *arguments: object) -> Any:
    """The call's result, or None if this Hermes lacks it or it fails."""
    if not offers(name):
        return None
    try:
        return getattr(_context, name)(*arguments)
    except Exception:
        log.exception("Hermes' %s() failed", name)
        return None
