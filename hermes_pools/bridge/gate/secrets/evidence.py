"""Decide whether a word is a label's value. The weaker the word's shape, the firmer the link must be.

`gap` is the text between a label and a word after it, and `rest` is what follows the word.
"""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ....text.words import is_ordinary
from . import prose
from .labels import Sense
from .prose import compiled
from .values import Shape, is_hash, shape_of


class Link(IntEnum):
    NONE = 0
    DOUBTFUL = 1  # The password for X. The password hint is X.
    NEAR = 2  # The password, if asked, X.
    NEXT_TO = 3  # password X
    SAID = 4  # The password of the router is X.
    ASSIGNED = 5  # password: X


_MOST_WORDS = 14
_DECORATION = " \t\n\"'`*「」『』“”‘’«»()（）【】"
_NEW_CLAUSE = r"[,;，；、]|\b(?:and|but)\b"


def words_of(text: str) -> list[str]:
    return compiled(r"[^\s!-/:-@\[-`{-~«»“”‘’，；、（）「」–—→]+").findall(text)


def _is_attribute(word: str) -> bool:
    return word in prose.ATTRIBUTES or word.lstrip("的の").startswith(prose.UNSPACED_ATTRIBUTES)


def _ends_in_attribute(words: list[str]) -> bool:
    return bool(words) and (words[-1] in prose.ATTRIBUTES or words[-1].endswith(prose.UNSPACED_ATTRIBUTES))


def is_about_something_else(before: str) -> bool:
    """Whether a word that follows this text is a thing or a place: "the X200", "on web01", "ticket 4821"."""
    if before[-5:].split()[-1:] == ["the"]:
        return True
    words = [word for word in words_of(before[-30:]) if word not in prose.ARTICLES]
    return _ends_in_attribute(words) or (bool(words) and words[-1] in prose.PREPOSITIONS)


def _split_link(gap: str, before: str) -> tuple[list[str], Link]:
    """The words of the gap up to its closing link, and that link."""
    words = words_of(gap)
    while words and words[-1] in prose.FILLERS and words[-1] not in prose.VERBS:
        words.pop()
    last = words[-1] if words else ""
    end = gap.rstrip(_DECORATION)
    if end.endswith((":", "=", "=>")):
        return words[:-1] if last in prose.VERBS else words, Link.ASSIGNED
    if last in prose.VERBS or gap == "'s ":
        return words[:-1], Link.SAID
    if last.endswith(prose.PARTICLES):
        return [*words[:-1], last[:-1]], Link.SAID
    changes = prose.ENGLISH_CHANGES if last == "to" else prose.OTHER_CHANGES
    if last in prose.TOWARDS and any(word.startswith(changes) for word in words_of(before) + words[-3:]):
        return [], Link.SAID
    if last == "from" and words[-2:-1] == ["changed"]:
        return [], Link.SAID
    if end.endswith((" -", "–", "—", "→", "->", "|")):
        return words, Link.SAID
    return words, Link.NEAR if words or compiled(_NEW_CLAUSE).search(gap) else Link.NEXT_TO


@lru_cache(maxsize=1024)
def link_after(before: str, gap: str) -> Link:
    """For a value after its label. `before` leads up to the label, and `gap` lies between the two."""
    words, link = _split_link(gap, before)
    if len(words) > _MOST_WORDS:
        return Link.NONE
    if link is Link.NEAR and is_about_something_else(gap):
        return Link.DOUBTFUL
    if compiled(_NEW_CLAUSE).search(gap) and _ends_in_attribute(words):
        return Link.DOUBTFUL
    sets_another_variable = compiled(r"[ ,;&]\w+=$").search(gap)
    if sets_another_variable:
        return Link.DOUBTFUL
    if compiled(prose.KEPT_ELSEWHERE).search(gap) and {"it", "one", "value"}.isdisjoint(words[-2:]):
        return Link.DOUBTFUL
    is_owner = gap.lstrip().startswith(("(", "（", "/"))
    if words and _is_attribute(words[0]) and not is_owner:
        return Link.DOUBTFUL
    lead = [word for word in words_of(before) if word not in prose.ARTICLES]
    if len(lead) >= 2 and lead[-1] in ("of", "de", "du", "da", "do", "des") and lead[-2] in prose.ATTRIBUTES:
        return Link.DOUBTFUL
    return link


