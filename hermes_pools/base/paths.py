"""Paths as users type them and as they like to read them, and whether two of them are the same folder."""

import os
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from . import shells


def expand(text: str) -> str:
    """Resolve `~`, variables and, on Windows, Git Bash's way to write a drive."""
    text = os.path.expanduser(os.path.expandvars(text))
    if shells.on_windows():
        text = re.sub(r"^/(?:cygdrive/)?([a-zA-Z])(?:/|$)", lambda match: match[1].upper() + ":/", text)
    return text


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def _opens_in_another_spelling(parent: str, name: str) -> bool:
    spellings = {name.swapcase()}
    if not name.isascii():
        spellings.update(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
    return any(os.access(os.path.join(parent, each), os.F_OK) for each in spellings - {name})


@lru_cache(maxsize=1024)
def _listed_name(parent: str, name: str, _parent_changed_at: int) -> str:
    """The name under which the folder lists what `name` opens."""
    names = os.listdir(parent)
    if name in names or not os.path.lexists(os.path.join(parent, name)):
        return name
    return next((each for each in names if _folded(each) == _folded(name)), name)


def true_path(path: str | Path) -> Path:
    """The path without links, and spelt as it is on the disk. Make a path this before you store or compare it.

    macOS opens ~/code/Café as ~/code/café too, and with the accent as a character of its own. Where the file system
    tells spellings apart, no folder is listed.
    """
    real = Path(os.path.realpath(path))
    spelt = real.anchor
    for name in real.parts[1:]:
        if _opens_in_another_spelling(spelt, name):
            with suppress(OSError):  # A folder may let us pass through it without letting us list it.
                name = _listed_name(spelt, name, os.stat(spelt).st_mtime_ns)
        spelt = os.path.join(spelt, name)
    return Path(spelt)


def real_path(text: str | Path) -> Path:
    """The true path for one that the user has typed."""
    # A folder that exists may well have `$` or `~` in its name.
    return true_path(text if os.path.lexists(text) else expand(str(text)))


FolderKey = tuple[int, int] | Path


def folder_key(folder: Path) -> FolderKey:
    """What is equal for all paths of one folder, also through a second mount. A missing folder has only its path."""
    try:
        status = os.stat(folder)
    except OSError:
        return folder
    if not status.st_ino:  # Some network drives number nothing.
        return folder
    return status.st_dev, status.st_ino


def is_same_folder(one: Path, other: Path) -> bool:
    return one == other or folder_key(one) == folder_key(other)


def folder_keys_upward(folder: Path) -> set[FolderKey]:
    """The keys of the folder and of all that it lies in."""
    return {folder_key(each) for each in (folder, *folder.parents)}


def short_path(path: str | Path) -> str:
    home = os.path.expanduser("~").rstrip(os.sep)
    text = str(path)
    return "~" + text[len(home) :] if home and (text + os.sep).startswith(home + os.sep) else text
