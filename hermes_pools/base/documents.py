"""JSON files read into models, with the place of any fault."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError
from pydantic_core import from_json

from .errors import Refused, Unreadable
from .files import (
    broken_json,
    file_names,
    newer_format,
    read_text,
    remove,
    too_deep,
    unreadable,
    write_bytes,
)
from .models import FROM_A_FILE, Model, NewerFormat, fault
from .paths import short_path
from .strings import digest, excerpt

M = TypeVar("M", bound=Model)


def _unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f'the key "{excerpt(key)}" is given twice')
            seen.add(key)
    return mapping


def parse_json(text: str, where: str | Path) -> object:
    """An empty file reads as an empty object."""
    if not text.strip():
        return {}
    try:
        data = json.loads(text, object_pairs_hook=_unique_keys)
        from_json(text)  # What pydantic cannot read, it could not store either: half a character, or 200 levels.
    except RecursionError:
        raise too_deep(where) from None
    except json.JSONDecodeError as error:
        if conflict := re.search(r"^(<{7}|>{7})", text, re.MULTILINE):
            line = text.count("\n", 0, conflict.start()) + 1
            raise unreadable(where, f"line {line} is a conflict marker", "Resolve the conflict") from None
        raise broken_json(where, error) from None
    except ValueError as error:
        raise unreadable(where, str(error)) from None
    return data


def to_model(data: object, model: type[M], where: str | Path) -> M:
    """Check what a file holds, and bring it up to today's format."""
    try:
        return model.model_validate(data, context=FROM_A_FILE)
    except NewerFormat as error:
        raise newer_format(where, error) from None
    except ValidationError as error:
        raise unreadable(where, fault(error)) from None


def read_json(path: Path) -> object:
    """A missing file reads as an empty object."""
    return parse_json(read_text(path) or "", path)


def load(path: Path, model: type[M]) -> M | None:
    text = read_text(path, model.max_bytes)
    if text is None:
        return None
    return to_model(parse_json(text, path), model, path)


def within_limit(data: bytes, where: str | Path, limit: int) -> bytes:
    """Refuse to write a file that would be too large to read again."""
    if len(data) > limit:
        raise Refused(
            f"{short_path(where)} would be over {limit >> 20} MiB with every entry's id and dates, "
            "so nothing was changed. "
            "Shorten the pool's file in an editor, for example by moving entries to another pool's file."
        )
    return data


def dump(document: Model, where: str | Path) -> bytes:
    return within_limit(document.model_dump_json(indent=2).encode() + b"\n", where, document.max_bytes)


def save(path: Path, document: Model, *, durable: bool = True) -> None:
    write_bytes(path, dump(document, path), durable=durable)


class Records(Generic[M]):
    """One small file for each key, so that finding a record costs the same however many there are."""

    def __init__(self, folder: Path, model: type[M]) -> None:
        self.folder = folder
        self.model = model

    def path(self, key: str) -> Path:
        return self.folder / f"{digest(key)}.json"

    def get(self, key: str) -> M | None:
        return load(self.path(key), self.model)

    def put(self, key: str, record: M, *, durable: bool = True) -> None:
        save(self.path(key), record, durable=durable)

    def delete(self, key: str) -> None:
        remove(self.path(key))

    def items(self, skipped: list[Unreadable] | None = None) -> Iterator[tuple[Path, M]]:
        """Each record with its file. Given `skipped`, the error of one that cannot be read goes there."""
        for name in file_names(self.folder, ".json"):
            try:
                record = load(self.folder / name, self.model)
            except Unreadable as error:
                if skipped is None:
                    raise
                skipped.append(error)
                continue
            if record:
                yield self.folder / name, record

    def remove_empty(self) -> None:
        """A power cut may leave a record empty that was not written durably."""
        for name in file_names(self.folder, ".json"):
            with suppress(FileNotFoundError):
                if not (self.folder / name).stat().st_size:
                    remove(self.folder / name)

    def rewrite(self, revise: Callable[[M], M], skipped: list[Unreadable]) -> None:
        for path, record in self.items(skipped):
            if (revised := revise(record)) != record:
                save(path, revised)
