"""Tool results, in the form that Hermes' own memory tool gives them."""

from collections.abc import Sequence

from pydantic import JsonValue

from ..base.errors import PoolsError
from ..base.strings import excerpt
from ..manage.entries import Outcome
from ..manage.reports import (
    AUDIENCE_WORDS,
    audience_json,
    describe_expiry,
    describe_repeat,
    expiry_json,
    release_command,
)
from ..manage.tidy import entries_to_swap
from ..pools.actor import Actor
from ..pools.entries import DELIMITER, Entry
from ..pools.names import GLOBAL, USER
from ..pools.operations import Operation
from ..pools.profile import Profile
from ..pools.revision import Full
from ..pools.search.archives import Archive, readable_archives
from ..pools.search.find import Match
from ..pools.store import Pool
from .block import handle, named_topics, shown_texts
from .phrases import Phrases

Answer = dict[str, JsonValue]
PROJECT_HINT = "If the fact is about this project only, save it with target='project', which has its own budget."
MOST_TOPIC_LISTING_CHARS = 4_000
_DONE = {
    "add": "Entry added.",
    "replace": "Entry replaced.",
    "patch": "Entry patched.",
    "remove": "Entry removed.",
    "audience": "Audience changed.",
    "archive": "Entry archived.",
    "restore": "Entry restored.",
    "confirm": "Entry confirmed.",
}


def address(pool: str) -> Answer:
    if pool in (GLOBAL, USER):
        return {"target": "memory" if pool == GLOBAL else USER}
    return {"target": "project", "project": pool}


def usage(pool: Pool) -> str:
    return f"{pool.budget.percent}% — {pool.budget.fraction} chars"


def _state(actor: Actor, pool: Pool) -> Answer:
    return {**address(pool.name), "usage": usage(pool), "entry_count": sum(map(actor.may_read, pool.loaded))}


def _texts(profile: Profile, pool: str, entries: Sequence[Entry]) -> Answer:
    """The texts, and under "audiences" the audience of each that is not for the team."""
    texts = shown_texts(profile, pool, entries)
    audiences: Answer = {text: entry.audience for entry, text in zip(entries, texts, strict=True) if entry.private}
    return {"entries": [*texts], **({"audiences": audiences} if audiences else {})}


def _entries(profile: Profile, actor: Actor, pool: Pool) -> Answer:
    return _texts(profile, pool.name, list(filter(actor.may_read, pool.loaded)))


def failure(message: str) -> Answer:
    return {"success": False, "error": message}


def listing(profile: Profile, actor: Actor, pool: Pool, phrases: Phrases) -> Answer:
    more = Answer()
    for archive in readable_archives(profile, actor, [pool.name]):
        if archive.count:
            note = f"{phrases.search} finds archived entries, and {phrases.read_topic} reads those of one topic."
            more = {"archived_count": archive.count, "topics": named_topics(profile, archive.topics), "note": note}
    return {"success": True, **_state(actor, pool), **_entries(profile, actor, pool), **more}


def topic_listing(archive: Archive, topic: str, phrases: Phrases) -> Answer:
    """The newest of a topic's archived entries, as many as fit."""
    entries, room, fitting = archive.in_topic(topic), MOST_TOPIC_LISTING_CHARS, []
    for entry in entries:
        if len(entry.text) <= room:
            fitting.append(entry)
            room -= len(entry.text) + len(DELIMITER)
    answer: Answer = {"success": True, **address(archive.project), "topic": excerpt(topic)}
    answer |= _texts(archive.profile, archive.project, fitting)
    if not entries:
        topics = named_topics(archive.profile, archive.topics)
        return {**answer, "message": "No archived entry has that topic.", **({"topics": topics} if topics else {})}
    if left := len(entries) - len(fitting):
        return {**answer, "more": left, "note": f"{phrases.search} and this topic finds the {left:,} others."}
    return answer


