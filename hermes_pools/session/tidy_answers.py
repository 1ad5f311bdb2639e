"""What a model is told of similar facts, and the worklist of `action="tidy"`."""

import json
from collections.abc import Iterator, Sequence

from ..base.strings import counted
from ..manage.reports import audience_json, expiry_json
from ..manage.tidy import Worklist
from ..pools.entries import Entry
from ..pools.profile import Profile
from ..pools.search.similar import Pair
from .block import handle, shown_texts
from .tool_answers import Answer, address

MOST_WORKLIST_CHARS = 4_000
_MOST_TEXT_CHARS = 500
_SIMILAR_NOTE = "These older facts are like the new one: remove any that it repeats or reverses, and leave the others."
_HOW_TO_MEND = {
    "pairs": "pairs: if one repeats or reverses the other, remove the outdated one, or merge them with replace. "
    "If both hold, confirm the newer.",
    "stale": "stale: replace or remove it, archive it if it has expired, or confirm it if it still holds.",
    "without_cues": "without_cues: replace with topic and when, and no content.",
}


def _shortened(text: str) -> str:
    if len(text) <= _MOST_TEXT_CHARS:
        return text
    return f"{text[:_MOST_TEXT_CHARS]}... [cut; a search shows all of it]"


def _shown(entry: Entry) -> Answer:
    """An entry, with the `old_text` that picks it."""
    shown: Answer = {"old_text": handle(entry), "text": _shortened(entry.text)}
    if entry.is_archived:
        shown["archived"] = True
    if entry.stops:  # Whoever merges two facts must carry these over.
        shown["stop"] = [*entry.stops]
    return {**shown, **audience_json(entry), **expiry_json(entry)}


def _shown_with_date(entry: Entry) -> Answer:
    return {**_shown(entry), "written": entry.updated[:10]}


def similar(profile: Profile, pool: str, pairs: Sequence[Pair]) -> Answer:
    """The keys that the answer to an add gains if older facts are like the new one."""
    if not pairs:
        return {}
    older = [pair.older for pair in pairs]
    facts = []
    for entry, text in zip(older, shown_texts(profile, pool, older), strict=True):
        if entry.stops and profile.scan(entry.keys_as_text):
            entry = entry.with_changes(stop=None)
        facts.append({**_shown_with_date(entry), "text": _shortened(text)})
    return {"similar": [*facts], "similar_note": _SIMILAR_NOTE}


def _items(work: Worklist) -> Iterator[tuple[str, Sequence[Entry], Answer]]:
    """Each item of the worklist: the part that it belongs to, its entries, and how it is shown."""
    for pair in work.pairs:
        yield "pairs", pair, {"older": _shown_with_date(pair.older), "newer": _shown_with_date(pair.newer)}
    for entry, reasons in work.stale:
        yield "stale", [entry], {**_shown(entry), "why": _shortened("; ".join(reasons))}
    for entry in work.without_cues:
        yield "without_cues", [entry], {**_shown(entry), **entry.recall_keys}


def _worklist_answer(pool: str, parts: dict[str, list[Answer]], left: int, waiting: int, topics: str) -> Answer:
    steps = ["Nothing to tidy."]
    if parts:
        steps = ["Answer with one operations batch.", *(_HOW_TO_MEND[part] for part in parts)]
    if left:
        steps.append("Then call tidy again.")
    if waiting:
        steps.append(f"Left out: {counted(waiting, 'entry')} whose change waits for the user's approval.")

    answer: Answer = {"success": True, **address(pool), "message": " ".join(steps)}
    for part, items in parts.items():
        answer[part] = [*items]
    if topics and "without_cues" in parts:
        answer["topics"] = topics
    answer["more"] = left
    return answer


def worklist(profile: Profile, pool: str, work: Worklist, topics: str) -> Answer:
    """The answer to `tidy`, with as many items as fit."""
    parts: dict[str, list[Answer]] = {}
    listed: set[str] = set()
    left = len(work.pairs) + len(work.stale) + len(work.without_cues)
    for part, entries, item in _items(work):
        if any(profile.scan(entry.text) or profile.scan(entry.keys_as_text) for entry in entries):
            left -= 1
            continue
        texts = {entry.text for entry in entries}
        if texts & listed:  # Two operations on one entry would get in each other's way.
            continue
        with_item = {**parts, part: [*parts.get(part, []), item]}
        answer = _worklist_answer(pool, with_item, left, work.waiting, topics)
        if len(json.dumps(answer, ensure_ascii=False)) > MOST_WORKLIST_CHARS:
            break
        parts = with_item
        listed |= texts
        left -= 1
    return _worklist_answer(pool, parts, left, work.waiting, topics)
