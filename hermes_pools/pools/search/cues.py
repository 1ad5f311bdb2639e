"""Which cues a command starts with, and which stand in its output.

Another agent's hook asks this on every tool call, so it imports next to nothing, and reads no entry: a table has a
checksum of each cue, with the position of its entry.
"""

import re
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple
from zlib import crc32

from ...base.shells import simple_commands

OUTPUT_CHARS = 4_000  # At each end of an output.
_LONGEST_KEY = 200  # No cue is that long, even with a space between all its characters.
_WORD = re.compile(r"[^\W_]+")
_ASSIGNMENT = re.compile(r"\w+=")
_SHELL_KEYWORDS = {"!", "{", "do", "else", "if", "then", "time", "until", "while"}
_RUNS_THE_REST = {*_SHELL_KEYWORDS, "command", "doas", "env", "exec", "nice", "nohup", "sudo", "timeout"}
_OPTION_WITH_VALUE = ("-u", "-g")
_SHELLS = ("sh", "bash", "zsh")

KeyKind = Literal["command", "error", "start of an error"]


class Key(NamedTuple):
    """A cue, or a part of a command or an output, in the form in which the two are compared."""

    kind: KeyKind
    text: str

    @property
    def checksum(self) -> int:
        return crc32(f"{self.kind} {self.text}".encode(errors="replace"))


def _command_words(text: str) -> list[str]:
    return text.casefold().replace('"', "").replace("'", "").strip("`$ ").removeprefix("./").split()


def _output_words(text: str) -> list[str]:
    """In a script without spaces, each character counts as a word."""
    if not text.isascii():
        text = "".join(f" {each} " if "\u2e80" <= each <= "\ud7ff" else each for each in text)
    return _WORD.findall(text.casefold())


def keys_of(cue: str) -> list[Key]:
    keys, words = [Key("command", " ".join(_command_words(cue)))], _output_words(cue)
    is_one_word = len(cue.split()) < 2 and (cue.isascii() or len(words) < 4)
    if len(words) >= 2 and not is_one_word:
        keys += [Key("error", " ".join(words)), Key("start of an error", " ".join(words[:2]))]
    return keys


def _spellings(words: list[str]) -> Iterator[list[str]]:
    """A simple command as it is, and again without each `sudo`, `VAR=1` and the like before its program."""
    for at, word in enumerate(words):
        program = word.rpartition("/")[2]
        yield words[at:]
        yield [program, *words[at + 1 :]]
        if program in _SHELLS and len(words) > at + 2 and words[at + 1] in ("-c", "-lc"):
            yield from (each for inner in simple_commands(words[at + 2]) for each in _spellings(inner))
        is_its_argument = at > 0 and (word[:1] == "-" or word[:1].isdigit() or words[at - 1] in _OPTION_WITH_VALUE)
        if not (program in _RUNS_THE_REST or _ASSIGNMENT.match(word) or is_its_argument):
            return


def _beginnings(words: Iterable[str]) -> Iterator[str]:
    text = ""
    for word in words:
        text = f"{text} {word}".lstrip()
        if len(text) > _LONGEST_KEY:
            return
        yield text


class CueTable:
    """A sorted array. Each number has a key's checksum in its upper half, and an entry's position in its lower."""

    def __init__(self, data: bytes) -> None:
        self.data, self._numbers = data, memoryview(data).cast("Q")

    @classmethod
    def of(cls, cues_of_each_entry: Iterable[Sequence[str]]) -> "CueTable":
        numbers = {
            key.checksum << 32 | (0 if key.kind == "start of an error" else position)
            for position, cues in enumerate(cues_of_each_entry)
            for cue in cues
            for key in keys_of(cue)
        }
        return cls(array("Q", sorted(numbers)).tobytes())

    def positions(self, key: Key) -> list[int]:
        """Two keys may have one checksum, so look at an entry's cues before it is shown."""
        lowest = key.checksum << 32
        start = bisect_left(self._numbers, lowest)
        return [each - lowest for each in self._numbers[start : bisect_left(self._numbers, lowest + 2**32, start)]]

    def for_command(self, command: str) -> dict[Key, list[int]]:
        """The keys in this table that the command, or a part of it, starts with."""
        spellings = (each for words in simple_commands(command) for each in _spellings(words)) if self.data else ()
        starts = (_beginnings(_command_words(" ".join(words)[: _LONGEST_KEY + 1])) for words in spellings)
        return self._among(Key("command", text) for each in starts for text in each)

    def for_output(self, output: str) -> dict[Key, list[int]]:
        ends = [output] if len(output) <= 2 * OUTPUT_CHARS else [output[:OUTPUT_CHARS], output[-OUTPUT_CHARS:]]
        keys = []
        for text in ends if self.data else ():
            words = _output_words(re.sub(r"\x1b\[[0-9;]*m", "", text))  # Colours may stand between a cue's words.
            for at in range(len(words) - 1):
                if self.positions(Key("start of an error", f"{words[at]} {words[at + 1]}")):
                    keys += [Key("error", each) for each in _beginnings(words[at : at + _LONGEST_KEY])]
        return self._among(keys)

    def _among(self, keys: Iterable[Key]) -> dict[Key, list[int]]:
        return {key: positions for key in dict.fromkeys(keys) if (positions := self.positions(key))}