def is_direct(gap: str) -> bool:
    """Whether the link speaks of the label itself, with at most an owner between: "password for the wiki is"."""
    words, _ = _split_link(gap, "set")
    if compiled(_NEW_CLAUSE).search(gap) or not prose.VERBS.isdisjoint(words) or len(words) > 6:
        return False
    has_owner = bool(words) and (words[0] in prose.PREPOSITIONS or words[0] in ("to", "der", "zum"))
    is_one_word = 0 < len(words) <= gap.count("-") + 1
    is_terse = is_one_word and len(words[0]) <= 12 and not words[0].endswith(prose.PROSE_ENDINGS)
    return not words or has_owner or is_terse or gap.lstrip().startswith(("(", "（"))


def link_before(before: str, gap: str, after: str) -> Link:
    """For a value before its label. `before` leads up to the value, and `after` follows the label."""
    words = words_of(gap)
    if len(words) > _MOST_WORDS:
        return Link.NONE
    following = words_of(after)[:1]
    if (is_about_something_else(before) and words[:1] != ["as"]) or (following and _is_attribute(following[0])):
        return Link.DOUBTFUL
    has_verb = words and (words[0] in prose.BACK_LINKS or words[0].startswith(prose.BACK_PARTICLES))
    has_sign = gap.lstrip(" \"'`").startswith(("(", "（", "=", "- ", "–", "—", "<-", "←"))
    says_more = not prose.PREPOSITIONS.isdisjoint(words) or compiled(_NEW_CLAUSE).search(gap)
    if (has_verb or has_sign) and len(words) <= 5 and not says_more:
        return Link.SAID
    # In "the acme2024 password" and "acme2024 的密码", it is the owner.
    is_owner = not gap.strip() or gap.lstrip().startswith(("的", "の", "의", "'s"))
    return Link.DOUBTFUL if is_owner else Link.NEAR


# The weakest link that is enough for each shape. Plain words have rules of their own.
_FOR_PASSWORDS = {Shape.RANDOM: Link.DOUBTFUL, Shape.MIXED: Link.NEAR, Shape.NAME: Link.NEXT_TO}
_ENOUGH = {
    Sense.PASSWORD: {**_FOR_PASSWORDS, Shape.NUMBER: Link.NEXT_TO},
    Sense.PIN: {Shape.RANDOM: Link.NEAR, Shape.MIXED: Link.NEXT_TO, Shape.NAME: Link.SAID, Shape.NUMBER: Link.NEAR},
    Sense.KEY: {**_FOR_PASSWORDS, Shape.NAME: Link.SAID, Shape.NUMBER: Link.NEXT_TO},
    Sense.LOGIN: {Shape.RANDOM: Link.NEAR},
    Sense.AMBIGUOUS: {Shape.RANDOM: Link.NEAR, Shape.MIXED: Link.NEXT_TO},
}
# These also mean "password", and a short value is likelier after them than after "key".
_PASSWORD_TOO = ("pass", "clave", "пасс", "رمز", "รหัส")
_CLAUSE_END = r"\**[ \t]*(?:$|[\n.,;，；、()（）#|`]|--?\s| ?(?:です|입니다|이다|है|است))"
_AFTER_USER = r" (?:as \S+ with|with \S+ and) $"
_ASIDE = r" (?:for|on|and|until|but|if|with|unless|para|pour|für|und|et|y|e)\b"


class Sentence(NamedTuple):
    """A label and the text within reach on both sides."""

    before: str
    label: str
    after: str
    sense: Sense

    @property
    def lead(self) -> str:
        """The last few words before the label."""
        return self.before[-40:].lower()


def _means_password_too(sentence: Sentence) -> bool:
    return sentence.label.lower() in _PASSWORD_TOO and not sentence.lead.endswith(("test ", "tests "))


