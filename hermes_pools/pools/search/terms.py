"""Turning a text into the terms by which it is found. A term has no space or punctuation, so it is never syntax."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from ...base.words import is_dense, without_common_dense_words
from .sqlite import stem
from .vocabulary import EVERYDAY, GRAMMAR_CHARACTERS, NOUN, RARE, SMALL_TALK, is_stop_word, rarity, usual_form

MAX_QUERY_CHARS = 4_000
_MAX_TOKEN_CHARS = 200
_LETTER = r"[^\x00-/:-@\[-`{-\x7f]"  # `_plain` has left nothing but letters, marks and digits outside ASCII.
_TOKEN = re.compile(rf"{_LETTER}+(?:[-_./\\:@]{{1,2}}{_LETTER}+)*")
_PIECE = re.compile(rf"{_LETTER}+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_PLAIN_LETTERS = {"ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i", "æ": "ae", "œ": "oe"}


class Term(NamedTuple):
    text: str
    rarity: float


@lru_cache(maxsize=20_000)
def _plain_character(character: str) -> str:
    category = unicodedata.category(character)
    if "\u0300" <= character <= "\u036f" or category == "Cf":  # An accent, or something invisible.
        return ""
    return _PLAIN_LETTERS.get(character, character) if character.isascii() or category[0] in "LMN" else " "


@lru_cache(maxsize=20_000)
def _script(character: str) -> str:
    """Such as "CJK" or "HANGUL". It is empty for a script that puts spaces between words."""
    return re.split("[ -]", unicodedata.name(character, "CJK"))[0] if is_dense(character) else ""


def _plain(text: str) -> str:
    """The text without accents and symbols, and with a space wherever a dense script starts or ends."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", "".join(map(_plain_character, unicodedata.normalize("NFKD", text))))
    return " ".join("".join(run) for _, run in groupby(text, _script))


def _dense_terms(run: str) -> Iterator[Term]:
    """Where nothing marks the end of a word, each pair of neighbouring characters stands in for one."""
    script = _script(run[0])
    pairs = [first + second for first, second in pairwise(run)]
    if script == "CJK":
        for pair in filter(GRAMMAR_CHARACTERS.isdisjoint, pairs):
            yield Term(pair, EVERYDAY if any(without_common_dense_words(pair)) else EVERYDAY * NOUN)
        yield from (Term(each, SMALL_TALK / 2) for each in run if each not in GRAMMAR_CHARACTERS)
    elif script == "HIRAGANA":  # Mostly grammar.
        yield from (Term(pair, 0.0) for pair in pairs)
    elif script == "HANGUL":  # A word starts with its stem, and particles follow.
        yield from (Term(pair, SMALL_TALK if at else NOUN) for at, pair in enumerate(pairs or [run]))
    elif script == "KATAKANA":  # A run is one word, or a compound.
        whole = RARE if any(without_common_dense_words(run)) else NOUN
        yield from (Term(pair, whole / min(len(pairs) or 1, 5)) for pair in pairs or [run])
    else:
        yield from (Term(pair, SMALL_TALK) for pair in pairs or [run])


def _word_terms(word: str, *, is_acronym: bool) -> Iterator[Term]:
    if not is_stop_word(word):
        word = usual_form(word)
        yield Term(stem(word), rarity(word, is_acronym=is_acronym))


def _parts(name: str) -> list[str]:
    return [part.casefold() for piece in _PIECE.findall(name) for part in _HUMP.split(piece)]


@lru_cache(maxsize=50_000)
def _token_terms(token: str) -> tuple[Term, ...]:
    """A word gives its stem. `src/taxRate.py` gives its four parts, `taxRate`, `taxRate.py` and the whole."""
    if is_dense(token[0]):
        return tuple(term for run in _PIECE.findall(token) for term in _dense_terms(run))
    token = token[:_MAX_TOKEN_CHARS]
    words = _parts(token)
    for name in dict.fromkeys([*re.split(r"[./\\:@]", token), *re.split(r"[/\\:]", token), token]):
        if len(parts := _parts(name)) > 1:
            # Joined, "GitHub" is "github" and "make_ship" is "makeShip". But 3.11 is not 311.
            words.append(("_" if parts[0].isdigit() else "").join(parts))
    is_acronym = len(token) <= 3 and token.isalnum() and token[0].isalpha() and token.isupper()  # VPN, S3
    return tuple(term for word in words for term in _word_terms(word, is_acronym=is_acronym))


def terms_of(text: str) -> list[Term]:
    return [term for token in _TOKEN.findall(_plain(text)) for term in _token_terms(token)]


def shortened(query: str) -> str:
    """The start and the end of a long text, which is where people put their question when they paste a log."""
    half = MAX_QUERY_CHARS // 2
    return query if len(query) <= MAX_QUERY_CHARS else f"{query[:half]}\n{query[-half:]}"
