"""Reading TOML files."""

import re
import tomllib
from pathlib import Path

from .files import MAX_DEPTH, parse_within_limits, read_text, too_deep, unreadable
from .strings import unix_lines

_COMMENTS_AND_STRINGS = re.compile(r"""#.*|'[^'\n]*'?|"(?:[^"\\\n]|\\.)*+"?""")


def read_toml(path: Path) -> object:
    """A missing file reads as an empty table."""
    text = unix_lines(read_text(path) or "")
    # The parser's time and memory grow with the square of a dotted key's length, so it must not see a long one.
    if any(line.count(".") > MAX_DEPTH for line in _COMMENTS_AND_STRINGS.sub("", text).splitlines()):
        raise too_deep(path)
    try:
        return parse_within_limits(lambda: tomllib.loads(text), path)
    except ValueError as error:
        hint = "A Windows path needs single quotes or forward slashes. " if ":\\" in text else ""
        raise unreadable(path, f"broken TOML: {error}", f"{hint}Mend it in an editor") from None
