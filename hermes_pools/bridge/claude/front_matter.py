"""The front matter of an agent's note. A model writes it, and often not as valid YAML, so no parser reads it."""

import re

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:[ \t]*\n|#.*\n)*+[\w\"'-]+[ \t]*:(?:.*\n)+?)---[ \t]*(?:\n|$)")
_TYPE = re.compile(r"""(?im)(?:^|^metadata:[^\n]*?[{,])[ \t]*+["']?type["']?[ \t]*:[ \t]*["']?(\w+)""")


def split_front_matter(text: str) -> tuple[str, str]:
    """The lines between the two marks, which may be none, and the rest of the note."""
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def types_in(front_matter: str) -> set[str]:
    """What it gives as `type` or `metadata.type`."""
    return {kind.lower() for kind in _TYPE.findall(front_matter)}
