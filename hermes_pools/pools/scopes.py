"""The `paths` of an entry: patterns as in .gitignore, from the project's root. Brackets also match themselves."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from ..base.errors import Refused
from ..base.strings import excerpt, is_one_plain_line
from .entries import Content

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MOST_PATTERNS = 20
_MOST_CHARS = 300
_MOST_WILDCARDS = 5  # The time that a match can take grows with the power of their number.
_MOST_FOLDERS = 40  # Of a path, for the same reason.


@lru_cache(maxsize=16_384)
def _compiled(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns)


def _is_valid(pattern: str) -> bool:
    """Whether .gitignore takes it as a pattern."""
    if "[[" in pattern:  # As in `[[...slug]]`. Python would warn of a nested set.
        return False
    try:
        return any(each.include is not None for each in _compiled((pattern,)).patterns)
    except (ValueError, re.error):
        return False


def _with_plain_brackets(pattern: str) -> str:
    return re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", pattern)


def readings(pattern: str) -> list[str]:
    """The patterns of .gitignore that one of ours stands for.

    Brackets are a choice of letters in `*.[ch]`, part of a name in `app/[id]/`, and both in `app/[id]/*.[jt]s`.
    """
    folders, slash, name = pattern.rpartition("/")
    possible = [pattern, _with_plain_brackets(folders) + slash + name, _with_plain_brackets(pattern)]
    return [each for each in dict.fromkeys(possible) if _is_valid(each)]


def _fault(pattern: str) -> str | None:
    if not pattern or len(pattern) > _MOST_CHARS or not is_one_plain_line(pattern):
        return f"a pattern is one line of 1 to {_MOST_CHARS} characters"
    if len(re.findall(r"\*+", pattern)) > _MOST_WILDCARDS:
        return f"a pattern has {_MOST_WILDCARDS} wildcards at most"
    if ".." in pattern.split("/") or re.match(r"~/|[A-Za-z]:[\\/]", pattern):
        return "a pattern starts at the project's root, and stays inside it"
    if re.search(r"\\(?:\w|$)|[\w*]\\\*", pattern):
        return "folders are joined by / on every system"
    if not readings(pattern):
        return ".gitignore would not take it as one"
    return None


def as_pattern(path: str) -> str:
    """The path, with a backslash before each character that would mean something else in a pattern."""
    return re.sub(r"([*?\[\]\\]|^[!#])", r"\\\1", path)


def checked_patterns(typed: Iterable[str]) -> list[str]:
    patterns = list(dict.fromkeys(re.sub(r"^(!?)\./", r"\1/", each.strip()) for each in typed))
    if len(patterns) > MOST_PATTERNS:
        raise Refused(f"An entry has {MOST_PATTERNS} paths at most. Name a folder in place of its files.")
    for pattern in patterns:
        if fault := _fault(pattern):
            raise Refused(f'"{excerpt(pattern)}" cannot be a path: {fault}. Give one such as src/billing/ or *.sql.')
    if patterns and all(pattern.startswith("!") for pattern in patterns):
        raise Refused('Paths that all start with "!" match no file. Add one that says where the entry applies.')
    return patterns


@lru_cache(maxsize=16_384)
def _usable(patterns: tuple[str, ...]) -> tuple[str, ...]:
    """The readings of the patterns that have no fault. One that was typed into a file has not been checked."""
    usable = []
    for pattern in patterns[:MOST_PATTERNS]:
        if _fault(pattern) is None:
            usable += readings(pattern)
    return tuple(usable)


def applies_to(content: Content, path: str) -> bool:
    """`path` starts at the project's root. That of a folder ends with a slash."""
    if path.count("/") > _MOST_FOLDERS:
        return False
    return _compiled(_usable(tuple(content.patterns))).match_file(path)


def matches_as_in_gitignore(patterns: Iterable[str], path: str) -> bool:
    """Whether another program's patterns match the path. To that program, brackets are only a choice of letters."""
    usable = [pattern for pattern in patterns if _fault(pattern) is None and _is_valid(pattern)]
    return _compiled(tuple(usable[:MOST_PATTERNS])).match_file(path)
