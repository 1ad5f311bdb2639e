"""Tool results, in the form that Hermes' own memory tool gives them."""

from collections.abc import Callable, Sequence

from pydantic import JsonValue

from ..base.errors import PoolsError, command
from ..base.strings import excerpt
from ..manage.entries import Outcome
from ..manage.reports import (
    AUDIENCE_WORDS,
    audience_json,
    describe_expiry,
    describe_repeat,
    expiry_json,
    quoted_starts,
    release_command,
)
from ..pools.actor import Actor
from ..pools.catalog import selector
from ..pools.entries import DELIMITER, Entry
from ..pools.names import GLOBAL, USER
from ..pools.operations import Operation
from ..pools.profile import Profile
from ..pools.revision import Full
from ..pools.search.archives import Archive, readable_archives
from ..pools.search.find import Match
from ..pools.store import Pool
from .block import named_topics, shown_texts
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
    """The arguments with which a call names this pool."""
    if pool == GLOBAL:
        return {"target": "memory"}
    if pool == USER:
        return {"target": "user"}
    return {"target": "project", "project": pool}


def usage(pool: Pool) -> str:
    return f"{pool.budget.percent}% — {pool.budget.fraction} chars"


def failure(message: str) -> Answer:
    return {"success": False, "error": message}


def _pool_summary(actor: Actor, pool: Pool) -> Answer:
    return {**address(pool.name), "usage": usage(pool), "entry_count": len(pool.seen_by(actor.may_read).loaded)}


def _entries(profile: Profile, pool: str, entries: Sequence[Entry]) -> Answer:
    """The texts under "entries", and under "audiences" the audience of each that is not for the team."""
    texts = shown_texts(profile, pool, entries)
    audiences: Answer = {}
    for entry, text in zip(entries, texts, strict=True):
        if entry.private:
            audiences[text] = entry.audience
    answer: Answer = {"entries": [*texts]}
    if audiences:
        answer["audiences"] = audiences
    return answer


def listing(
    profile: Profile, actor: Actor, pool: Pool, phrases: Phrases, has_anyway: Callable[[Entry], bool]
) -> Answer:
    """A pool's loaded entries, and what its archive has."""
    answer: Answer = {"success": True, **_pool_summary(actor, pool)}
    answer |= _entries(profile, pool.name, pool.seen_by(actor.may_read).loaded)
    for archive in readable_archives(profile, actor, [pool.name]):
        if archive.count:
            answer["archived_count"] = archive.count
            answer["topics"] = named_topics(profile, archive.without(has_anyway).topics)
            answer["note"] = (
                f"{phrases.search} finds archived entries, and {phrases.read_topic} reads those of one topic."
            )
    return answer


def topic_listing(archive: Archive, topic: str, phrases: Phrases, has_anyway: Callable[[Entry], bool]) -> Answer:
    """The newest of a topic's archived entries that the model lacks, as many as fit."""
    of_topic = archive.in_topic(topic)
    entries = [entry for entry in of_topic if not has_anyway(entry)]
    room = MOST_TOPIC_LISTING_CHARS
    fitting = []
    for entry in entries:
        if len(entry.text) <= room:
            fitting.append(entry)
            room -= len(entry.text) + len(DELIMITER)

    answer: Answer = {"success": True, **address(archive.project), "topic": excerpt(topic)}
    answer |= _entries(archive.profile, archive.project, fitting)
    if len(entries) < len(of_topic):
        answer["message"] = "The entries that you have from the repository's own files are not repeated here."
    if not of_topic:
        answer["message"] = "No archived entry has that topic."
        if topics := named_topics(archive.profile, archive.topics):
            answer["topics"] = topics
    elif left_out := len(entries) - len(fitting):
        answer["more"] = left_out
        answer["note"] = f"{phrases.search} and this topic finds the {left_out:,} others."
    return answer


