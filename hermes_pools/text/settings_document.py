"""An agent's settings file, read as data and edited as text, so that everything else in it stays as it is."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from ..base.errors import Unreadable
from ..base.files import decode, unreadable

Keys = tuple[str | int, ...]  # The way to a value. A number is a position in a list.
_BOM = "\ufeff"


def dotted(keys: Keys) -> str:
    return ".".join(key for key in keys if isinstance(key, str))


class Document(ABC):
    def __init__(self, path: Path, content: bytes) -> None:
        if not json.detect_encoding(content).startswith("utf-8"):
            raise unreadable(path, "it is not in UTF-8, which the agent expects", "Save it as UTF-8")
        text = decode(content, path, keep_bom=True)
        self.path = path
        self._bom = _BOM if text.startswith(_BOM) else ""
        # A file with mixed line ends is edited as it is, so that each line keeps its own.
        self._newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
        self.load(text.removeprefix(_BOM).replace(self._newline, "\n"))

    def load(self, text: str) -> None:
        self.text = text
        self.data = self.parse()

    def content(self) -> bytes:
        return (self._bom + self.text.replace("\n", self._newline)).encode()

    def unexpected(self, keys: Keys, expected: str) -> Unreadable:
        return unreadable(self.path, f"{dotted(keys) or 'the whole of it'} should be {expected}")

    def get(self, keys: Keys) -> Any:
        """None if there is no such value. A null on the way counts as none."""
        value = self.data
        for depth, key in enumerate(keys):
            if value is None:
                return None
            if isinstance(key, int):
                value = value[key] if key < len(value) else None
            elif not isinstance(value, dict):
                raise self.unexpected(keys[:depth], "keys and values")
            elif key not in value:
                return None
            else:
                value = value[key]
        return value

    def items(self, keys: Keys) -> list[Any]:
        found = self.get(keys)
        if found is not None and not isinstance(found, list):
            raise self.unexpected(keys, "a list")
        return found or []

    @abstractmethod
    def parse(self) -> Any: ...

    @abstractmethod
    def put(self, keys: Keys, value: object) -> None:
        """Set a value, and make whatever is missing on the way. The position after a list's end appends to it."""

    @abstractmethod
    def delete(self, keys: Keys) -> None: ...

    @abstractmethod
    def spelling(self, keys: Keys) -> str:
        """A value as the file writes it."""

    @abstractmethod
    def respell(self, keys: Keys, spelling: str) -> None: ...

    @abstractmethod
    def is_bare(self, keys: Keys) -> bool:
        """Whether this list or table is there and holds nothing, not even a comment, or is null."""
