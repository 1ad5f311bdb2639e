"""What the owner should look at: in the profile as a whole, and on single entries. No program runs here."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, get_args

from ..base.errors import PoolsError, command
from ..base.paths import short_path
from ..base.strings import counted
from ..bridge.conflicts import Conflict, open_conflicts
from ..bridge.overview import Bridged, bridged, held_back, published_in, publishing
from ..bridge.schedule.runs import sync_troubles
from ..pools import pending
from ..pools.actor import Actor
from ..pools.catalog import selector
from ..pools.entries import Entry
from ..pools.names import GLOBAL
from ..pools.profile import Profile
from ..stale.engine import why_stale
from ..transfer.tracking import changed_sources
from .publishing import goes_to
from .readings import Reading, reading, readings
from .reports import AUDIENCE_WORDS
from .setup import is_listed, plugin_folder

ConcernKind = Literal[
    "broken",
    "setup",
    "held",
    "bridge",
    "conflict",
    "waiting",
    "full",
    "blocked",
    "source",
    "stale",
    "folder",
    "settings",
    "repeats",
]
_MOST_URGENT_FIRST: tuple[ConcernKind, ...] = get_args(ConcernKind)
Trouble = Literal["blocked", "stale", "held"]  # The concerns that are about single entries.
NOT_SET_UP = "Sessions of this profile load no project memory, since the plugin is not set up in it."


class Concern(NamedTuple):
    kind: ConcernKind
    pool: str | None
    message: str
    remedy: str = ""  # A command line.
    size: int = 0  # Of one kind, the largest comes first.
    repository: str = ""  # Of a bridge that should sync again.


def is_set_up(profile: Profile) -> bool:
    """Whether Hermes would load the plugin: from the profile's own folder, or as a package in its environment."""
    is_there = plugin_folder(profile).is_dir() or "hermes_pools" in sys.modules
    return is_there and is_listed(profile, "enabled") and not is_listed(profile, "disabled")


def readable_bridges(profile: Profile, actor: Actor) -> list[Bridged]:
    with suppress(PoolsError):  # `concerns` reports that.
        return bridged(profile, actor)
    return []


def conflicts(read: Reading, bridges: Sequence[Bridged]) -> list[Conflict]:
    with suppress(PoolsError):  # `concerns` reports a pool that cannot be read.
        return open_conflicts(read.profile, [(each.bridge, each.state) for each in bridges], read.pool)
    return []


def _causes_of_conflicts(read: Reading, bridges: Sequence[Bridged]) -> dict[str, str]:
    """By each text that is in one."""
    causes = {}
    for conflict in conflicts(read, bridges):
        for version in conflict.versions:
            causes[version.entry.text] = conflict.cause
    return causes


def troubled(read: Reading, bridges: Sequence[Bridged], trouble: Trouble) -> list[Entry]:
    """The entries, loaded or archived, that a concern of this kind counts."""
    match trouble:
        case "blocked":
            return read.blocked
        case "stale":
            return read.stale()
        case "held":
            alarms = {key for key, reasons in read.held(bridges).items() if any(each.is_alarm for each in reasons)}
            return [entry for entry in read.entries if entry.id in alarms] if alarms else []


_TROUBLES: dict[Trouble, str] = {
    "held": "A bridge holds back {}, for a secret or for private words.",
    "blocked": "Hermes' threat scan keeps {} from the model.",
    "stale": "{} may be out of date.",
}


def _remedy(trouble: Trouble, pool: str) -> str:
    if trouble == "held":
        return command("doctor")
    return command("check" if trouble == "stale" else "show", *selector(pool))


def _of_pool(read: Reading, bridges: Sequence[Bridged], waiting: int) -> Iterator[Concern]:
    name, summary = read.name, read.summary
    if waiting:
        message = f"{counted(waiting, 'change')} waiting for your approval."
        yield Concern("waiting", name, message, command("pending", *selector(name)), waiting)
    if error := summary.error or summary.archive_error:
        yield Concern("broken", name, error, command("validate"))
    if summary.error:
        return
    if read.pool.is_nearly_full:
        remedy = command("triage") if name == GLOBAL else command("edit", *selector(name))
        yield Concern("full", name, f"{summary.budget.share}% full.", remedy, summary.budget.share)
    if count := len(conflicts(read, bridges)):
        message = f"{counted(count, 'fact')} in conflict with another machine's change."
        yield Concern("conflict", name, message, command("conflicts", *selector(name)), count)
    for changed in changed_sources(read.profile, name, read.entries):
        yield Concern("source", name, changed.message, changed.source.import_command(name), changed.lost)
    for trouble, message in _TROUBLES.items():
        if count := len(troubled(read, bridges, trouble)):
            yield Concern(trouble, name, message.format(counted(count, "entry")), _remedy(trouble, name), count)
    if summary.folders and not any(map(os.path.isdir, summary.folders)):
        message = f"Its folder {short_path(summary.folders[0])} is gone. If it has moved, link it in its new place."
        yield Concern("folder", name, message, command("link", name))


