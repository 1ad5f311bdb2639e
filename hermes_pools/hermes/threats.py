"""Hermes' threat scan, also for a program that runs outside Hermes' environment."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import util
from types import ModuleType

from ..base.installation import source_folders
from .lookup import lookup

_WINDOW, _OVERLAP = 32_000, 2_000  # Hermes looks at the start of a long text only.


def _from_another_environment() -> ModuleType | None:
    for folder in source_folders():
        path = folder / "tools" / "threat_patterns.py"
        if path.is_file() and (folder / "hermes_constants.py").is_file():
            spec = util.spec_from_file_location("hermes_threat_patterns", path)
            if spec and spec.loader:
                module = util.module_from_spec(spec)
                spec.loader.exec_module(module)
                return module
    return None


@cache
def _scanner() -> Callable[..., list[str]] | None:
    try:
        if "hermes_constants" in sys.modules or util.find_spec("hermes_constants"):
            scanner: Callable[..., list[str]] | None = lookup("scan_for_threats")
            return scanner
        return getattr(_from_another_environment(), "scan_for_threats", None)
    except Exception:  # Another Hermes, written for another Python, can fail in any way.
        return None


def scan(text: str) -> list[str] | None:
    scanner = _scanner()
    if scanner is None:
        return None
    windows = (text[start : start + _WINDOW + _OVERLAP] for start in range(0, len(text), _WINDOW))
    return sorted({name for window in windows for name in scanner(window, scope="strict")})
