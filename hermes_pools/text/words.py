"""Which words are too common to point to a project or to give a private text away."""

import re
from functools import cache
from pathlib import Path
from typing import Literal


@cache
def _words(kind: str) -> frozenset[str]:
    return frozenset(Path(__file__).with_name(f"words_{kind}.txt").read_text(encoding="utf-8").split())


def _stems(word: str) -> set[str]:
    if not word.endswith(("s", "ed", "er", "ing")):
        return {word}
    stems = {word, *(word.removesuffix(end) for end in ("s", "es", "ed", "ing", "er", "ers"))}
    stems.add(re.sub("e[dr]$", "e", word))  # "cached" is a form of "cache", but "ledgerd" is a name.
    return stems | {re.sub("ie[sd]$", "y", word), re.sub("ing$", "e", word), re.sub(r"(.)\1(ing|ed|er)$", r"\1", word)}


def is_ordinary(name: str) -> bool:
    """Whether a project of this name could be meant as an everyday noun or as a common tool."""
    word = name.lower()
    if len(word) < 4 or re.fullmatch(r"[\d\W]+", word) or not _words("nouns").isdisjoint(_stems(word)):
        return True
    # A phrase, such as "side project". With hyphens or underscores it would be a name.
    return " " in word and all(map(is_ordinary, word.split()))


def is_foreign_filler(word: str) -> bool:
    return word in _words("foreign_filler")


def small_talk(kind: Literal["latin", "scripts", "dense"]) -> frozenset[str]:
    """The words of grammar and small talk in other languages. "weiter-" stands for any word that starts so.

    Those in Latin letters are written without accents. Of a Korean word, only the first two syllables are listed.
    """
    return _words(f"small_talk_{kind}")


def is_filler(word: str) -> bool:
    """Whether a lower-case word only holds a sentence together, as "the" and "with" do."""
    return word in _words("filler") or is_foreign_filler(word)


def is_listed(word: str) -> bool:
    """Whether a lower-case word, in some form, is in one of the lists of everyday words."""
    stems = _stems(word)
    adjective = word.removesuffix("ly")  # As a project's name, "ledgerly" is no ordinary word. In a note it may be.
    is_noun = adjective in _words("nouns") or not _words("nouns").isdisjoint(stems)
    return is_noun or is_filler(word) or not _words("prose").isdisjoint({adjective, *stems})


def is_common(word: str) -> bool:
    """Whether a lower-case word could turn up in any note: it is listed, or it is short."""
    is_short = len(re.sub(r"(?:s|ed|ing)$", "", word)) < 4 or re.fullmatch(r"..(.)\1(?:ed|ing)", word)
    return bool(is_short) or is_ordinary(word) or is_listed(word)


@cache
def _dense_words() -> re.Pattern[str]:
    longest_first = sorted(_words("dense"), key=lambda word: (-len(word), word))
    return re.compile("|".join([*longest_first, "[\u3040-\u309f]"]))  # Hiragana is mostly grammar.


def without_common_dense_words(run: str) -> list[str]:
    """What is left of Chinese, Japanese or Korean text between its common words."""
    return _dense_words().split(run)


# Scripts without spaces between words, and Korean, which joins particles to them.
_DENSE = ("\u0e00-\u0eff", "\u1000-\u109f", "\u1780-\u17ff", "\u3040-\u30ff", "\u3400-\u9fff", "\uac00-\ud7af")


def is_dense(text: str) -> bool:
    """Whether the text has a character of a script that puts no spaces between words."""
    # A regular expression with these ranges would take longer to compile than most commands take to run.
    return not text.isascii() and any(span[0] <= each <= span[-1] for each in text for span in _DENSE)
