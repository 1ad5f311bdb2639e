"""The one reader of the command lines that agents run. It finds their commands, and expands nothing.

Another agent's hook reads a line on every tool call, so this imports next to nothing, and takes linear time.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from . import shells

MOST_CHARS = 200_000  # What follows is not read.
SUBSTITUTED = "$()"  # In a word, this stands for the output of another command.

_SPACE = re.compile(r"(?:[ \t\r]|\\\r?\n)+|#[^\n]*")  # A "#" inside a word starts no comment.
_HERE_DOCUMENT = re.compile(r"<<(?!<)-?[ \t]*")
_REDIRECTION = re.compile(r"(?:\d*(?:<<<|>>|>\||<>|[<>])|&>>?)(?!\()(&?)[ \t]*")
_BARE_TEXT = re.compile(r"""(?:\$\{[^{}\n]*\}|\$(?![('])|[^ \t\r\n'"\\;&|()<>`$])+""")
_TEXT_IN_DOUBLE_QUOTES = re.compile(r'(?:\$(?!\()|\\(?![$`"\\\n])|[^"\\`$])+')
_IN_SINGLE_QUOTES = re.compile(r"'([^']*)'|\$'((?:[^'\\]|\\.)*+)'", re.DOTALL)


class Command(NamedTuple):
    """What stands between two of `&&`, `;`, a pipe, a bracket and a line's end."""

    words: list[str]  # Without their quotes.
    redirected: list[str]  # The files after `<` and `>`.


class _UnclosedQuote(Exception):
    """A shell would not run the rest of the script."""


class _Reader:
    def __init__(self, script: str) -> None:
        self.commands: list[Command] = []
        self._script = script
        self._position = 0
        self._document_ends: list[str] = []  # Of the here-documents that start after this line.

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self._script, self._position)
        if match:
            self._position = match.end()
        return match

    def _take_text(self, text: str) -> bool:
        is_next = self._script.startswith(text, self._position)
        if is_next:
            self._position += len(text)
        return is_next

    def _take_character(self) -> str:
        """Empty at the end of the script."""
        self._position += 1
        return self._script[self._position - 1 : self._position]

    def _substitution(self, closer: str) -> str | None:
        """Read the commands of `$(...)` or of backticks, if one of those comes next."""
        if self._take_text("$("):
            self.read_until(")")
        elif closer != "`" and self._take_text("`"):
            self.read_until("`")
        else:
            return None
        return SUBSTITUTED

    def _escaped(self) -> str | None:
        if not self._take_text("\\"):
            return None
        return self._take_character().strip("\n")

    def _rest_of_double_quotes(self) -> str:
        pieces = []
        while not self._take_text('"'):
            if self._position >= len(self._script):
                raise _UnclosedQuote
            if plain := self._take(_TEXT_IN_DOUBLE_QUOTES):
                pieces.append(plain[0])
            else:
                pieces.append(self._substitution(closer="") or self._escaped() or "")
        return "".join(pieces)

    def _piece_of_word(self, closer: str) -> str | None:
        """None where the word ends."""
        if bare := self._take(_BARE_TEXT):
            return bare[0]
        if quoted := self._take(_IN_SINGLE_QUOTES):
            return quoted[1] or quoted[2] or ""
        if self._take_text("'") or self._take_text("$'"):
            raise _UnclosedQuote
        if self._take_text('"'):
            return self._rest_of_double_quotes()
        return self._substitution(closer) or self._escaped()

    def _word(self, closer: str) -> str | None:
        """None if no word comes next."""
        pieces = []
        while (piece := self._piece_of_word(closer)) is not None:
            pieces.append(piece)
        return "".join(pieces) if pieces else None

    def _skip_here_documents(self) -> None:
        for end in self._document_ends:
            last_line = re.compile(rf"^[ \t]*{re.escape(end)}\r?$", re.MULTILINE).search(self._script, self._position)
            self._position = last_line.end() if last_line else len(self._script)
        self._document_ends = []

    def _read_command(self, closer: str) -> None:
        """Read up to the next operator."""
        command = Command([], [])
        self.commands.append(command)
        while True:
            if self._take(_SPACE):
                continue
            if self._take(_HERE_DOCUMENT):
                self._document_ends.append(self._word(closer) or "")
            elif redirection := self._take(_REDIRECTION):
                target = self._word(closer)
                is_a_file = not redirection[1] and "<<<" not in redirection[0]  # Unlike that of `2>&1`.
                if target and is_a_file:
                    command.redirected.append(target)
            elif (word := self._word(closer)) is not None:
                command.words.append(word)
            else:
                return

    def read_until(self, closer: str) -> None:
        """Read commands up to this character, or to the end of the script."""
        while True:
            self._read_command(closer)
            operator = self._take_character()
            if operator in (closer, ""):
                return
            if operator == "(":
                self.read_until(")")
            elif operator == "\n":
                self._skip_here_documents()


@lru_cache(maxsize=4)  # One line is asked about for its cues and for its paths.
def commands_in(script: str, *, is_powershell: bool = False) -> list[Command]:
    """The commands of a script, those within `$(...)` included. Quoted text and here-documents are not commands."""
    script = script[:MOST_CHARS].replace("\0", " ")
    if is_powershell or shells.on_windows():
        script = script.replace("\\", "/")  # There, a backslash separates folders, as "/" does too.
    reader = _Reader(script)
    with suppress(_UnclosedQuote, RecursionError):
        reader.read_until("")
    return [command for command in reader.commands if command.words or command.redirected]


_ASSIGNMENT = re.compile(r"\w+=")
_KEYWORDS = {"!", "{", "do", "else", "if", "then", "time", "until", "while"}
_RUNS_THE_REST = {*_KEYWORDS, "command", "doas", "env", "exec", "nice", "nohup", "sudo", "timeout"}
_OPTIONS_WITH_VALUE = ("-u", "-g")
_SHELLS = ("sh", "bash", "zsh")


def spellings_of(words: list[str]) -> Iterator[list[str]]:
    """A command as it is, and again without each `sudo`, `VAR=1` and the like before its program."""
    for place, word in enumerate(words):
        program = word.rpartition("/")[2]
        yield words[place:]
        yield [program, *words[place + 1 :]]
        if program in _SHELLS and len(words) > place + 2 and words[place + 1] in ("-c", "-lc"):
            for inner in commands_in(words[place + 2]):
                yield from spellings_of(inner.words)
        is_an_option = word.startswith("-") or word[:1].isdigit() or words[place - 1] in _OPTIONS_WITH_VALUE
        if not (program in _RUNS_THE_REST or _ASSIGNMENT.match(word) or (place > 0 and is_an_option)):
            return
