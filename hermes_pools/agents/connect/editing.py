"""Changing an agent's settings files, all or none, and noting what it takes to change them back."""

import json
import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from ...base.errors import PoolsError
from ...base.files import read_bytes, remove, write_bytes
from ...base.paths import short_path
from ...text.settings_document import Document, Keys, dotted


class Editor:
    """Changes one settings file, and notes each change for the user and for `connect --remove`."""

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
            is_empty_file = depth == 0 and not self.document.data
            if is_empty_file or self.document.is_bare(keys[:depth]):
                self.remember(keys[:depth])
        self.document.put(keys, value)
        place = f"to {dotted(keys)}:" if isinstance(keys[-1], int) else f"{dotted(keys)} ="
        self.changes.append(f"{verb} {place} {json.dumps(value, ensure_ascii=False)}")

    def remember(self, keys: Keys) -> None:
        self.originals[dotted(keys)] = self.document.spelling(keys)

    def put_back(self, keys: Keys) -> None:
        """Restore the value that the user had here, or remove ours if they had none."""
        if original := self.originals.get(dotted(keys)):
            if original != self.document.spelling(keys):
                self.document.respell(keys, original)
                self.changes.append(f"put back {dotted(keys)} = {original}")
        else:
            self.remove(keys)

    def remove(self, keys: Keys, what: str = "") -> None:
        """Delete a value. The lists and tables that this leaves empty go too, unless the user had them."""
        self.document.delete(keys)
        self.changes.append(f"removed {what} from {dotted(keys[:2])}" if what else f"removed {dotted(keys)}")
        while (keys := keys[:-1]) and self.document.is_bare(keys):
            if original := self.originals.get(dotted(keys)):
                self.document.respell(keys, original)
                return
            self.document.delete(keys)
        original = self.originals.get("")
        if original is not None and not self.document.data and _comments(original) == _comments(self.document.text):
            self.document.load(original)


def _comments(text: str) -> str:
    """What a file without settings holds besides its braces."""
    return "".join(text.replace("{", "").replace("}", "").split())


MAX_SETTINGS_BYTES = 64 * 1024 * 1024  # Claude Code keeps its state beside its servers, and that grows large.


class ChangedMeanwhile(PoolsError):
    """Another program wrote the file after we had read it."""


class Rewrite(NamedTuple):
    """One file's content before and after a change."""

    path: Path
    before: bytes | None  # None is no file.
    after: bytes | None
    changes: Sequence[str] = ()
    notes: Sequence[str] = ()


def read_settings(path: Path) -> bytes | None:
    return read_bytes(path, MAX_SETTINGS_BYTES)


def _replace(path: Path, before: bytes | None, after: bytes | None) -> None:
    if read_settings(path) != before:
        raise ChangedMeanwhile(f"Another program keeps changing {short_path(path)}. End it, then try again.")
    if after is None:
        remove(path.resolve())
    else:
        write_bytes(path, after)


def _take_back(rewrite: Rewrite) -> None:
    with suppress(PoolsError):  # The first failure is the one to report.
        _replace(rewrite.path, rewrite.after, rewrite.before)


def rewrite_all(rewrites: Sequence[Rewrite]) -> None:
    """Change all of the files or none."""
    needed = [each for each in rewrites if each.before != each.after]
    for each in needed:
        if each.before is not None and not os.access(each.path, os.W_OK):
            raise PoolsError(f"{short_path(each.path)} is read-only. Make it writable, then try again.")
    with ExitStack() as on_failure:
        for each in needed:
            _replace(each.path, each.before, each.after)
            on_failure.callback(_take_back, each)
        on_failure.pop_all()
