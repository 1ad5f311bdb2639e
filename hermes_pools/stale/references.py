"""Find the files, folders, make targets and package scripts that a text names."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from ..text.words import is_dense

ReferenceKind = Literal["path", "make target", "package script"]


class Reference(NamedTuple):
    kind: ReferenceKind
    name: str  # A path has forward slashes, and none at its end.
    start: int  # `text[start:end]` is the name as it was written.
    end: int
    folder: str = ""  # Where a command runs, if it says so, as in `make -C docs html`.
    is_bare_name: bool = False  # A path without a folder, as in "tax.py".
    pattern: str = ""  # If it comes from an entry's `paths`: the pattern, which `start` and `end` then refer to.
    may_start_at_root: bool = False  # As "/src/tax/" may mean the project's folder. "/docs" is as likely a route.


_MOST_PATH_CHARS = 300

_WORD = re.compile(r"""(?:\\ |(?!\]\()[^\s`"'<>|,;=“”‘’«»「」『』【】（），。、；：！？…—→])+""")
_QUOTED = re.compile(r"""`([^`\n]+)`|"([^"\n]+)"|(?<!\w)'([^'\n]+)'(?!\w)|“([^“”\n]+)”|「([^「」\n]+)」""")
_ADDRESS = re.compile(r"://|^www\.|^[\w.-]+@[\w-]+\.")
_PLACE_IN_FILE = re.compile(r"(?<!^[A-Za-z]):|^[A-Za-z]:(?![/\\])|#|\(\d+\)?$")  # As in tax.py:12, but not C:\shop.
_WILDCARD = re.compile(r"[*?{]")
_FILE_NAME = re.compile(r"\.[A-Za-z][\w-]*$|^(?:[A-Z][a-z]+file|GNUmakefile|README|LICENSE|CHANGELOG|CODEOWNERS)$")
_FROM_ROOT = re.compile(r"/(?:[^/]+/|[^/]*\.\w+$|[A-Z][a-z]+file$)")
_CALLED_A_FOLDER = re.compile(r"""[`"']? (?:folder|directory|dir)\b""")


def _without_punctuation(word: str) -> tuple[int, str]:
    """The word without the sentence's punctuation, and where that starts. The brackets of app/[id] stay."""
    start, end = 0, len(word)
    while start < end:
        rest = word[start:end]
        if rest[-1] in ".:!?*" and not rest.endswith("/*"):
            end -= 1
        elif rest[0] == "*" or any(rest[0] == a and rest.count(a) > rest.count(b) for a, b in ("()", "[]")):
            start += 1
        elif any(rest[-1] == b and (rest[0] == a or rest.count(b) > rest.count(a)) for a, b in ("()", "[]")):
            end -= 1
        else:
            break
    return start, word[start:end]


def _path(text: str, start: int, end: int) -> Iterator[Reference]:
    word = text[start:end]
    is_called_a_folder = bool(_CALLED_A_FOLDER.match(text, end))
    if not (is_called_a_folder or "." in word or "/" in word or "\\" in word or _FILE_NAME.search(word.strip("():*"))):
        return
    if len(word) > _MOST_PATH_CHARS or _ADDRESS.search(word):
        return
    skipped, word = _without_punctuation(word)
    word = _PLACE_IN_FILE.split(word, maxsplit=1)[0]
    if wildcard := _WILDCARD.search(word):  # Of src/*.py, the folder is named.
        word = word[: word.rfind("/", 0, wildcard.start()) + 1]
    name = word.replace("\\ ", " ").replace("\\", "/")
    if (is_called_a_folder or "/" in name or _FILE_NAME.search(name)) and any(map(str.isalpha, name)):
        start += skipped
        end = start + len(word.rstrip("/\\"))
        from_root = bool(_FROM_ROOT.match(name)) or (is_called_a_folder and name.startswith("/"))
        yield Reference("path", name.rstrip("/"), start, end, is_bare_name="/" not in name, may_start_at_root=from_root)


def _changes_of_script(word: str) -> list[int]:
    """Chinese, Japanese and Korean put no space between a path and the words around it."""
    kinds = ["dense" if is_dense(each) else "spaced" if each.isalnum() or each == "~" else "" for each in word]
    return [at for at in range(1, len(word)) if {kinds[at - 1], kinds[at]} == {"dense", "spaced"}]


def paths_in(text: str) -> Iterator[Reference]:
    may_name_a_folder = " folder" in text or " dir" in text
    for found in _WORD.finditer(text):
        word = found[0]
        if word.isalpha() and word.islower() and not may_name_a_folder:  # Most words, and so worth a short cut.
            continue
        yield from _path(text, *found.span())
        if is_dense(word) and not _ADDRESS.search(word[:_MOST_PATH_CHARS]):
            cuts = [found.start() + cut for cut in _changes_of_script(word)]
            for start, end in pairwise([found.start(), *cuts, found.end()]):
                yield from _path(text, start, end)
    for quoted in _QUOTED.finditer(text):
        yield from _path(text, *quoted.span(quoted.lastindex or 0))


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


def references_in(text: str) -> list[Reference]:
    """Whatever may name something in a project, in the order of the text.

    Only a project can tell "src/tax" from "and/or", so both are here. Spans may overlap: `docs/My Notes.md` is either
    one path or a command with two words. The longer span comes first.
    """
    return sorted({*paths_in(text), *commands_in(text)}, key=lambda each: (each.start, -each.end, each.kind))


_SENTENCE = re.compile(r"(?:[^.!?;\n]|[.!?;](?!\s))+")
_TELLS_OF_THE_PAST = re.compile(
    r"\b(?:(?:was|were|been|got) (?:removed|deleted|dropped|renamed|moved|replaced)|no longer exists?|used to be)\b",
    re.IGNORECASE,
)


_EXAMPLE = re.compile(
    r"""
    (?: (?<![\w./-]) (?: e\.g\b\.? | for[ ](?:example|instance)\b | such[ ]as\b | examples?\**: )
      | \blike(?=[ ](?:`|\S+[./]\w))  # Only right before a name.
      | 例如 | 比如 | 例えば | 例[:：] ) ,?
    # The rest of its clause. A comma before a plain word ends that, and one in a list of names does not.
    (?: [^.!?;,\n)）。] | [.!?;](?!\s) | ,(?![ ](?!and[ ]|or[ ])[a-z]+[ ]) )*+
    # After a colon, the code block or the list below.
    (?: (?:(?<=[:：])|(?<=:\*\*)) \s*+ (?: ```(?s:.*?)(?:```|\Z) | (?:[ ]*(?:[-*+]|\d+\.)[ ].*\n?)+ ) )?
    """,
    re.IGNORECASE | re.VERBOSE,
)


def _unclaimed_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where the text gives an example, or tells of the past."""
    for example in _EXAMPLE.finditer(text):
        yield example.span()
    if _TELLS_OF_THE_PAST.search(text):
        for sentence in _SENTENCE.finditer(text):
            if _TELLS_OF_THE_PAST.search(sentence[0]):
                yield sentence.span()


def claimed_in(text: str) -> list[Reference]:
    """The references that the text takes to exist, unlike those in "setup.py was removed" and "such as a.py"."""
    references = references_in(text)
    if not references:
        return []
    is_unclaimed = bytearray(len(text))
    for start, end in _unclaimed_spans(text):
        is_unclaimed[start:end] = b"\1" * (end - start)
    return [each for each in references if not is_unclaimed[each.start]]


def reference_of_pattern(pattern: str) -> Reference | None:
    """The file or folder that a pattern starts with, before any wildcard. None for `*.sql` and for an exception."""
    if not (found := re.match(r"/?([^*?\[\\!/][^*?\[\\]*)(?<!/)(?:/|$)", pattern)):
        return None
    is_bare_name = "/" not in pattern.rstrip("/")
    return Reference("path", found[1], *found.span(1), is_bare_name=is_bare_name, pattern=pattern)
