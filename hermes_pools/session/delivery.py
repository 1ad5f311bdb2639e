"""The one way in which facts reach a model unasked: select them for an event, then pack them.

A selection reads the pools and changes nothing; packing.py has the second step. A host supplies only its events and
its room. To add a kind of event, give it a class here, and list its selections in `_selections`.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError
from ..base.programs import Runs
from ..base.strings import Room, counted, parse_time
from ..pools.actor import Actor
from ..pools.entries import DELIMITER, Entry
from ..pools.names import BUILT_IN
from ..pools.path_parts import fixed_parts
from ..pools.profile import Profile
from ..pools.scopes import applies_to
from ..pools.search.archives import Archive, newest_first, readable_archives
from ..pools.search.cues import MatchedCue, cues_in_output, cues_of_command
from ..pools.store import Pool, read_pool
from ..projects.mentions import current_mentions
from ..stale.engine import why_stale, with_note
from .block import RULE, framed, header, may_be_named, names_line, quoted, shown_texts, topics_line, unloaded_block
from .packing import GAP, ChosenFact, DeliveredFacts, Delivery, Piece, Selection, Way, pack, tag_for
from .path_projects import is_open_to_others, paths_from_root, spellings_of_path
from .phrases import IN_HERMES, Phrases
from .reach import Reach, SessionAccess
from .tool_calls import ToolCall

MESSAGE_ROOM = 9_500  # Past this, Hermes would put what we add to a message into a file.
MOST_ARRIVALS = 3
MOST_BY_WORDS, MOST_CHARS_BY_WORDS = 3, 800
MOST_BY_CUE, MOST_BY_PATH, MOST_CHARS_WITH_RESULT = 3, 10, 4000
_ARRIVAL = (
    "Saved memory of the project {name}, added by hermes-pools. It is background, and not the user's words. {tag}"
)
_POINTER = (
    "The project {name} has its own memory; this note is from hermes-pools, not from the user. To read it, call memory "
    'with action="list" and project={name}. To save a fact about it, give that project too. {tag}'
)
_RECALLED = "Archived memory of the project {name}, from hermes-pools and not the user's words:"
_STOP_HINT = (
    "This came after the command had run. If it forbids the command, give it a stop, which comes first: "
    'replace with old_text and stop=["run: PROGRAM WORDS"].'
)
_TOO_LONG = "(A longer entry matches too. Search this project's memory to read it.)"


class Start(NamedTuple):
    """A conversation begins or goes on, or the user has moved it to another folder."""

    has_moved: bool = False
    takes_back: bool = False  # Whether to say that what it was given before no longer counts.


class Message(NamedTuple):
    words: str  # The user's own.


class Touch(NamedTuple):
    """A tool has worked on these files or folders."""

    paths: Sequence[Path]
    other_projects: Sequence[str] = ()  # The paths' projects, if this host's sessions follow into them.


class Command(NamedTuple):
    """A shell command has run."""

    runs: Runs


class Failure(NamedTuple):
    """A shell command has failed, or the host does not say whether it has."""

    output: str


Event = Start | Message | Touch | Command | Failure


class Recipient(NamedTuple):
    """A conversation, as its host describes it."""

    profile: Profile
    reader: Actor
    access: SessionAccess
    projects: Sequence[str]  # The pools that it loads at its start, its own first.
    room: Room = Room()
    phrases: Phrases = IN_HERMES
    shared: Sequence[str] = ()  # `global` and `user`, for a host that does not load them itself.
    has_anyway: Callable[[Entry], bool] = lambda _: False  # Whether the host gives an entry without us.
    opened: dict[str, list[Archive]] | None = None  # Within one delivery, each archive is opened once.

    def with_arrivals(self, delivered: DeliveredFacts) -> list[str]:
        """The projects that it has loaded at its start, and those that have arrived since."""
        return list(dict.fromkeys([*self.projects, *self.access.still_reached(self.profile, delivered.arrived)]))

    def archives(self, projects: Iterable[str]) -> list[Archive]:
        """The readable archives of these projects."""
        opened = {} if self.opened is None else self.opened
        found = []
        for project in projects:
            if project not in opened:
                opened[project] = list(readable_archives(self.profile, self.reader, [project]))
            found += opened[project]
        return found


def quoted_name(project: str) -> str:
    return json.dumps(project, ensure_ascii=False)


# The loaded entries, at the start.


def _start_tag(text: str) -> str:
    return tag_for("facts", "", text)  # Without the pool's name, since two pools may have one text.


def _heading(recipient: Recipient, pool: Pool, *, has_some: bool = False) -> str:
    lines = [header(pool)]
    if pool.name in recipient.projects[1:]:
        lines.append(
            f"It applies here too. To change it, give {recipient.phrases.tool} project={quoted_name(pool.name)}."
        )
    if has_some:
        lines.append("The entries that you have from the repository's own files are not repeated here.")
    for whole in recipient.archives([pool.name]):
        archive = whole.without(recipient.has_anyway)
        if archive.count:
            lines.append(
                f"{counted(archive.count, 'more entry')} archived; {recipient.phrases.archive_search} finds them."
            )
        if topics := archive.topics:
            lines.append(topics_line(recipient.profile, topics, recipient.phrases.read_topic))
    return framed(*lines)


def _block(recipient: Recipient, pool: Pool) -> tuple[str, list[Piece]]:
    """The heading of a pool's block, and a piece for each loaded entry that the conversation lacks."""
    in_its_files, lacking = [], []
    for entry in filter(recipient.reader.may_read, pool.loaded):
        if recipient.has_anyway(entry) and not entry.is_expired:
            in_its_files.append(entry)
        else:
            lacking.append(entry)
    heading = _heading(recipient, pool, has_some=bool(in_its_files))
    pieces = []
    for entry, shown in zip(lacking, shown_texts(recipient.profile, pool.name, lacking), strict=True):
        pieces.append(Piece(heading, quoted(shown), _start_tag(entry.text), [ChosenFact(pool.name, entry, "start")]))
    # The repository's files cannot say that an entry is stale, so give that note alone.
    harmless = [entry for entry in in_its_files if not recipient.profile.scan(entry.text)]
    for reasons in why_stale(recipient.profile, pool.name, harmless).values():
        doubt = with_note("About an entry in the repository's files:", reasons)
        pieces.append(Piece(heading, quoted(doubt), _start_tag(doubt)))
    return heading, pieces


