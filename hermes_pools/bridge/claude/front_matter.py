"""The type in a note's front matter. A model writes that, and often not as valid YAML, so no parser reads it."""

import re

_BETWEEN_MARKS = re.compile(r"\s*---[ \t]*\n(.*?)\n---", re.DOTALL)
_KEY = r"""[ \t]*+["']?type["']?[ \t]*:[ \t]*["']?"""
_TYPE = re.compile(rf"(?im)(?:^|^metadata:[^\n]*?[{{,]){_KEY}(\w+)")
_MAY_BE_USER = re.compile(rf"(?i)[{{,]{_KEY}user\b")


def types_of(note: str) -> set[str]:
    """What it gives as `type` or `metadata.type`. `user` counts under any key, since that keeps a note personal."""
    front_matter = found[1] if (found := _BETWEEN_MARKS.match(note)) else ""
    types = {kind.lower() for kind in _TYPE.findall(front_matter)}
    return types | {"user"} if _MAY_BE_USER.search(front_matter) else types
