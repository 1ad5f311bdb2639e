"""Each stored format has its own version, and the steps that bring an older file up to it.

To change a format, write a function that is named for the change, append it to the model's `migrations`, and raise
the model's `version` by one. A file is migrated in memory when it is read, and on disk when it is next written.
"""

import re
from collections.abc import Callable
from typing import Any, ClassVar

from pydantic import ValidationInfo, model_validator

from .models import Model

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