def found(profile: Profile, matches: Sequence[Match], errors: Sequence[str], phrases: Phrases) -> Answer:
    shown: list[JsonValue] = [
        {
            **address(match.pool),
            "text": shown_texts(profile, match.pool, [match.entry])[0],
            "archived": match.entry.is_archived,
            **audience_json(match.entry),
            **expiry_json(match.entry),
        }
        for match in matches
    ]
    answer: Answer = {"success": True, "matches": shown}
    if errors:  # They name files, and the answer may be read out in a group.
        answer["note"] = f"Some of the memory could not be read. The user can see why with {phrases.diagnosis}."
    return answer if shown else {**answer, "message": "Nothing matches. Try other words, or go on without."}


def _repeated(before: Entry, after: Entry, phrases: Phrases) -> str:
    """For an add whose text was there already."""
    effect = describe_repeat(before, after)
    message = f"Entry already exists, and {effect}." if effect else "Entry already exists; nothing was added."
    return f"{message} It is archived. {phrases.comes_back}" if before.is_archived and after.is_archived else message


def _why_not_for_the_team(entry: Entry) -> str:
    if entry.is_inferred:
        return f"it has words of an entry that is {AUDIENCE_WORDS[entry.audience]}"
    return "that was asked for" if entry.is_declared_private else "the user's settings say so"


def _audience_notes(actor: Actor, outcome: Outcome) -> str:
    """What the writer is told of texts that were narrowed, or that they cannot read back. Mostly empty."""
    written = {after.text: after for _, after in outcome.touched if after}
    narrowed = {entry.text for entry in outcome.narrowed}
    notes = []
    for text, entry in written.items():
        if actor.may_read(entry) and text not in narrowed:
            continue
        start = f'"{excerpt(text, 40)}"'
        if actor.audience == "team":  # A guest must not learn that there is a private entry.
            notes.append(f"{start} waits for the owner, so it cannot be listed or changed here.")
            continue
        note = f"{start} is {AUDIENCE_WORDS[entry.audience]}, since {_why_not_for_the_team(entry)}."
        if not actor.may_read(entry):
            note += " So you cannot list, change or remove it."
        notes.append(f"{note} Only the user can give it to the team: {release_command(outcome.pool.name, entry.id)}")
    return " ".join(notes)


def with_audience_notes(answer: Answer, actor: Actor, outcome: Outcome) -> Answer:
    if not (notes := _audience_notes(actor, outcome)):
        return answer
    key = "message" if "message" in answer else "error"
    return {**answer, key: f"{answer.get(key, '')} {notes}".lstrip()}


def saved(actor: Actor, outcome: Outcome, actions: list[str], phrases: Phrases) -> Answer:
    message = _DONE[actions[0]] if len(actions) == 1 else f"Applied {len(actions)} operation(s)."
    done = zip(actions, outcome.touched, strict=True)
    archived = any(action in ("add", "archive") and entry and entry.is_archived for action, (_, entry) in done)
    before, after = outcome.touched[0]
    if actions == ["add"] and before and after:
        message = _repeated(before, after, phrases)
    elif actions == ["replace"] and before and after and before.text == after.text and before != after:
        message = "Entry updated; its text is as it was."
    elif outcome.overflow:
        what = "the entry" if len(actions) == 1 else f"{len(outcome.overflow)} of the new entries"
        message = f"Saved. The project's memory is full, so {what} went to its archive. {phrases.comes_back}"
    elif actions == ["add"] and archived:
        message = f"Entry added to the archive. {phrases.comes_back}"
    note = "This update is saved and complete. Do not repeat it."
    answer: Answer = {"success": True, "done": True, **_state(actor, outcome.pool), "message": message, "note": note}
    if len(actions) == 1 and actor.audience != "team":
        answer |= audience_json(after)
    if len(actions) == 1 and actions != ["archive"] and after and after.is_expired:
        answer["message"] = f"{message} {describe_expiry(after)} If it still holds, use action='confirm'."
    return {**answer, "archived": True} if archived else answer


