"""The parts of a text by which it can be known again in another one. All of them are digests."""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from ..base.strings import digest
from ..text.words import is_common, is_dense, is_filler, is_listed, without_common_dense_words

_WORD = re.compile(r"[^\W_]+")
_JOINED_WORDS = re.compile(r"[^\W_]+(?:[-_.@]+[^\W_]+)*")
_THOUSANDS = re.compile(r"(?<=\d)[,.'\u202f](?=\d{3}(?!\d))")
_LOCAL_ADDRESS = re.compile(r"\b(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::\d+)?\b", re.IGNORECASE)
_ADDRESS = re.compile(r"\w\w[.@][^\W\d]{2}")
_YEAR = re.compile(r"(19|20)\d\d")
_FILE_NAME = re.compile(r".+\.(?:md|txt|json|ya?ml|toml|ini|cfg|lock|py|[jt]sx?|sh|go|rs|html|css|sql)")
_ENDING = re.compile(r"s$|(?<=.{5})[аеёиоуыэюяьйм]{1,2}$")  # An English plural, or a Russian case.
_CLAUSE_END = re.compile(r"(?<=[.!?:;])[*_\"')]*+\s|\n(?=[ \t]*+[-*#\n])|。")
_BLOCK_END = re.compile(r"\n(?=[ \t]*+(?:\n|[-*+#>|]+\s|\d+[.)]\s|```))")
_SENTENCE_END = re.compile(r"(?<=[.!?])[*_\"')]*+\s|。")
_LABEL_END = re.compile(r":(?![/\d])")
_WORD_OR_CHARACTER = re.compile(r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff]+|[^\W_]")  # A line may be wrapped anywhere in those.

_MOST_LABELS = 6
_RUN_OF_WORDS = 3
_RUN_OF_CHARACTERS = 8  # In a script without spaces.
_LONGEST_DENSE_NAME = 4
_FEW_WORDS = 3

_for_each_word = lru_cache(maxsize=65_536)  # An archive has thousands of texts, and far fewer words.


@dataclass
class Wording:
    """What to remember of a private text."""

    marks: set[str] = field(default_factory=set)  # Names, codes and runs of words. A text with one descends from it.
    hints: set[str] = field(default_factory=set)  # Weaker signs, such as one of its names in lower case.


class Parts(NamedTuple):
    """What to look up of any text."""

    words: frozenset[str]
    all: frozenset[str]  # Each part that could be a mark or a hint of another text.


@_for_each_word
def _short_digest(item: str) -> str:
    return digest(item)[:10]


def _digests(items: Iterable[str]) -> frozenset[str]:
    return frozenset(map(_short_digest, items))


def _runs(items: Sequence[str], length: int) -> list[str]:
    """Each run of this many items."""
    return [" ".join(items[start : start + length]) for start in range(len(items) - length + 1)]


@_for_each_word
def _stem(word: str) -> str:
    return _ENDING.sub("", word.casefold())


def _capitalised(word: str) -> str:
    """Stands for the word where it has a capital, and not where it is all in lower case."""
    return f"^{_stem(word)}"


def _stems(text: str) -> list[str]:
    """The words that say something, in their order."""
    words = [word for word in _WORD.findall(text) if len(word) > 1 or word.isdigit()]
    return [_stem(word) for word in words if not is_filler(word.casefold())]


def _spellings(joined: str) -> list[list[str]]:
    """Joined words as a whole and in their larger pieces: "db-7.example.org" also has "db-7" and "example"."""
    pieces = dict.fromkeys([joined, *joined.split("@"), *re.split("[.@]", joined)])
    return [_WORD.findall(piece.casefold()) for piece in pieces]


def _is_code(words: Sequence[str]) -> bool:
    """Whether joined words are a code, as in "db-7", "84500" or "10.4.7.21", unlike "3.11", "2027" or "follow-up"."""
    characters = "".join(words)
    if characters.isdigit() and len(words) == 1:
        return len(characters) >= 4 and not _YEAR.fullmatch(characters)
    if characters.isdigit():
        return len(characters) >= 6
    return len(characters) >= 3 and any(map(str.isdigit, characters))


def _is_address(joined: str) -> bool:
    """Whether joined words name a host or a mailbox."""
    return bool(_ADDRESS.search(joined)) and not _FILE_NAME.fullmatch(joined.casefold())


def _is_name(word: str, *, is_first: bool) -> bool:
    """Whether a word has a capital and is no everyday one. A short one, such as "Bob", must owe it to being a name."""
    if word.islower() or not word.isalpha() or is_listed(word.casefold()):
        return False
    return not is_common(word.casefold()) or (word.istitle() and len(word) > 2 and not is_first)


def _note_names(clause: str, found: Wording) -> None:
    words = _WORD.findall(clause)
    for place, word in enumerate(words):
        if _is_name(word, is_first=place == 0):
            found.marks.add(_capitalised(word))
            if place > 0:  # The first word has its capital in any case, and may be no name.
                found.hints.add(_stem(word))
    for pair in pairwise(words):
        if all(word.istitle() and not is_listed(word.casefold()) for word in pair):  # Such as "Bo Li".
            found.marks.add(" ".join(map(_stem, pair)))


