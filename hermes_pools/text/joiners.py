"""Telling the zero-width joiners that spelling needs from those that could hide something."""

import re
import unicodedata

_JOINER = re.compile("[\u200c\u200d]")
_JOINING_SCRIPTS = (
    "ARABIC SYRIAC NKO MONGOLIAN DEVANAGARI BENGALI GURMUKHI GUJARATI ORIYA TAMIL TELUGU KANNADA MALAYALAM SINHALA "
    "MYANMAR KHMER"
).split()


def _script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0]


def _is_emoji(character: str) -> bool:
    """Also a skin tone, an arrow, and the selector that turns a sign into an emoji."""
    return character == "\ufe0f" or (character >= "\u2190" and unicodedata.category(character) in ("So", "Sk", "Sm"))


def without_needed_joiners(text: str) -> str:
    """Drop each single joiner that stands in a word of a script that uses them, or between two emoji."""

    def kept(joiner: re.Match[str]) -> str:
        at = joiner.start()
        before, after = text[at - 1] if at else " ", text[at + 1 : at + 2] or " "
        in_a_word = _script(before) in _JOINING_SCRIPTS and not _JOINER.match(after)
        in_an_emoji = joiner[0] == "\u200d" and _is_emoji(before) and _is_emoji(after)
        return "" if in_a_word or in_an_emoji else joiner[0]

    return _JOINER.sub(kept, text)
