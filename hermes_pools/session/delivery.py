"""The one way in which facts reach a model unasked: select them for an event, then pack them.

A selection reads the pools and changes nothing; packing.py has the second step. A host supplies only its events and
its room. To add a kind of event, give it a class here, and list its selections in `_selections`.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError
from ..base.paths import true_path
from ..base.strings import Room, counted, parse_time
from ..pools.actor import Actor
from ..pools.catalog import exists
from ..pools.entries import DELIMITER, Entry
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.scopes import applies_to
from ..pools.search.archives import Archive, newest_first, readable_archives
from ..pools.search.cues import MatchedCue, cues_in_output, cues_of_command
from ..pools.store import Pool, read_pool
from ..projects.bindings import folders_of, is_isolated
from ..projects.mentions import current_mentions
from ..projects.repository import worktree_around
from ..projects.resolve import resolve
from ..stale.engine import why_stale, with_note
from .block import RULE, framed, header, may_be_named, names_line, quoted, shown_texts, topics_line, unloaded_block
from .packing import GAP, Brought, Delivery, Given, Piece, Selection, Way, pack, tag_for
from .phrases import IN_HERMES, Phrases
from .reach import Reach, SessionAccess
from .touched_paths import fixed_parts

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
_TOO_LONG = "(A longer entry matches too. Search this project's memory to read it.)"


class Start(NamedTuple):
    """A conversation begins or goes on, or the user has moved it to another folder."""

    has_moved: bool = False


class Message(NamedTuple):
    words: str  # The user's own.


class Touch(NamedTuple):
    """A tool has worked on these files or folders."""

    paths: Sequence[Path]
    other_projects: Sequence[str] = ()  # The paths' projects, if this host's sessions follow into them.


class Command(NamedTuple):
    """A shell command has run."""

    line: str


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

    def with_arrivals(self, given: Given) -> list[str]:
        return list(dict.fromkeys([*self.projects, *self.access.still_reached(self.profile, given.arrived)]))

    def archives(self, projects: Iterable[str]) -> list[Archive]:
        opened = {} if self.opened is None else self.opened
        for project in (projects := list(projects)):
            if project not in opened:
                opened[project] = list(readable_archives(self.profile, self.reader, [project]))
        return [archive for project in projects for archive in opened[project]]


def _quoted_name(project: str) -> str:
    return json.dumps(project, ensure_ascii=False)


# The loaded entries, at the start.


def _start_tag(text: str) -> str:
    return tag_for("facts", "", text)  # Without the pool's name, since two pools may have one text.


def _heading(to: Recipient, pool: Pool, *, has_some: bool = False) -> str:
    lines = [header(pool)]
    if pool.name in to.projects[1:]:
        lines.append(f"It applies here too. To change it, give {to.phrases.tool} project={_quoted_name(pool.name)}.")
    if has_some:
        lines.append("The entries that you have from the repository's own files are not repeated here.")
    for archive in to.archives([pool.name]):
        if archive.count:
            lines.append(f"{counted(archive.count, 'more entry')} archived; {to.phrases.archive_search} finds them.")
        if topics := archive.topics:
            lines.append(topics_line(to.profile, topics, to.phrases.read_topic))
    return framed(*lines)


def _block(to: Recipient, pool: Pool, *, even_empty: bool) -> list[Piece]:
    had, new = list[Entry](), list[Entry]()
    for entry in filter(to.reader.may_read, pool.loaded):
        (had if to.has_anyway(entry) and not entry.is_expired else new).append(entry)
    heading = _heading(to, pool, has_some=bool(had))
    pieces = [
        Piece(heading, quoted(shown), _start_tag(entry.text), [Brought(pool.name, entry, "start")])
        for entry, shown in zip(new, shown_texts(to.profile, pool.name, new), strict=True)
    ]
    # The repository's files cannot say that an entry is stale, so give that note alone.
    stale = why_stale(to.profile, pool.name, [entry for entry in had if not to.profile.scan(entry.text)])
    doubts = (with_note("About an entry in the repository's files:", reasons) for reasons in stale.values())
    pieces += [Piece(heading, quoted(doubt), _start_tag(doubt)) for doubt in doubts]
    return [Piece(heading), *pieces] if even_empty else pieces


def _at_start(to: Recipient, given: Given, event: Start) -> Selection:
    phrases, begun = to.phrases, _start_tag(to.phrases.opening)
    is_news = given.has(begun)
    opening = phrases.opening_after_move if event.has_moved else phrases.opening_of_news if is_news else phrases.opening
    names = [*(name for name in to.projects if may_be_named(to.profile, name)), *(to.shared if to.projects else ())]
    pieces, is_complete = [], True
    for name in names:
        try:
            pieces += _block(to, read_pool(to.profile, name), even_empty=not (is_news or name in BUILT_IN))
        except PoolsError:
            pieces.append(Piece(unloaded_block(name, phrases.diagnosis)))
            is_complete = False
    return Selection(pieces, opening=Piece(opening, tag=begun), cut=phrases.cut, is_start=True, is_complete=is_complete)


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
        return SystemText(Delivery(names_line(profile, others) if profile.settings.follow else ""), bool(others))
    to = Recipient(profile, access.reader, access, access.loaded_projects(profile), has_anyway=has_anyway)
    selection = _at_start(to, Given(), Start())
    offers_others = access.reach is Reach.ALL or len(to.projects) > 1
    return SystemText(pack(selection, to.room, Given()), offers_others, selection.is_complete)


# Another project's facts, once the conversation has turned to it.


def project_of_folder(profile: Profile, folder: Path) -> str | None:
    """The project that a folder lies in. A marker that nobody has used yet may be a stranger's, and gives none."""
    found = resolve(profile, folder)
    return None if found.unrecorded and found.unrecorded.is_first_use else found.project


