"""Find the words of a text that look like the path of a file or folder."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ...base.words import is_dense
from .reference import Reference

MAX_LENGTH = 300

_WORD = re.compile(r"""(?:\\ |(?!\]\()[^\s`"'<>|,;=“”‘’«»「」『』【】（），。、；：！？…—→])+""")
_QUOTED = re.compile(r"""`([^`\n]+)`|"([^"\n]+)"|(?<!\w)'([^'\n]+)'(?!\w)|“([^“”\n]+)”|「([^「」\n]+)」""")
_ADDRESS = re.compile(r"://|^www\.|^[\w.-]+@[\w-]+\.")
_PLACE_IN_FILE = re.compile(r"(?<!^[A-Za-z]):|^[A-Za-z]:(?![/\\])|#|\(\d+\)?$")  # As in tax.py:12, but not C:\shop.
_WILDCARD = re.compile(r"[*?{]")
_FILE_NAME = re.compile(r"\.[A-Za-z][\w-]*$|^(?:[A-Z][a-z]+file|GNUmakefile|README|LICENSE|CHANGELOG|CODEOWNERS)$")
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
    if len(word) > MAX_LENGTH or _ADDRESS.search(word):
        return
    skipped, word = _without_punctuation(word)
    word = _PLACE_IN_FILE.split(word, maxsplit=1)[0]
    if wildcard := _WILDCARD.search(word):  # Of src/*.py, the folder is named.
        word = word[: word.rfind("/", 0, wildcard.start()) + 1]
    name = word.replace("\\ ", " ").replace("\\", "/")
    if (is_called_a_folder or "/" in name or _FILE_NAME.search(name)) and any(map(str.isalpha, name)):
        start += skipped
        yield Reference("path", name.rstrip("/"), start, start + len(word.rstrip("/\\")))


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
        if is_dense(word) and not _ADDRESS.search(word[:MAX_LENGTH]):
            cuts = [found.start() + cut for cut in _changes_of_script(word)]
            for start, end in pairwise([found.start(), *cuts, found.end()]):
                yield from _path(text, start, end)
    for quoted in _QUOTED.finditer(text):
        yield from _path(text, *quoted.span(quoted.lastindex or 0))
