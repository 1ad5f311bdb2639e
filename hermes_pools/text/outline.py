"""Cut a Markdown page into passages that each make sense alone: a bullet or a paragraph, with what belongs to it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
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
_EDGE_OF_BLOCK = re.compile(r"<!--([^<>\n]{1,200})-->")
_WRITTEN_BY_HAND = frozenset("manual custom user ignore".split())  # In a marker, these say that no tool writes there.
_ONLY_TAGS = re.compile(r"\s*(?:</?[A-Za-z][\w-]*(?:\s[^<>]*)?/?>\s*)+|\[[^\[\]]+\]: +\S+|> ?\[!\w+\]")
_TITLE_IN_TAGS = re.compile(r"\s*(?:<details>\s*)?<(summary|h\d)\b[^<>]*>(.*)</\1>")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_IMAGE = re.compile(r"!\[[^\[\]]*\](?:\([^()]*\)|\[[^\[\]]*\])")
_LINK_TO_NOWHERE = re.compile(r"\[\s*\](?:\([^()]*\)|\[[^\[\]]*\])|\[[^\[\]]*\]\(#[^()]*\)")
_POINTS_AHEAD = re.compile(r"\b(?:following|below|these)\b[^.!?]*[.!]?$", re.IGNORECASE)
# Claude Code follows a rule with these two paragraphs.
_REASON = re.compile(r"[*_]*(?:why|how to apply)[*_]*:", re.IGNORECASE)

# Why a passage is not a fact.
MARKUP = "It is only markup."
GENERATED = "A tool generates it."
BARE_HEADING = "It is a heading with nothing under it."


class Heading(NamedTuple):
    level: int
    title: str
    line: int  # It tells two headings with the same title apart.


class Passage(NamedTuple):
    headings: tuple[Heading, ...]
    text: str
    lead_in: str = ""  # The sentence that introduces the list which this is an item of.
    is_item: bool = False
    why_no_fact: str = ""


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


def _generated_blocks(prose: str) -> dict[int, int]:
    """Where each block ends, by its start. Tools mark theirs with comments such as "BEGIN name" and "END name"."""
    blocks, opened = {}, dict[str, int]()
    for comment in _EDGE_OF_BLOCK.finditer(prose):
        words = re.findall(r"[a-z0-9]+", comment[1].lower())
        name = next((word for word in words if word not in ("begin", "start", "end", "of")), "")
        if "end" in words and name in opened:
            blocks[opened.pop(name)] = comment.start()
        elif ("begin" in words or "start" in words) and _WRITTEN_BY_HAND.isdisjoint(words):
            opened[name] = comment.start()
    return blocks


def _without_comments(text: str) -> tuple[str, list[str]]:
    """Drop HTML comments and generated blocks, and return each block's marker. In code, a comment is an example."""
    if "<!--" not in text:
        return text, []
    code = _fenced_lines(text)
    prose = "\n".join(" " * len(line) if at in code else line for at, line in enumerate(text.split("\n")))
    blocks, kept, markers = _generated_blocks(prose), list[str](), list[str]()
    start = at = 0
    while found := _SPAN_OR_COMMENT.search(prose, at):
        at = found.end()
        if found[0] != "<!--":
            continue
        last = blocks.get(found.start())
        if ours := _OUR_BLOCK.match(prose, found.start()):
            last = text.find(f"<!-- {ours[1]} end", at) if ours[1] else text.rfind("\n<!-- BRIDGE:END", at)
        if last is not None:
            markers.append(text[found.start() : found.start() + 200].partition("\n")[0])
            if last < 0:  # Without its end marker, our block may run to the end of the page.
                return "".join([*kept, text[start : found.start()]]), markers
            at = last
        end = text.find("-->", at)
        if end < 0:
            break
        kept.append(text[start : found.start()].rstrip(" "))
        start = at = end + len("-->")
    return "".join([*kept, text[start:]]), markers


def _as_markdown(line: str) -> str:
    if title := _TITLE_IN_TAGS.fullmatch(line):
        words = _TAG.sub("", title[2]).strip()
        return f"\n**{words}**\n" if title[1] == "summary" else f"{'#' * int(title[1][1])} {words}"
    return "" if _ONLY_TAGS.fullmatch(line) else _TYPED_BULLET.sub(r"\1- ", line)


