"""Reading a page's bullets back, in a way that neither our escapes nor a Markdown formatter can disturb."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

from ...base.text import digest, printable, unix_lines
from .markdown import FORENSIC

_BULLET = re.compile(r" ?(?:[-*+]|\d{1,9}[.)])(?:[ \t]{1,4}|$)")
_HEADING = re.compile(r"#{1,6}\s")
_LIST_MARKS = re.compile(r"^[ \t]*+(?:(?:\\?[-*+]|\d{1,9}\\?[.)])(?:[ \t]++|$)|`[-*]`[ \t]*$)++", re.MULTILINE)
_ESCAPES = re.compile(r"(?<!\\)\\++(?![^\W_])|[\ufeff`]|~{3,}")
_TABLE_RULE = re.compile(r"(?<=\|):?-++:?(?=\|)")
_ALIKE = str.maketrans("_'", '*"')


@lru_cache(maxsize=4096)  # Each entry is on several pages.
def wording(text: str) -> str:
    """A digest of what a text says. It is the same for an entry and for its bullet."""
    text = printable(unicodedata.normalize("NFC", unix_lines(text))).replace(FORENSIC, "").replace("&lt;", "<")
    text = _LIST_MARKS.sub("", text)
    if any(sign in text for sign in "\\\ufeff`~"):  # Most texts have none, and the pattern is slow.
        text = _ESCAPES.sub("", text)
    text = "".join(text.split())
    return digest((_TABLE_RULE.sub("", text) if "|" in text else text).translate(_ALIKE))[:12]


class Part(NamedTuple):
    kind: Literal["bullet", "heading", "prose"]
    source: str
    wording: str

    @property
    def text(self) -> str:
        """A bullet without its mark and its indentation."""
        mark = _BULLET.match(self.source)
        width = mark.end() if mark else 0
        return re.sub(rf"\n(?:\t| {{1,{max(width, 2)}}})", "\n", self.source[width:]).strip()


def parts_of(text: str) -> list[Part]:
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
    return [Part(kind, source, wording(source)) for kind, source in sources]


def bullet_wordings(text: str) -> set[str]:
    return {part.wording for part in parts_of(text) if part.kind == "bullet"}