def _match(profile: Profile, match: Match) -> Answer:
    [text] = shown_texts(profile, match.pool, [match.entry])
    answer: Answer = {**address(match.pool), "text": text, "archived": match.entry.is_archived}
    return {**answer, **audience_json(match.entry), **expiry_json(match.entry)}


def found(profile: Profile, matches: Sequence[Match], errors: Sequence[str], phrases: Phrases) -> Answer:
    """The answer to a search."""
    answer: Answer = {"success": True, "matches": [_match(profile, match) for match in matches]}
    if errors:  # They name files, and the answer may be read out in a group.
        answer["note"] = f"Some of the memory could not be read. The user can see why with {phrases.diagnosis}."
    if not matches:
        answer["message"] = "Nothing matches. Try other words, or go on without."
    return answer


def _why_not_for_the_team(entry: Entry) -> str:
    if entry.is_inferred:
        return f"it has words of an entry that is {AUDIENCE_WORDS[entry.audience]}"
    if entry.is_declared_private:
        return "that was asked for"
    return "the user's settings say so"


def _audience_note(actor: Actor, pool: str, entry: Entry) -> str:
    start = f'"{excerpt(entry.text, 40)}"'
    if actor.is_guest:  # A guest must not learn that there is a private entry.
        return f"{start} waits for the owner, so it cannot be listed or changed here."
    note = f"{start} is {AUDIENCE_WORDS[entry.audience]}, since {_why_not_for_the_team(entry)}."
    if not actor.may_read(entry):
        note += " So you cannot list, change or remove it."
    return f"{note} Only the user can give it to the team: {release_command(pool, entry.id)}"


def kept_from_team(pool: str) -> str:
    """The note on facts that a conversation saves once it has read a page."""
    share = command("learn", "--share", *selector(pool))
    return f'What this conversation saves is for "me", since it has read past conversations. The user can run: {share}'


def with_audience_notes(answer: Answer, actor: Actor, outcome: Outcome) -> Answer:
    """The answer with a note for each text that was narrowed, or that its writer cannot read back."""
    written = {after.text: after for _, after in outcome.touched if after}
    narrowed = {entry.text for entry in outcome.narrowed}
    notes = []
    for entry in written.values():
        if entry.text in narrowed or not actor.may_read(entry):
            notes.append(_audience_note(actor, outcome.pool.name, entry))
    if not notes:
        return answer
    key = "message" if "message" in answer else "error"
    return {**answer, key: " ".join([str(answer.get(key, "")), *notes]).lstrip()}


def _already_there(before: Entry, after: Entry, phrases: Phrases) -> str:
    """What to say of an add whose text the pool had."""
    message = "Entry already exists; nothing was added."
    if effect := describe_repeat(before, after):
        message = f"Entry already exists, and {effect}."
    if before.is_archived and after.is_archived:
        message += f" It is archived. {phrases.comes_back}"
    return message


def _describe_change(outcome: Outcome, action: str, phrases: Phrases) -> str:
    """What to say of a call with one operation."""
    [(before, after)] = outcome.touched
    if action == "add" and before and after:
        return _already_there(before, after, phrases)
    if action == "replace" and before and after and before.text == after.text and before != after:
        return "Entry updated; its text is as it was."
    if outcome.overflow:
        return _went_to_archive("the entry", phrases)
    if action == "add" and after and after.is_archived:
        return f"Entry added to the archive. {phrases.comes_back}"
    return _DONE[action]


def _went_to_archive(what: str, phrases: Phrases) -> str:
    return f"Saved. The project's memory is full, so {what} went to its archive. {phrases.comes_back} Tell the user."


def _drops_a_stop(outcome: Outcome) -> bool:
    """Whether the write has removed an entry with a stop that no loaded or written entry has."""
    remaining = [*outcome.pool.loaded, *(after for _, after in outcome.touched if after)]
    kept = {stop for entry in remaining for stop in entry.stops}
    return any(before and not after and not kept.issuperset(before.stops) for before, after in outcome.touched)