def _is_number_enough(sentence: Sentence, word: str, link: Link, gap: str, rest: str) -> bool:
    if rest.lstrip().lower().startswith(prose.UNITS):
        return False
    is_year = compiled(r"(?:19|20)\d\d").fullmatch(word)
    may_be_verb = sentence.label in ("pin", "Pin")
    may_be_ticket = word.startswith("#")
    if is_year or may_be_verb or may_be_ticket:
        return sentence.sense in (Sense.PASSWORD, Sense.PIN) and link >= Link.NEXT_TO and not gap.endswith("(")
    follows_owner = bool(gap) and is_direct(gap) and not rest.strip()
    counts_something = compiled(r" [a-z]{4}").match(rest)
    if sentence.sense is Sense.PASSWORD and ((len(word) >= 6 and not counts_something) or follows_owner):
        return link >= Link.NEAR
    return _meets_table(sentence, Shape.NUMBER, link)


def _meets_table(sentence: Sentence, shape: Shape, link: Link) -> bool:
    enough = _ENOUGH[sentence.sense].get(shape, Link.SAID if _means_password_too(sentence) else None)
    return enough is not None and link >= enough


def _describes_another_word(sentence: Sentence, shape: Shape, gap: str) -> bool:
    """As in "our key customer is Studio54" and "the password grace period is 4320"."""
    match = compiled(r" ([a-z]+)(?: [a-z]+)? (?:is|are|was|be)(?: the)? $").match(gap)
    if not match or match[1] in prose.VERBS | prose.PREPOSITIONS | prose.FILLERS | {"number", "value", "to", "i", "we"}:
        return False
    return shape <= Shape.NAME or sentence.sense is Sense.AMBIGUOUS


def is_enough(sentence: Sentence, word: str, link: Link, gap: str, rest: str) -> bool:
    """Whether the link is firm enough to take this word for the label's value. Plain words have rules of their own."""
    shape = shape_of(word)
    if _describes_another_word(sentence, shape, gap):
        return False
    if is_hash(word):
        is_long = len(word) >= 32 and sentence.sense is Sense.KEY
        return sentence.sense is not Sense.LOGIN and link >= (Link.NEAR if is_long else Link.NEXT_TO)
    if shape is Shape.NUMBER:
        return _is_number_enough(sentence, word, link, gap, rest)
    if shape is Shape.MIXED and _means_password_too(sentence) and sentence.label.lower() != "pass":
        return link >= Link.NEAR
    if sentence.sense is Sense.LOGIN and compiled(_AFTER_USER).search(gap):
        return shape >= Shape.MIXED
    return _meets_table(sentence, shape, link)


def _is_terse_password(sentence: Sentence, word: str) -> bool:
    """For "pwd kettlepass", where nothing links the two."""
    lead = words_of(sentence.before.lower().rpartition(",")[2])
    is_terse = len(lead) <= 4 and {"the", "a", "no"}.isdisjoint(lead[-1:])
    # After a label in another script, a Latin word stands out even if it is short.
    pattern = "[a-z-]{7,}" if sentence.label[0].isascii() else "[a-z-]{5,}"
    is_unusual = compiled(pattern).fullmatch(word) and not is_ordinary(word)
    return bool(is_unusual) and (is_terse or "user" in lead) and _takes_plain_word(sentence, word, Link.NEXT_TO, "")


def _takes_plain_word(sentence: Sentence, word: str, link: Link, gap: str) -> bool:
    if link is not Link.ASSIGNED:
        return sentence.sense is Sense.PASSWORD and word.isascii() and not word.endswith(prose.ADJECTIVE_ENDINGS)
    if sentence.sense is Sense.KEY:
        return len(word) >= 12 and "_" not in word
    if _means_password_too(sentence):
        return gap == "=" or (len(word) >= 7 and not is_ordinary(word))
    return sentence.sense is Sense.PASSWORD


def is_plain_password(sentence: Sentence, word: str, link: Link, gap: str, rest: str) -> bool:
    """A word without digits or signs counts if nothing suggests that it is part of the sentence."""
    if link < Link.NEXT_TO or not is_direct(gap):
        return False
    script_changes = rest[:1].isalpha()
    ends_clause = script_changes or bool(compiled(_CLAUSE_END).match(rest))
    if link is Link.NEXT_TO:
        return ends_clause and _is_terse_password(sentence, word)
    stands_out = gap.endswith("=") or (bool(compiled(_ASIDE).match(rest)) and not is_ordinary(word))
    return (ends_clause or stands_out) and _takes_plain_word(sentence, word, link, gap)
