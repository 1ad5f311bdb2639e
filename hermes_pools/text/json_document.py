"""Editing JSON in place, with or without comments. Python's own parser reads it, and finds where each value ends."""

import json
import re
from typing import Any, NamedTuple

from ..base.files import broken_json, unreadable
from .settings_document import Document, Keys, dotted

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = r"//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_SPACE = re.compile(r"[ \t\r\n]*")
_SPACE_OR_SEPARATOR = re.compile(r"[ \t\r\n,:]*")
_COMMENTS_ON_THIS_LINE = re.compile(r"(?:[ \t]*/\*.*?\*/)*+(?:[ \t]*//[^\r\n]*)?(?:[ \t]*(?=\r?\n))?")
_DECODER = json.JSONDecoder()


class _Span(NamedTuple):
    """Where a member of an object or a list stands in the text."""

    key: str | int
    start: int  # Of its key, if it has one.
    value: int  # Where its value starts.
    end: int


def _after(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _nested(keys: Keys, value: object) -> object:
    for key in reversed(keys):
        value = [value] if isinstance(key, int) else {key: value}
    return value


class JsonDocument(Document):
    def without_comments(self) -> str:
        """The text as plain JSON, with every value at the same position."""
        return self.text

    def parse(self) -> Any:
        self._plain = self.without_comments()
        try:
            data = json.loads(self._plain) if self._plain.strip() else {}
        except json.JSONDecodeError as error:
            raise broken_json(self.path, error) from None
        except (RecursionError, ValueError):
            raise unreadable(self.path, "a value in it is too deep or too long") from None
        if not isinstance(data, dict):
            raise self.unexpected((), "keys and values")
        return data

    def _members(self, container: _Span) -> list[_Span]:
        text, members = self._plain, list[_Span]()
        start = _after(_SPACE, text, container.value + 1)
        while start < container.end - 1:
            key, value = len(members), start
            if text[container.value] == "{":
                key, value = _DECODER.raw_decode(text, start)
                value = _after(_SPACE_OR_SEPARATOR, text, value)
            members.append(_Span(key, start, value, _DECODER.raw_decode(text, value)[1]))
            start = _after(_SPACE_OR_SEPARATOR, text, members[-1].end)
        return members

    def _is_null(self, span: _Span) -> bool:
        return self._plain.startswith("null", span.value)

    def _find(self, keys: Keys) -> tuple[_Span, Keys]:
        """The last value on the way that exists, and the keys that are left."""
        start = _after(_SPACE, self._plain, 0)
        span = _Span("", start, start, len(self._plain.rstrip()))
        for depth, key in enumerate(keys):
            if self._is_null(span):
                return span, keys[depth:]
            found = [member for member in self._members(span) if member.key == key]
            if len(found) > 1:
                raise unreadable(self.path, f"{dotted(keys[: depth + 1])} is given twice")
            if not found:
                return span, keys[depth:]
            span = found[0]
        return span, ()

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _indent_step(self) -> str | None:
        """One level of the file's indentation. None if it is all on one line."""
        if indented := re.search(r'\n([ \t]+)"', self._plain):
            return indented[1]
        if self.data and "\n" not in self._plain.strip():
            return None
        return "  "

    def _written(self, value: object, indent: str | None) -> str:
        """Without an indent, on one line."""
        if indent is None:
            return json.dumps(value, ensure_ascii=False)
        text = json.dumps(value, ensure_ascii=False, indent=self._indent_step())
        return text.replace("\n", f"\n{indent}")

    def _splice(self, start: int, end: int, text: str) -> None:
        self.load(self.text[:start] + text + self.text[end:])

    def _comma_after(self, member: _Span) -> int | None:
        # A comma after the last member is blank in the plain text, as comments are.
        match = re.compile(rf"(?:\s|{_COMMENT})*+,").match(self.text, member.end)
        return match.end() - 1 if match else None

    def _append(self, container: _Span, key: str | int, value: object) -> None:
        """Add a member after the last, in the layout that the container has."""
        members = self._members(container)
        outer = self._indent_at(container.start)
        spans_lines = "\n" in self.text[container.value : container.end]
        indent = None
        if members and spans_lines:
            indent = self._indent_at(members[-1].start)
        elif not members and (step := self._indent_step()):
            indent = outer + step

        new = self._written(value, indent)
        if isinstance(key, str):
            new = f"{json.dumps(key)}: {new}"
        if indent is not None:
            new = f"\n{indent}{new}"
        elif members:
            new = f" {new}"

        if not members:
            if indent is not None and not spans_lines:  # The closing bracket gets a line of its own.
                new += f"\n{outer}"
            at = _after(_COMMENTS_ON_THIS_LINE, self.text, container.value + 1)
            self._splice(at, at, new)
        elif (comma := self._comma_after(members[-1])) is not None:
            at = _after(_COMMENTS_ON_THIS_LINE, self.text, comma + 1)
            self._splice(at, at, f"{new},")
        else:
            end = members[-1].end
            at = _after(_COMMENTS_ON_THIS_LINE, self.text, end)
            self._splice(end, at, f",{self.text[end:at]}{new}")

    def put(self, keys: Keys, value: object) -> None:
        if not self._plain.strip():
            ends_in_comment = bool(self.text.rpartition("\n")[2].strip())
            self.load(self.text + ("\n{}\n" if ends_in_comment else "{}\n"))
        span, missing = self._find(keys)
        if missing and self._is_null(span):
            self._splice(span.value, span.end, self._written(_nested(missing, value), self._indent_at(span.start)))
        elif missing:
            self._append(span, missing[0], _nested(missing[1:], value))
        else:
            spans_lines = "\n" in self.text[span.value : span.end]
            indent = self._indent_at(span.start) if spans_lines else None
            self._splice(span.value, span.end, self._written(value, indent))

    def delete(self, keys: Keys) -> None:
        member, text = self._find(keys)[0], self.text
        members = self._members(self._find(keys[:-1])[0])
        start = len(text[: member.start].rstrip(" \t"))
        # The line break before it goes too, unless that would pull what follows into a comment.
        if text[start - 1] == "\n" and re.compile(r"[ \t]*,?[ \t]*\r?\n").match(text, member.end):
            start -= 1
        comma = self._comma_after(member)
        if comma is not None:
            self._splice(start, comma + 1, text[member.end : comma])
        elif len(members) > 1 and (comma := self._comma_after(members[-2])) is not None:
            self._splice(comma, member.end, text[comma + 1 : start])
        else:
            self._splice(start, member.end, "")

    def spelling(self, keys: Keys) -> str:
        span = self._find(keys)[0]
        return self.text[span.value : span.end] if keys else self.text

    def respell(self, keys: Keys, spelling: str) -> None:
        span = self._find(keys)[0]
        self._splice(span.value, span.end, spelling)

    def is_bare(self, keys: Keys) -> bool:
        if self.get(keys) is None:
            return not self._find(keys)[1]
        return self.get(keys) in ({}, []) and not self.spelling(keys).strip("{}[] \t\r\n")


def _blank_comment(match: re.Match[str]) -> str:
    """Spaces in place of a comment. A string stays, and so does an unclosed comment, for the parser to refuse."""
    found = match[0]
    is_unclosed = found.startswith("/*") and not found.endswith("*/", 2)
    if found.startswith('"') or is_unclosed:
        return found
    return re.sub(r"[^\n]", " ", found)


class JsonWithComments(JsonDocument):
    """It may also have a comma after the last member."""

    def without_comments(self) -> str:
        text = re.sub(f"{_STRING}|{_COMMENT}", _blank_comment, self.text)
        return re.sub(rf"({_STRING}|[{{\[]\s*+,)|,(?=\s*+[}}\]])", lambda match: match[1] or " ", text)