def saved(actor: Actor, outcome: Outcome, actions: Sequence[str], phrases: Phrases) -> Answer:
    """The answer to a write that was made."""
    answer: Answer = {"success": True, "done": True, **_pool_summary(actor, outcome.pool)}
    if len(actions) == 1:
        message = _describe_change(outcome, actions[0], phrases)
        entry = outcome.touched[0].after
        if entry and entry.is_expired and actions[0] != "archive":
            message += f" {describe_expiry(entry)} If it still holds, use action='confirm'."
        if not actor.is_guest:
            answer |= audience_json(entry)
    elif outcome.overflow:
        message = _went_to_archive(quoted_starts(outcome.overflow), phrases)
    else:
        message = f"Applied {len(actions)} operation(s)."
    if outcome.overflow:
        answer["archived_entries"] = [entry.text for entry in outcome.overflow]
    if _drops_a_stop(outcome):
        message += " A removed entry had a stop, which is gone. If its rule still stands, give that entry a stop."
    answer["message"] = message
    answer["note"] = "This update is saved and complete. Do not repeat it."
    for action, (_, entry) in zip(actions, outcome.touched, strict=True):
        if action in ("add", "archive") and entry and entry.is_archived:
            answer["archived"] = True
    return answer


def staged(pool: Pool, write_id: str, phrases: Phrases) -> Answer:
    """The answer to a write that waits for approval."""
    message = f"Not saved yet: the change waits for the user's approval, {phrases.pending}. Do not repeat it."
    return {"success": True, "staged": True, "pending_id": write_id, **address(pool.name), "message": message}


def _how_to_make_room(pool: Pool, adds: Sequence[Operation], *, in_project: bool) -> str:
    if pool.kind != "project":
        advice = "Retry as one operations batch that also removes or shortens some of current_entries."
        if pool.name == GLOBAL and in_project:
            advice += f" {PROJECT_HINT}"
        return advice
    advice = "Retry as one operations batch that also removes, shortens or archives some of current_entries"
    if adds:
        advice += ", or give the add archive=true, a topic and `when`, since the archive costs no budget"
    return f"{advice}."


def refusal(
    profile: Profile, actor: Actor, pool: Pool, error: PoolsError, adds: Sequence[Operation], *, in_project: bool
) -> Answer:
    """A refusal with the pool's entries, so that the model can consolidate them or pick another."""
    message = str(error)
    if isinstance(error, Full):
        message = f"{error.fact} {_how_to_make_room(pool, adds, in_project=in_project)}"
    texts = shown_texts(profile, pool.name, pool.seen_by(actor.may_read).loaded)
    return {**failure(message), **address(pool.name), "current_entries": [*texts], "usage": pool.budget.fraction}


def give_up(rescued: Sequence[Outcome], phrases: Phrases) -> Answer:
    """The answer to one refusal too many. `rescued` is what became of putting the refused facts into the archives."""
    message = f"Memory has refused several writes {phrases.lately}. Stop retrying, and answer the user."
    details: Answer = {}
    kept = []
    for outcome in rescued:
        details |= address(outcome.pool.name)
        if outcome.waiting:
            details["pending_id"] = outcome.waiting.id
        else:
            kept += outcome.written
    if "pending_id" in details:
        message += f" What you tried to save goes into the project's archive once the user approves, {phrases.pending}."
    if kept:
        message += f" Each text in archived_entries is kept in the project's archive. {phrases.comes_back}"
        details |= {"archived": True, "archived_entries": [entry.text for entry in kept]}
    return {**failure(message), "done": True, **details}


def misfiled(pool: str, others: list[str]) -> str:
    """The hint for a text that was saved to this pool and names these other projects."""
    here = " and ".join(f'{key}="{value}"' for key, value in address(pool).items())
    names = ", ".join(f'"{name}"' for name in others)
    return (
        f"The text names another project: {names}. If the fact is about that one, move it: add it with "
        f'project="{others[0]}", then remove it with {here}.'
    )
