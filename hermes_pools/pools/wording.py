"""The parts of a text by which it can be known again among other words, as digests."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, groupby
from typing import NamedTuple

from ..base.strings import digest
from ..text.words import is_common, is_dense, is_filler, is_foreign_filler, without_common_dense_words

_COMPOUND = re.compile(r"\w+(?:[-.@:/]\w+)*")
_PART = re.compile(r"[^\W_]+")
_THOUSANDS = re.compile(r"(?<=\d)[,.'\u202f](?=\d{3}(?!\d))")
_YEAR = re.compile(r"(19|20)\d\d")
_FILE_NAME = re.compile(r".+\.(?:md|txt|json|ya?ml|toml|ini|cfg|lock|py|[jt]sx?|sh|go|rs|html|css|sql)")
_ENDING = re.compile(r"s$|(?<=.{5})[аеёиоуыэюяьйм]{1,2}$")  # An English plural, or a Russian case.
_PHRASE_WORDS = 3
_PHRASE_CHARACTERS = 8  # In a script without spaces.
_for_each_word = lru_cache(maxsize=65_536)  # An archive has thousands of texts, and far fewer words.


class Wording(NamedTuple):
    telling: frozenset[str]  # Each of these gives the text away: a name, a code, a rare word or a phrase.
    words: frozenset[str]
    parts: frozenset[str]  # Everything here that could be telling in another text.


@_for_each_word
def _short_digest(item: str) -> str:
    return digest(item)[:10]


def _digests(items: Iterable[str]) -> frozenset[str]:
    return frozenset(map(_short_digest, items))


def _runs(items: Sequence[str], length: int) -> list[str]:
    """Each run of this many items or, if there are fewer, all of them."""
    if len(items) <= length:
        return [" ".join(items)] if items else []
    return list(map(" ".join, zip(*(items[start:] for start in range(length)), strict=False)))


@_for_each_word
def _key(word: str) -> str:
    return _ENDING.sub("", word.casefold())


@_for_each_word
def _is_rare(word: str, *, needs_capital: bool) -> bool:
    if word.isdigit():
        return len(word) >= 4 and not _YEAR.fullmatch(word)
    if any(map(str.isdigit, word)):
        return len(word) >= 3
    return not is_common(word.casefold()) and not (needs_capital and word.islower())


@_for_each_word
def _is_name(compound: str) -> bool:
    """Whether joined words make a name, as in "db-7" or "blue-harbor", unlike "3.11", "follow-up" or a file's."""
    parts = _PART.findall(compound)
    is_long_enough = len(compound) >= (7 if "".join(parts).isdigit() else 4)
    return (
        len(parts) > 1 and is_long_enough and not any(map(is_filler, parts[1:])) and not _FILE_NAME.fullmatch(compound)
    )


@_for_each_word
def _said_in(compound: str) -> tuple[str, ...]:
    return tuple(_key(word) for word in _PART.findall(compound) if not is_filler(word.casefold()))


def _of_spaced(text: str, *, beside_dense: bool, with_telling: bool) -> Wording:
    compounds = _COMPOUND.findall(text)
    words = list(chain.from_iterable(map(_said_in, compounds)))
    names = list(filter(_is_name, map(str.casefold, compounds)))
    longest = _runs(words, _PHRASE_WORDS)
    single = _digests(words)
    parts = single | _digests([*names, *_runs(words, 2), *longest])
    if not with_telling:
        return Wording(frozenset(), single, parts)
    every = [part for compound in compounds for part in _PART.findall(compound)]
    said = [word for word in every if not is_filler(word.casefold())]
    # The word lists are English. In another language most words seem rare, so only names count.
    is_other_language = any(word.isascii() and is_foreign_filler(word.casefold()) for word in every)
    rare = [_key(word) for word in said if _is_rare(word, needs_capital=not word.isascii() or is_other_language)]
    phrases = [] if beside_dense and len(words) < _PHRASE_WORDS else longest
    return Wording(_digests([*rare, *names, *phrases]), single, parts)


def _of_dense(run: str) -> Wording:
    """Without spaces there are no words to go by. What is left between the common ones counts, in pairs."""
    rare = [pair for rest in without_common_dense_words(run) if len(rest) > 1 for pair in _runs(rest, 2)]
    pairs, phrases = _runs(run, 2), _runs(run, _PHRASE_CHARACTERS) if len(run) >= _PHRASE_CHARACTERS else []
    return Wording(_digests([*rare, *phrases]), _digests(pairs), _digests([*pairs, *phrases]))


def wording_of(text: str, *, with_telling: bool = True) -> Wording:
    """Finding what is telling takes half of the time, and is needed only for a text that is to be recognised."""
    text = _THOUSANDS.sub("", unicodedata.normalize("NFKC", text))
    if text.isascii():
        return _of_spaced(text, beside_dense=False, with_telling=with_telling)
    runs = [(dense, "".join(run)) for dense, run in groupby(text, is_dense)]
    found = [_of_dense(run) for dense, run in runs if dense]
    spaced = " ".join(run for dense, run in runs if not dense)
    found.append(_of_spaced(spaced, beside_dense=bool(found), with_telling=with_telling))
    return Wording(*(frozenset[str]().union(*sets) for sets in zip(*found, strict=True)))
