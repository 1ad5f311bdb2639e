"""Entries as Markdown bullets that stay text, whatever is in them."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from ...base.text import printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

FORENSIC = "# CONFLICT_MARKER_FORENSIC_OK"
_CONFLICT = re.compile(r"\s*(<{7}|={7}|>{7}|\|{7})( |$)")
_SPAN = re.compile(r"(?<![`\\])(`++)(?:.*?[^`])\1(?![`])")
_IMPORT = re.compile(r"(\\+|(?<![^\W_]))@(?=\S)")
_STRUCTURE = re.compile(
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
    return f"{line} {FORENSIC}" if _CONFLICT.match(line) and not line.endswith(FORENSIC) else line


def _plain(text: str) -> str:
    # Claude Code reads `@path` as an import, and drops HTML comments. A lone backtick could pair up with
    # one on another line, and so turn a code span there into prose.
    text = _IMPORT.sub(lambda match: match[1] * 2 + "\\@", text)
    return re.sub(r"(\\*)`", lambda match: match[1] * 2 + "\\`", text).replace("<!--", "&lt;!--")


def inline(text: str) -> str:
    """Escape one line, and leave its code spans alone. The parser cannot say where those are in the source."""
    parts, at = [], 0
    for span in _SPAN.finditer(text):
        parts += [_plain(text[at : span.start()]), span[0]]
        at = span.end()
    return "".join(parts) + _plain(text[at:])


def bullet(text: str) -> str:
    lines = printable(text).split("\n")
    safe = [
        _exempt(line) if is_code else _STRUCTURE.sub(r"\1\\\2", inline(line))
        for line, is_code in zip(lines, fenced(lines), strict=True)
    ]
    return "\n".join([f"- {safe[0]}", *(line and f"  {line}" for line in safe[1:])])


def sections(titled: Iterable[tuple[str, Sequence[str]]]) -> str:
    parts = [f"### {title}\n\n" + "\n".join(map(bullet, texts)) + "\n" for title, texts in titled if texts]
    return "\n".join(parts)


def conflict_line(text: str) -> int | None:
    """The line of a conflict that is not quoted in fenced code, and so is a real one."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return None
    lines = text.split("\n")
    for number, (line, is_code) in enumerate(zip(lines, fenced(lines), strict=True), 1):
        if not is_code and re.match(r"(<{7}|>{7})( |$)", line) and not line.endswith(FORENSIC):
            return number
    return None


def exempt_quoted_conflicts(text: str) -> str:
    if not any(character * 7 in text for character in "<=>|"):
        return text
    lines = text.split("\n")
    return "\n".join(_exempt(line) if is_code else line for line, is_code in zip(lines, fenced(lines), strict=True))
