"""Compile a pattern when it is first used, so that a text pays only for the checks that it needs."""

import re
from functools import cache


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
