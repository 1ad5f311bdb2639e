"""The parts of a text by which it can be known again in other words, as digests."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ..base.text import digest
from ..base.words import is_common, is_dense, is_filler

_COMPOUND = re.compile(r"\w+(?:[-.@:/]\w+)*")
_PART = re.compile(r"[^\W_]+")
_YEAR = re.compile(r"(19|20)\d\d")
_PHRASE_WORDS = 3


class Wording(NamedTuple):
    rare: frozenset[str]  # Names, codes and uncommon words.
    phrases: frozenset[str]  # Each run of up to three words, less the fillers.
    words: frozenset[str]
    longest_phrases: frozenset[str]


def _digests(items: Iterable[str]) -> frozenset[str]:
    return frozenset(digest(item)[:10] for item in set(items))


def _runs(items: Sequence[str], length: int) -> Iterator[str]:
    return (" ".join(items[at : at + length]) for at in range(len(items) - length + 1))


def _is_rare(word: str) -> bool:
    if word.isdigit():
        return len(word) >= 4 and not _YEAR.fullmatch(word)
    return (len(word) >= 3 and any(map(str.isdigit, word))) or not is_common(word)


def _is_name(compound: str) -> bool:
    """Whether words that are joined make a name, as in "db-7" or "blue-harbor", unlike "3.11" or "follow-up"."""
    parts = _PART.findall(compound)
    return (
        len(parts) > 1
        and len(compound) >= (7 if "".join(parts).isdigit() else 4)
        and not any(map(is_filler, parts[1:]))
    )


def wording_of(text: str) -> Wording:
    folded = unicodedata.normalize("NFKC", text).casefold()
    rare: list[str] = []
    spaced = []
    # A script without spaces has no words to go by, so each run of three characters counts as a rare one.
    for dense, characters in groupby(folded, is_dense):
        run = "".join(characters)
        if dense:
            rare += _runs(run, min(len(run), _PHRASE_WORDS)) if len(run) > 1 else []
        else:
            spaced.append(run)
    compounds = _COMPOUND.findall(" ".join(spaced))
    parts = [part for compound in compounds for part in _PART.findall(compound) if not is_filler(part)]
    rare += [*filter(_is_name, compounds), *(part.removesuffix("s") for part in parts if _is_rare(part))]
    words = [part.removesuffix("s") for part in parts]
    phrases = [run for length in range(1, _PHRASE_WORDS + 1) for run in _runs(words, length)]
    longest = _runs(words, min(len(words), _PHRASE_WORDS)) if words else ()
    return Wording(_digests(rare), _digests(phrases), _digests(words), _digests(longest))
