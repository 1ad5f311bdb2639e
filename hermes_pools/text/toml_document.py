"""Editing TOML in place: values at the top, tables, and lists of tables."""

import re
import tomllib
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..base.files import unreadable
from ..base.installation import missing_library
from ..base.toml_files import read_toml
from .settings_document import Document, Keys, dotted

try:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError
    from tomlkit.items import Table
except ImportError:
    raise missing_library("tomlkit") from None

_HEADING_COMMENTS = re.compile(r"(?:#.*\n)+\r?\n|#:schema.*\n|")
_LONG_STRING = re.compile(r"""('{3}|"{3}).*?\1""", re.DOTALL)  # A line of one may look like a header.
_REMOVAL_MARK = "hermes-pools removes this header"  # A comment by which `delete` finds an emptied table's header.


def _item(tree: Any, keys: Keys) -> Any:
    for key in keys:
        tree = tree[key]
    return tree


def _inline(value: object) -> object:
    if isinstance(value, list):
        items = tomlkit.array()
        items.extend(map(_inline, value))
        return items
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(each) for key, each in value.items()})
    return table


def _section(header: str, table: dict[str, object]) -> str:
    return f"\n{header}\n{tomlkit.dumps({key: _inline(each) for key, each in table.items()})}"


def _item_sections(lines: str, keys: Keys) -> list[tuple[int, int]]:
    """Where each [[table]] of a list stands: with the blank line above it and its subtables, but no later comment."""
    name = r"\s*\.\s*".join(f"[\"']?{re.escape(str(key))}[\"']?" for key in keys)
    header = rf"[ \t]*\[\[\s*{name}\s*\]\].*\n"
    comments = r"(?:[ \t\r]*(?:#.*)?\n)*+"
    other_header = rf"[ \t]*\[(?!\[?\s*{name}\s*\.)"  # That of any table but a subtable.
    section = rf"(?m)(?:^\r?\n)?^{header}(?:{comments}(?!{other_header}).*\n)*"
    without_long_strings = _LONG_STRING.sub(lambda found: "x" * len(found[0]), lines)
    return [match.span() for match in re.finditer(section, without_long_strings)]


def _change(data: Any, keys: Keys, value: object) -> None:
    """Set a value in plain data or, for None, delete it."""
    for key, following in pairwise(keys):
        if isinstance(key, str) and key not in data:
            data[key] = [] if isinstance(following, int) else {}
        data = data[key]
    if value is None:
        del data[keys[-1]]
    elif isinstance(data, list) and keys[-1] == len(data):
        data.append(value)
    else:
        data[keys[-1]] = value


def _empty_out(table: Any) -> None:
    """tomlkit counts the comments above the next table as part of this one, so only keys and header may go."""
    for key in list(table):
        if isinstance(table[key], Table) and table[key].as_string() and not table.value.item(key).is_super_table():
            _empty_out(table[key])
        else:
            del table[key]
    table.comment(_REMOVAL_MARK)


class TomlDocument(Document):
    def __init__(self, path: Path, content: bytes) -> None:
        read_toml(path)  # It refuses a file that is past the limits.
        super().__init__(path, content)

    def parse(self) -> Any:
        try:
            return tomllib.loads(self.text)
        except ValueError as error:
            raise unreadable(self.path, f"broken TOML: {error}") from None

    def _lines(self) -> str:
        """The text, with a line break after its last line too."""
        if self.text and not self.text.endswith("\n"):
            return self.text + "\n"
        return self.text

    def _tree(self) -> Any:
        try:
            return tomlkit.parse(self._lines())
        except TOMLKitError as error:
            raise unreadable(self.path, f"its TOML cannot be edited: {error}") from None

    def _accept(self, lines: str, keys: Keys, value: object) -> bool:
        """Take the new text if it differs in this one value and nothing else. None is for no value."""
        expected = self.parse()
        _change(expected, keys, value)
        with suppress(tomllib.TOMLDecodeError):
            if _without_empty_tables(tomllib.loads(lines)) == _without_empty_tables(expected):
                self.load(lines if self._lines() == self.text else lines.removesuffix("\n"))
                return True
        return False

    def _require(self, lines: str, keys: Keys, value: object) -> None:
        if not self._accept(lines, keys, value):
            remedy = f"Write {dotted(keys[:1])} as plain [tables], one after the other"
            raise unreadable(self.path, f"{dotted(keys)} cannot be changed without changing more", remedy)

    def _change_item(self, keys: Keys, value: object) -> bool:
        """Change something in a list that is written as [[tables]], by writing that one table anew.

        tomlkit would move the comments around such a table. False if the keys lead into no such list, or into a table
        that has comments of the user's.
        """
        depth, number = next(((at, key) for at, key in enumerate(keys) if isinstance(key, int)), (0, 0))
        if not depth:
            return False
        lines = self._lines()
        sections = _item_sections(lines, keys[:depth])
        if number < len(sections):
            start, end = sections[number]
        elif sections:
            start = end = sections[-1][1]
        else:
            start = end = len(lines)
        data = self.parse()
        _change(data, keys, value)
        is_deleted = value is None and len(keys) == depth + 1
        if not is_deleted and re.search(r"(?m)(?:^|\s)#", lines[start:end]):
            return False
        new = "" if is_deleted else _section(f"[[{dotted(keys[:depth])}]]", _item(data, keys[: depth + 1]))
        return self._accept(lines[:start] + new + lines[end:], keys, value)

    def put(self, keys: Keys, value: object) -> None:
        if self._change_item(keys, value):
            return
        lines = self._lines()
        if self.get(keys) is None and len(keys) == 1:
            at = match.end() if (match := _HEADING_COMMENTS.match(lines)) else 0
            self._require(lines[:at] + tomlkit.dumps({str(keys[0]): value}) + lines[at:], keys, value)
            return
        if self.get(keys) is None and isinstance(value, dict):
            with_table = lines + _section(f"[{dotted(keys)}]", value)
            if self._accept(with_table, keys, value):
                return
        tree = self._tree()  # The value is there already, or belongs in an inline table or list.
        with suppress(ValueError, TOMLKitError):  # Then the text is as it was, and is not accepted.
            _change(tree, keys, _inline(value))
        self._require(tree.as_string(), keys, value)

    def delete(self, keys: Keys) -> None:
        if self._change_item(keys, None):
            return
        tree = self._tree()
        if isinstance(item := _item(tree, keys), Table):
            _empty_out(item)
            without_headers = re.sub(rf"(?m)(?:^\r?\n)?^.*# {_REMOVAL_MARK}\r?\n", "", tree.as_string())
            if self._accept(without_headers, keys, None):
                return
            tree = self._tree()
        with suppress(ValueError, TOMLKitError):
            _change(tree, keys, None)
        self._require(tree.as_string(), keys, None)

    def spelling(self, keys: Keys) -> str:
        return str(_item(self._tree(), keys).as_string()) if keys else self.text

    def respell(self, keys: Keys, spelling: str) -> None:
        tree = self._tree()
        _item(tree, keys[:-1])[keys[-1]] = value = tomlkit.value(spelling)
        self._require(tree.as_string(), keys, value.unwrap())

    def is_bare(self, keys: Keys) -> bool:
        """A table that held only our keys has gone with them, so any empty table is the user's."""
        return self.get(keys) == [] if keys else not self.text.strip()


def _without_empty_tables(value: object) -> object:
    if value == []:  # A list of [[tables]] goes with its last one.
        return {}
    if not isinstance(value, dict):
        return repr(value)  # So that nan equals itself.
    return {key: kept for key, each in value.items() if (kept := _without_empty_tables(each)) != {}}
