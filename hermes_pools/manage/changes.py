"""Renaming and deleting pools, undoing a change, and erasing a text for good."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..base.errors import Refused, Unreadable
from ..bridge.state import follow_pool
from ..pools.actor import Actor, NotAllowed
from ..pools.catalog import existing_project
from ..pools.history import Change
from ..pools.privacy import with_privacy
from ..pools.profile import Profile
from ..pools.purge import erase, places_with
from ..pools.search.archives import discard_indexes
from ..pools.store import locked, observe_built_in
from ..pools.undo import change_to_undo
from ..projects.sessions import forget_text
from ..transfer.drafts import erase_from_drafts
from . import lifecycle


class Done(NamedTuple):
    change: Change
    skipped: list[Unreadable]  # Records that may point at the pool, but could not be read.


def _forget_indexes(profile: Profile) -> None:
    with locked(profile):
        discard_indexes(profile)


def _with_bridges(profile: Profile, make_change: Callable[[list[Unreadable]], Change]) -> Done:
    """The pools know nothing of the bridges, whose state has to follow a rename or a deletion."""
    skipped: list[Unreadable] = []
    change = make_change(skipped)
    if change.renamed:
        follow_pool(profile, *change.renamed, skipped)
    elif change.deleted:
        follow_pool(profile, change.deleted, None, skipped)
    if change.renamed or change.deleted:
        _forget_indexes(profile)
    return Done(change, skipped)


def rename(profile: Profile, actor: Actor, old: str, new: str) -> Done:
    actor.check_is_owner()
    return _with_bridges(profile, partial(lifecycle.rename, profile, existing_project(profile, old), new, actor.source))


def delete(profile: Profile, actor: Actor, name: str) -> Done:
    actor.check_is_owner()
    return _with_bridges(profile, partial(lifecycle.delete, profile, existing_project(profile, name), actor.source))


class Undone(NamedTuple):
    original: Change
    undo: Change
    skipped: list[Unreadable]


def undo(profile: Profile, actor: Actor, change_id: str | None, pool: str | None) -> Undone:
    """Take back the change with this id, or else the last one in the pool, or else the last one of all."""
    actor.check_may_manage()
    observe_built_in(profile)

    def may_read(change: Change) -> bool:
        entries = [entry for edit in change.edits for entry in edit.entries]
        return actor.sees_private or all(map(actor.may_read, with_privacy(profile, entries)))

    original = change_to_undo(
        profile, change_id, pool, lambda change: all(map(actor.reaches, change.pools)) and may_read(change)
    )
    actor.check_reach(*original.pools)
    if not may_read(original):
        raise NotAllowed("That change cannot be undone from here. Use the command line.")
    if original.renamed or original.deleted or original.restored:
        actor.check_is_owner()
    undone, skipped = _with_bridges(profile, partial(lifecycle.undo, profile, original, actor.source))
    if not undone.pools:
        why = "a purge is for good" if original.purged else "its entries have been moved, removed or put back since"
        raise Refused(
            f"Nothing was undone of {original.id} ({original.action}): {why}. Another undo goes further back."
        )
    return Undone(original, undone, skipped)


def purge(profile: Profile, actor: Actor, pool: str, old_text: str) -> list[str]:
    """Erase an entry from the pool, its history and running sessions. Returns the places that still have the text."""
    actor.check_is_owner()
    skipped: list[Unreadable] = []
    texts = erase(profile, pool, old_text, actor.source)
    forget_text(profile, texts, skipped)
    erase_from_drafts(profile, texts)
    return [*places_with(profile, old_text.strip()), *(f"perhaps a session's record. {error}" for error in skipped)]
