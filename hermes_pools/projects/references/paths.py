"""Find the words of a text that look like the path of a file or folder."""

import re
from collections.abc import Iterator

from .reference import Reference

MAX_LENGTH = 300

_WORD = re.compile(r"""(?:\\ |(?!\]\()[^\s`"'<>|,;=“”‘’«»「」『』【】（），。、；：！？…—→])+""")
_QUOTED = re.compile(r"""`([^`\n]+)`|"([^"\n]+)"|(?<!\w)'([^'\n]+)'(?!\w)|“([^“”\n]+)”|「([^「」\n]+)」""")
_ADDRESS = re.compile(r"://|^www\.|^[\w.-]+@[\w-]+\.")
_PLACE_IN_FILE = re.compile(r"(?<!^[A-Za-z]):|^[A-Za-z]:(?![/\\])|#|\(\d+\)?$")  # As in tax.py:12, but not C:\shop.
_WILDCARD = re.compile(r"[*?{]")
_FILE_NAME = re.compile(r"\.[A-Za-z][\w-]*$|^(?:[A-Z][a-z]+file|GNUmakefile|README|LICENSE|CHANGELOG|CODEOWNERS)$")
_CALLED_A_FOLDER = re.compile(r"""[`"']? (?:folder|directory|dir)\b""")
# Chinese, Japanese and Korean put no space between a path and the words around it.
_DENSE = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_CHANGE_OF_SCRIPT = re.compile(f"(?<=[{_DENSE}])(?=[A-Za-z0-9~])|(?<=[A-Za-z0-9])(?=[{_DENSE}])")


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


def paths_in(text: str) -> Iterator[Reference]:
    for word in _WORD.finditer(text):
        yield from _path(text, *word.span())
        if not word[0].isascii() and not _ADDRESS.search(word[0][:MAX_LENGTH]):
            cuts = [word.start() + cut.start() for cut in _CHANGE_OF_SCRIPT.finditer(word[0])]
            for start, end in zip([word.start(), *cuts], [*cuts, word.end()], strict=True):
                yield from _path(text, start, end)
    for quoted in _QUOTED.finditer(text):
        yield from _path(text, *quoted.span(quoted.lastindex or 0))