def concerns(profile: Profile, actor: Actor, only: Sequence[str] | None = None) -> list[Concern]:
    """The concerns of the profile, and of the pools in `only` or else of all, the most urgent first.

    A file that cannot be read is one more concern, and hides no other.
    """
    actor.check_is_owner()
    found = [Concern("settings", None, problem, command("config")) for problem in profile.problems]
    if not is_set_up(profile):
        found.append(Concern("setup", None, NOT_SET_UP, command("setup")))
    bridges: list[Bridged] = []
    try:
        bridges = bridged(profile, actor)
        for root, message in sync_troubles(profile).items():
            found.append(Concern("bridge", None, message, command("doctor"), repository=root))
    except PoolsError as error:
        found.append(Concern("broken", None, str(error), command("doctor")))
    pools = readings(profile, actor, only)
    waiting = pending.counts(profile, [each.name for each in pools])
    for read in pools:
        try:
            for concern in _of_pool(read, bridges, waiting.get(read.name, 0)):
                found.append(concern)
        except PoolsError as error:
            found.append(Concern("broken", read.name, str(error), command("validate")))
    return sorted(found, key=lambda concern: (_MOST_URGENT_FIRST.index(concern.kind), -concern.size))


def repeats(profile: Profile, actor: Actor) -> list[Concern]:
    """The projects with similar entries, the most first. It is apart from `concerns`, since it compares every entry."""
    found = []
    for read in readings(profile, actor):
        with suppress(PoolsError):  # `concerns` reports a pool that cannot be read.
            if count := len(read.pairs):
                message = f"{counted(count, 'pair')} of entries may say the same."
                found.append(Concern("repeats", read.name, message, size=count))
    return sorted(found, key=lambda concern: -concern.size)


class Remark(NamedTuple):
    kind: Trouble | Literal["conflict", "private", "published"]
    message: str


class Remarks(NamedTuple):
    remarks: list[Remark]
    published_in: list[str]  # The repositories in which a team has the entry's text.
    goes_to: list[str]  # The repositories that get the entry, personal ones too.


def remarks(profile: Profile, actor: Actor, pool: str, entries: Sequence[Entry]) -> list[Remarks]:
    """For each of a pool's entries: its troubles, why it is private, and where it is published."""
    bridges = readable_bridges(profile, actor)
    stale, held = why_stale(profile, pool, entries), held_back(profile, bridges, pool, entries)
    causes = _causes_of_conflicts(reading(profile, actor, pool), bridges)
    published = published_in(bridges, pool, entries)
    personal = {short_path(each.bridge.root) for each in bridges if each.state.is_personal}

    def of(entry: Entry) -> Iterator[Remark]:
        if threats := profile.threats_in(pool, entry.text):
            yield Remark("blocked", f"The model does not see it: Hermes' threat scan flags it ({', '.join(threats)}).")
        if entry.id in stale:
            yield Remark("stale", f"May be out of date: {'; '.join(stale[entry.id])}.")
        if entry.text in causes:
            yield Remark("conflict", f"In conflict: it was {causes[entry.text]}.")
        for each in held.get(entry.id, ()):
            yield Remark("held", f"Held back from {each.repository}: {each.reason}.")
        if entry.is_inferred:
            why = "since it has words of a private entry or came from a personal note"
            yield Remark("private", f"{AUDIENCE_WORDS[entry.audience].capitalize()}, {why}.")
        allowed = publishing(bridges, pool, entry)
        if places := ", ".join(place for place in published[entry.id] if place not in allowed):
            fate = "The next sync withdraws it for everyone" if entry.is_declared_private else "It stays there"
            yield Remark("published", f"Still published in {places}. {fate}, and git's history keeps it.")

    found = []
    for entry in entries:
        with_a_team = [place for place in published[entry.id] if place not in personal]
        found.append(Remarks(list(of(entry)), with_a_team, goes_to(bridges, pool, entry, held)))
    return found
