"""Read the words between a label and a possible value, and say how firmly they tie the two."""

from enum import IntEnum
from functools import lru_cache

from . import prose
from .patterns import compiled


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
