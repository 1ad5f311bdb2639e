"""Our one item under `instructions` in opencode's settings, which are JSON with comments.

`connect` has an editor for such files, but that needs a record to restore one. Here any machine must be able to take
the item out and get the earlier bytes back, except that an empty list of instructions goes too.
"""

import json
import re
from contextlib import suppress

from ...base.files import unreadable
from .. import layout

_KEY, _ITEM = '"instructions"', json.dumps(layout.AGENTS_PAGE)
# opencode writes the schema's address into a file that lacks it.
_NEW_FILE = f'{{\n  "$schema": "https://opencode.ai/config.json",\n  {_KEY}: [{_ITEM}]\n}}\n'
_TOKEN = re.compile(r'//[^\r\n]*|/\*.*?(?:\*/|\Z)|("(?:[^"\\]|\\.)*+"?|[\w.+-]+|[^\s\ufeff])', re.DOTALL)


def _tokens(text: str, where: str) -> list[re.Match[str]]:
    tokens = [match for match in _TOKEN.finditer(text) if match[1]]
    words = [token[0] for token in tokens]
    strict = [word for word, after in zip(words, [*words[1:], ""], strict=False) if word != "," or after not in "]}"]
    settings = None
    with suppress(ValueError, RecursionError):
        settings = json.loads(" ".join(strict))
    if not isinstance(settings, dict) or not isinstance(settings.get("instructions", []), list):
        raise unreadable(where, "it is not a JSON object whose instructions are a list")
    return tokens


def _list_at(tokens: list[re.Match[str]]) -> int | None:
    """The position of the bracket that opens the instructions."""
    depth, found = 0, None
    for at, token in enumerate(tokens):
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if depth == 1 and token[0] == _KEY and tokens[at + 1][0] == ":":
            found = at + 2
    return found


def _item_at(tokens: list[re.Match[str]]) -> int | None:
    for at in range(_list_at(tokens) or len(tokens), len(tokens)):
        if tokens[at][0] in (_ITEM, "]"):
            return at if tokens[at][0] == _ITEM else None
    return None


def has_item(text: str, where: str) -> bool:
    return _ITEM in text and _item_at(_tokens(text, where)) is not None


def with_item(text: str, where: str) -> str:
    if not text.strip():
        return _NEW_FILE
    tokens = _tokens(text, where)
    if _item_at(tokens) is not None:
        return text
    at = _list_at(tokens)
    opening, following = tokens[at or 0], tokens[(at or 0) + 1]
    indent = re.search(r"\r?\n[ \t]*\Z", text[opening.end() : following.start()])
    comma = "" if following[0] in ("]", "}") else ","
    added = (indent[0] if indent else "") + (_ITEM if at else f"{_KEY}: [{_ITEM}]") + comma
    return text[: opening.end()] + added + text[opening.end() :]


def without_item(text: str, where: str) -> str:
    """The text without our item, and without the key if it holds nothing else."""
    if text.replace("\r\n", "\n") == _NEW_FILE:
        return ""
    tokens = _tokens(text, where) if _ITEM in text else []
    first = last = _item_at(tokens)
    if first is None or last is None:
        return text
    if tokens[first - 1][0] == "[" and tokens[last + 1][0] == "]":
        first, last = first - 3, last + 1
    doomed = tokens[first : last + 1]
    if tokens[last + 1][0] == ",":
        doomed.append(tokens[last + 1])
    elif tokens[first - 1][0] == ",":
        doomed.insert(0, tokens[first - 1])
    for token in reversed(doomed):  # One by one, so that comments between them stay.
        head = text[: token.start()]
        ends_in_comment = "//" in head.rstrip().rpartition("\n")[2]
        text = (head if ends_in_comment else head.rstrip()) + text[token.end() :]
    return text
