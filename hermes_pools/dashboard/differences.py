"""Two versions of an entry, with the words marked that only one of them has."""

import re
from difflib import SequenceMatcher

from ..pools.entries import Content, Entry
from .context import Json

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[^\W\u2e80-\u9fff]+|\s+|.", re.DOTALL)
_MOST_WORDS = 2000  # Comparing takes quadratic time, so longer texts are left unmarked.

Run = tuple[str, bool]  # A piece of a text, and whether the other version lacks it.


def _marked(one: str, other: str) -> tuple[list[Run], list[Run]]:
    first, second = _WORD.findall(one), _WORD.findall(other)
    if one == other or not (one and other) or max(len(first), len(second)) > _MOST_WORDS:
        return [(one, False)], [(other, False)]
    steps = SequenceMatcher(str.isspace, first, second).get_opcodes()
    return (
        [("".join(first[start:end]), tag != "equal") for tag, start, end, _, _ in steps if start < end],
        [("".join(second[start:end]), tag != "equal") for tag, _, _, start, end in steps if start < end],
    )


def _side(content: Content | None, runs: list[Run]) -> Json | None:
    if content is None:
        return None
    audience = content.audience if isinstance(content, Entry) else None
    return {"runs": runs, "keys": content.details, "audience": audience}


def sides_json(before: Content | None, after: Content | None) -> list[Json | None]:
    old, new = _marked(before.text if before else "", after.text if after else "")
    return [_side(before, old), _side(after, new)]
