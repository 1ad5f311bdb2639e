"""Which cues name a command that has run, and which stand in its output.

Another agent's hook asks this on every tool call, so it imports next to nothing, and reads no entry. An index has a
table of its cues, which are looked up by their first words.
"""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from ...base.programs import Runs, base_name, command_pattern

OUTPUT_CHARS = 4_000  # At each end of an output.
_MOST_PROGRAMS = 900  # Of one script. A query takes only so many values.
_WORD = re.compile(r"[^\W_]+")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")

CueKind = Literal["command", "error"]


class MatchedCue(NamedTuple):
    position: int  # Of its entry in the index.
    cue: str


CueLookUp = Callable[[sqlite3.Connection], list[MatchedCue]]


def _as_command(cue: str) -> str:
    """The cue as the pattern of a `run:` stop. It may stand in backticks, or after a prompt's `$`."""
    return cue.strip("`").removeprefix("$ ")


def _output_words(text: str) -> list[str]:
    """In a script without spaces, each character counts as a word."""
    if not text.isascii():
        text = "".join(f" {each} " if "\u2e80" <= each <= "\ud7ff" else each for each in text)
    return _WORD.findall(text.casefold())


def _forms(cue: str) -> Iterator[tuple[CueKind, str, str]]:
    """Each way in which the cue can match: its kind, the words to look it up by, and all of its words."""
    if command := command_pattern(_as_command(cue)):
        program = base_name(command.program)
        yield "command", "*" if "*" in program else program, _as_command(cue)
    words = _output_words(cue)
    is_one_word = len(cue.split()) < 2 and (cue.isascii() or len(words) < 4)
    if len(words) >= 2 and not is_one_word:
        yield "error", " ".join(words[:2]), " ".join(words)


def add_cue_table(
    database: sqlite3.Connection, cues_of_each_entry: Iterable[Sequence[str]], earlier_rows: Iterable[Sequence[str]]
) -> None:
    """`earlier_rows` have the cue, kind, start and words from an earlier table. To read a cue as a command is slow."""
    known_forms: dict[str, list[Sequence[str]]] = {}
    for cue, *form in earlier_rows:
        known_forms.setdefault(cue, []).append(form)
    rows = []
    for position, cues in enumerate(cues_of_each_entry):
        for cue in cues:
            forms = known_forms.get(cue) or _forms(cue)
            rows += [(*form, position, cue) for form in forms]
    database.execute("CREATE TABLE cues (kind, start, words, position, cue)")
    database.executemany("INSERT INTO cues VALUES (?, ?, ?, ?, ?)", rows)
    database.execute("CREATE INDEX cues_by_start ON cues (kind, start)")


def _cues_starting_with(database: sqlite3.Connection, kind: CueKind, starts: set[str]) -> sqlite3.Cursor:
    """The words, the position and the text of each such cue."""
    usable = [start.encode(errors="replace").decode() for start in starts]
    query = f"SELECT words, position, cue FROM cues WHERE kind = ? AND start IN ({','.join('?' * len(usable))})"
    return database.execute(query, [kind, *usable])


def cues_of_command(database: sqlite3.Connection, runs: Runs) -> list[MatchedCue]:
    """The cues that name something which a script has run."""
    programs = {"*", *islice(runs.by_program, _MOST_PROGRAMS)}
    candidates = _cues_starting_with(database, "command", programs)
    return [MatchedCue(position, cue) for pattern, position, cue in candidates if runs.matching(pattern)]


def cues_in_output(database: sqlite3.Connection, output: str) -> list[MatchedCue]:
    """The cues that stand near the start or the end of the output."""
    ends = [output] if len(output) <= 2 * OUTPUT_CHARS else [output[:OUTPUT_CHARS], output[-OUTPUT_CHARS:]]
    matched = []
    for end in ends:
        output_words = _output_words(_COLOUR.sub("", end))
        text = f" {' '.join(output_words)} "
        candidates = _cues_starting_with(database, "error", set(map(" ".join, pairwise(output_words))))
        matched += [MatchedCue(position, cue) for words, position, cue in candidates if f" {words} " in text]
    return matched