def _may_arrive(to: Recipient, given: Given, project: str) -> bool:
    """Whether the session may hear of this project unasked, and does not have its facts already."""
    if project in to.projects or given.has(tag_for("facts", project)):
        return False
    is_open = not is_isolated(to.profile, project) and exists(to.profile, project)
    return is_open and may_be_named(to.profile, project)


def _pointer(to: Recipient, project: str) -> Piece | None:
    tag = tag_for("pointer", project)
    return (
        Piece(_POINTER.format(name=_quoted_name(project), tag=tag), tag=tag) if to.access.reach is Reach.ALL else None
    )


def _arrival(to: Recipient, project: str) -> Piece | None:
    """The project's whole block. None if it has no facts, or cannot be read."""
    with suppress(PoolsError):
        pool = read_pool(to.profile, project)
        if pool.loaded or any(archive.count for archive in to.archives([project])):
            head, *entries = _block(to, pool, even_empty=True)
            tag = tag_for("facts", project)
            label = _ARRIVAL.format(name=_quoted_name(project), tag=tag)
            lines = (label, head.heading, DELIMITER.join(entry.text for entry in entries), RULE)
            facts = [fact._replace(way="arrival") for entry in entries for fact in entry.facts]
            return Piece(
                "\n".join(filter(None, lines)), tag=tag, facts=facts, brings=project, instead=_pointer(to, project)
            )
    return None


def _arrivals(to: Recipient, given: Given, projects: Iterable[str], *, only_points: bool = False) -> Selection:
    """With `only_points`, a project that has not arrived before gets a line that points to it."""
    pieces, arrived = [], set(given.arrived)
    for project in dict.fromkeys(projects) if to.access.follows(to.profile) else ():
        if _may_arrive(to, given, project):
            gets_facts = project in arrived or (len(arrived) < MOST_ARRIVALS and not only_points)
            if piece := (gets_facts and _arrival(to, project)) or _pointer(to, project):
                pieces.append(piece)
                arrived.update([piece.brings] if piece.brings else [])
    return Selection(pieces)


def _named_projects(to: Recipient, given: Given, event: Message) -> Selection:
    """The projects that the message names, and any arrived project whose facts a compaction has taken away."""
    may_name = event.words and to.access.follows(to.profile, Reach.ALL)
    named = current_mentions(to.profile).surely_named(event.words) if may_name else []
    return _arrivals(to, given, [*named, *given.arrived], only_points=to.access.project is not None)


# Archived entries, by the user's words, by a command or its error, or by the files that are touched.


def _entry_tag(project: str, entry: Entry) -> str:
    return tag_for("entry", project, entry.text)


def _recalled(to: Recipient, given: Given, found: Iterable[Brought], most_chars: int) -> Iterator[Piece]:
    """One at a time, since there may be thousands. An entry that could never fit is pointed to, and never cut."""
    for fact in found:
        project, entry = fact.project, fact.entry
        tag = _entry_tag(project, entry)
        if given.has(tag):
            continue
        if to.has_anyway(entry):
            yield Piece("", tag=tag)  # Another tool's call must not bring it a second time.
        elif not to.profile.scan(entry.text) and may_be_named(to.profile, project):
            heading, month = _RECALLED.format(name=_quoted_name(project)), f"{parse_time(entry.updated):%Y-%m}"
            text = f"{quoted(shown_texts(to.profile, project, [entry])[0])} (written {month}) {tag}"
            is_too_long = to.room.length(f"{heading}\n{text}") > most_chars
            yield Piece(heading, f"{_TOO_LONG} {tag}", tag) if is_too_long else Piece(heading, text, tag, [fact])


def _by_words(to: Recipient, given: Given, event: Message) -> Selection:
    if not (event.words and (archives := to.archives(to.with_arrivals(given)))):
        return Selection([])
    from ..pools.search.relevance import best_entries, closest_cue, good_enough  # Slow to import.

    matches = good_enough(best_entries(archives, event.words))
    found = (Brought(project, entry, "message", closest_cue(entry, event.words)) for _, project, entry in matches)
    return Selection(_recalled(to, given, found, MOST_CHARS_BY_WORDS), MOST_BY_WORDS, MOST_CHARS_BY_WORDS)


