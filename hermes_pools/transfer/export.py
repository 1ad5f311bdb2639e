"""Pools as a Markdown page for a person, which `import` reads back exactly."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.documents import to_model
from ..base.files import newer_format, unreadable
from ..base.strings import counted, parse_time
from ..pools.entries import Entry
from ..text.markdown_escapes import ESCAPED, escape, escape_line, fenced_code, unescape, unescape_line

FORMAT = 1
SIGNATURE = re.compile(r"^<!-- hermes-pools export, format (\d{1,9})\b.*", re.MULTILINE)
_LOADED, _ARCHIVED = "## Loaded in every session", "## Archived"
_PRIVATE, _INFERRED, _FOR_ME, _BY_DEFAULT = "private", "private by inference", "audience: me", "by default"
# Each mark, and the flag that it stands for.
_FLAGS = {_PRIVATE: "private", _INFERRED: "private_by_inference", _FOR_ME: "for_me", _BY_DEFAULT: "audience_by_default"}
_KEY = "path|topic|when|stop|until"
_MARK = rf"[*_]\((?:({'|'.join(_FLAGS)})|({_KEY}): (`[^`]+`|(?:\\.|[^\\*])+?))\)[*_]|<!-- (\d[^ ]*)(?: (\d[^ ]*))? -->"
_MARKS = re.compile(_MARK)
_TEXT_OR_MARK = re.compile(
    rf"{ESCAPED.pattern}|(?P<mark>(?<!\S)(?:[*_]\((?:private|audience: me|(?:{_KEY}): )|<!-- \d))"
)
_COUNT = re.compile(r"[*_][\d,]+ entr(?:y|ies)\.[*_]")
_ITEM = re.compile(r"[-*+][ \t]+")


class ExportedPool(NamedTuple):
    pool: str
    loaded: Sequence[Entry]
    archived: Sequence[Entry]


def _value(text: str) -> str:
    as_code = f"`{text}`"
    is_one_span = "`" not in text and escape_line(as_code) == as_code
    return as_code if is_one_span else escape_line(text, keep_code=False)


def _date(text: str) -> str:
    """A date that was typed by hand may have any character between the day and the time."""
    return text if re.fullmatch(r"[\w:+.-]+", text, re.ASCII) else parse_time(text).isoformat()


def _audience_marks(entry: Entry) -> list[str]:
    if not entry.private:
        return []
    marks = [_PRIVATE if entry.is_declared_private else _INFERRED]
    if entry.audience == "me":
        marks.append(_FOR_ME)
    if entry.audience_origin == "setting":
        marks.append(_BY_DEFAULT)
    return marks


def _bullet(entry: Entry) -> list[str]:
    keys: dict[str, Sequence[object]] = {
        "path": entry.patterns,
        "topic": [entry.topic_name],
        "when": entry.cues,
        "stop": entry.stops,
        "until": [entry.last_day],
    }
    marks = [f"*({key}: {_value(str(value))})*" for key, values in keys.items() for value in values if value]
    marks = [*(f"*({mark})*" for mark in _audience_marks(entry)), *marks]
    if dates := dict.fromkeys(_date(date) for date in (entry.created, entry.updated) if date):
        marks.append(f"<!-- {' '.join(dates)} -->")
    lines = escape(entry.text)
    if marks:
        # Nothing may follow the end of a code block on its line.
        lines += [" ".join(marks if lines[-1].startswith("```") else [lines.pop(), *marks])]
    return [f"- {lines[0]}", *(line and f"  {line}" for line in lines[1:])]


def render(sections: Iterable[ExportedPool]) -> str:
    lines = [f"<!-- hermes-pools export, format {FORMAT}. To read it back: hermes-pools import FILE -->"]
    for pool, loaded, archived in sections:
        lines += [
            "",
            f"# {escape_line(pool, keep_code=False)}",
            "",
            f"*{counted(len(loaded) + len(archived), 'entry')}.*",
        ]
        for heading, entries in ((_LOADED, loaded), (_ARCHIVED, archived)):
            if entries:
                lines += ["", heading, "", *(line for entry in entries for line in _bullet(entry))]
    return "\n".join(lines)


def _entry(lines: list[str], where: str) -> Entry:
    while not lines[-1]:
        lines.pop()
    values: dict[str, object] = {}
    lists: dict[str, list[str]] = defaultdict(list)
    # A person may have wrapped the last line or added more, so marks count on every line outside a code block.
    for at in sorted(set(range(len(lines))).difference(fenced_code(lines))):
        marks = [found for found in _TEXT_OR_MARK.finditer(lines[at]) if found["mark"]]
        if not marks:
            continue
        if any(_PRIVATE in found["mark"] for found in marks):  # The line may even be wrapped inside that mark.
            values["private"] = True
        start = marks[0].start()
        for privacy, key, value, created, updated in _MARKS.findall(lines[at], start):
            if privacy:
                values |= {"private": True, _FLAGS[privacy]: True}
            elif key:
                lists[key].append(value[1:-1] if value.startswith("`") else unescape_line(value))
            else:
                values |= {"created": created, "updated": updated or created}
        lines[at] = (lines[at][:start] + _MARKS.sub("", lines[at][start:]).strip()).rstrip()
    values |= {"paths": lists.get("path"), "when": lists.get("when"), "stop": lists.get("stop")}
    values |= {key: lists[key][-1] for key in ("topic", "until") if key in lists}
    return to_model({"text": unescape(lines), **values}, Entry, where)


def _blocks(text: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
    """Each line that starts at the margin, with its number and the indented lines below it."""
    number, block = 0, list[str]()
    for at, line in enumerate((line.rstrip() for line in text.split("\n")), first_line):
        if block and (not line or line.startswith((" ", "\t"))):
            block.append(re.sub(r"^(?:\t|  ?)", "", line))
        elif line:
            if block:
                yield number, block
            number, block = at, [line.lstrip()]
    if block:
        yield number, block


def parse(text: str, path: Path, first_line: int = 1) -> list[ExportedPool]:
    """Read a page that starts with its signature. What a person has added to it counts as entries too."""
    pools: dict[str, tuple[list[Entry], list[Entry]]] = {}
    pool, is_archived = None, False
    for number, (first, *rest) in _blocks(text, first_line):
        if signature := SIGNATURE.match(first):
            if int(signature[1]) > FORMAT:
                raise newer_format(path, signature[1])
        elif first.startswith("# "):
            pool, is_archived = unescape_line(first[2:].strip()), False
            pools.setdefault(pool, ([], []))
        elif first.startswith("##"):
            is_archived = first == _ARCHIVED or (is_archived and first != _LOADED)
        elif not _COUNT.fullmatch(first):
            if pool is None:
                raise unreadable(path, f"line {number} stands under no pool's heading", 'Put "# NAME" above it')
            item = _ITEM.match(first)
            entry = _entry([first[item.end() :] if item else first, *rest], f"{path}, line {number}")
            loaded, archived = pools[pool]
            (archived if is_archived else loaded).append(entry)
            continue
        if any(rest):
            raise unreadable(
                path, f"an indented line follows line {number}", 'Start each entry with "- " at the margin'
            )
    return [ExportedPool(name, loaded, archived) for name, (loaded, archived) in pools.items()]
