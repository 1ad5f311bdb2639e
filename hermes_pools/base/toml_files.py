"""Reading TOML files."""

import re
import tomllib
from pathlib import Path

from .files import read_text, too_deep, unreadable
from .strings import unix_lines

_MOST_KEY_PARTS = 32
_COMMENT_OR_STRING = re.compile(
    r"#.*"
    r"|'''(?s:.*?)(?:'{3,5}|\Z)"
    r'|"""(?:[^\\]|\\(?s:.))*?(?:"{3,5}|\Z)'
    r"|'[^'\n]*'?"
    r'|"(?:[^"\\\n]|\\.)*+"?'
)
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{_MOST_KEY_PARTS}}}")


def read_toml(path: Path) -> object:
    """A missing file reads as an empty table."""
    text = unix_lines(read_text(path) or "")
    # The parser's time and memory grow with the square of a dotted key's length, so it must not see a long one.
    if _LONG_KEY.search(_COMMENT_OR_STRING.sub("text", text)):
        raise unreadable(path, f"it has a key with more parts than the limit of {_MOST_KEY_PARTS}")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise too_deep(path) from None
    except ValueError as error:
        hint = "A Windows path needs single quotes or forward slashes. " if ":\\" in text else ""
        raise unreadable(path, f"broken TOML: {error}", f"{hint}Mend it in an editor") from None
