"""The settings with which a user, a project or an administrator turns our hooks or our server off in an agent."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from ...base.errors import PoolsError
from ...base.paths import short_path
from .document import Document, Keys, dotted
from .rewriting import read_settings

HOOKS, TOOLS = "our hooks", "our tools"


class Switch(NamedTuple):
    keys: Keys
    is_off: Callable[[Any], bool]  # Asked about the value, if the file has one.
    turns_off: str
    why: str = ""  # Where that is not what the setting is for.


def is_true(value: object) -> bool:
    return value is True


def is_false(value: object) -> bool:
    return value is False


def lists(*names: str) -> Callable[[Any], bool]:
    """A test of whether a list has one of the names, or a pattern for one."""

    def has_one(value: object) -> bool:
        patterns = value if isinstance(value, list) else []
        return any(fnmatchcase(name, str(pattern)) for pattern in patterns for name in names)

    return has_one


def switched_off(
    paths: Iterable[Path], read: Callable[[Path, bytes], Document], switches: Iterable[Switch]
) -> Iterator[str]:
    """A sentence for each switch that is off in one of the files. What cannot be read is passed over."""
    documents = []
    for path in dict.fromkeys(paths):
        with suppress(PoolsError):
            documents += [read(path, content)] if (content := read_settings(path)) else []
    for switch in switches:
        for document in documents:
            with suppress(PoolsError):
                if (value := document.get(switch.keys)) is not None and switch.is_off(value):
                    setting = f"{dotted(switch.keys)} in {short_path(document.path)}"
                    yield f"{setting} turns {switch.turns_off} off{switch.why}"
