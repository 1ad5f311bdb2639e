"""Changing one settings file, and noting what it takes to change it back."""

import json

from .document import Document, Keys, dotted


class Editor:
    def __init__(self, document: Document, originals: dict[str, str], *, was_connected: bool) -> None:
        self.document = document
        self.was_connected = was_connected  # If not, whatever the file holds is the user's.
        self.originals = dict(originals)  # What the user had, as the file spelled it, by the place's name.
        self.changes: list[str] = []
        self.notes: list[str] = []  # What the user should know beyond the changes.

    def put(self, keys: Keys, value: object) -> None:
        old = self.document.get(keys)
        if old != value:
            self._write(keys, value, "added" if old is None else "changed")

    def append(self, keys: Keys, value: object) -> None:
        self._write((*keys, len(self.document.items(keys))), value, "added")

    def _write(self, keys: Keys, value: object, verb: str) -> None:
        for depth in range(len(keys)):
            if self.document.is_bare(keys[:depth]) or not (depth or self.document.data):
                self.remember(keys[:depth])
        self.document.put(keys, value)
        place = f"to {dotted(keys)}:" if isinstance(keys[-1], int) else f"{dotted(keys)} ="
        self.changes.append(f"{verb} {place} {json.dumps(value, ensure_ascii=False)}")

    def remember(self, keys: Keys) -> None:
        self.originals[dotted(keys)] = self.document.spelling(keys)

    def put_back(self, keys: Keys) -> None:
        """The value that the user had here, or none."""
        if original := self.originals.get(dotted(keys)):
            if original != self.document.spelling(keys):
                self.document.respell(keys, original)
                self.changes.append(f"put back {dotted(keys)} = {original}")
        else:
            self.remove(keys)

    def remove(self, keys: Keys, what: str = "") -> None:
        """The lists and tables that this leaves empty go too, unless the user had them."""
        self.document.delete(keys)
        self.changes.append(f"removed {what} from {dotted(keys[:2])}" if what else f"removed {dotted(keys)}")
        while (keys := keys[:-1]) and self.document.is_bare(keys):
            if original := self.originals.get(dotted(keys)):
                self.document.respell(keys, original)
                return
            self.document.delete(keys)
        original = self.originals.get("")
        if original is not None and not self.document.data and _remarks(original) == _remarks(self.document.text):
            self.document.load(original)


def _remarks(text: str) -> str:
    """What a file without settings holds besides its braces."""
    return "".join(text.replace("{", "").replace("}", "").split())
