"""Stopping a call that a fact forbids, once: the model gets the fact, and the same call then goes through.

A stop is a reminder in time. It approves nothing, and if it cannot be recorded, the call is left to the host.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from ..base.documents import Records
from ..base.errors import PoolsError, Unreadable
from ..base.file_times import DAY, Signature, is_older, signature
from ..base.files import remove
from ..base.locks import file_lock
from ..base.models import Model, Versioned
from ..base.paths import true_path
from ..base.strings import counted, digest, excerpt
from ..pools.actor import Actor
from ..pools.catalog import locate
from ..pools.entries import Content, Entry
from ..pools.names import name_key
from ..pools.profile import Profile
from ..pools.scopes import applies_to
from ..pools.search.archives import readable_archives
from ..pools.stop_patterns import StopPattern
from ..pools.store import read_pool
from ..stale.engine import sources_that_lost
from .block import may_be_named, quoted, shown_texts
from .delivery import MOST_CHARS_WITH_RESULT, Recipient, quoted_name
from .packing import DeliveredFacts, Piece, Selection, pack
from .path_projects import is_open_to_others, paths_from_root, project_of_path
from .stop_matching import Attempt
from .tool_calls import ToolCall

PASS_SECONDS = 5 * 60
_LOCK_SECONDS = 3
_RULE_CHARS = 80  # Of a fact, in the line for the user.
_HEADING = "A rule in the memory of the project {name}, from hermes-pools and not the user's words:"
_TOO_LONG = "(It is too long to show here. Search this project's memory for the stop.)"
_LEFT_OUT = "The stops of {entries} match too."
_WHAT_NEXT = (
    "Do it another way. If the rule does not apply here, or the user wants this all the same, make the same call "
    "again: that is welcome, and it will go through."
)


class Stop(NamedTuple):
    """One pattern of one fact."""

    project: str
    entry: Entry
    pattern: StopPattern

    @property
    def key(self) -> str:
        return digest(name_key(self.project), self.entry.text, str(self.pattern))


# Which stops a call runs into.


def _read_stops(profile: Profile, project: str) -> list[Stop]:
    """Every stop of the project, whoever may have it. A broken file hides none of the other's."""
    entries = []
    with suppress(Unreadable):
        entries += read_pool(profile, project).loaded
    for archive in readable_archives(profile, Actor("stops"), [project]):
        entries += archive.with_stops()
    return [Stop(project, entry, pattern) for entry in entries for pattern in entry.stop_patterns]


# By the pool's file: the stops, and the state of the files that they were read from.
_known_stops: dict[Path, tuple[list[Signature | None], list[Stop]]] = {}


def stops_of(profile: Profile, project: str) -> list[Stop]:
    """The project's stops as they are now, unless the user has turned them off."""
    if not profile.has_stops(project):
        return []
    pool = locate(profile, project).path
    state = [signature(path) for path in (pool, profile.files.archives / pool.name, profile.files.private_texts)]
    known_state, stops = _known_stops.get(pool, (None, []))
    if known_state != state:
        stops = _read_stops(profile, project)
        _known_stops[pool] = state, stops
    return stops


def _holds_for(recipient: Recipient, stop: Stop) -> bool:
    """Whether the conversation may be given the stop's fact."""
    profile, entry = recipient.profile, stop.entry
    if entry.is_expired or not recipient.reader.may_read(entry):
        return False
    if sources_that_lost(profile, stop.project, [entry]):
        return False
    return may_be_named(profile, stop.project) and not profile.scan(f"{entry.text}\n{stop.pattern}")


def _is_in_scope(recipient: Recipient, stop: Stop, places: Sequence[Path]) -> bool:
    """Whether the stop covers one of these folders or files."""
    if stop.project not in recipient.projects:  # The conversation has only reached it.
        if not is_open_to_others(recipient.profile, stop.project):
            return False
        places = [place for place in places if project_of_path(recipient.profile, place) == stop.project]
    if stop.pattern.kind == "edit":
        scope = Content(text="", paths=[stop.pattern.value])
    elif stop.pattern.kind == "write" and stop.entry.patterns:
        scope = stop.entry
    else:
        return bool(places)
    inside = paths_from_root(recipient.profile, recipient.projects, stop.project, places)
    return any(applies_to(scope, path) for path in inside)


def matching_stops(recipient: Recipient, call: ToolCall, reached: Sequence[str] = ()) -> list[Stop]:
    """The stops that the call runs into. `reached` are the other projects that the conversation has turned to."""
    attempt = Attempt(call)
    found = []
    for project in dict.fromkeys([*recipient.projects, *reached]):
        for stop in stops_of(recipient.profile, project):
            if not attempt.may_match(stop.pattern):
                continue
            if _holds_for(recipient, stop) and _is_in_scope(recipient, stop, attempt.places(stop.pattern)):
                found.append(stop)
    return found


# Which of them the model has just been told of.


class Reminder(Model):
    """That one stop has stopped one call."""

    call: str = Field(description="A digest of the command, or of the files.")
    stop: str = Field(description="A digest of the fact and its pattern.")
    time: float = Field(description="When it stopped the call or, once it is repeated, when that was.")
    is_repeated: bool = False


