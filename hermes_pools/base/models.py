"""The base classes of everything that is stored or typed. Each stored format has its own version.

To change a format, write a function that is named for the change, append it to the model's `migrations`, and raise
the model's `version` by one. A file is migrated in memory when it is read, and on disk when it is next written.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, ValidationInfo, model_validator

from .files import MAX_BYTES, MAX_ENTRIES
from .strings import excerpt


class Model(BaseModel):
    """Immutable, and keeps unknown keys, which may be a later release's or the user's."""

    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)
    max_bytes: ClassVar[int] = MAX_BYTES  # The largest file that may hold this model.

    def with_changes(self, **changes: object) -> Self:
        """A copy with some fields changed."""
        return self.model_copy(update=changes)

    def changed_like(self, before: "Model", after: "Model") -> Self:
        """A copy with the change that turns `before` into `after`. Keys that this change left alone stay."""
        old, new = dict(before), dict(after)
        kept = {key: value for key, value in self if key in new or key not in old}
        changed = {key: value for key, value in new.items() if key not in old or old[key] != value}
        return self.model_validate(kept | changed)


def plain_key(key: object) -> str:
    """A key as a model spells it: "Max-Chars" is max_chars."""
    return str(key).strip().lower().replace("-", "_")


class Typed(Model):
    """Something that people type: keys in any letter case, null for "not set", and short forms."""

    @classmethod
    def long_form(cls, data: object) -> object:
        """Spell out a short form, such as a bare string for an entry."""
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
            field = plain_key(key)
            if field not in known:
                tidy[str(key)] = value
            elif field in tidy:
                raise ValueError(f'"{field}" is given twice')
            elif value is not None:
                tidy[field] = value
        return tidy


@cache
def _field_names(model: type[Model]) -> frozenset[str]:
    return frozenset(model.model_fields)


def _not_too_many(entries: object) -> object:
    if isinstance(entries, list) and len(entries) > MAX_ENTRIES:
        raise ValueError(f"there are more than the limit of {MAX_ENTRIES:,}")
    return entries


NOT_TOO_MANY = BeforeValidator(_not_too_many)  # For a list of entries, each of which takes time and memory to check.


def fault(error: ValidationError) -> str:
    """The first problem and its place, without the value, which may be a secret."""
    first = error.errors(include_url=False, include_input=False)[0]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
    message = "expected keys and values" if first["type"] == "model_type" else first["msg"]
    message = message.removeprefix("Value error, ")
    return f"{excerpt(place.lstrip('.'))}: {message}" if place else message


RawDocument = dict[str, Any]
Migration = Callable[[RawDocument], RawDocument]
FROM_A_FILE = "from a file"  # The validation context in which migrations run.


class NewerFormat(Exception):
    """A later release wrote this file. The argument is its version."""


class Versioned(Model):
    """A stored format. The first migration turns version 1 into 2, the second 2 into 3, and so on."""

    migrations: ClassVar[tuple[Migration, ...]] = ()

    version: int = 1

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, data: object, info: ValidationInfo) -> object:
        if info.context != FROM_A_FILE or not isinstance(data, dict):
            return data
        stated, current = str(data.get("version", 1)), len(cls.migrations) + 1
        if not re.fullmatch(r"[1-9][0-9]{0,8}(\.[0-9]+)?", stated):
            raise ValueError(f"version: expected a number such as {current}")
        if float(stated) > current:
            raise NewerFormat(stated)
        for migration in cls.migrations[int(float(stated)) - 1 :]:
            try:
                data = migration(data)
            except (AttributeError, KeyError, TypeError):
                raise ValueError(f"it is not in the format of version {stated}") from None
        return {**data, "version": current}
