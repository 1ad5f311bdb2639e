"""Reaching names in Hermes that may move from one version to the next."""

import sys
from importlib import import_module
from typing import Any


def lookup(module: str, name: str) -> Any:
    """A name in Hermes, or None if it has moved. Most are no public API, so every caller copes with None."""
    try:
        return getattr(sys.modules.get(module) or import_module(module), name, None)
    except ImportError:
        return None
