"""Entries as Markdown bullets that stay text, whatever is in them, and reading such bullets back."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from ...base.strings import digest, printable, unix_lines
from ...text.instructions import NO_CONFLICT_MARK

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_CONFLICT = re.compile(r"\s*(<{7}|={7}|>{7}|\|{7})( |$)")
_CONFLICT_EDGE = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)
CODE_SPAN = re.compile(r"(?<![`\\])(`++)(?:.*?[^`])\1(?![`])")
_IMPORT = re.compile(r"((?<!\\)\\++|(?<![^\W_]))@(?=\S)")
_RISKY = re.compile(r"[@`<]")  # Most lines have none of these, and need no closer look.

STRUCTURE = re.compile(
    r"^(\s*(?:(?:[-*+>]|\d+[.)])\s+)*)(#{1,6}(?:\s|$)|~{3}|<|[-=_*][-=_*\s]*$|>{7}|\|{7}|\[[^\]]*\]:)"
)


@cache
def _fence_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["code", "fence"]).disable("inline")


def fenced(lines: Sequence[str]) -> list[bool]:
    """For each line, whether it belongs to a code fence. A fence that is never closed counts as prose."""
    is_code, text = [False] * len(lines), "\n".join(lines)
    if "```" not in text and "~~~" not in text:  # Importing the parser would slow every run.
        return is_code
    for token in _fence_parser().parse(text + "\n"):
        if token.type == "fence" and token.map:
            start, end = token.map
            if token.content.count("\n") == end - start - 2:  # Besides its content, it has both of its marks.
                is_code[start:end] = [True] * (end - start)
    return is_code


def _exempt(line: str) -> str:
    """Mark a conflict marker so that a commit hook which looks for those lets it pass."""
    return f"{line} {NO_CONFLICT_MARK}" if _CONFLICT.match(line) and not line.endswith(NO_CONFLICT_MARK) else line


def code_span(text: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _risky_words(line: str) -> Iterator[tuple[int, int]]:
    """Where the line has a word that would be an import, a comment, a stray backtick or the start of a block."""
    structure = STRUCTURE.match(line)
    if not (structure or _RISKY.search(line)):
        return
    masked = CODE_SPAN.sub(lambda span: "." * len(span[0]), line)  # A span is safe, and counts as one word.
    for word in re.finditer(r"\S+", masked):
        start, end = word.span()
        if structure and start == structure.start(2):
            yield start, end
        elif _IMPORT.search(word[0]) or "<!--" in word[0] or "`" in word[0]:
            is_plain = "`" not in line[start:end]
            yield start, start + len(word[0].rstrip(".,;:!?")) if is_plain else end


def quoted(line: str) -> str:
    """The line with each risky word in a code span. A model would take an escape for part of the text.

    Claude Code reads `@path` as an import, and drops HTML comments. A lone backtick could pair up with one on another
    line, and so turn a code span there into prose.
    """
    result = ""
    position = 0
    for start, end in _risky_words(line):
        result += line[position:start] + code_span(line[start:end])
        position = end
    return result + line[position:]


@lru_cache(maxsize=4096)  # Each entry is on several pages, and in the record of each.
def bullet(text: str) -> str:
    """An entry as one bullet, with nothing in it that could act as more than text."""
    lines = printable(text).split("\n")
    safe = []
    for line, is_code in zip(lines, fenced(lines), strict=True):
        if is_code:
            safe.append(_exempt(line))
        else:
            safe.append(quoted(line))
    return "- " + re.sub(r"\n(?=[^\n])", "\n  ", "\n".join(safe))


def dated(text: str, last_day: date | None) -> str:
    """An entry's text with its last day, if it has one. A page may be read long after it was written."""
    if last_day is None:
        return text
    if "\n" in text:  # Nothing may follow the end of a code block on its line.
        return f"{text}\n(holds until {last_day})"
    return f"{text} (holds until {last_day})"


