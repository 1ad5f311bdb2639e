"""JSON files read into models, with the place of any fault."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from .errors import Refused
from .files import MAX_BYTES, file_names, read_text, remove, unreadable, write_bytes
from .paths import short_path
from .text import digest, excerpt

VERSION = 1
MAX_DEPTH = 32
MAX_ITEMS = 20_000
TOO_DEEP = f"it nests deeper than the limit of {MAX_DEPTH} levels"


class Model(BaseModel):
    """Keeps unknown keys, which may be a later release's or the user's."""

    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Record(Model):
    """A file that only this program writes."""

    version: int = VERSION


class Typed(Model):
    """Something that people type: keys in any letter case, null for "not set", and short forms."""

    @classmethod
    def long_form(cls, data: object) -> object:
        return data

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, data: object) -> object:
        data = cls.long_form(data)
        known = _field_names(cls)
        if not isinstance(data, dict) or (known.issuperset(data) and None not in data.values()):
            return data
        tidy: dict[str, object] = {}
        for key, value in data.items():
            folded = str(key).strip().lower().replace("-", "_")
            if folded not in known:
                tidy[str(key)] = value
            elif folded in tidy:
                raise ValueError(f'"{folded}" is given twice')
            elif value is not None:
                tidy[folded] = value
        return tidy


M = TypeVar("M", bound=Model)


@cache
def _field_names(model: type[Model]) -> frozenset[str]:
    return frozenset(model.model_fields)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f'the key "{excerpt(key)}" is given twice')
            seen.add(key)
    return mapping


def check_shape(data: object) -> None:
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        groups = [item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)]
        if not groups:
            return
        if max(map(len, groups)) > MAX_ITEMS:
            raise ValueError(f"it has a list longer than the limit of {MAX_ITEMS:,} items")
        level = [child for group in groups for child in group if type(child) is not str]
    raise ValueError(TOO_DEEP)


def parse_json(text: str, where: str | Path) -> Any:
    """An empty file reads as an empty object."""
    if not text.strip():
        return {}
    try:
        data = json.loads(text, object_pairs_hook=_unique_keys)
        check_shape(data)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(data, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        if conflict := re.search(r"^(<{7}|>{7})", text, re.MULTILINE):
            line = text.count("\n", 0, conflict.start()) + 1
            raise unreadable(where, f"line {line} is a conflict marker", "Resolve the conflict") from None
        place = f"line {error.lineno}, column {error.colno}"
        raise unreadable(where, f"broken JSON at {place} ({error.msg})") from None
    except RecursionError:
        raise unreadable(where, TOO_DEEP) from None
    except UnicodeEncodeError:
        raise unreadable(where, "a \\u escape stands for half a character") from None
    except ValueError as error:
        raise unreadable(where, str(error)) from None
    return data


def fault(error: ValidationError) -> str:
    first = error.errors(include_url=False, include_input=False)[0]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
    message = "expected keys and values" if first["type"] == "model_type" else first["msg"]
    message = message.removeprefix("Value error, ")
    return f"{excerpt(place.lstrip('.'))}: {message}" if place else message


def to_model(data: object, model: type[M], where: str | Path) -> M:
    if isinstance(data, dict) and "version" in _field_names(model):
        version = next((str(value) for key, value in data.items() if key.lower() == "version"), "")
        if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", version) and float(version) > VERSION:
            raise unreadable(where, f"it has the newer format version {version}", "Upgrade hermes-pools")
        if data.get("version") == str(VERSION):
            data = {**data, "version": VERSION}
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise unreadable(where, fault(error)) from None


def load(path: Path, model: type[M]) -> M | None:
    text = read_text(path)
    return None if text is None else to_model(parse_json(text, path), model, path)


def within_limit(data: bytes, where: str | Path) -> bytes:
    """Never write what could not be read again."""
    if len(data) > MAX_BYTES:
        raise Refused(f"{short_path(where)} would grow past {MAX_BYTES >> 20} MiB. Remove entries first.")
    return data


def dump(document: Model, where: str | Path) -> bytes:
    return within_limit(document.model_dump_json(indent=2).encode() + b"\n", where)


def save(path: Path, document: Model) -> None:
    write_bytes(path, dump(document, path))


class Records(Generic[M]):
    """One small file for each key, so that finding a record costs the same however many there are."""

    def __init__(self, folder: Path, model: type[M]) -> None:
        self.folder = folder
        self.model = model

    def path(self, key: str) -> Path:
        return self.folder / f"{digest(key)}.json"

    def get(self, key: str) -> M | None:
        return load(self.path(key), self.model)

    def put(self, key: str, record: M) -> None:
        save(self.path(key), record)

    def delete(self, key: str) -> None:
        remove(self.path(key))

    def items(self) -> Iterator[tuple[Path, M]]:
        for name in file_names(self.folder, ".json"):
            if record := load(self.folder / name, self.model):
                yield self.folder / name, record

    def rewrite(self, revise: Callable[[M], M]) -> None:
        for path, record in self.items():
            if (revised := revise(record)) != record:
                save(path, revised)
