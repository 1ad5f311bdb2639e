"""Which of the imported facts are loaded, when there is no room for all."""

from collections.abc import Sequence

from ..pools.entries import DELIMITER
from ..pools.revision import Revision
from ..text.instructions import NO_RULE, rule_rank
from .pages import Fact


def past_half(revision: Revision, facts: Sequence[Fact]) -> set[str]:
    """The texts to archive so that half of a project's budget stays free for what will be learnt.

    Rules get the room first, and the short ones before the long. Nothing is loaded that ranks below an archived rule.
    """
    ranks = {fact.entry.text: rule_rank(fact.entry.text) for fact in facts if not (fact.archived or fact.was_loaded)}
    room = revision.before.limit // 2 - revision.chars + (0 if revision.chars else len(DELIMITER))
    left_over, lowest_rank = set(), NO_RULE
    for text in sorted(ranks, key=lambda text: (ranks[text], len(text) if ranks[text] < NO_RULE else 0)):
        if len(DELIMITER + text) <= room and ranks[text] <= lowest_rank:
            room -= len(DELIMITER + text)
        else:
            left_over.add(text)
            lowest_rank = min(lowest_rank, ranks[text])
    return left_over