def _own_lines(text: str) -> list[str]:
    """The page's lines without @imports and lines of tags, and with bullets as Markdown writes them."""
    text = dedent(text)
    code = _fenced_lines(text)
    lines = enumerate(line.rstrip() for line in text.split("\n"))
    kept = [
        line if at in code else _as_markdown(line) for at, line in lines if at in code or not _IMPORT.fullmatch(line)
    ]
    return "\n".join(kept).split("\n")


def _is_markup(text: str) -> bool:
    """Badges, pictures and a table of contents leave no word."""
    rest = _LINK_TO_NOWHERE.sub("", _IMAGE.sub("", text))
    return rest != text and not any(map(str.isalpha, rest))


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
        elif not token.type.endswith("list_open"):
            yield _Block({"table_open": "table", "hr": "rule"}.get(token.type, "prose"), dedent(source), line)


def _introduces(block: _Block) -> bool:
    """Whether it is a line such as "Before a release:" or "**Tests**", which says nothing without what follows."""
    is_label = re.fullmatch(r"\*\*[^*\n]{1,60}(?<![.!。])\*\*", block.text)
    return block.kind == "prose" and bool(is_label or block.text.rstrip("*_").endswith((":", "：")))


def _governs_list(block: _Block) -> bool:
    """Whether a list right after it would lose its meaning alone, as after "Never do any of these."."""
    end = block.text[-200:].rstrip("*_")
    is_open = end[-1:].isalnum() or end.endswith((",", "...", "…")) or _POINTS_AHEAD.search(end)
    return _introduces(block) or (block.kind == "prose" and bool(is_open) and not _is_markup(block.text))


def _follows(block: _Block, group: list[_Block]) -> bool:
    """Whether the block is what the group announces, and so belongs to it."""
    if block.kind == "item":  # Each item repeats what governs it, unless that is long.
        return len(group[0].text) > _LONGEST_STEPS and _governs_list(group[0])
    if block.kind in ("steps", "table"):
        return _governs_list(group[-1])
    return block.kind == "prose" and _introduces(group[-1])


def _grouped(blocks: Iterator[_Block]) -> Iterator[list[_Block]]:
    """Each block, followed by those that only explain it."""
    group: list[_Block] = []
    is_in_reason = False
    for block in blocks:
        is_reason = block.kind == "prose" and bool(_REASON.match(block.text))
        follows = bool(group) and _follows(block, group)
        belongs = is_reason or follows or block.kind == "code" or (is_in_reason and block.kind in ("item", "steps"))
        if group and not (belongs and group[0].kind not in ("heading", "rule")):
            yield group
            group = []
        is_in_reason = is_reason or (is_in_reason and bool(group))
        group.append(block._replace(text=f"- {block.text}") if group and block.kind == "item" else block)
    if group:
        yield group


def passages(text: str) -> list[Passage]:
    """The page's passages in order, and then its generated blocks. One that is not a fact has `why_no_fact`."""
    text, markers = _without_comments(text)
    found: list[Passage] = []
    headings: tuple[Heading, ...] = ()
    lead_in, may_lead = "", False
    groups = list(_grouped(_blocks(_own_lines(text))))
    for group, following in zip_longest(groups, (each[0] for each in groups[1:])):
        first, body = group[0], "\n".join(block.text for block in group)
        if first.kind != "item":
            lead_in = ""
        elif may_lead:
            lead_in = one_line(found.pop().text)
        may_lead = all(block.kind == "prose" for block in group) and _governs_list(group[-1])
        if first.kind == "heading":
            above = tuple(heading for heading in headings if heading.level < first.level)
            headings = (*above, Heading(first.level, first.text, first.line))
            if following is None or (following.kind == "heading" and following.level <= first.level):
                found.append(Passage(above, body, why_no_fact=BARE_HEADING))
        elif first.kind != "rule" and body.strip():
            found.append(Passage(headings, body, lead_in, first.kind == "item", MARKUP if _is_markup(body) else ""))
    return [*found, *(Passage((), marker, why_no_fact=GENERATED) for marker in markers)]
