"""Reading a tool call: the paths that a shell command or a patch works on."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice, pairwise
from pathlib import Path

from ..base import shells
from ..base.paths import expand

_MOST_PATHS = 16
_CHANGES_FOLDER = ("cd", "chdir", "pushd", "set-location", "push-location")
_PLAIN_PATH = re.compile(r"(?:~|\.\.?|\$HOME|[A-Za-z]:)?/")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Update|Add|Delete) File|Move to):(.+)", re.MULTILINE)


def _words(command: str, is_powershell: bool) -> Iterator[str]:
    """With "/" between folders, which Windows takes too."""
    line = command[: shells.LONGEST_SCRIPT].partition("<<")[0]  # What follows `<<` is a document's text.
    if is_powershell or shells.on_windows():
        line = line.replace("\\", "/")
    with suppress(ValueError):  # A quote is never closed.
        yield from (word for word in shells.split(line, is_script=True) if "\0" not in word)


def text_under(data: object, key: str) -> str:
    """A text in a tool call's arguments or result. Empty if it is missing or has another type."""
    value = data.get(key) if isinstance(data, dict) else None
    return value if isinstance(value, str) else ""


def usable(paths: list[str]) -> list[str]:
    return [path for path in paths if path and "\0" not in path][:_MOST_PATHS]


def paths_in_patch(patch: str) -> list[str]:
    return [path.strip() for path in _PATCHED_FILE.findall(patch)]


def paths_in_command(command: str, folder: str, *, is_powershell: bool = False) -> list[str]:
    """The folder that a command runs in, those that it changes to, and the words of it that are plainly paths."""
    return [folder or "."] + [
        os.path.join(folder, expand(word))
        for previous, word in pairwise(["", *_words(command, is_powershell)])
        if previous == "-C" or previous.lower() in _CHANGES_FOLDER or _PLAIN_PATH.match(word)
    ]


def files_in_command(command: str, start: Path, *, is_powershell: bool = False) -> list[Path]:
    """The files that other words of a command stand for, as in `cat src/tax.py`.

    The command has run by now, so `start` may or may not be where its `cd` has led.
    """
    folder, found = start, list[Path]()
    for previous, word in pairwise(["", *_words(command, is_powershell)]):
        if previous.lower() in _CHANGES_FOLDER:
            folder /= expand(word)
        else:
            found += islice(filter(os.path.isfile, (folder / word, start / word)), 1)
    return found[:_MOST_PATHS]


@lru_cache(maxsize=16_384)
def fixed_parts(pattern: str) -> list[str]:
    """The pattern's literal pieces. A path that matches has them all, if it is written with a slash at each end."""
    names = (name for name in pattern.split("/") if name and name == name.strip() and not re.search(r"[\[\]\\]", name))
    parts = (part for name in names for part in re.split(r"[*?]", f"/{name}/") if part.strip("/"))
    return sorted(parts, key=len, reverse=True)
