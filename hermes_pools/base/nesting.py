"""The limits on how deep and how long parsed JSON, YAML and TOML may be."""

from collections.abc import Callable
from pathlib import Path

from .errors import Unreadable
from .files import unreadable

MAX_DEPTH = 32
MAX_ITEMS = 20_000


def too_deep(where: str | Path) -> Unreadable:
    return unreadable(where, f"it nests deeper than the limit of {MAX_DEPTH} levels")


def parse_within_limits(parse: Callable[[], object], where: str | Path, *, depth: int = MAX_DEPTH) -> object:
    """Run a parser, and refuse a result that is too deep or has too long a list."""
    try:
        data = parse()
    except RecursionError:
        raise too_deep(where) from None
    level = [data]
    for _ in range(depth + 1):
        # By identity, since YAML's aliases can repeat one list a billion times.
        containers = {id(item): item for item in level if isinstance(item, dict | list)}.values()
        if not containers:
            return data
        if max(map(len, containers)) > MAX_ITEMS:
            raise unreadable(where, f"it has a list longer than the limit of {MAX_ITEMS:,} items")
        level = [child for each in containers for child in (each.values() if isinstance(each, dict) else each)]
    raise too_deep(where)