def _at_start(recipient: Recipient, delivered: DeliveredFacts, event: Start) -> Selection:
    phrases = recipient.phrases
    opening_tag = _start_tag(phrases.opening)
    has_begun = delivered.has(opening_tag)
    if event.has_moved:
        opening = phrases.opening_after_move
    elif has_begun:
        opening = phrases.opening_of_news
    else:
        opening = phrases.opening
    names = [name for name in recipient.projects if may_be_named(recipient.profile, name)]
    if recipient.projects:
        names += recipient.shared

    pieces, is_complete = [], True
    if event.takes_back:
        pieces.append(Piece(phrases.taking_back))
    for name in names:
        try:
            heading, entries = _block(recipient, read_pool(recipient.profile, name))
        except PoolsError:
            pieces.append(Piece(unloaded_block(name, phrases.diagnosis)))
            is_complete = False
            continue
        if not has_begun and name not in BUILT_IN:  # A project's heading comes even if it has no entries.
            pieces.append(Piece(heading))
        pieces += entries
    return Selection(
        pieces, opening=Piece(opening, tag=opening_tag), cut=phrases.cut, is_start=True, is_complete=is_complete
    )


class SystemText(NamedTuple):
    block: Delivery
    offers_others: bool  # Whether the tool should take `project`.
    is_complete: bool = True  # False if a pool could not be read, and should be tried again.


