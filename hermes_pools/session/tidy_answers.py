"""What a model is told of similar facts, and the worklist of `action="tidy"`."""

import json
from collections.abc import Iterator, Sequence

from ..base.strings import counted
from ..manage.reports import audience_json
from ..manage.tidy import Worklist
from ..pools.entries import NO_TOPIC, Entry
from ..pools.profile import Profile
from ..pools.search.similar import Pair
from .block import handle, shown_texts
from .tool_answers import Answer, address, call_of

MOST_WORKLIST_CHARS = 4_000
_MOST_TEXT_CHARS = 500
_CUT = "... [cut; a search shows all of it]"
_HOW = {
    "pairs": "pairs: if one repeats or reverses the other, remove the outdated one, or merge them with replace. "
    "If both hold, confirm the newer.",
    "stale": "stale: replace or remove it, archive it if it has expired, or confirm it if it still holds.",
    "without_cues": "without_cues: replace with topic and when, and no content.",
}


def _text(text: str) -> str:
    return text if len(text) <= _MOST_TEXT_CHARS else text[:_MOST_TEXT_CHARS] + _CUT


def _about(entry: Entry) -> Answer:
    state = {"archived": True} if entry.is_archived else {}
    return {"old_text": handle(entry), "text": _text(entry.text), **state, **audience_json(entry)}


def _dated(entry: Entry) -> Answer:
    return {**_about(entry), "written": entry.updated[:10]}


def similar(profile: Profile, pool: str, pairs: Sequence[Pair]) -> Answer:
    """The keys that the answer to an add gains."""
    if not pairs:
        return {}
    texts = shown_texts(profile, pool, [pair.older for pair in pairs])
    # The new entry takes the older one's place, cues and paths. The older one's last day is cleared, by "none".
    replacements: list[Answer] = [
        {
            "action": "replace",
            "old_text": handle(older),
            "content": newer.text,
            **({"until": NO_TOPIC} if older.last_day else {}),
        }
        for older, newer in pairs
    ]
    return {
        "similar": [{**_dated(pair.older), "text": _text(text)} for pair, text in zip(pairs, texts, strict=True)],
        "similar_note": "These older facts are like the new one. If it repeats or reverses them, make the call in "
        "replace_similar, without any that still holds. Otherwise do nothing.",
        "replace_similar": call_of(pool, replacements),
    }


def _items(work: Worklist) -> Iterator[tuple[str, Sequence[Entry], Answer]]:
    """The part that each item belongs to, its entries, and how it is shown."""
    for pair in work.pairs:
        yield "pairs", pair, {"older": _dated(pair.older), "newer": _dated(pair.newer)}
    for entry, reasons in work.stale:
        yield "stale", [entry], {**_about(entry), "why": _text("; ".join(reasons))}
    for entry in work.without_cues:
        yield "without_cues", [entry], {**_about(entry), **entry.recall_keys}


def _worklist_answer(pool: str, parts: dict[str, list[Answer]], left: int, waiting: int, topics: str) -> Answer:
    steps = ["Answer with one operations batch.", *(_HOW[part] for part in parts)] if parts else ["Nothing to tidy."]
    steps += ["Then call tidy again."] if left else []
    steps += [f"Left out: {counted(waiting, 'entry')} whose change waits for the user's approval."] if waiting else []
    answer: Answer = {"success": True, **address(pool), "message": " ".join(steps)}
    answer |= {part: [*items] for part, items in parts.items()}
    return answer | ({"topics": topics} if topics and "without_cues" in parts else {}) | {"more": left}


def worklist(profile: Profile, pool: str, work: Worklist, topics: str) -> Answer:
    """As many items as fit. An entry is in one of them at most, so that no two operations get in each other's way."""
    parts: dict[str, list[Answer]] = {}
    listed: set[str] = set()
    left = len(work.pairs) + len(work.stale) + len(work.without_cues)
    for part, entries, item in _items(work):
        if any(profile.scan(entry.text) or profile.scan(entry.topic_and_cues) for entry in entries):
            left -= 1
        elif listed.isdisjoint(entry.text for entry in entries):
            longer = {**parts, part: [*parts.get(part, []), item]}
            answer = _worklist_answer(pool, longer, left, work.waiting, topics)
            if len(json.dumps(answer, ensure_ascii=False)) > MOST_WORKLIST_CHARS:
                break
            parts, left = longer, left - 1
            listed.update(entry.text for entry in entries)
    return _worklist_answer(pool, parts, left, work.waiting, topics)
