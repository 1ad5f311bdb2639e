"""Paths as users type them and as they like to read them."""

import os
import re
from pathlib import Path

from . import shells


def expand(text: str) -> str:
    """Resolve `~`, variables and, on Windows, Git Bash's way to write a drive."""
    text = os.path.expanduser(os.path.expandvars(text))
    if shells.on_windows():
        text = re.sub(r"^/(?:cygdrive/)?([a-zA-Z])(?:/|$)", lambda match: match[1].upper() + ":/", text)
    return text


def real_path(text: str | Path) -> Path:
    # A folder that exists may well have `$` or `~` in its name.
    return Path(os.path.realpath(text if os.path.lexists(text) else expand(str(text))))


def short_path(path: str | Path) -> str:
    home = os.path.expanduser("~").rstrip(os.sep)
    text = str(path)
    return "~" + text[len(home) :] if home and (text + os.sep).startswith(home + os.sep) else text
