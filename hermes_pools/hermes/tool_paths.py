"""The paths that a call of one of Hermes' file or terminal tools works on."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from ..actions.memory_tool.arguments import Arguments
from ..base.paths import expand

_MOST_PATHS = 16
_LONGEST_COMMAND = 4000
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Update|Add|Delete) File: *(.+?) *$", re.MULTILINE)


def _in_command(command: str) -> Iterator[str]:
    """The folders that a shell command changes to, and the words of it that are plainly paths."""
    # What follows `<<` is a document's text.
    words = shlex.shlex(command[:_LONGEST_COMMAND].partition("<<")[0], posix=True, punctuation_chars=True)
    words.whitespace_split, previous = True, ""
    with suppress(ValueError):  # A quote is never closed.
        for word in words:
            if previous in ("cd", "pushd", "-C") or word.startswith(("/", "~/", "./", "../", "$HOME/")):
                yield word
            previous = word


def paths_of(tool: str, args: Arguments) -> list[str]:
    """As the call has them: some may be relative, and some may not exist."""

    def text(key: str) -> str:
        value = args.get(key)
        return value if isinstance(value, str) else ""

    if tool == "terminal":
        folder = text("workdir")
        paths = [folder or ".", *(os.path.join(folder, expand(word)) for word in _in_command(text("command")))]
    else:
        paths = [text("path") or ".", *_PATCHED_FILE.findall(text("patch"))]
    return [path for path in paths if "\0" not in path][:_MOST_PATHS]
