"""Cut a Markdown page into passages that are each true alone: a bullet or a paragraph, with what belongs to it.

Where in doubt, the passage is the larger one. The cuts follow the page's structure, and so hold in any language.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from textwrap import dedent, indent
from typing import TYPE_CHECKING, NamedTuple

from ..base.strings import one_line
from .instructions import without_code

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# Lengths in characters.
_LONGEST_NOTE = 1_500
_LONGEST_WHOLE = 1_000  # Steps, a list with its lead-in, or a paragraph with its labelled lines.
_LONGEST_SECTION = 500  # The paragraphs of such a section are about one thing.
LONGEST_EXAMPLES = 250  # More code than this would bury the rule that it shows.
_LONGEST_TITLE = 120
_LONGEST_PHRASE = 60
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
_SENTENCE_END = re.compile(r"(?<!\.\.)[.!?。！？．।؟][*_)）」\"”]*$")
_BOLD_LINE = re.compile(r"\*\*[^*\n]{1,60}(?<![.!。！])\*\*")
# As in "**Why:** ...", "**Why**: ..." and "Bad example: ...", or after a sign such as a tick.
_LABEL = re.compile(
    r"[^\w*\n]{0,4}(?:\*\*[^*\n]{1,40}(?:[:：] ?\*\*|\*\* ?[:：])"
    r"|[*_]?\w{1,12}(?: \w{1,12}){0,2}[*_]? ?(?:：|:(?![^\s*_])))"
)
_PERSONAL_TITLE = re.compile(
    r"\b(?:(?:user|personal|my)(?:'s)? (?:preferences?|prefs|profile|notes|setup)|about (?:me|the user))\b"
    r"|^(?:user|personal|private|preferences)$",
    re.IGNORECASE,
)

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
    lead_in: str = ""  # The sentence that introduces the long list which this is an item of.
    is_list: bool = False  # It is a list, or an item of one.
    is_first: bool = False  # It, or its list, stands right under its heading.
    is_aside: bool = False  # It is an example that was cut from its rule, or a word about the page itself.
    is_personal: bool = False  # It stands under a title such as "User preferences".
    why_no_fact: str = ""


class _Block(NamedTuple):
    kind: str  # heading, prose, bullets, steps, code, table or rule
    text: str
    line: int = 0
    level: int = 0
    items: tuple[str, ...] = ()


class _Section(NamedTuple):
    headings: tuple[Heading, ...]
    blocks: list[_Block]

    def has_long_examples(self) -> bool:
        return _length(filter(_is_code, self.blocks)) > LONGEST_EXAMPLES


_Group = list[_Block]  # Blocks that go into one passage.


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
    margin = re.compile(rf"^(?:\t| {{1,{bullet.end()}}})", re.MULTILINE)
    return f"{first[bullet.end() :]}\n{margin.sub('', rest)}".strip()


def _source(lines: list[str], span: Sequence[int]) -> str:
    return "\n".join(lines[span[0] : span[1]]).strip("\n")


def _list_of(kind: str, items: Sequence[str]) -> _Block:
    lines = list(items)
    if kind == "bullets":
        lines = ["- " + indent(item, "  ").lstrip() for item in items]
    return _Block(kind, "\n".join(lines), items=tuple(items))


def _blocks(lines: list[str], *, may_unindent: bool = True) -> Iterator[_Block]:
    tokens = _parser().parse("\n".join(lines))
    items: list[str] = []
    for at, token in enumerate(tokens):
        if token.type == "list_item_open" and token.level == 1 and token.map:
            items.append(_item_text(_source(lines, token.map)))
        elif token.type.endswith("list_close") and token.level == 0:
            if any(items):
                kind = "steps" if token.type == "ordered_list_close" else "bullets"
                yield _list_of(kind, [item for item in items if item])
            items = []
        if token.level > 0 or not token.map or token.type.endswith("list_open"):
            continue
        source = _source(lines, token.map)
        if token.type == "heading_open":
            title = one_line(tokens[at + 1].content)
            if len(title) <= _LONGEST_TITLE:
                yield _Block("heading", title, token.map[0], int(token.tag[1]))
            else:  # Mostly a paragraph with a line of dashes right under it.
                yield _Block("prose", title)
        elif token.type == "code_block" and may_unindent and _BULLET.match(source):  # A list, indented too far.
            yield from _blocks(dedent(source).split("\n"), may_unindent=False)
        elif token.type == "code_block":
            yield _Block("code", source)
        else:
            kinds = {"fence": "code", "table_open": "table", "hr": "rule"}
            yield _Block(kinds.get(token.type, "prose"), dedent(source))


def _sections(blocks: Iterable[_Block]) -> list[_Section]:
    sections = [_Section((), [])]
    for block in blocks:
        if block.kind == "heading":
            above = [heading for heading in sections[-1].headings if heading.level < block.level]
            sections.append(_Section((*above, Heading(block.level, block.text, block.line)), []))
        else:
            sections[-1].blocks.append(block)
    return sections


def _text(blocks: Iterable[_Block]) -> str:
    return "\n".join(block.text for block in blocks)


def _length(blocks: Iterable[_Block]) -> int:
    return sum(len(block.text) + 1 for block in blocks)


def is_sentence(text: str) -> bool:
    """Whether the text ends as a sentence does."""
    return bool(_SENTENCE_END.search(text[-20:]))


def _is_phrase(text: str) -> bool:
    return len(text) <= _LONGEST_PHRASE and not is_sentence(text)


def introduces(text: str) -> bool:
    """Whether it is a line such as "Before a release:" or "**Tests**", which says nothing without what follows."""
    return bool(_BOLD_LINE.fullmatch(text)) or text.rstrip("*_").endswith((":", "："))


def _is_personal_title(title: str) -> bool:
    return bool(_PERSONAL_TITLE.search(title.strip("*_: ")))


def _is_personal(group: _Group) -> bool:
    for block, following in pairwise(group):
        is_title = block.kind == "prose" and (introduces(block.text) or following.items)
        if is_title and _is_personal_title(block.text):
            return True
    return False


def _is_code(block: _Block) -> bool:
    """Whether it is a block of code, or a list or a labelled line that has more code than words."""
    if block.items or (block.kind == "prose" and _LABEL.match(block.text)):
        return len(without_code(block.text)) < len(block.text) / 2
    return block.kind == "code"


def _is_example(group: _Group) -> bool:
    """Whether it is code, with no more than a label such as "Good:" before it."""
    first = group[0]
    return _is_code(first) or (first.kind == "prose" and _is_phrase(first.text) and _is_code(group[-1]))


def _is_announced(block: _Block, before: _Block) -> bool:
    """Whether one of the two would be false or empty without the other."""
    if before.kind != "prose":
        return block.kind == "code" and before.kind != "table"
    if introduces(before.text):
        return True
    if block.kind == "prose":
        return False
    return _is_phrase(before.text) or not _is_code(block)


def _units(blocks: Iterable[_Block]) -> list[_Group]:
    """Each block, with what it announces. A horizontal rule and markup each stand alone."""
    units: list[_Group] = []
    for block in blocks:
        if units and not _is_break(block) and not _is_break(units[-1][-1]) and _is_announced(block, units[-1][-1]):
            units[-1].append(block)
        else:
            units.append([block])
    return units


def _is_break(block: _Block) -> bool:
    return block.kind == "rule" or _is_markup(block.text)


def _may_join(group: _Group, unit: _Group, longest: int) -> bool:
    if _is_break(group[0]) or _is_break(unit[0]) or _is_personal(unit):
        return False
    # However long a rule is, it keeps the one or two lines that say why it holds and how to apply it.
    is_reason = len(group) <= 2 and len(unit) == 1 and _LABEL.match(unit[0].text) and not _LABEL.match(group[0].text)
    return bool(is_reason) or _length([*group, *unit]) <= longest


def _explains(unit: _Group, group: _Group, *, has_long_examples: bool) -> bool:
    """Whether the unit goes on with the group above it, as an example or a line such as "**Why:** ..." does."""
    if _is_example(unit) and has_long_examples:
        return _is_example(group)
    if unit[0].kind != "prose":
        return _is_code(unit[0]) or unit[0].kind == "table"
    if group[0].kind != "prose" and introduces(unit[0].text):  # After a bare list, that is the next list's title.
        return False
    return bool(_LABEL.match(unit[0].text)) or _is_example(unit)


def _groups(section: _Section, *, is_note: bool) -> list[_Group]:
    has_long_examples = section.has_long_examples()
    is_short = bool(section.headings) and _length(section.blocks) <= _LONGEST_SECTION and not has_long_examples
    longest = _LONGEST_NOTE if is_note else _LONGEST_WHOLE
    groups: list[_Group] = []
    for unit in _units(section.blocks):
        if groups and _may_join(groups[-1], unit, longest):
            is_short_prose = is_short and not groups[-1][0].items and not unit[0].items
            is_one_thought = (is_note or is_short_prose) and not _is_personal(groups[-1])
            if is_one_thought or _explains(unit, groups[-1], has_long_examples=has_long_examples):
                groups[-1] += unit
                continue
        groups.append(unit)
    return [group for group in groups if group[0].kind != "rule"]


def _is_one_list(block: _Block, headings: Sequence[Heading]) -> bool:
    """Whether a list without a lead-in needs to stay whole: steps, mere phrases, or what its heading announces."""
    if block.kind == "steps":
        return True
    if not headings or len(block.items) == 1:
        return False
    if introduces(headings[-1].title):
        return True
    is_short = len(block.text) <= _LONGEST_SECTION
    phrases = [item for item in block.items if _is_phrase(item) or (is_short and not is_sentence(item))]
    return len(phrases) >= 3 and len(phrases) > len(block.items) / 2


def _governs_list(lead_in: str) -> bool:
    """Whether the items of a long list would lose their meaning without it, as without "Never do any of these."."""
    return len(lead_in) <= _LONGEST_PHRASE or not is_sentence(lead_in) or bool(_POINTS_AHEAD.search(lead_in[-200:]))


def _joined_items(items: Sequence[str]) -> list[str]:
    """The items, with those that were meant to be nested: after "Never do these:", or a "**Why:**" after its rule."""
    groups: list[list[str]] = []
    for item in items:
        group = groups[-1] if groups else [""]
        is_announced = "\n" not in group[0] and introduces(group[0]) and not introduces(item.partition("\n")[0])
        is_reason = item.startswith("**") and _LABEL.match(item) and not _LABEL.match(group[0]) and len(group) <= 2
        has_room = sum(map(len, group)) + len(item) <= _LONGEST_WHOLE
        if groups and (is_announced or is_reason) and (has_room or len(group) == 1):
            group.append(item)
        elif is_announced:
            groups.append([group[0], item])
        else:
            groups.append([item])
    return ["\n- ".join(group) for group in groups]


def _cut(group: _Group, headings: tuple[Heading, ...], *, is_note: bool) -> list[Passage]:
    """The group as one passage. Only a long list, or one of bullets that stand alone, is cut into its items."""
    whole = Passage(headings, _text(group), is_list=bool(group[0].items))
    at = next((at for at, block in enumerate(group) if block.items), None)
    if at is None:
        return [whole]
    lead_in, the_list, rest = _text(group[:at]), group[at], group[at + 1 :]
    if is_note and len(the_list.items) > 1 and _length(group) <= _LONGEST_NOTE:
        return [whole]
    is_short = _length(group[: at + 1]) <= _LONGEST_WHOLE
    if is_short and (lead_in or _is_one_list(the_list, headings)):
        return [whole]
    found = []
    if lead_in and not _governs_list(lead_in):
        found.append(whole._replace(text=lead_in))
        lead_in = ""
    if len(lead_in) > _LONGEST_SECTION:  # Too long to repeat with each item.
        return [whole]
    texts = list(the_list.items) if is_note else _joined_items(the_list.items)
    if is_note:
        texts = [_list_of(the_list.kind, part).text for part in _packed(texts, _LONGEST_NOTE - len(lead_in))]
    if rest:
        texts[-1] += "\n" + _text(rest)
    return found + [Passage(headings, text, one_line(lead_in), is_list=True) for text in texts]


def _packed(items: Iterable[str], longest: int) -> list[list[str]]:
    parts: list[list[str]] = []
    for item in items:
        if parts and sum(map(len, parts[-1])) + len(item) <= longest:
            parts[-1].append(item)
        else:
            parts.append([item])
    return parts


def _is_footer(group: _Group, section: _Section) -> bool:
    """Whether it is a line such as "Last updated: May" that ends its section, below a horizontal rule."""
    if len(section.blocks) < 3 or section.blocks[-2].kind != "rule" or group[0] is not section.blocks[-1]:
        return False
    return group[0].kind == "prose" and bool(_LABEL.match(group[0].text)) and not is_sentence(group[0].text)


def _section_passages(section: _Section, *, is_note: bool) -> Iterator[Passage]:
    has_personal_title = any(_is_personal_title(heading.title) for heading in section.headings)
    has_long_examples = section.has_long_examples()
    for at, group in enumerate(_groups(section, is_note=is_note)):
        is_personal = has_personal_title or _is_personal(group)
        is_aside = (has_long_examples and at > 0 and _is_example(group)) or _is_footer(group, section)
        for part, passage in enumerate(_cut(group, section.headings, is_note=is_note)):
            is_first = at == 0 and (part == 0 or bool(group[0].items))
            why_no_fact = MARKUP if _is_markup(passage.text) else ""
            yield passage._replace(
                is_first=is_first, is_aside=is_aside, is_personal=is_personal, why_no_fact=why_no_fact
            )


def _as_one_section(blocks: list[_Block]) -> list[_Block]:
    """A note's blocks, with all but its opening title as lines of text. Unless it is long, or personal in part."""
    titles = [block for block in blocks if block.kind == "heading"]
    if _length(blocks) > _LONGEST_NOTE or _is_personal(blocks):
        return blocks
    if any(_is_personal_title(title.text) for title in titles):
        return blocks
    has_one_title = bool(titles) and titles[0] is blocks[0] and all(each.level > titles[0].level for each in titles[1:])
    opening = blocks[:1] if has_one_title else []
    lines = []
    for block in blocks[len(opening) :]:
        if block.kind == "heading":
            lines.append(f"**{block.text}**")
        elif not _is_break(block):
            lines.append(block.text)
    if len(lines) < 2:
        return blocks
    return [*opening, _Block("prose", "\n".join(lines))]