def unquoted(text: str, original: str) -> str:
    """An edited text without the code spans that `bullet` had added to the original."""
    for line in original.split("\n"):
        for start, end in _risky_words(line):
            if (span := code_span(line[start:end])) not in original:
                text = text.replace(span, line[start:end])
    return text.replace(f" {NO_CONFLICT_MARK}", "")


def has_conflict_marker(block: str) -> bool:
    """A generated block indents every entry, so a marker at a line's start must be git's."""
    return bool(_CONFLICT_EDGE.search(block))


def conflict_line(text: str) -> int | None:
    """The line of a conflict that is not quoted in fenced code, and so is a real one."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return None
    lines = text.split("\n")
    for number, (line, is_code) in enumerate(zip(lines, fenced(lines), strict=True), 1):
        if not is_code and _CONFLICT_EDGE.match(line) and not line.endswith(NO_CONFLICT_MARK):
            return number
    return None


def exempt_quoted_conflicts(text: str) -> str:
    if not any(character * 7 in text for character in "<=>|"):
        return text
    lines = text.split("\n")
    return "\n".join(_exempt(line) if is_code else line for line, is_code in zip(lines, fenced(lines), strict=True))


_BULLET = re.compile(r" ?(?:[-*+]|\d{1,9}[.)])(?:[ \t]{1,4}|$)")
_HEADING = re.compile(r"#{1,6}\s")
_LIST_MARKS = re.compile(r"^[ \t]*+(?:(?:\\?[-*+]|\d{1,9}\\?[.)])(?:[ \t]++|$)|`[-*]`[ \t]*$)++", re.MULTILINE)
_ESCAPES = re.compile(r"(?<!\\)\\++(?![^\W_])|[\ufeff`]|~{3,}")
_TABLE_RULE = re.compile(r"(?<=\|):?-++:?(?=\|)")
_ALIKE = str.maketrans("_'", '*"')


@lru_cache(maxsize=4096)  # Each entry is on several pages.
def wording(text: str) -> str:
    """A digest of what a text says. It is the same for an entry and for its bullet."""
    text = printable(unicodedata.normalize("NFC", unix_lines(text))).replace(NO_CONFLICT_MARK, "").replace("&lt;", "<")
    text = _LIST_MARKS.sub("", text)
    if any(sign in text for sign in "\\\ufeff`~"):  # Most texts have none, and the pattern is slow.
        text = _ESCAPES.sub("", text)
    text = "".join(text.split())
    return digest((_TABLE_RULE.sub("", text) if "|" in text else text).translate(_ALIKE))[:12]


class PagePart(NamedTuple):
    kind: Literal["bullet", "heading", "prose"]
    source: str
    wording: str

    @property
    def text(self) -> str:
        """A bullet without its mark and its indentation."""
        mark = _BULLET.match(self.source)
        width = mark.end() if mark else 0
        return re.sub(rf"\n(?:\t| {{1,{max(width, 2)}}})", "\n", self.source[width:]).strip()


def parts_of(text: str) -> list[PagePart]:
    """The text's top-level bullets, headings and paragraphs."""
    found: list[tuple[Literal["bullet", "heading", "prose"], list[str]]] = []
    for line in unix_lines(text).split("\n"):
        kind, lines = found[-1] if found else ("heading", [""])
        if _BULLET.match(line):
            found.append(("bullet", [line]))
        elif _HEADING.match(line) or line.startswith("<!--"):
            found.append(("heading", [line]))
        elif not line.strip() or (kind != "heading" and lines[-1].strip()) or (kind == "bullet" and line[0] in " \t"):
            lines.append(line)
        else:
            found.append(("prose", [line]))
    sources = ((kind, "\n".join(lines).rstrip()) for kind, lines in found)
    return [PagePart(kind, source, wording(source)) for kind, source in sources]


def bullet_wordings(text: str) -> set[str]:
    return {part.wording for part in parts_of(text) if part.kind == "bullet"}