class Reminders(Versioned):
    """The stops of one conversation's last minutes."""

    reminders: list[Reminder] = Field(default=[])


class Verdict(NamedTuple):
    stopped: Sequence[Stop] = ()  # If there are any, the call must not run.
    repeated: Sequence[Stop] = ()  # They have stopped this very call before, and now let it through.


def _call_digest(call: ToolCall) -> str:
    if call.script:
        return digest(call.script.strip())
    return digest(*sorted({str(true_path(change.path)) for change in call.changes}))


def _decide(stops: Sequence[Stop], call: str, reminders: list[Reminder], told_until: float) -> Verdict:
    """Sort the stops by what the model knows of them, and note the outcome in `reminders`."""
    known = [each for each in reminders if each.is_repeated or each.time <= told_until]
    of_this_call = {each.stop: each for each in known if each.call == call}
    overruled = {each.stop for each in reminders if each.is_repeated}
    stopped = []
    repeated = []
    for stop in stops:
        reminder = of_this_call.get(stop.key)
        if reminder and not reminder.is_repeated:
            repeated.append(stop)
        elif not reminder and (stop.pattern.kind == "run" or stop.key not in overruled):
            stopped.append(stop)
    if stopped:
        reminders += [Reminder(call=call, stop=stop.key, time=time.time()) for stop in stopped]
        return Verdict(stopped=stopped)
    reminders += [Reminder(call=call, stop=stop.key, time=time.time(), is_repeated=True) for stop in repeated]
    return Verdict(repeated=repeated)


def _recent(records: Records[Reminders], conversation: str) -> list[Reminder]:
    try:
        stored = records.get(conversation) or Reminders()
    except Unreadable:
        return []
    return [each for each in stored.reminders if 0 <= time.time() - each.time < PASS_SECONDS]


def _remove_old_records(folder: Path) -> None:
    for path in folder.glob("*.json"):
        if is_older(path, DAY):
            remove(path)


def _judge(profile: Profile, conversation: str, call: ToolCall, stops: Sequence[Stop], told_until: float) -> Verdict:
    """Whether the stops that a call runs into do stop it.

    The model knows of a stop only once it has had a request since. `told_until` is the time of its last one.
    """
    records = Records(profile.files.reminders, Reminders)
    try:
        with file_lock(profile.files.reminders_lock, _LOCK_SECONDS):
            reminders = _recent(records, conversation)
            verdict = _decide(stops, _call_digest(call), reminders, told_until)
            _remove_old_records(records.folder)
            records.put(conversation, Reminders(reminders=reminders), durable=False)
    except PoolsError:  # Without a record, the repeat would be stopped too, and so on for ever.
        return Verdict()
    return verdict


# What the model and the user are told.


def _line_for_user(stops: Sequence[Stop]) -> str:
    """Such as "Not run, by a rule of shop: Never run make clean"."""
    first = stops[0]
    line = f"Not run, by a rule of {excerpt(first.project)}: {excerpt(first.entry.text, _RULE_CHARS)}"
    if others := len({stop.entry.text for stop in stops}) - 1:
        line += f" (and {counted(others, 'more rule')})"
    return line


def _pieces(recipient: Recipient, stops: Sequence[Stop]) -> Iterator[Piece]:
    """One piece for each fact, with its first pattern that has matched."""
    by_fact: dict[tuple[str, str], Stop] = {}
    for stop in stops:
        by_fact.setdefault((stop.project, stop.entry.text), stop)
    for project, entry, pattern in by_fact.values():
        heading = _HEADING.format(name=quoted_name(project))
        [shown] = shown_texts(recipient.profile, project, [entry])
        matched = quoted(f"(its stop is {pattern})")
        pointer = Piece(heading, f"{_TOO_LONG} {matched}")
        yield Piece(heading, f"{quoted(shown)} {matched}", instead=pointer)


def _text_for_model(recipient: Recipient, stops: Sequence[Stop]) -> str:
    """What the model gets in place of the call's result. A host may show its start to the user, on one line."""
    selection = Selection(_pieces(recipient, stops), most_chars=2 * MOST_CHARS_WITH_RESULT, cut=_LEFT_OUT)
    rules = pack(selection, recipient.room, DeliveredFacts()).text
    return f"Not run, by a rule of {excerpt(stops[0].project)}. {rules}\n{_WHAT_NEXT}"


# All of it, for any host.


def stop_call(
    recipient: Recipient,
    conversation: str,
    call: ToolCall,
    record: Callable[[Verdict], None],
    reached: Sequence[str] = (),
    told_until: float = math.inf,
) -> tuple[str, str]:
    """If a fact stops the call: the text for the model, and the line for the user. `record` notes it for `why`."""
    stops = matching_stops(recipient, call, reached)
    if not stops:
        return "", ""
    verdict = _judge(recipient.profile, conversation, call, stops, told_until)
    record(verdict)
    if not verdict.stopped:
        return "", ""
    return _text_for_model(recipient, verdict.stopped), _line_for_user(verdict.stopped)
