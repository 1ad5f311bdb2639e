"""Editing TOML in place: values at the top, and tables."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...base.errors import missing_library
from ...base.files import unreadable
from ...base.toml_files import read_toml
from .document import Document, Keys, dotted

try:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError
    from tomlkit.items import Table
except ImportError:
    raise missing_library("tomlkit") from None

_HEADING_COMMENTS = re.compile(r"(?:#.*\n)+\r?\n|#:schema.*\n|")
_GOES = "hermes-pools removes this header"


def _item(tree: Any, keys: Keys) -> Any:
    for key in keys:
        tree = tree[key]
    return tree


def _inline(value: object) -> object:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(each) for key, each in value.items()})
    return table


def _empty_out(table: Any) -> None:
    """The comments above the next table count as this one's, so only its keys and its header may go."""
    for key in list(table):
        if isinstance(table[key], Table) and table[key].as_string() and not table.value.item(key).is_super_table():
            _empty_out(table[key])
        else:
            del table[key]
    table.comment(_GOES)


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
        return self.text if self.text.endswith("\n") or not self.text else self.text + "\n"

    def _tree(self) -> Any:
        try:
            return tomlkit.parse(self._lines())
        except TOMLKitError as error:
            raise unreadable(self.path, f"its TOML cannot be edited: {error}") from None

    def _accept(self, lines: str, keys: Keys, value: object) -> bool:
        """Take the new text if it differs in this one value and nothing else. None is for no value."""
        expected = self.parse()
        table = expected
        for key in keys[:-1]:
            table = table.setdefault(key, {})
        if value is None:
            del table[keys[-1]]
        else:
            table[keys[-1]] = value
        with suppress(tomllib.TOMLDecodeError):
            if _without_empty_tables(tomllib.loads(lines)) == _without_empty_tables(expected):
                self.load(lines if self._lines() == self.text else lines.removesuffix("\n"))
                return True
        return False

    def _require(self, lines: str, keys: Keys, value: object) -> None:
        if not self._accept(lines, keys, value):
            remedy = f"Write {dotted(keys[:1])} as plain [tables], one after the other"
            raise unreadable(self.path, f"{dotted(keys)} cannot be changed without changing more", remedy)

    def put(self, keys: Keys, value: object) -> None:
        lines = self._lines()
        if self.get(keys) is None and len(keys) == 1:
            at = match.end() if (match := _HEADING_COMMENTS.match(lines)) else 0
            self._require(lines[:at] + tomlkit.dumps({str(keys[0]): value}) + lines[at:], keys, value)
            return
        if self.get(keys) is None and isinstance(value, dict):
            body = tomlkit.dumps({key: _inline(each) for key, each in value.items()})
            if self._accept(f"{lines}\n[{dotted(keys)}]\n{body}", keys, value):
                return
        tree = self._tree()  # The value is there already, or belongs in an inline table.
        _item(tree, keys[:-1])[keys[-1]] = _inline(value)
        self._require(tree.as_string(), keys, value)

    def delete(self, keys: Keys) -> None:
        tree = self._tree()
        if isinstance(item := _item(tree, keys), Table):
            _empty_out(item)
            if self._accept(re.sub(rf"(?m)(?:^\n)?^.*# {_GOES}\r?\n", "", tree.as_string()), keys, None):
                return
            tree = self._tree()
        del _item(tree, keys[:-1])[keys[-1]]
        self._require(tree.as_string(), keys, None)

    def spelling(self, keys: Keys) -> str:
        return str(_item(self._tree(), keys).as_string()) if keys else self.text

    def respell(self, keys: Keys, spelling: str) -> None:
        tree = self._tree()
        _item(tree, keys[:-1])[keys[-1]] = value = tomlkit.value(spelling)
        self._require(tree.as_string(), keys, value.unwrap())

    def is_bare(self, keys: Keys) -> bool:
        """A table that only held ours has gone with it, so one that is left empty is the user's."""
        return not keys and not self.text.strip()


def _without_empty_tables(value: object) -> object:
    if not isinstance(value, dict):
        return repr(value)  # So that nan equals itself.
    return {key: kept for key, each in value.items() if (kept := _without_empty_tables(each)) != {}}
