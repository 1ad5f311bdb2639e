"""Letting people see what a model is given: a line when facts come back, a record of them, and a trial."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from ..base.documents import Records
from ..base.errors import PoolsError
from ..base.models import Model, Versioned
from ..base.strings import counted, digest, excerpt, hanging, printable, timestamp
from ..manage.reports import audience_json, with_audience
from ..pools.actor import Actor
from ..pools.entries import Entry, Time
from ..pools.names import name_key
from ..pools.profile import Profile
from ..pools.store import read_pool
from .delivery import Command, Event, Failure, Message, Recipient, Touch, deliver
from .packing import ChosenFact, DeliveredFacts, Way
from .reach import SessionAccess

_MOST_SESSIONS, _MOST_FACTS, _MOST_MISSES = 5, 300, 3
_REASONS: dict[Way, str] = {
    "start": "loaded at the start",
    "arrival": "its project was named or touched",
    "message": "the message",
    "command": "the command",
    "error": "the error",
    "file": "the file",
}


def notice(profile: Profile, facts: Sequence[ChosenFact]) -> str:
    """The line for the user, such as "2 facts from shop: npm install". Empty if there is nothing to say."""
    recalled = [fact for fact in facts if fact.way != "start"]
    if not (recalled and profile.settings.show_recall):
        return ""
    projects = ", ".join(dict.fromkeys(fact.project for fact in recalled))
    reasons = "; ".join(dict.fromkeys(fact.cue or _REASONS[fact.way] for fact in recalled))
    return excerpt(f"{counted(len(recalled), 'fact')} from {projects}: {reasons}", 110)


class RecordedFact(Model):
    project: str
    entry: str = Field(description="Its id.")
    way: Way
    cue: str = ""


class RecordedSession(Model):
    id: str = Field(description="A digest.")
    chat: str = Field(default="", description="A digest, for a session in a chat.", exclude_if=lambda chat: not chat)
    host: str
    time: Time
    facts: list[RecordedFact] = Field(default=[])


class Deliveries(Versioned):
    """What a project's latest sessions were given, oldest first. It has no message text, and a purge deletes it."""

    sessions: list[RecordedSession] = Field(default=[])


def _sessions(profile: Profile, project: str | None) -> list[RecordedSession]:
    with suppress(PoolsError):
        if stored := Records(profile.files.deliveries, Deliveries).get(name_key(project or "")):
            return stored.sessions
    return []


def record(
    profile: Profile,
    project: str | None,
    session_id: str,
    host: str,
    facts: Sequence[ChosenFact],
    chat: str | None = None,
) -> None:
    """Note what a session has been given. This never fails or waits, since it only serves to explain."""
    sessions = {each.id: each for each in _sessions(profile, project)}
    earlier = sessions.pop(digest(session_id), None)
    recorded = list(earlier.facts) if earlier else []
    recorded += [RecordedFact(project=each.project, entry=each.entry.id, way=each.way, cue=each.cue) for each in facts]
    once_each = {(each.project, each.entry, each.way): each for each in recorded}
    session = RecordedSession(
        id=digest(session_id),
        chat=digest(chat) if chat else "",
        host=host,
        time=timestamp(),
        facts=list(once_each.values())[-_MOST_FACTS:],
    )
    latest = Deliveries(sessions=[*sessions.values(), session][-_MOST_SESSIONS:])
    with suppress(PoolsError):
        Records(profile.files.deliveries, Deliveries).put(name_key(project or ""), latest, durable=False)


class Miss(NamedTuple):
    project: str
    entry: Entry
    why_not: str


class Explanation(NamedTuple):
    facts: Sequence[ChosenFact]
    misses: Sequence[Miss] = ()
    session: RecordedSession | None = None  # None for a trial.


def last_session(
    profile: Profile, actor: Actor, project: str | None, session_id: str | None = None, chat: str | None = None
) -> Explanation | None:
    """What the last session was given: of all, with this id, or in this chat. Entries that are gone are left out."""
    sessions = _sessions(profile, project)
    if session_id:
        sessions = [each for each in sessions if each.id == digest(session_id)]
    if chat:
        sessions = [each for each in sessions if each.chat == digest(chat)]
    if not sessions:
        return None
    recorded = [fact for fact in sessions[-1].facts if actor.reaches(fact.project)]
    recorded.sort(key=lambda fact: fact.way != "start")  # Hermes tells us of the first message before the start.
    entries = {}
    for name in {fact.project for fact in recorded}:
        for entry in read_pool(profile, name).seen_by(actor.may_read).entries:
            entries[name, entry.id] = entry
    facts = []
    for fact in recorded:
        if (fact.project, fact.entry) in entries:
            facts.append(ChosenFact(fact.project, entries[fact.project, fact.entry], fact.way, fact.cue))
    return Explanation(facts, session=sessions[-1])


