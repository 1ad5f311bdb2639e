"""Finding a text in the pools, or in their history."""

from typing import NamedTuple

from ..base.errors import PoolsError
from ..base.text import one_line
from ..pools.catalog import all_names
from ..pools.entries import Entry
from ..pools.history import changes
from ..pools.names import name_key
from ..pools.profile import Profile
from ..pools.store import read_pool
from .actor import Actor
from .look import catch_up


class Match(NamedTuple):
    pool: str
    entry: Entry
    removed_by: str | None = None  # The id of the change, for a text that only the history has.


class Found(NamedTuple):
    matches: list[Match]
    errors: list[str]  # One for each pool that could not be read.


def search(profile: Profile, actor: Actor, text: str, only: str | None, *, removed: bool = False) -> Found:
    """Search one pool, or all that the actor reaches. Letter case and spacing do not count."""
    catch_up(profile)
    wanted = name_key(one_line(text))

    def has_it(entry: Entry) -> bool:
        return wanted in name_key(one_line(entry.text)) and actor.may_read(entry)

    matches, errors = [], []
    for name in filter(actor.reaches, [only] if only else all_names(profile)):
        try:
            matches += [Match(name, entry) for entry in read_pool(profile, name).entries if has_it(entry)]
        except PoolsError as error:
            errors.append(str(error))
    if not removed:
        return Found(matches, errors)
    seen, past = {match.entry.text for match in matches}, []
    for change in changes(profile):
        for edit in change.edits:
            in_scope = only in (None, edit.pool) and actor.reaches(edit.pool)
            if in_scope and edit.before and edit.before.text not in seen and has_it(edit.before):
                seen.add(edit.before.text)
                past.append(Match(edit.pool, edit.before, change.id))
    return Found(past, errors)