def _look_up(event: Command | Failure, database: sqlite3.Connection) -> list[MatchedCue]:
    if isinstance(event, Command):
        return cues_of_command(database, event.line)
    return cues_in_output(database, event.output)


def _by_cues(to: Recipient, given: Given, event: Command | Failure) -> Selection:
    way: Way = "command" if isinstance(event, Command) else "error"
    found = [
        Brought(archive.project, entry, way, cue)
        for archive in to.archives(to.with_arrivals(given))
        for _, entry, cue in archive.cued(partial(_look_up, event))
        if archive.has(entry)
    ]
    best_first = sorted(found, key=lambda fact: (len(fact.cue), fact.entry.updated))[::-1]
    return Selection(_recalled(to, given, best_first, MOST_CHARS_WITH_RESULT), MOST_BY_CUE, MOST_CHARS_WITH_RESULT)


def spent_positions(archive: Archive, given: Given, events: Iterable[Event]) -> set[int]:
    """The positions of the entries whose cues these events match, and that no later event can bring."""
    cued = (archive.cued(partial(_look_up, event)) for event in events if isinstance(event, Command | Failure))
    return {
        position
        for position, entry, _ in chain.from_iterable(cued)
        if given.has(_entry_tag(archive.project, entry)) or not archive.has(entry)
    }


def _spellings(path: Path) -> list[Path]:
    """The real path and, in a worktree, the same path in the main checkout."""
    path = true_path(path)
    worktree = worktree_around(path if os.path.isdir(path) else path.parent)
    return [path, worktree.in_main(path)] if worktree else [path]


def within_projects(profile: Profile, path: Path) -> dict[str, str]:
    """The path as seen from the root of each project that it lies in. In a monorepo there are several."""
    spellings, places = _spellings(path), dict[str, str]()
    is_folder = os.path.isdir(spellings[0])
    folder = spellings[0] if is_folder else spellings[0].parent
    while (found := resolve(profile, folder)).project and found.root and found.project not in places:
        inside = next((each.relative_to(found.root) for each in spellings if found.root in each.parents), None)
        places[found.project] = "" if inside is None else inside.as_posix() + ("/" if is_folder else "")
        folder = found.root.parent
    return {project: inside for project, inside in places.items() if inside}


def _scoped_to(to: Recipient, projects: Sequence[str], paths: Sequence[Path]) -> Iterator[Brought]:
    spelled = cache(lambda: "".join(f"/{each.as_posix()}/" for path in paths for each in _spellings(path)))
    places = cache(lambda: [within_projects(to.profile, path) for path in paths])

    def may_match(entry: Entry) -> bool:
        """This is far quicker than finding the projects that the paths lie in."""
        return any(all(part in spelled() for part in fixed_parts(pattern)) for pattern in entry.patterns)

    for archive in to.archives(projects):
        with suppress(PoolsError):
            if not (scoped := archive.scoped(may_match)):
                continue
            # A pool of conventions has no folder of its own, and applies where it is loaded.
            root = archive.project if folders_of(to.profile, archive.project) else projects[0]
            inside = [place[root] for place in places() if root in place]
            for entry in newest_first(each for each in scoped if any(applies_to(each, path) for path in inside)):
                yield Brought(archive.project, entry, "file", ", ".join(entry.patterns))


def _by_paths(to: Recipient, given: Given, event: Touch) -> Selection:
    found = _scoped_to(to, to.with_arrivals(given), event.paths)
    return Selection(_recalled(to, given, found, MOST_CHARS_WITH_RESULT), MOST_BY_PATH, MOST_CHARS_WITH_RESULT)


def patterns_to_come(to: Recipient, given: Given) -> set[str]:
    """The patterns of every entry that a touched file might still bring."""
    scoped = (
        (archive.project, entry) for archive in to.archives(to.with_arrivals(given)) for entry in archive.scoped()
    )
    return {each for project, entry in scoped if not given.has(_entry_tag(project, entry)) for each in entry.patterns}


def _selections(to: Recipient, given: Given, event: Event) -> Iterator[Selection]:
    """Each selection is made after the last is packed, so the archive of a newly arrived project counts too."""
    match event:
        case Start():
            yield _at_start(to, given, event)
        case Message():
            yield _named_projects(to, given, event)
            yield _by_words(to, given, event)
        case Touch():
            yield _arrivals(to, given, event.other_projects)
            yield _by_paths(to, given, event)
        case Command() | Failure():
            yield _by_cues(to, given, event)


def deliver(to: Recipient, given: Given, *events: Event) -> Delivery:
    """What to add to the conversation for these events, which may be nothing. `given` gains it."""
    to, packed, room = to._replace(opened={}), [], to.room
    for selection in (each for event in events for each in _selections(to, given, event)):
        if (delivery := pack(selection, room, given)).text:
            packed.append(delivery)
            room = room._replace(most=room.most - room.length(delivery.text + GAP))
    return Delivery(GAP.join(each.text for each in packed), [fact for each in packed for fact in each.facts])
