"""Any text as Markdown that shows just that text, and back again without loss.

This is for `export`. The bridge's pages have no escapes, since a model would take those for part of the text.
"""

import re
from collections.abc import Iterator, Sequence

from ..base.strings import CONTROL

_CODE_SPAN = r"(?<![`\\])`[^`\n]+`(?!`)"
_MARKUP = re.compile(
    r"[\\`*\[<~|$]|&(?=#?\w)|(?<![^\W_])[_@]|_(?![^\W_])"  # Claude Code would read `@path` as an import.
)
_STARTS_A_BLOCK = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[#>+=:-]))")
# What a terminal would act on, and what an editor may drop: a byte order mark, or a space at either end of a line.
_FRAGILE = re.compile(rf"{CONTROL.pattern}|\ufeff|^\s|\s$")
_FENCE = re.compile(r"(```+)[\w+#.-]*")
ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])|&#(\d{1,5});|`[^`\n]+`")


def _escape_markup(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _escape_fragile(line: str) -> str:
    return _FRAGILE.sub(lambda match: f"&#{ord(match[0])};", line)


def _is_plain(code: str) -> bool:
    return not CONTROL.search(code) and "\ufeff" not in code and code == code.rstrip()


def escape_line(line: str, *, keep_code: bool = True) -> str:
    parts = re.split(f"({_CODE_SPAN})", line) if keep_code else [line]
    safe = "".join(part if at % 2 and _is_plain(part) else _escape_markup(part) for at, part in enumerate(parts))
    return _escape_fragile(_STARTS_A_BLOCK.sub(r"\1\\", safe, count=1))


def _unescaped(match: re.Match[str]) -> str:
    if match[2] and not 0xD800 <= int(match[2]) <= 0xDFFF:
        return chr(int(match[2]))
    return match[1] or match[0]


def unescape_line(line: str) -> str:
    return ESCAPED.sub(_unescaped, line)


def fenced_code(lines: Sequence[str]) -> Iterator[int]:
    """The lines of each code block that every Markdown reader ends at the same place, and so can stay as it is."""
    start, fence = 0, ""
    for at, line in enumerate(lines):
        if not fence:
            opening = _FENCE.fullmatch(line)
            start, fence = at, opening[1] if opening else ""
        elif line.lstrip().startswith(fence):
            if line == fence and all(map(_is_plain, lines[start:at])):
                yield from range(start, at + 1)
            fence = ""


def escape(text: str) -> list[str]:
    lines = text.split("\n")
    code = set(fenced_code(lines))
    return [line if at in code else escape_line(line) for at, line in enumerate(lines)]


def unescape(lines: Sequence[str]) -> str:
    code = set(fenced_code(lines))
    return "\n".join(line if at in code else unescape_line(line) for at, line in enumerate(lines))