def staged(pool: Pool, write_id: str, phrases: Phrases) -> Answer:
    message = f"Not saved yet: the write waits for the user's approval, {phrases.pending}. Do not repeat it."
    return {"success": True, "staged": True, "pending_id": write_id, **address(pool.name), "message": message}


def _addition(fact: Operation) -> Answer:
    given: Answer = {**fact.keys, "audience": fact.audience, "archive": fact.archive, "paths": [*fact.paths]}
    return {"action": "add", "content": fact.content, **{key: value for key, value in given.items() if value}}


def call_of(pool: str, operations: Sequence[Answer]) -> Answer:
    """The arguments of a call that makes these changes."""
    return {**address(pool), **(operations[0] if len(operations) == 1 else {"operations": [*operations]})}


def _offers(profile: Profile, actor: Actor, pool: Pool, facts: Sequence[Operation]) -> tuple[str, Answer]:
    """The calls that save what a full project has refused, and what to say of them."""
    advice = "Or make the call in archive_instead, with archive=true: the archive costs no budget."
    if not all(fact.keys.get("topic") and fact.keys.get("when") for fact in facts):
        advice += " Give it a topic, and cues in `when`, so that it comes back when it is needed."
    archiving: list[Answer] = [
        {**_addition(fact), "archive": True, "topic": fact.keys.get("topic") or "", "when": fact.keys.get("when") or []}
        for fact in facts
    ]
    offers: Answer = {"archive_instead": call_of(pool.name, archiving)}
    to_load = [fact.content for fact in facts if not (fact.archive or fact.paths)]
    if to_load and (leaving := entries_to_swap(profile, actor, pool, to_load)):
        names = ", ".join(f'"{excerpt(text, 50)}"' for text in shown_texts(profile, pool.name, leaving[:3]))
        advice += f" Or, if every session needs it, make the call in swap, which first archives {names}"
        advice += f" and {len(leaving) - 3:,} more." if len(leaving) > 3 else "."
        making_room: list[Answer] = [{"action": "archive", "old_text": handle(entry)} for entry in leaving]
        offers["swap"] = call_of(pool.name, [*making_room, *map(_addition, facts)])
    return advice, offers


def refusal(
    profile: Profile, actor: Actor, pool: Pool, error: PoolsError, added: Sequence[Operation], *, in_project: bool
) -> Answer:
    """A refusal with the pool's entries, so that the model can consolidate them or pick another."""
    message, offer = str(error), Answer()
    if isinstance(error, Full):
        message = f"{error.fact} Retry as one operations batch that also removes or shortens some of current_entries."
        if pool.name == GLOBAL and in_project:
            message += f" {PROJECT_HINT}"
        elif pool.kind == "project" and added:
            advice, offer = _offers(profile, actor, pool, added)
            message += f" {advice}"
        elif pool.kind == "project":
            message += " action='archive' makes room and loses nothing."
    entries = _entries(profile, actor, pool)["entries"]
    return {
        **failure(message),
        **address(pool.name),
        **offer,
        "current_entries": entries,
        "usage": pool.budget.fraction,
    }


def give_up(kept: Outcome | None, phrases: Phrases) -> Answer:
    """`kept` is what became of putting the refused facts into the archive."""
    message = f"Memory has refused several writes {phrases.lately}. Stop retrying, and answer the user."
    if kept is None:
        return {**failure(message), "done": True}
    if kept.waiting:
        message += f" Your new text goes into the project's archive once the user approves that, {phrases.pending}."
        return {**failure(message), "done": True, "pending_id": kept.waiting.id, **address(kept.pool.name)}
    message += f" The last text that you tried is not lost: it is kept in the project's archive. {phrases.comes_back}"
    return {**failure(message), "done": True, "archived": True, **address(kept.pool.name)}


def misfiled(pool: str, others: list[str]) -> str:
    here = " and ".join(f'{key}="{value}"' for key, value in address(pool).items())
    names = ", ".join(f'"{name}"' for name in others)
    return (
        f"The text names another project: {names}. If the fact is about that one, move it: add it with "
        f'project="{others[0]}", then remove it with {here}.'
    )
