"""The one reader of the command lines that agents run. It finds their commands, and expands nothing.

Another agent's hook reads a line on every tool call, so this imports next to nothing, and takes linear time.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from . import shells
from .paths import expand

MOST_STEPS = 100_000  # Enough for about 10,000 words. A quoted text or a here-document of any length takes one.
SUBSTITUTED = "$()"  # In a word, this stands for the output of another command.

_MOST_PATH_CHARS = 1_024
_CHANGES_FOLDER = ("cd", "chdir", "pushd", "set-location", "push-location")
_SPACE = re.compile(r"[ \t\r]+|\\\r?\n|#[^\n]*")  # A "#" inside a word starts no comment.
_OPERATOR = re.compile(r"&&|\|\||;;|.?", re.DOTALL)
_HERE_DOCUMENT = re.compile(r"<<(?!<)(-?)[ \t]*")
_REDIRECTION = re.compile(r"(?:\d{0,3}(?:<<<|>>|>\||<>|[<>])|&>>?)(?!\()(&?)[ \t]*")
# Brackets around no command: arithmetic, the items of an array, and a test.
_NO_COMMAND = re.compile(r"\$?\(\([^()\n]{0,500}\)\)|(?<==)\([^()]{0,5000}\)|\[\[ [^\n]{0,500}? \]\]")
_BARE_TEXT = re.compile(r"""[^ \t\r\n'"\\;&|()<>`$]+|\$\{[^{}\n]{0,500}\}|\$(?![('])""")
_TEXT_IN_DOUBLE_QUOTES = re.compile(r'[^"\\`$]+|\$(?!\()|\\(?![$`"\\\n])')
_IN_SINGLE_QUOTES = re.compile(r"'([^']*+)'|\$'((?:[^'\\]++|\\.){0,10000}+)'", re.DOTALL)


class Command:
    """What stands between two of `&&`, `;`, a pipe, a bracket and a line's end."""

    def __init__(self, folder: str) -> None:
        self.folder = folder  # Where the `cd` commands before it have led. Empty is where the script starts.
        self.words: list[str] = []  # Without their quotes.
        self.redirected: list[str] = []  # The files after `<` and `>`.
        self.globs: list[str] = []  # The words that the shell would expand to file names.
        self.ended_by = ""  # The operator after it.

    @property
    def new_folder(self) -> str:
        """The folder that it changes to, as it is typed. Empty for any other command."""
        if len(self.words) > 1 and self.words[0].lower() in _CHANGES_FOLDER:
            return self.words[-1]
        return ""


class _CannotGoOn(Exception):
    """A quote is not closed, so that a shell would not run the rest of the script, or the script is too long."""


class _Reader:
    def __init__(self, script: str, folder: str) -> None:
        self.commands: list[Command] = []
        self._script = script
        self._folder = folder
        self._position = 0
        self._steps = 0
        self._has_wildcard = False  # Outside quotes, in the word that was read last.
        self._document_ends: list[str] = []  # A pattern for each here-document that starts after this line.

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise _CannotGoOn
        match = pattern.match(self._script, self._position)
        if match:
            self._position = match.end()
        return match

    def _take_text(self, text: str) -> bool:
        is_next = self._script.startswith(text, self._position)
        if is_next:
            self._position += len(text)
        return is_next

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
        self._position += 1
        return self._script[self._position - 1 : self._position].strip("\n")

    def _rest_of_double_quotes(self) -> str:
        pieces = []
        while not self._take_text('"'):
            if self._position >= len(self._script):
                raise _CannotGoOn
            if plain := self._take(_TEXT_IN_DOUBLE_QUOTES) or self._take(_NO_COMMAND):
                pieces.append(plain[0])
            else:
                pieces.append(self._substitution(closer="") or self._escaped() or "")
        return "".join(pieces)

    def _piece_of_word(self, closer: str) -> str | None:
        """None where the word ends."""
        if self._take(_NO_COMMAND):
            return SUBSTITUTED
        if bare := self._take(_BARE_TEXT):
            self._has_wildcard |= "*" in bare[0] or "?" in bare[0]
            return bare[0]
        if quoted := self._take(_IN_SINGLE_QUOTES):
            return quoted[1] or quoted[2] or ""
        if self._take_text("'") or self._take_text("$'"):
            raise _CannotGoOn
        if self._take_text('"'):
            return self._rest_of_double_quotes()
        return self._substitution(closer) or self._escaped()

    def _word(self, closer: str) -> str | None:
        """None if no word comes next."""
        pieces = []
        self._has_wildcard = False
        while (piece := self._piece_of_word(closer)) is not None:
            pieces.append(piece)
        return "".join(pieces) if pieces else None

    def _skip_here_documents(self) -> None:
        for end in self._document_ends:
            last_line = re.compile(end, re.MULTILINE).search(self._script, self._position - 1)
            self._position = last_line.end() if last_line else len(self._script)
        self._document_ends = []

    def _read_command(self, command: Command, closer: str) -> None:
        """Read up to the next operator."""
        while True:
            if self._take(_SPACE):
                continue
            if document := self._take(_HERE_DOCUMENT):
                indent = r"\t*+" if document[1] else ""
                end = re.escape((self._word(closer) or "")[:100])
                self._document_ends.append(rf"\n{indent}{end}\r?$")
            elif redirection := self._take(_REDIRECTION):
                target = self._word(closer)
                is_a_file = not redirection[1] and "<<<" not in redirection[0]  # Unlike that of `2>&1`.
                if target and is_a_file:
                    command.redirected.append(target)
            elif (word := self._word(closer)) is not None:
                command.words.append(word)
                if self._has_wildcard:
                    command.globs.append(word)
            else:
                return

    def read_until(self, closer: str) -> None:
        """Read commands up to this character, or to the end of the script. A `cd` among them ends there too."""
        folder_outside = self._folder
        is_label = False  # Whether the words are those before a ")" in a `case`.
        while True:
            command = Command(self._folder)
            self.commands.append(command)
            self._read_command(command, closer)
            if command.new_folder:
                self._folder = joined(self._folder, command.new_folder)
            operator = self._take(_OPERATOR)
            command.ended_by = operator[0] if operator else ""
            is_label = command.words[:1] == ["case"] or (is_label and command.words[:1] != ["esac"])
            if is_label:
                command.words.clear()
            if is_label and command.ended_by == ")":
                is_label = False
            elif command.ended_by == ";;":
                is_label = True
            elif command.ended_by in (closer, ""):
                self._folder = folder_outside
                return
            elif command.ended_by == "(" and not is_label:
                self.read_until(")")
            elif command.ended_by == "\n":
                self._skip_here_documents()


def joined(folder: str, typed: str) -> str:
    """A path of a command, as seen from where the script starts. No path is longer than a system allows."""
    return os.path.join(folder, expand(typed[:_MOST_PATH_CHARS]))[:_MOST_PATH_CHARS]


def commands_in(script: str, folder: str = "", *, is_powershell: bool = False) -> list[Command]:
    """The commands of a script, those within `$(...)` included. Quoted text and here-documents are not commands."""
    script = script.replace("\0", " ")
    if is_powershell or shells.on_windows():
        script = script.replace("\\", "/")  # There, a backslash separates folders, as "/" does too.
    reader = _Reader(script, folder)
    with suppress(_CannotGoOn, RecursionError):
        reader.read_until("")
    return [command for command in reader.commands if command.words or command.redirected]


def may_hide_a_failure(commands: Sequence[Command]) -> bool:
    """Whether a script can end with status 0 though a command has failed, as in `make | tail` or `make || true`."""
    return any(command.ended_by != "&&" for command in commands[:-1])
