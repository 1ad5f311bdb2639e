"""Words that are no evidence for a project of that name: everyday English, and the names of common tools."""

import re
from functools import cache
from pathlib import Path


@cache
def _words() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("ordinary_words.txt").read_text(encoding="utf-8").split())


def is_ordinary(name: str) -> bool:
    word = name.lower()
    if len(word) < 4 or re.fullmatch(r"[\d\W]+", word):
        return True
    stems = {word, *(word.removesuffix(end) for end in ("s", "es", "ed", "d", "ing", "er", "r", "ers", "ly"))}
    stems |= {re.sub("ies$", "y", word), re.sub("ing$", "e", word), re.sub(r"(.)\1(ing|ed|er)$", r"\1", word)}
    if not _words().isdisjoint(stems):
        return True
    # A phrase, such as "side project". With hyphens or underscores it would be a name.
    return " " in word and all(map(is_ordinary, word.split()))
