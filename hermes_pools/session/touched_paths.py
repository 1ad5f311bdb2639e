"""Reading a tool call: the paths that a shell command or a patch works on."""

import os
import re
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from ..base.paths import expand
from ..base.shell_scripts import commands_in

_MOST_PATHS = 16
_MOST_WORDS = 500
_CHANGES_FOLDER = ("cd", "chdir", "pushd", "set-location", "push-location")
_PLAIN_PATH = re.compile(r"(?:~|\.\.?|\$HOME|[A-Za-z]:)?/")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Update|Add|Delete) File|Move to):(.+)", re.MULTILINE)


def _words(script: str, is_powershell: bool) -> list[str]:
    words = []
    for command in commands_in(script, is_powershell=is_powershell):
        words += command.words + command.redirected
    return words[:_MOST_WORDS]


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
    paths = [folder or "."]
    for previous, word in pairwise(["", *_words(command, is_powershell)]):
        if previous == "-C" or previous.lower() in _CHANGES_FOLDER or _PLAIN_PATH.match(word):
            paths.append(os.path.join(folder, expand(word)))
    return paths


def files_in_command(command: str, start: Path, *, is_powershell: bool = False) -> list[Path]:
    """The files that other words of a command stand for, as in `cat src/tax.py`.

    The command has run by now, so `start` may or may not be where its `cd` has led.
    """
    folder, found = start, list[Path]()
    for previous, word in pairwise(["", *_words(command, is_powershell)]):
        if previous.lower() in _CHANGES_FOLDER:
            folder /= expand(word)
        elif os.path.isfile(folder / word):
            found.append(folder / word)
        elif os.path.isfile(start / word):
            found.append(start / word)
    return found[:_MOST_PATHS]


@lru_cache(maxsize=16_384)
def fixed_parts(pattern: str) -> list[str]:
    """The pattern's literal pieces. A path that matches has them all, if it is written with a slash at each end."""
    parts = []
    for name in pattern.split("/"):
        is_plain = name and name == name.strip() and not re.search(r"[\[\]\\]", name)
        if is_plain:
            parts += [part for part in re.split(r"[*?]", f"/{name}/") if part.strip("/")]
    return sorted(parts, key=len, reverse=True)
