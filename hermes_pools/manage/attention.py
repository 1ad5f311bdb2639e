"""What the owner should look at: in the profile as a whole, and on single entries. No program runs here."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from ..base.errors import PoolsError, command
from ..base.paths import short_path
from ..base.strings import counted
from ..bridge.overview import bridged, held_back
from ..bridge.schedule.runs import schedule_warnings
from ..pools import pending
from ..pools.actor import Actor
from ..pools.catalog import all_names
from ..pools.entries import Entry
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.search.archives import Archive
from ..pools.store import read_pool
from ..projects.bindings import folders_of
from ..stale.engine import why_stale
from .reports import AUDIENCE_WORDS
from .setup import is_listed

ConcernKind = Literal["broken", "waiting", "full", "blocked", "stale", "folder", "bridge", "settings"]
_MOST_URGENT_FIRST: tuple[ConcernKind, ...] = get_args(ConcernKind)


class Concern(NamedTuple):
    kind: ConcernKind
    pool: str | None
    message: str


def _of_pool(profile: Profile, actor: Actor, name: str) -> Iterator[Concern]:
    if waiting := pending.count(profile, name):
        yield Concern("waiting", name, f"{counted(waiting, 'change')} waiting for your approval.")
    pool = read_pool(profile, name)
    if pool.is_nearly_full:
        yield Concern("full", name, f"{pool.budget.share}% full.")
    if name in BUILT_IN:
        return
    if blocked := sum(bool(profile.scan(entry.text)) for entry in pool.loaded):
        yield Concern("blocked", name, f"Hermes' threat scan keeps {counted(blocked, 'entry')} from the model.")
    if stale := why_stale(profile, name, pool.loaded):
        yield Concern("stale", name, f"{counted(len(stale), 'entry')} may be out of date.")
    if (folders := folders_of(profile, name)) and not any(map(Path.is_dir, folders)):
        remedy = f"If it has moved, run this there: {command('link', name)}"
        yield Concern("folder", name, f"Its folder {short_path(folders[0])} is gone. {remedy}")
    Archive(profile, actor, name)  # This raises if the archive is broken.


def concerns(profile: Profile, actor: Actor) -> list[Concern]:
    """The most urgent first. A pool that cannot be read is one of them, and hides no other."""
    actor.check_is_owner()
    found = [Concern("settings", None, problem) for problem in profile.problems]
    if not is_listed(profile, "enabled"):
        message = f"Sessions of this profile load no project memory until you run: {command('setup')}"
        found.append(Concern("settings", None, message))
    for name in all_names(profile):
        try:
            for concern in _of_pool(profile, actor, name):
                found.append(concern)
        except PoolsError as error:
            found.append(Concern("broken", name, str(error)))
    try:
        bridged(profile, actor)
        found += [Concern("bridge", None, warning) for warning in schedule_warnings(profile)]
    except PoolsError as error:
        found.append(Concern("broken", None, str(error)))
    return sorted(found, key=lambda concern: _MOST_URGENT_FIRST.index(concern.kind))


class Remark(NamedTuple):
    kind: Literal["blocked", "stale", "held", "private"]
    message: str


def remarks(profile: Profile, actor: Actor, pool: str, entries: Sequence[Entry]) -> list[list[Remark]]:
    """For each of a pool's entries: why it may be out of date, or does not get where others do."""
    stale, held = why_stale(profile, pool, entries), {}
    with suppress(PoolsError):  # `concerns` reports a bridge whose files cannot be read.
        held = held_back(profile, bridged(profile, actor), pool, entries)

    def of(entry: Entry) -> Iterator[Remark]:
        if threats := profile.scan(entry.text):
            yield Remark("blocked", f"The model does not see it: Hermes' threat scan flags it ({', '.join(threats)}).")
        if entry.id in stale:
            yield Remark("stale", f"May be out of date: {'; '.join(stale[entry.id])}.")
        yield from (Remark("held", message) for message in held.get(entry.id, ()))
        if entry.is_inferred:
            why = "since it has words of a private entry or came from a personal note"
            yield Remark("private", f"{AUDIENCE_WORDS[entry.audience].capitalize()}, {why}.")

    return [list(of(entry)) for entry in entries]