def _announces_subsections(section: _Section, following: _Section) -> bool:
    """Whether it ends with a line such as "Never do any of these:", and a subsection follows."""
    if not section.blocks or len(following.headings) <= len(section.headings) or all(map(_is_break, following.blocks)):
        return False
    last = section.blocks[-1]
    return last.kind == "prose" and len(last.text) <= _LONGEST_TITLE and last.text.rstrip("*_").endswith((":", "："))


def passages(text: str, *, is_note: bool = False) -> list[Passage]:
    """The page's passages in order, and then its generated blocks. One that is not a fact has `why_no_fact`.

    A note is a page about one thing. It is one passage, or as few as its length allows.
    """
    text, markers = _without_comments(text)
    blocks = list(_blocks(_own_lines(text)))
    if is_note:
        blocks = _as_one_section(blocks)
    found: list[Passage] = []
    announcements: dict[tuple[Heading, ...], str] = {}  # What each section has said of its subsections.
    for section, following in pairwise([*_sections(blocks), _Section((), [])]):
        headings = section.headings
        above = [announcements.get(headings[:depth], "") for depth in range(len(headings))]
        if _announces_subsections(section, following):
            announcements[headings] = one_line(section.blocks.pop().text)
        if headings and not section.blocks and len(following.headings) <= len(headings):
            is_personal = any(_is_personal_title(heading.title) for heading in headings)
            found.append(Passage(headings[:-1], headings[-1].title, is_personal=is_personal, why_no_fact=BARE_HEADING))
        for passage in _section_passages(section, is_note=is_note):
            found.append(passage._replace(lead_in=" ".join(filter(None, [*above, passage.lead_in]))))
    return [*found, *(Passage((), marker, why_no_fact=GENERATED) for marker in markers)]