def _missed_by_words(recipient: Recipient, text: str, why_not: str = "") -> list[Miss]:
    """The archived entries that have most of the text's words. Without `why_not`, their score is the reason."""
    from ..pools.search.relevance import best_entries, needed

    best = best_entries(recipient.archives(recipient.projects), text, at_least=0)
    if not best:
        return []
    enough = needed(best[0].score)
    misses = []
    for score, project, entry in best:
        if why_not:
            reason = why_not
        elif score < enough:
            reason = f"it scores {score:.2f}, and needs {enough:.2f}"
        else:
            reason = "no room"
        misses.append(Miss(project, entry, reason))
    return misses


def _missed_by_path(recipient: Recipient, path: Path) -> list[Miss]:
    """The archived entries that have paths, those first whose patterns share most names with this one."""
    names = set(re.findall(r"\w+", path.as_posix()))

    def shared_names(miss: Miss) -> int:
        return len(names.intersection(re.findall(r"\w+", " ".join(miss.entry.patterns))))

    misses = []
    for archive in recipient.archives(recipient.projects):
        for entry in archive.scoped():
            misses.append(Miss(archive.project, entry, "none of its paths matches the file"))
    return sorted(misses, key=shared_names, reverse=True)


def trial(
    profile: Profile, access: SessionAccess, *, message: str = "", command: str = "", file: Path | None = None
) -> Explanation:
    """What a new session would be given for these, and what just would not come. A message may be an error, too."""
    recipient = Recipient(profile, access.reader, access, access.loaded_projects(profile))
    events: list[Event] = []
    misses: list[Miss] = []
    if message:
        events += [Message(message), Failure(message)]
        misses += _missed_by_words(recipient, message)
    if command:
        events.append(Command(command))
        misses += _missed_by_words(recipient, command, "none of its cues is how the command starts")
    if file:
        events.append(Touch([file]))
        misses += _missed_by_path(recipient, file)
    facts = deliver(recipient, DeliveredFacts(), *events).facts
    came = {(fact.project, fact.entry.text) for fact in facts}
    left = {(miss.project, miss.entry.text): miss for miss in misses if (miss.project, miss.entry.text) not in came}
    return Explanation(facts, list(left.values())[:_MOST_MISSES])


def _reason(fact: ChosenFact) -> str:
    reason = _REASONS[fact.way]
    if fact.way in ("start", "arrival"):
        return reason
    if fact.cue:
        return f'{reason} matches "{fact.cue}"'
    return f"{reason} matches its text"


def _headline(explanation: Explanation) -> str:
    facts, _, session = explanation
    if session is None and not facts:
        return "Nothing would come."
    if session is None:
        return f"{counted(len(facts), 'fact')} would come:"
    opening = printable(f"The session in {session.host} ({session.time}) was given")
    if not facts:
        return f"{opening} no facts."
    return f"{opening} {counted(len(facts), 'fact')}:"


def _item(project: str, entry: Entry, notes: Sequence[str]) -> str:
    """An entry with notes under it."""
    lines = [f"{project}: {with_audience(entry, entry.text)}"]
    lines += [f"  {note}" for note in notes]
    return hanging("  ", "\n".join(lines))


def describe(explanation: Explanation) -> str:
    """The explanation as `why` prints it."""
    lines = [_headline(explanation)]
    for fact in explanation.facts:
        lines.append(_item(fact.project, fact.entry, [f"({_reason(fact)})"]))
    if explanation.misses:
        lines.append("The nearest misses:")
    for project, entry, why_not in explanation.misses:
        notes = [f"({why_not})", f"cues: {' | '.join(entry.cues) or 'none'}"]
        if entry.patterns:
            notes.append(f"paths: {', '.join(entry.patterns)}")
        lines.append(_item(project, entry, notes))
    return "\n".join(lines)


def as_json(explanation: Explanation | None) -> dict[str, object]:
    def about(project: str, entry: Entry) -> dict[str, object]:
        return {"pool": project, "id": entry.id, "text": entry.text, **entry.recall_keys, **audience_json(entry)}

    facts, misses, session = explanation or Explanation([])
    return {
        "session": session and {"host": session.host, "time": session.time},
        "facts": [{**about(fact.project, fact.entry), "way": fact.way, "reason": _reason(fact)} for fact in facts],
        "misses": [{**about(miss.project, miss.entry), "reason": miss.why_not} for miss in misses],
    }
