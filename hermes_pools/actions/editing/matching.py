"""Work out which entry each text of an edited draft was, so that it keeps its id, dates, privacy and paths."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from ...base.text import timestamp
from ...pools.entries import Entry, new_entry
from .draft_format import trimmed

_WORD = re.compile(r"[^\W\u2e80-\ud7ff]+|\w")  # In Chinese, Japanese and Korean, each character counts.
_ALIKE = 0.5  # The share of their words that two texts must have in common.
_RARE = 20  # A word in more entries than this picks out none of them. Leaving it out keeps the work linear.
_CANDIDATES = 5

Pairs = dict[int, int]  # For the place of a text in the draft, the place of the entry that it was.


def _as_saved(text: str) -> str:
    """The text without what an editor may change unasked."""
    return unicodedata.normalize("NFC", trimmed(text).expandtabs(4))


def _unchanged(entries: Sequence[Entry], texts: Sequence[str]) -> Pairs:
    pairs: Pairs = {}
    for form in (str, _as_saved):
        taken, free = set(pairs.values()), defaultdict(list)
        for was in reversed(range(len(entries))):
            if was not in taken:
                free[form(entries[was].text)].append(was)
        for at, text in enumerate(texts):
            if at not in pairs and (same := free.get(form(text))):
                pairs[at] = same.pop()
    return pairs


def _in_place(entries: int, texts: int, known: Pairs) -> Pairs:
    """Where as many texts stand between two known entries as did before, pair them in order."""
    pairs: Pairs = {}
    taken = set(known.values())
    for is_known, run in groupby(range(texts), known.__contains__):
        places = [] if is_known else list(run)
        if places:
            earlier = range(known.get(places[0] - 1, -1) + 1, known.get(places[-1] + 1, entries))
            if len(earlier) == len(places) and taken.isdisjoint(earlier):
                pairs.update(zip(places, earlier, strict=True))
                taken.update(earlier)
    return pairs


def _reworded(gone: Mapping[int, str], new: Mapping[int, str], in_place: Pairs) -> Pairs:
    words_of = {was: set(_WORD.findall(text.casefold())) for was, text in gone.items()}
    holders = defaultdict(list)
    for was, words in words_of.items():
        for word in words:
            holders[word].append(was)
    ranked = []
    for at, text in new.items():
        words = set(_WORD.findall(text.casefold()))
        hits = Counter(was for word in sorted(words) if len(holders[word]) <= _RARE for was in holders[word])
        for was in {*dict(hits.most_common(_CANDIDATES)), *([in_place[at]] if at in in_place else [])}:
            likeness = 2 * len(words & words_of[was]) / (len(words) + len(words_of[was]) or 1)
            if likeness >= _ALIKE:
                ranked.append((-likeness, in_place.get(at) != was, abs(at - was), at, was))
    pairs: Pairs = {}
    taken = set()
    for *_, at, was in sorted(ranked):
        if at not in pairs and was not in taken:
            pairs[at] = was
            taken.add(was)
    return pairs


def revised(entries: Sequence[Entry], texts: Sequence[str]) -> list[Entry]:
    """The entries that the texts stand for. An unchanged one is the very same entry."""
    same = _unchanged(entries, texts)
    kept = set(same.values())
    gone = {was: entry.text for was, entry in enumerate(entries) if was not in kept}
    new = {at: trimmed(text) for at, text in enumerate(texts) if at not in same}
    alike = _reworded(gone, new, _in_place(len(entries), len(texts), same))
    # The words of a private entry that is gone may be in any changed text, and a wrong guess would publish them.
    may_hold_private_words = any(entries[was].private for was in gone.keys() - set(alike.values()))
    earlier = alike | _in_place(len(entries), len(texts), same | alike)
    now, result = timestamp(), []
    for at in range(len(texts)):
        if at in same:
            result.append(entries[same[at]])
            continue
        entry = entries[earlier[at]].but(text=new[at], updated=now) if at in earlier else new_entry(new[at])
        result.append(entry.inferred_private() if may_hold_private_words else entry)
    return result
