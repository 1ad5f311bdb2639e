"""A quick first test of whether a pattern may match a path. Unlike scopes.py, this imports next to nothing."""

import re
from functools import lru_cache


@lru_cache(maxsize=16_384)
def fixed_parts(pattern: str) -> list[str]:
    """The pattern's literal pieces. A path that matches has them all, if it is written with a slash at each end."""
    parts = []
    for name in pattern.split("/"):
        is_plain = name and name == name.strip() and not re.search(r"[\[\]\\]", name)
        if is_plain:
            parts += [part for part in re.split(r"[*?]", f"/{name}/") if part.strip("/")]
    return sorted(parts, key=len, reverse=True)
