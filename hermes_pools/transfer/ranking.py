"""Which of the imported facts are loaded. The others go to the archive, where a search or a topic finds them."""

import re
from collections.abc import Sequence
from enum import IntEnum

from ..pools.entries import DELIMITER
from ..pools.revision import Revision
from ..text.instructions import RULE_WORD, SHOUTED_RULE, without_code
from ..text.outline import LONGEST_EXAMPLES, Passage, introduces, is_sentence
from .pages import Fact

_LINK = r"\[[^\[\]\n]*\]\([^()\n]*\)|https?://\S+"
_FOLDER = r"[\w./@-]+/"
# Blocks of code, rows of tables and trees, and lines that name a link or a folder, with or without a remark.
_LISTING = re.compile(
    r"^[ \t]*(```|~~~)(?s:.*?)(?:^[ \t]*\1|\Z)"
    r"|^[ \t]*[|│├└].*"
    rf"|^[ \t]*(?:[-*+] |\d+\. )?[*`]*(?:{_FOLDER}|{_LINK})[*`]*(?: *[-–—:：#(（].*)?$",
    re.MULTILINE,
)
# Lengths in bytes of letters, so that a Chinese character weighs about as much as a syllable.
_LONGEST_LABEL = 9
_LONGEST_PHRASE = 40


class Rank(IntEnum):
    SHOUTED_RULE = 0
    TITLED_RULE = 1  # The paragraph right under a heading such as "Always use the journal".
    RULE = 2
    LISTED_RULE = 3  # What stands right under "Never", or after "Do not:".
    STATEMENT = 4
    PHRASE = 5
    REFERENCE = 6  # Something to look up, which is not loaded even if there is room.


def _letters(text: str) -> int:
    return len("".join(filter(str.isalpha, text)).encode())


def _prose(text: str) -> str:
    """The text without its code, listings and links."""
    return re.sub(_LINK, "", without_code(_LISTING.sub("", text)))


def _is_reference(text: str) -> bool:
    """Whether it is code, a table, a tree or links, with few words of its own."""
    prose = _prose(text)
    listed = len(text) - len(_LISTING.sub("", text))
    if listed > max(LONGEST_EXAMPLES, len(prose)) or "├" in text or "└" in text:
        return True
    if prose == text:
        return False
    has_only_a_label = listed > 0 or introduces(prose.strip()) or not _letters(prose)
    return has_only_a_label and _letters(prose) <= _LONGEST_LABEL


def _rank_by_words(prose: str) -> Rank:
    if SHOUTED_RULE.search(prose):
        return Rank.SHOUTED_RULE
    if RULE_WORD.search(prose):
        return Rank.RULE
    if any(map(is_sentence, prose.split("\n"))) or _letters(prose) > _LONGEST_PHRASE:
        return Rank.STATEMENT
    return Rank.PHRASE


def _rank_by_place(passage: Passage) -> Rank:
    """The rank that it has from the words above it. A heading counts only for what stands right under it."""
    title = ""
    if passage.is_first and passage.headings:
        title = without_code(passage.headings[-1].title)
    if RULE_WORD.search(title) and not passage.is_list and _letters(RULE_WORD.sub("", title)) > _LONGEST_LABEL:
        return Rank.TITLED_RULE
    if RULE_WORD.search(f"{title} {without_code(passage.lead_in)}"):
        return Rank.LISTED_RULE
    return Rank.PHRASE


def _rank(fact: Fact) -> Rank:
    passage = fact.passage
    if passage is None:
        return _rank_by_words(_prose(fact.entry.text))
    prose = _prose(passage.text)
    rank = _rank_by_words(prose)
    if "\n" not in passage.text and introduces(passage.text):  # What it announces is in another section.
        return Rank.REFERENCE
    is_one_name = " " not in passage.text and _letters(passage.text) <= _LONGEST_LABEL and rank == Rank.PHRASE
    if passage.is_aside or (is_one_name and passage.headings) or _is_reference(passage.text):
        # "Never run:" before a command is a rule. "Avoid:" before some code only labels an example, and so does
        # "Don't do this:" among a section's other examples.
        longest_label = _LONGEST_LABEL if passage.is_aside else 0
        is_rule = rank <= Rank.RULE and _letters(RULE_WORD.sub("", prose)) > longest_label
        if not is_rule:
            return Rank.REFERENCE
    return min(rank, _rank_by_place(passage))


def past_half(revision: Revision, facts: Sequence[Fact]) -> set[str]:
    """The texts to archive, so that half of a project's budget stays free for what will be learnt.

    Rules get the room first, the short before the long, and the rest follows in the source's order. If a rule is
    crowded out, only other rules take the room that is left.
    """
    ranks = {fact.entry.text: _rank(fact) for fact in facts if not (fact.archived or fact.was_loaded)}

    def turn(text: str) -> tuple[Rank, int]:
        if ranks[text] <= Rank.RULE:
            return ranks[text], len(text)
        return ranks[text], 0

    all_room = revision.before.limit // 2 - revision.chars
    if not revision.chars:
        all_room += len(DELIMITER)
    room = all_room
    lowest_rank = Rank.PHRASE
    left_over = set()
    for text in sorted(ranks, key=turn):
        size = len(DELIMITER + text)
        if size <= room and ranks[text] <= lowest_rank:
            room -= size
            continue
        left_over.add(text)
        if size <= all_room and ranks[text] < Rank.PHRASE:
            lowest_rank = min(lowest_rank, max(ranks[text], Rank.LISTED_RULE))
    return left_over
