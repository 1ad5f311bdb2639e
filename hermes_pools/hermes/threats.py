"""Hermes' threat scan, also for a program that runs outside Hermes."""

from collections.abc import Callable
from functools import cache
from importlib import util

from ..base.installation import is_loaded, source_file
from .api import PRIVATE, lookup

_WINDOW, _OVERLAP = 32_000, 2_000  # Hermes looks at the start of a long text only.
_NAME = "scan_for_threats"
_Scanner = Callable[..., list[str]]


def _from_its_file() -> _Scanner | None:
    """The scan is one file that needs no other, so it can be run without starting Hermes."""
    path = source_file(PRIVATE[_NAME][0])
    spec = path and util.spec_from_file_location("hermes_threat_patterns", path)
    if not (spec and spec.loader):
        return None
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, _NAME, None)


@cache
def _scanner() -> _Scanner | None:
    try:
        return lookup(_NAME) if is_loaded("hermes_constants") else _from_its_file()
    except Exception:  # Another Hermes, written for another Python, can fail in any way.
        return None


def scan(text: str) -> list[str] | None:
    scanner = _scanner()
    if scanner is None:
        return None
    windows = (text[start : start + _WINDOW + _OVERLAP] for start in range(0, len(text), _WINDOW))
    return sorted({name for window in windows for name in scanner(window, scope="strict")})
