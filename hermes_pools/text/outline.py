"""Cut a Markdown page into passages that each make sense alone: a bullet or a paragraph, with what belongs to it."""

import re
from collections.abc import Iterator
from functools import cache
from textwrap import dedent
from typing import TYPE_CHECKING, NamedTuple

from ..base.strings import one_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LONGEST_STEPS = 1_000  # A numbered list up to this many characters is one procedure, and stays whole.
_BULLET = re.compile(r"[ \t]*[-*+](?:[ \t]+|$)")
_TYPED_BULLET = re.compile(r"^([ \t]*)(?:[•◦▪●][ \t\xa0]*|[-*+]\xa0)")
_IMPORT = re.compile(r"\s*(?:[-*+]\s+)?@(?:\\ |\S)+")
_SPAN_OR_COMMENT = re.compile(r"`[^`\n]*`|<!--")
_OUR_BLOCK = re.compile(r"<!-- (?:BRIDGE:START|(hermes-pools \w+) start)")
_ONLY_TAGS = re.compile(r"(?:</?(?:details|div|p|br|hr|img|a|center)\b[^<>]*>\s*)+")
# Claude Code follows a rule with these two paragraphs.
_REASON = re.compile(r"[*_]*(?:why|how to apply)[*_]*:", re.IGNORECASE)


class Heading(NamedTuple):
    level: int
    title: str
    line: int  # It tells two headings with the same title apart.


class Passage(NamedTuple):
    headings: tuple[Heading, ...]
    text: str
    lead_in: str = ""  # The sentence that introduces the list which this is an item of.


class _Block(NamedTuple):
    kind: str  # heading, prose, item, steps, code, table or rule
    text: str
    line: int
    level: int = 0


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable(["inline", "html_block", "reference"])


def _fenced_lines(text: str) -> set[int]:
    tokens = _parser().parse(text) if "```" in text or "~~~" in text else []
    return {number for token in tokens if token.type == "fence" and token.map for number in range(*token.map)}


def _without_comments(text: str) -> str:
    """Drop HTML comments, and the blocks that we generate. In code, a comment is only an example."""
    if "<!--" not in text:
        return text
    code = _fenced_lines(text)
    prose = "\n".join(" " * len(line) if at in code else line for at, line in enumerate(text.split("\n")))
    kept: list[str] = []
    start = at = 0
    while found := _SPAN_OR_COMMENT.search(prose, at):
        at = found.end()
        if found[0] != "<!--":
            continue
        if ours := _OUR_BLOCK.match(prose, found.start()):
            last = text.find(f"<!-- {ours[1]} end", at) if ours[1] else text.rfind("\n<!-- BRIDGE:END", at)
            if last < 0:  # Without its end marker, all the rest may be generated.
                return "".join([*kept, text[start : found.start()]])
            at = last
        end = text.find("-->", at)
        if end < 0:
            break
        kept.append(text[start : found.start()].rstrip(" "))
        start = at = end + len("-->")
    return "".join([*kept, text[start:]])


def _own_lines(text: str) -> list[str]:
    """The page's lines without comments and @imports, and with bullets as Markdown writes them."""
    text = dedent(_without_comments(text))
    code = _fenced_lines(text)
    lines = enumerate(line.rstrip() for line in text.split("\n"))
    return [
        line if at in code else _TYPED_BULLET.sub(r"\1- ", line)
        for at, line in lines
        if at in code or not _IMPORT.fullmatch(line)
    ]


def _item_text(source: str) -> str:
    first, _, rest = source.partition("\n")
    bullet = _BULLET.match(first)
    if not bullet:  # A numbered step keeps its number.
        return dedent(source)
    indent = re.compile(rf"^(?:\t| {{1,{bullet.end()}}})", re.MULTILINE)
    return f"{first[bullet.end() :]}\n{indent.sub('', rest)}".strip()


def _blocks(lines: list[str], *, may_unindent: bool = True) -> Iterator[_Block]:
    tokens, whole_until = _parser().parse("\n".join(lines)), 0
    for at, token in enumerate(tokens):
        is_item = token.type == "list_item_open" and token.level == 1
        if not token.map or not (is_item or token.level == 0) or token.map[0] < whole_until:
            continue
        line = token.map[0]
        source = "\n".join(lines[line : token.map[1]]).strip("\n")
        if is_item:
            yield _Block("item", _item_text(source), line)
        elif token.type == "heading_open":
            yield _Block("heading", one_line(tokens[at + 1].content), line, int(token.tag[1]))
        elif token.type == "ordered_list_open" and len(source) <= _LONGEST_STEPS:
            whole_until = token.map[1]
            yield _Block("steps", dedent(source), line)
        elif token.type == "code_block" and may_unindent and _BULLET.match(source):  # A list, indented too far.
            yield from _blocks(dedent(source).split("\n"), may_unindent=False)
        elif token.type in ("fence", "code_block"):
            yield _Block("code", dedent(source) if token.type == "fence" else source, line)
        elif not token.type.endswith("list_open") and not _ONLY_TAGS.fullmatch(source):
            yield _Block({"table_open": "table", "hr": "rule"}.get(token.type, "prose"), dedent(source), line)


def _introduces(block: _Block) -> bool:
    """Whether it is a line such as "Before a release:" or "**Tests**", which says nothing without what follows."""
    is_label = re.fullmatch(r"\*\*[^*\n]{1,60}(?<![.!。])\*\*", block.text)
    return block.kind == "prose" and bool(is_label or block.text.rstrip("*_").endswith((":", "：")))


def _grouped(blocks: Iterator[_Block]) -> Iterator[list[_Block]]:
    """Each block, followed by those that only explain it."""
    group: list[_Block] = []
    is_in_reason = False
    for block in blocks:
        is_reason = block.kind == "prose" and bool(_REASON.match(block.text))
        follows = block.kind in ("steps", "table") and bool(group) and _introduces(group[-1])
        belongs = is_reason or follows or block.kind == "code" or (is_in_reason and block.kind in ("item", "steps"))
        if group and not (belongs and group[0].kind not in ("heading", "rule")):
            yield group
            group = []
        is_in_reason = is_reason or (is_in_reason and bool(group))
        group.append(block._replace(text=f"- {block.text}") if group and block.kind == "item" else block)
    if group:
        yield group


def passages(text: str) -> list[Passage]:
    found: list[Passage] = []
    headings: tuple[Heading, ...] = ()
    lead_in, may_lead = "", False
    for group in _grouped(_blocks(_own_lines(text))):
        first = group[0]
        if first.kind != "item":
            lead_in = ""
        elif may_lead:
            lead_in = one_line(found.pop().text)
        may_lead = len(group) == 1 and _introduces(first) and len(first.text) <= _LONGEST_STEPS
        if first.kind == "heading":
            above = (heading for heading in headings if heading.level < first.level)
            headings = (*above, Heading(first.level, first.text, first.line))
        elif first.kind != "rule" and (body := "\n".join(block.text for block in group)).strip():
            found.append(Passage(headings, body, lead_in))
    return found
