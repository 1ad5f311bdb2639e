"""Trying a message, a command, an error or a file as a new session of Hermes would get it. Nothing is recorded."""

import re
from pathlib import Path
from typing import NamedTuple

from ..base.agents import HERMES_INSTRUCTIONS
from ..base.strings import Room
from ..pools.entries import Entry
from ..pools.operations import NoMatch, find
from ..pools.profile import Profile
from ..pools.search.archives import Archive
from ..pools.search.relevance import best_entries
from ..pools.search.scoring import needed
from ..pools.store import read_pool
from ..projects.instruction_files import pages_at_start, pages_on_touch, stands_in
from ..stale.engine import sources_that_lost
from .banner import MEMORY_IS_OFF
from .delivery import MESSAGE_ROOM, Failure, Message, Recipient, deliver, events_after
from .packing import ChosenFact, DeliveredFacts
from .path_projects import projects_touched
from .reach import SessionAccess
from .stops import matching_stops
from .tool_calls import ToolCall, files_of, places_of, read_call
from .why import Explanation, Miss, ShownStop

_MOST_MISSES = 3


class Question(NamedTuple):
    """What to try. Any of these may be empty."""

    message: str = ""
    command: str = ""
    error: str = ""  # The output of a command that has failed.
    file: Path | None = None
    fact: str = ""  # A part of the one entry to explain, in place of the nearest misses.
    written: str = ""  # What an edit adds to the file.


def _missed_by_words(recipient: Recipient, text: str, why_not: str = "") -> list[Miss]:
    """The archived entries that have most of the text's words. Without `why_not`, their score is the reason."""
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


def _nearest_misses(recipient: Recipient, question: Question) -> list[Miss]:
    misses = []
    if question.message:
        misses += _missed_by_words(recipient, question.message)
    if question.command:
        misses += _missed_by_words(recipient, question.command, "none of its cues names the command")
    if question.error:
        misses += _missed_by_words(recipient, question.error, "none of its cues stands in the error")
    if question.file:
        misses += _missed_by_path(recipient, question.file)
    return misses


def _kept_back(recipient: Recipient, project: str, entry: Entry) -> str:
    """Why nothing at all would bring the entry. Empty if something might."""
    if recipient.profile.scan(entry.text):
        return "Hermes' threat scan flags it"
    if entry.is_expired:
        return f"it has expired: its last day was {entry.last_day}"
    if entry.stops and (lost := sources_that_lost(recipient.profile, project, [entry])):
        return f"its stops are off, since it is gone from {lost[entry.text]}"
    if entry.stops and not recipient.profile.has_stops(project):
        return "stops are turned off in config.yaml, and nothing else brings it here"
    if not entry.is_archived:
        stops = ", and none of its stops matches" if entry.stops else ""
        return f"it is loaded, so a session has it from the start{stops}"
    if recipient.has_anyway(entry):
        return "a file that Hermes loads has it already"
    return ""


def _chosen_miss(recipient: Recipient, words: str, misses: list[Miss]) -> Miss:
    """Why the entry with these words does not come."""
    pools = {project: read_pool(recipient.profile, project).entries for project in recipient.projects}
    if not pools:
        raise NoMatch("This folder is in no project, so it has no fact to explain. Give --project NAME.")
    entry = find([entry for entries in pools.values() for entry in entries], words)
    project = next(name for name, entries in pools.items() if entry in entries)
    for miss in misses:
        if miss.entry.text == entry.text:
            return miss
    return Miss(project, entry, "none of its words, cues or paths matches")


def _calls(question: Question, folder: Path) -> list[ToolCall]:
    calls = []
    if question.command:
        calls.append(read_call("terminal", {"command": question.command}, folder))
    if question.file:
        calls.append(read_call("patch", {"path": str(question.file), "new_string": question.written}, folder))
    return calls


def _recipient(profile: Profile, access: SessionAccess, calls: list[ToolCall]) -> Recipient:
    def pages() -> list[str]:
        if profile.folder is None:
            return []
        touched = [path for call in calls for path in (*places_of(call), *files_of(call))]
        at_start = pages_at_start(HERMES_INSTRUCTIONS, profile.folder)
        return at_start + pages_on_touch(HERMES_INSTRUCTIONS, profile.folder, touched)

    return Recipient(profile, access.reader, access, access.loaded_projects(profile), has_anyway=stands_in(pages))


def try_out(profile: Profile, access: SessionAccess, question: Question) -> Explanation:
    """What a new session in the profile's folder would be stopped by and given, and what just would not come."""
    if not profile.settings.memory_enabled:
        return Explanation([], note=MEMORY_IS_OFF)
    calls = _calls(question, profile.folder or Path.home())
    recipient = _recipient(profile, access, calls)
    for project in recipient.projects:  # A session passes over a broken file. Whoever asks why must hear of it.
        read_pool(profile, project)
        Archive(profile, recipient.reader, project)
    delivered = DeliveredFacts()
    facts: list[ChosenFact] = []
    stops = []
    if question.message:  # It comes before any call has made Hermes read a folder's instructions.
        at_start = _recipient(profile, access, [])._replace(room=Room(MESSAGE_ROOM))
        facts += deliver(at_start, delivered, Message(question.message)).facts
    for call in calls:
        places = places_of(call)
        others = projects_touched(profile, access, places, {})
        for stop in matching_stops(recipient, call, [*delivered.arrived, *others]):
            stops.append(ShownStop(stop.project, stop.entry, str(stop.pattern)))
        events = events_after(call, [*places, *files_of(call)], other_projects=others)
        facts += deliver(recipient, delivered, *events).facts
    if question.error:
        facts += deliver(recipient, delivered, Failure(question.error)).facts

    misses = _nearest_misses(recipient, question)
    if question.fact:
        misses = [_chosen_miss(recipient, question.fact, misses)]
    came = {(each.project, each.entry.text) for each in facts}
    came |= {(each.project, each.entry.text) for each in stops}
    left = {}
    for project, entry, why_not in misses:
        if (project, entry.text) not in came:
            left[project, entry.text] = Miss(project, entry, _kept_back(recipient, project, entry) or why_not)
    return Explanation(facts, list(left.values())[:_MOST_MISSES], stops=stops)
