"""Which pool someone means, by its name or by the folder that they are in."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError, command
from ..pools.actor import Actor, NotAllowed
from ..pools.catalog import existing_pool, existing_project, find_project, locate
from ..pools.history import changes
from ..pools.names import BUILT_IN, DELETED, NONE, name_fault, name_key
from ..pools.profile import Profile
from .claim import claim
from .resolve import Resolution, resolve_current


class NoProject(PoolsError):
    def __init__(self, found: Resolution) -> None:
        self.is_blocked = found.blocked
        lines = [f"No project: {found.reason}.", *found.notices]
        if not found.blocked:
            lines.append(
                f"Run `{command('init')}` in the project's folder, or pick a pool with --project NAME or --global."
            )
        super().__init__("\n".join(lines))


class Selected(NamedTuple):
    profile: Profile  # Use it in place of the caller's: it knows the pool even if that is still unclaimed.
    pool: str
    notices: tuple[str, ...] = ()


def as_if_claimed(profile: Profile, found: Resolution) -> Profile:
    """The profile as it will look once the resolution is claimed, for an action that only looks."""
    new = found.unrecorded
    if new is None or new.pool is None:
        return profile
    return profile.with_unclaimed(new.pool, new.file or locate(profile, new.pool).path.name)


def _selected(profile: Profile, found: Resolution) -> Selected:
    if found.project is None:  # Never fall back to global.
        raise NoProject(found)
    return Selected(as_if_claimed(profile, found), found.project, found.notices)


def pool_to_read(profile: Profile, typed: str | None, folder: Path | None) -> Selected:
    """The named pool, or else the folder's. This claims nothing."""
    if typed is not None:
        return Selected(profile, existing_pool(profile, typed))
    return _selected(profile, resolve_current(profile, folder))


def pool_to_write(profile: Profile, typed: str | None, folder: Path | None) -> Selected:
    """The named pool, or else the folder's, which the folder claims if this is its first use."""
    if typed is not None:
        return Selected(profile, existing_pool(profile, typed))
    return _selected(profile, claim(profile, resolve_current(profile, folder)))


def pool_in_history(profile: Profile, typed: str) -> str:
    """The named pool, which may be a deleted one, under the name that the history has for it."""
    try:
        return existing_pool(profile, typed)
    except PoolsError:
        wanted = name_key(typed.removesuffix(DELETED))
        deleted = (change.deleted for change in changes(profile) if name_key(change.deleted or "") == wanted)
        if name := next(deleted, None):
            return name + DELETED
        raise


def reachable_pool(profile: Profile, actor: Actor, typed: str) -> str:
    """The named pool. One that is out of reach gets the same answer as one that does not exist."""
    key = name_key(typed.strip())
    found = key if key in BUILT_IN else None if name_fault(typed) else find_project(profile, typed)
    if found is None or not actor.reaches(found):
        raise NotAllowed("No pool of that name can be reached from here. /pools list shows those that can.")
    return found


def named_project(profile: Profile, typed: str, may_name: Callable[[str], bool] = lambda _: True) -> str | None:
    """The project with this name, or None for "none"."""
    return None if name_key(typed) == NONE else existing_project(profile, typed, may_name)
