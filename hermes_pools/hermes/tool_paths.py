"""The paths that a call of one of Hermes' file or terminal tools works on."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

from ..actions.memory_tool.arguments import Arguments
from ..base.paths import expand

_MOST_PATHS = 16
_LONGEST_COMMAND = 4000
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Update|Add|Delete) File: *(.+?) *$", re.MULTILINE)


def _words(command: str) -> Iterator[str]:
    # What follows `<<` is a document's text.
    words = shlex.shlex(command[:_LONGEST_COMMAND].partition("<<")[0], posix=True, punctuation_chars=True)
    words.whitespace_split = True
    with suppress(ValueError):  # A quote is never closed.
        yield from words


def _in_command(command: str) -> Iterator[str]:
    """The folders that a shell command changes to, and the words of it that are plainly paths."""
    for previous, word in pairwise(["", *_words(command)]):
        if previous in ("cd", "pushd", "-C") or word.startswith(("/", "~/", "./", "../", "$HOME/")):
            yield word


def _text(args: Arguments, key: str) -> str:
    value = args.get(key)
    return value if isinstance(value, str) else ""


def paths_of(tool: str, args: Arguments) -> list[str]:
    """As the call has them: some may be relative, and some may not exist."""
    if tool == "terminal":
        folder = _text(args, "workdir")
        paths = [folder or ".", *(os.path.join(folder, expand(word)) for word in _in_command(_text(args, "command")))]
    else:
        paths = [_text(args, "path") or ".", *_PATCHED_FILE.findall(_text(args, "patch"))]
    return [path for path in paths if "\0" not in path][:_MOST_PATHS]


def files_named(tool: str, args: Arguments, base: Path) -> list[Path]:
    """The files that other words of a command stand for, as in `cat src/tax.py`.

    The command has run by now, so `base` may or may not be where its `cd` has led.
    """
    start = folder = base / os.path.expanduser(_text(args, "workdir"))
    found: list[Path] = []
    for previous, word in pairwise(["", *_words(_text(args, "command"))] if tool == "terminal" else []):
        if previous in ("cd", "pushd"):
            folder /= expand(word)
        else:
            found += islice(filter(os.path.isfile, (folder / word, start / word)), 1)
    return found[:_MOST_PATHS]
