"""The paths that a shell command or a patch works on."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

from ..base.paths import expand

_MOST_PATHS = 16
_LONGEST_COMMAND = 4000
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Update|Add|Delete) File|Move to):(.+)", re.MULTILINE)


def _words(command: str) -> Iterator[str]:
    # What follows `<<` is a document's text.
    words = shlex.shlex(command[:_LONGEST_COMMAND].partition("<<")[0], posix=True, punctuation_chars=True)
    words.whitespace_split = True
    with suppress(ValueError):  # A quote is never closed.
        yield from (word for word in words if "\0" not in word)


def usable(paths: list[str]) -> list[str]:
    return [path for path in paths if path and "\0" not in path][:_MOST_PATHS]


def paths_in_patch(patch: str) -> list[str]:
    return [path.strip() for path in _PATCHED_FILE.findall(patch)]


def paths_in_command(command: str, folder: str) -> list[str]:
    """The folder that a command runs in, those that it changes to, and the words of it that are plainly paths."""
    return [folder or "."] + [
        os.path.join(folder, expand(word))
        for previous, word in pairwise(["", *_words(command)])
        if previous in ("cd", "pushd", "-C") or word.startswith(("/", "~/", "./", "../", "$HOME/"))
    ]


def files_in_command(command: str, start: Path) -> list[Path]:
    """The files that other words of a command stand for, as in `cat src/tax.py`.

    The command has run by now, so `start` may or may not be where its `cd` has led.
    """
    folder, found = start, list[Path]()
    for previous, word in pairwise(["", *_words(command)]):
        if previous in ("cd", "pushd"):
            folder /= expand(word)
        else:
            found += islice(filter(os.path.isfile, (folder / word, start / word)), 1)
    return found[:_MOST_PATHS]
