"""Letting people see what a model is given: a line when facts come back, and a record of facts and stops."""

from collections.abc import Callable, Sequence
from contextlib import suppress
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
from .packing import ChosenFact, Way
from .stops import Stop, Verdict

_MOST_SESSIONS = 5
_MOST_FACTS = 300
_REASONS: dict[Way, str] = {
    "start": "loaded at the start",
    "arrival": "its project was named or touched",
    "message": "the message",
    "command": "the command",
    "error": "the error",
    "file": "the file",
}
_REPEATS = {True: " The model made the call again.", False: " The model did not make the call again.", None: ""}


def notice(profile: Profile, facts: Sequence[ChosenFact]) -> str:
    """The line for the user, such as "2 facts from shop: Use pnpm here...". Empty if there is nothing to say."""
    recalled = [fact for fact in facts if fact.way != "start"]
    if not (recalled and profile.settings.show_recall):
        return ""
    projects = ", ".join(dict.fromkeys(fact.project for fact in recalled))
    first = recalled[0]
    # Not the cue, which may be the very thing that the fact forbids.
    what = _REASONS["arrival"] if first.way == "arrival" else first.entry.text
    return excerpt(f"{counted(len(recalled), 'fact')} from {projects}: {what}", 110)


class RecordedFact(Model):
    project: str
    entry: str = Field(description="Its id.")
    way: Way
    cue: str = ""


class RecordedStop(Model):
    project: str
    entry: str = Field(description="Its id.")
    pattern: str
    was_repeated: bool = False


class RecordedSession(Model):
    id: str = Field(description="A digest.")
    chat: str = Field(default="", description="A digest, for a session in a chat.", exclude_if=lambda chat: not chat)
    host: str
    time: Time
    facts: list[RecordedFact] = Field(default=[])
    stops: list[RecordedStop] = Field(default=[], exclude_if=lambda stops: not stops)


class Deliveries(Versioned):
    """What a project's latest sessions were given, oldest first. It has no message or command.

    A purge deletes it.
    """

    sessions: list[RecordedSession] = Field(default=[])


def _sessions(profile: Profile, project: str | None) -> list[RecordedSession]:
    with suppress(PoolsError):
        if stored := Records(profile.files.deliveries, Deliveries).get(name_key(project or "")):
            return stored.sessions
    return []


def _revise_session(
    profile: Profile, project: str | None, new: RecordedSession, revise: Callable[[RecordedSession], RecordedSession]
) -> None:
    """Change a session's record, or begin it as `new`. This never fails or waits, since it only serves to explain."""
    sessions = {each.id: each for each in _sessions(profile, project)}
    earlier = sessions.pop(new.id, new)
    session = revise(new.with_changes(facts=earlier.facts, stops=earlier.stops))
    latest = Deliveries(sessions=[*sessions.values(), session][-_MOST_SESSIONS:])
    with suppress(PoolsError):
        Records(profile.files.deliveries, Deliveries).put(name_key(project or ""), latest, durable=False)


def _new_session(session_id: str, host: str, chat: str | None) -> RecordedSession:
    return RecordedSession(id=digest(session_id), chat=digest(chat) if chat else "", host=host, time=timestamp())


def record(
    profile: Profile,
    project: str | None,
    session_id: str,
    host: str,
    facts: Sequence[ChosenFact],
    chat: str | None = None,
) -> None:
    """Note what a session has been given."""
    added = [RecordedFact(project=each.project, entry=each.entry.id, way=each.way, cue=each.cue) for each in facts]

    def with_facts(session: RecordedSession) -> RecordedSession:
        once_each = {(each.project, each.entry, each.way): each for each in (*session.facts, *added)}
        return session.with_changes(facts=list(once_each.values())[-_MOST_FACTS:])

    _revise_session(profile, project, _new_session(session_id, host, chat), with_facts)


def _recorded_stop(stop: Stop) -> RecordedStop:
    return RecordedStop(project=stop.project, entry=stop.entry.id, pattern=str(stop.pattern))


def record_stops(
    profile: Profile, project: str | None, session_id: str, host: str, verdict: Verdict, chat: str | None = None
) -> None:
    """Note that a session's call has been stopped, or repeated."""

    def with_stops(session: RecordedSession) -> RecordedSession:
        stops = [*session.stops, *map(_recorded_stop, verdict.stopped)]
        for repeated in map(_recorded_stop, verdict.repeated):
            places = [place for place, stop in enumerate(stops) if stop == repeated]
            if places:
                stops[places[-1]] = repeated.with_changes(was_repeated=True)
        return session.with_changes(stops=stops[-_MOST_FACTS:])

    if verdict.stopped or verdict.repeated:
        _revise_session(profile, project, _new_session(session_id, host, chat), with_stops)


class Miss(NamedTuple):
    project: str
    entry: Entry
    why_not: str


class ShownStop(NamedTuple):
    project: str
    entry: Entry
    pattern: str
    was_repeated: bool | None = None  # None in a trial.


class Explanation(NamedTuple):
    facts: Sequence[ChosenFact]
    misses: Sequence[Miss] = ()
    session: RecordedSession | None = None  # None for a trial.
    stops: Sequence[ShownStop] = ()
    note: str = ""  # What keeps every fact from a session.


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
    recorded_stops = [stop for stop in sessions[-1].stops if actor.reaches(stop.project)]
    for name in {fact.project for fact in recorded} | {stop.project for stop in recorded_stops}:
        for entry in read_pool(profile, name).seen_by(actor.may_read).entries:
            entries[name, entry.id] = entry
    facts = []
    for fact in recorded:
        if (fact.project, fact.entry) in entries:
            facts.append(ChosenFact(fact.project, entries[fact.project, fact.entry], fact.way, fact.cue))
    stops = []
    for stop in recorded_stops:
        if (stop.project, stop.entry) in entries:
            stops.append(ShownStop(stop.project, entries[stop.project, stop.entry], stop.pattern, stop.was_repeated))
    return Explanation(facts, session=sessions[-1], stops=stops)


def _reason(fact: ChosenFact) -> str:
    reason = _REASONS[fact.way]
    if fact.way in ("start", "arrival"):
        return reason
    if fact.cue:
        return f'{reason} matches "{fact.cue}"'
    return f"{reason} matches its text"


def _headline(explanation: Explanation) -> str:
    facts = explanation.facts
    session = explanation.session
    if session is None and not facts:
        return f"Nothing would come. {explanation.note}".strip()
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
    lines = []
    if explanation.session or explanation.facts or not explanation.stops:
        lines.append(_headline(explanation))
    for fact in explanation.facts:
        lines.append(_item(fact.project, fact.entry, [f"({_reason(fact)})"]))
    if explanation.stops:
        lines.append("These have stopped a call:" if explanation.session else "The call would be stopped by:")
    for stop in explanation.stops:
        lines.append(_item(stop.project, stop.entry, [f"({stop.pattern}){_REPEATS[stop.was_repeated]}"]))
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
        place = {"pool": project, "archived": entry.is_archived, "id": entry.id}
        return {**place, "text": entry.text, **entry.recall_keys, **audience_json(entry)}

    facts, misses, session, stops, _ = explanation or Explanation([])
    return {
        "session": session and {"host": session.host, "time": session.time},
        "facts": [{**about(fact.project, fact.entry), "way": fact.way, "reason": _reason(fact)} for fact in facts],
        "misses": [{**about(miss.project, miss.entry), "reason": miss.why_not} for miss in misses],
        "stops": [
            {**about(stop.project, stop.entry), "reason": stop.pattern, "repeated": stop.was_repeated} for stop in stops
        ],
    }