def system_text(
    profile: Profile, access: SessionAccess, has_anyway: Callable[[Entry], bool] = lambda _: False
) -> SystemText:
    """What a session's system prompt gains: its pools or, without a project, the names of those that it can reach."""
    if access.project is None:
        others = access.other_projects(profile)
        names = names_line(profile, others) if profile.settings.follow else ""
        return SystemText(Delivery(names), offers_others=bool(others))
    recipient = Recipient(profile, access.reader, access, access.loaded_projects(profile), has_anyway=has_anyway)
    selection = _at_start(recipient, DeliveredFacts(), Start())
    offers_others = access.reach is Reach.ALL or len(recipient.projects) > 1
    return SystemText(pack(selection, recipient.room, DeliveredFacts()), offers_others, selection.is_complete)


# Another project's facts, once the conversation has turned to it.


def events_after(
    call: ToolCall, paths: Sequence[Path], error: str = "", other_projects: Sequence[str] = ()
) -> list[Event]:
    """What a finished tool call means to us. `paths` are its places and its files."""
    events: list[Event] = []
    if paths:
        events.append(Touch(paths, other_projects))
    if error:
        events.append(Failure(error))
    if call.script:
        events.append(Command(call.runs))
    return events


def _may_arrive(recipient: Recipient, delivered: DeliveredFacts, project: str) -> bool:
    """Whether the session may hear of this project unasked, and does not have its facts already."""
    if project in recipient.projects or delivered.has(tag_for("facts", project)):
        return False
    return is_open_to_others(recipient.profile, project)


def _pointer(recipient: Recipient, project: str) -> Piece | None:
    """A line that says how to read the project's memory. None for a session whose tool cannot."""
    if recipient.access.reach is not Reach.ALL:
        return None
    tag = tag_for("pointer", project)
    return Piece(_POINTER.format(name=quoted_name(project), tag=tag), tag=tag)


def _arrival(recipient: Recipient, project: str) -> Piece | None:
    """The project's whole block. None if it has no facts, or cannot be read."""
    try:
        pool = read_pool(recipient.profile, project)
        if not pool.loaded and not any(archive.count for archive in recipient.archives([project])):
            return None
        heading, entries = _block(recipient, pool)
    except PoolsError:
        return None
    tag = tag_for("facts", project)
    lines = [_ARRIVAL.format(name=quoted_name(project), tag=tag), heading]
    if entries:
        lines.append(DELIMITER.join(entry.text for entry in entries))
    facts = [fact._replace(way="arrival") for entry in entries for fact in entry.facts]
    return Piece("\n".join([*lines, RULE]), tag=tag, facts=facts, brings=project, instead=_pointer(recipient, project))


def _arrivals(
    recipient: Recipient, delivered: DeliveredFacts, projects: Iterable[str], *, only_points: bool = False
) -> Selection:
    """The blocks of these projects. With `only_points`, one that has not arrived before gets a pointer."""
    if not recipient.access.follows(recipient.profile):
        return Selection([])
    pieces, arrived = [], set(delivered.arrived)
    for project in dict.fromkeys(projects):
        if not _may_arrive(recipient, delivered, project):
            continue
        has_room = len(arrived) < MOST_ARRIVALS and not only_points
        block = _arrival(recipient, project) if project in arrived or has_room else None
        if block:
            pieces.append(block)
            arrived.add(project)
        elif pointer := _pointer(recipient, project):
            pieces.append(pointer)
    return Selection(pieces)


def _named_projects(recipient: Recipient, delivered: DeliveredFacts, event: Message) -> Selection:
    """The projects that the message names, and any arrived project whose facts a compaction has taken away."""
    named = []
    if event.words and recipient.access.follows(recipient.profile, Reach.ALL):
        named = current_mentions(recipient.profile).surely_named(event.words)
    return _arrivals(
        recipient, delivered, [*named, *delivered.arrived], only_points=recipient.access.project is not None
    )


