"""Find the make targets and package scripts that a text tells its reader to run."""

import re
from collections.abc import Iterator

from .reference import Reference

_PROGRAM = re.compile(r"(?<![A-Za-z0-9_./-])(g?make|npm|pnpm|yarn|bun)(?= )")
_ARGUMENT = re.compile(r" +([\w./~@:=+-]{1,200})", re.ASCII)
_MAX_ARGUMENTS = 12
_NAME = re.compile(r"\w[\w./:+-]*")
_CD_BEFORE = re.compile(r"\bcd ([\w./~@-]+) ?(?:&&|;) ?\Z")
_CODE_BEFORE = re.compile(r"(?:`|\$ |&& )\Z")
_VERB_BEFORE = re.compile(r"(?:\b(?:to|should|would|will|can|could|may|not|that|which|they|we)|n['’]t) \Z", re.I)
_PROSE = frozenset("a an the it them this that these those sure no not any your our and or is as in for to".split())

_FOLDER_OPTIONS = frozenset("-C --directory --prefix --dir --cwd".split())
# These choose a makefile or a package by a name that is not its folder's, so the command cannot be looked up.
_OTHER_FILE_OPTIONS = frozenset("-f --file --makefile -F --filter --workspace --workspaces -ws --recursive".split())
_NPM_SHORTHANDS = frozenset("test start stop restart".split())
_BUILT_IN = frozenset(
    "add audit bin cache ci config create dedupe dlx exec global import info init install i link list ls outdated pack "
    "patch prune publish rebuild remove rm set setup store unlink up update upgrade version why workspace "
    "workspaces x".split()
)

_Word = tuple[str, int]  # With its place in the text.


def _arguments(text: str, at: int) -> Iterator[_Word]:
    """The words that follow a program's name, up to the end of the clause."""
    for _ in range(_MAX_ARGUMENTS):
        if not (found := _ARGUMENT.match(text, at)):
            return
        word = found[1].rstrip(".:") or found[1]
        yield word, found.start(1)
        if word != found[1]:
            return
        at = found.end()


def _operands(program: str, arguments: Iterator[_Word]) -> tuple[str, list[_Word]]:
    """The folder that the options name, and the words that are neither options nor variables."""
    folder, operands = "", list[_Word]()
    for word, at in arguments:
        option, _, value = word.partition("=")
        if word == "--":
            break
        if option in _OTHER_FILE_OPTIONS or (option in ("-w", "-r") and "make" not in program):
            return "", []
        if option in _FOLDER_OPTIONS:
            folder = value or next(arguments, ("", 0))[0]
        elif word.startswith("-C"):
            folder = word[2:]
        elif _NAME.fullmatch(word) and not word.isdigit():
            operands.append((word, at))
    return folder, operands


def _targets(operands: list[_Word], before: str) -> list[_Word]:
    """Outside code, "make" is often a verb, and nothing shows where the command ends."""
    if _CODE_BEFORE.search(before):
        return operands if before.endswith("`") else operands[:1]
    name = operands[0][0]
    is_verb = name.isalpha() and (_VERB_BEFORE.search(before) or name in _PROSE)
    return [] if is_verb else operands[:1]


def _scripts(program: str, operands: list[_Word]) -> list[_Word]:
    first = operands[0][0]
    if first in ("run", "run-script"):
        return operands[1:2]
    if program == "npm":
        return operands[:1] if first in _NPM_SHORTHANDS else []
    is_built_in = first in _BUILT_IN or (program == "bun" and first in ("test", "build"))
    return [] if is_built_in or first in _PROSE else operands[:1]


def commands_in(text: str) -> Iterator[Reference]:
    for found in _PROGRAM.finditer(text):
        program, before = found[1], text[max(0, found.start() - 100) : found.start()]
        folder, operands = _operands(program, _arguments(text, found.end()))
        if not operands:
            continue
        if not folder and (cd := _CD_BEFORE.search(before)):
            folder = cd[1]
        is_make = "make" in program
        for name, at in _targets(operands, before) if is_make else _scripts(program, operands):
            yield Reference("make target" if is_make else "package script", name, at, at + len(name), folder)
