"""Moving entries between pools, with their dates and flags. Sessions scan them when they load them."""

from collections.abc import Mapping
from typing import NamedTuple

from ..base.errors import Refused
from .catalog import with_archives
from .history import Change
from .names import BUILT_IN, is_archive
from .operations import OutOfDate, find_among
from .placing import Placing, overflows
from .profile import Profile
from .store import Pool, commit, locked


class Moved(NamedTuple):
    before: dict[str, Pool]
    after: dict[str, Pool]
    change: Change
    refused: dict[str, Refused]
    archived: set[str]  # The keys of `targets` whose entries are in their new pool's archive.


def move(
    profile: Profile,
    origin: str,
    targets: Mapping[str, str],
    change: Change,
    *,
    exact: bool,
    overflow: bool = False,
    dry_run: bool = False,
) -> Moved:
    """Move entries of a pool or its archive to the pools that `targets` gives. One that cannot go stays where it is.

    With `exact`, the keys are whole texts, so that an entry edited meanwhile is not moved unseen. With `overflow`,
    what does not fit goes to the archive, whatever `when_full` says. An archived entry stays archived in a project.
    """
    if origin in targets.values():
        raise Refused(f'That entry is already in "{origin}". Name another pool.')
    origins = list(with_archives(profile, [origin]))
    with locked(profile, *origins, *dict.fromkeys(targets.values())) as before:
        placings = {name: Placing(profile, before[name]) for name in targets.values()}
        entries = {name: before[name].entries for name in origins}
        by_text = {entry.text: (name, at) for name in reversed(origins) for at, entry in enumerate(entries[name])}
        refused, archived, gone = {}, set(), set()
        for old, target in targets.items():
            try:
                if exact and old not in by_text:
                    raise OutOfDate()
                name, index = by_text[old] if exact else find_among(entries, old)
                placed = placings[target].put(
                    entries[name][index],
                    overflow=overflow or overflows(profile, target),
                    archive=is_archive(name) and target not in BUILT_IN,
                )
            except Refused as error:
                refused[old] = error
                continue
            gone.add(entries[name][index].text)
            if placed == "archived":
                archived.add(old)
        revised = [(before[name], [each for each in entries[name] if each.text not in gone]) for name in origins]
        revised += [pair for placing in placings.values() for pair in placing.revised]
        if not dry_run:
            change = commit(profile, revised, change)
    return Moved(
        {pool.name: pool for pool, _ in revised},
        {pool.name: pool.holding(now) for pool, now in revised},
        change,
        refused,
        archived,
    )