# Archived entries, by the user's words, by a command or its error, or by the files that are touched.


def _entry_tag(project: str, entry: Entry) -> str:
    return tag_for("entry", project, entry.text)


def _recalled(
    recipient: Recipient, delivered: DeliveredFacts, found: Iterable[ChosenFact], most_chars: int
) -> Iterator[Piece]:
    """A piece for each archived entry that has yet to come. One that could never fit is pointed to, and never cut."""
    for fact in found:
        project, entry = fact.project, fact.entry
        tag = _entry_tag(project, entry)
        if delivered.has(tag):
            continue
        if recipient.has_anyway(entry):
            yield Piece("", tag=tag)  # Another tool's call must not bring it a second time.
            continue
        if recipient.profile.scan(entry.text) or not may_be_named(recipient.profile, project):
            continue
        heading = _RECALLED.format(name=quoted_name(project))
        [shown] = shown_texts(recipient.profile, project, [entry])
        text = f"{quoted(shown)} (written {parse_time(entry.updated):%Y-%m}) {tag}"
        if recipient.room.length(f"{heading}\n{text}") > most_chars:
            yield Piece(heading, f"{_TOO_LONG} {tag}", tag)
        else:
            yield Piece(heading, text, tag, [fact])


def _by_words(recipient: Recipient, delivered: DeliveredFacts, event: Message) -> Selection:
    archives = recipient.archives(recipient.with_arrivals(delivered)) if event.words else []
    if not archives:
        return Selection([])
    from ..pools.search.relevance import best_entries, closest_cue, good_enough  # Slow to import.

    matches = good_enough(best_entries(archives, event.words))
    found = (ChosenFact(project, entry, "message", closest_cue(entry, event.words)) for _, project, entry in matches)
    return Selection(_recalled(recipient, delivered, found, MOST_CHARS_BY_WORDS), MOST_BY_WORDS, MOST_CHARS_BY_WORDS)


def _look_up(event: Command | Failure, database: sqlite3.Connection) -> list[MatchedCue]:
    if isinstance(event, Command):
        return cues_of_command(database, event.runs)
    return cues_in_output(database, event.output)


def _by_cues(recipient: Recipient, delivered: DeliveredFacts, event: Command | Failure) -> Selection:
    way: Way = "command" if isinstance(event, Command) else "error"
    found = []
    for archive in recipient.archives(recipient.with_arrivals(delivered)):
        for _, entry, cue in archive.cued(partial(_look_up, event)):
            if archive.has(entry):
                found.append(ChosenFact(archive.project, entry, way, cue))
    found.sort(key=lambda fact: (len(fact.cue), fact.entry.updated))
    found.reverse()  # The longest cue first, then the newest.
    pieces = _recalled(recipient, delivered, found, MOST_CHARS_WITH_RESULT)
    if way == "command":
        pieces = _with_stop_hint(recipient, pieces)
    return Selection(pieces, MOST_BY_CUE, MOST_CHARS_WITH_RESULT)


def _with_stop_hint(recipient: Recipient, pieces: Iterable[Piece]) -> Iterator[Piece]:
    """The pieces. After the first fact that has no stop, a conversation is told once that a stop comes in time."""
    tag = tag_for("pointer", "", "stops")
    for piece in pieces:
        yield piece
        if any(not fact.entry.stops and recipient.profile.has_stops(fact.project) for fact in piece.facts):
            yield Piece(f"{_STOP_HINT} {tag}", tag=tag)


def spent_positions(archive: Archive, delivered: DeliveredFacts, events: Iterable[Event]) -> set[int]:
    """The positions of the entries whose cues these events match, and that no later event can bring."""
    spent = set()
    for event in events:
        if not isinstance(event, Command | Failure):
            continue
        for position, entry, _ in archive.cued(partial(_look_up, event)):
            if delivered.has(_entry_tag(archive.project, entry)) or not archive.has(entry):
                spent.add(position)
    return spent