def _note_codes(joined: str, found: Wording) -> None:
    spellings = _spellings(joined)
    found.marks.update(" ".join(words) for words in spellings if _is_code(words))
    words = spellings[0]
    if _is_address(joined):
        found.marks.add(" ".join(words))
    elif "-" in joined and not all(map(is_common, words)):  # Such as "vexmoor-labs", unlike "read-only".
        found.hints.add(" ".join(words))


def _note_spaced(text: str, found: Wording) -> None:
    for joined in _JOINED_WORDS.findall(text):
        _note_codes(joined, found)
    for clause in _CLAUSE_END.split(text):
        _note_names(clause, found)
        for run in _runs(_stems(clause), _RUN_OF_WORDS):
            if len(set(run.split())) == _RUN_OF_WORDS:
                found.marks.add(run)
    uncommon = [word for word in _WORD.findall(text) if not is_common(word.casefold())]
    if len(uncommon) == 1 and len(_stems(text)) <= _FEW_WORDS:
        found.marks.add(_stem(uncommon[0]))  # In "The user has diabetes", one word is all that the text has to tell.


def _note_dense(run: str, found: Wording) -> None:
    """Without spaces or capitals, what is left between the common words stands for a name."""
    found.marks.update(_runs(run, _RUN_OF_CHARACTERS))
    for rest in without_common_dense_words(run):
        if len(rest) > 1:
            found.marks.update(_runs(rest, min(len(rest), _LONGEST_DENSE_NAME)))
            found.hints.update(_runs(rest, 2))


def _by_script(text: str) -> tuple[str, list[str]]:
    """What the text has in scripts with spaces, and its runs in those without."""
    text = _LOCAL_ADDRESS.sub(" ", _THOUSANDS.sub("", unicodedata.normalize("NFKC", text)))
    if text.isascii():
        return text, []
    spaced, dense = [], []
    for is_dense_run, run in groupby(text, is_dense):
        if is_dense_run:
            dense.append("".join(run))
        else:
            spaced.append("".join(run))
    return " ".join(spaced), dense


def wording_of(text: str) -> Wording:
    spaced, dense = _by_script(text)
    found = Wording()
    _note_spaced(spaced, found)
    for run in dense:
        _note_dense(run, found)
    return Wording(set(_digests(found.marks)), set(_digests(found.hints)))


@_for_each_word
def _parts_of_joined(joined: str) -> tuple[str, ...]:
    parts = [" ".join(words) for words in _spellings(joined)]
    words = _WORD.findall(joined)
    parts += [word.casefold() for word in words]
    parts += [_capitalised(word) for word in words if not word.islower()]
    return tuple(parts)


def parts_of(text: str, private_words: Container[str] | None = None) -> Parts:
    """The text's parts. Given the digests of all private words, it leaves out the runs that cannot be private."""
    spaced, dense = _by_script(text)
    words = _stems(spaced)

    def may_be_private(word: str) -> bool:
        return private_words is None or _short_digest(word) in private_words

    others = []
    for is_wanted, group in groupby(words, may_be_private):
        if is_wanted:
            stretch = list(group)
            others += _runs(stretch, 2) + _runs(stretch, _RUN_OF_WORDS)
    for joined in _JOINED_WORDS.findall(spaced):
        others += _parts_of_joined(joined)
    for run in dense:
        words += _runs(run, 2)
        for length in (3, _LONGEST_DENSE_NAME, _RUN_OF_CHARACTERS):
            others += _runs(run, length)
    word_digests = _digests(words)
    return Parts(word_digests, word_digests | _digests(others))


def _sentences(text: str) -> Iterator[tuple[list[str], bool]]:
    """The words of each sentence, and whether that is all of it. What follows a label's colon comes by itself too.

    A line break may end a sentence or only wrap it, so the text is read both ways.
    """
    text = unicodedata.normalize("NFKC", text).casefold()
    for passage in dict.fromkeys([*_BLOCK_END.split(text), *text.split("\n")]):
        for sentence in _SENTENCE_END.split(passage):
            pieces = _LABEL_END.split(sentence)
            for start in range(min(len(pieces), _MOST_LABELS)):
                if words := _WORD_OR_CHARACTER.findall(" ".join(pieces[start:])):
                    yield words, start == 0


def _sentence_digest(words: Sequence[str]) -> str:
    return digest("sentence", *words)[:16]


def sentences_of(text: str) -> list[str]:
    """The digests by which an entry's text can be found in a file, even if an import has put titles before it.

    A short sentence could stand anywhere, so it counts only if it is all that the entry says.
    """
    found = list(_sentences(text))
    is_one_sentence = sum(is_whole for _, is_whole in found) == 1
    return sorted({_sentence_digest(words) for words, _ in found if is_one_sentence or len(words) >= _FEW_WORDS})


def sentences_in(document: str) -> set[str]:
    """The digests to compare with those of `sentences_of`."""
    return {_sentence_digest(words) for words, is_whole in _sentences(document) if is_whole or len(words) > 1}