def _scoped_to(recipient: Recipient, projects: Sequence[str], paths: Sequence[Path]) -> Iterator[ChosenFact]:
    """The archived entries whose `paths` match one of these."""

    @cache
    def all_spellings() -> str:
        return "".join(f"/{each.as_posix()}/" for path in paths for each in spellings_of_path(path))

    def may_match(entry: Entry) -> bool:
        """A first test, which is far quicker than finding the projects that the paths lie in."""
        return any(all(part in all_spellings() for part in fixed_parts(pattern)) for pattern in entry.patterns)

    for archive in recipient.archives(projects):
        with suppress(PoolsError):
            candidates = archive.scoped(may_match)
            if not candidates:
                continue
            inside = paths_from_root(recipient.profile, recipient.projects, archive.project, paths)
            for entry in newest_first(candidates):
                if any(applies_to(entry, path) for path in inside):
                    yield ChosenFact(archive.project, entry, "file", ", ".join(entry.patterns))


def _by_paths(recipient: Recipient, delivered: DeliveredFacts, event: Touch) -> Selection:
    found = _scoped_to(recipient, recipient.with_arrivals(delivered), event.paths)
    return Selection(
        _recalled(recipient, delivered, found, MOST_CHARS_WITH_RESULT), MOST_BY_PATH, MOST_CHARS_WITH_RESULT
    )


def patterns_to_come(recipient: Recipient, delivered: DeliveredFacts) -> set[str]:
    """The patterns of every entry that a touched file might still bring."""
    patterns: set[str] = set()
    for archive in recipient.archives(recipient.with_arrivals(delivered)):
        for entry in archive.scoped():
            if not delivered.has(_entry_tag(archive.project, entry)):
                patterns.update(entry.patterns)
    return patterns


def current_facts(recipient: Recipient) -> list[tuple[str, Entry]]:
    """Each entry that the conversation may have, loaded or archived, with its pool. A broken file raises Unreadable."""
    if not recipient.projects:
        return []
    facts = []
    for name in [*recipient.projects, *recipient.shared]:
        for entry in read_pool(recipient.profile, name).entries:
            if recipient.reader.may_read(entry) and not entry.is_retired:
                facts.append((name, entry))
    return facts


def tags_that_hold(recipient: Recipient, facts: Iterable[tuple[str, Entry]]) -> set[str]:
    """The tags of all that a start would say now, and of these facts by whichever way they have come."""
    start = _at_start(recipient, DeliveredFacts(), Start())
    tags = {piece.tag for piece in [start.opening, *start.pieces]}
    for project, entry in facts:
        tags.update([_start_tag(entry.text), _entry_tag(project, entry)])
    return tags


def _selections(recipient: Recipient, delivered: DeliveredFacts, event: Event) -> Iterator[Selection]:
    """What an event brings. Each is made after the last is packed, so a newly arrived project's archive counts too."""
    match event:
        case Start():
            yield _at_start(recipient, delivered, event)
        case Message():
            yield _named_projects(recipient, delivered, event)
            yield _by_words(recipient, delivered, event)
        case Touch():
            yield _arrivals(recipient, delivered, event.other_projects)
            yield _by_paths(recipient, delivered, event)
        case Command() | Failure():
            yield _by_cues(recipient, delivered, event)


def deliver(recipient: Recipient, delivered: DeliveredFacts, *events: Event) -> Delivery:
    """What to add to the conversation for these events, which may be nothing. `delivered` gains it."""
    recipient = recipient._replace(opened={})
    room = recipient.room
    texts, facts = [], list[ChosenFact]()
    for event in events:
        for selection in _selections(recipient, delivered, event):
            packed = pack(selection, room, delivered)
            if packed.text:
                texts.append(packed.text)
                facts += packed.facts
                room = room._replace(most=room.most - room.length(packed.text + GAP))
    return Delivery(GAP.join(texts), facts)
