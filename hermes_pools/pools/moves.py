"""Moving entries from one pool to others, with their dates and audiences and, into a project, their keys."""

from collections.abc import Mapping
from typing import NamedTuple

from ..base.errors import PoolsError, Refused
from .actor import Actor
from .entries import RECALL_KEYS, Entry
from .history import Change
from .names import BUILT_IN
from .operations import OutOfDate, pick
from .profile import Profile
from .revision import Revision
from .store import Pool
from .transaction import transaction


class Moved(NamedTuple):
    before: dict[str, Pool]
    after: dict[str, Pool]
    change: Change
    refused: dict[str, PoolsError]  # By the key in `targets`.
    archived: set[str]  # The keys of `targets` whose entries are archived in their new pool.
    has_dropped_keys: bool  # Whether an entry has lost its topic, cues, stops or date on its way to `global` or `user`.


def _arrive(entry: Entry, target: Revision, *, is_triage: bool) -> None:
    """Give the target a moved entry. Sessions scan it when they load it."""
    entry = entry.with_changes(imported=None)  # A source belongs to the pool that it was imported into.
    has_paths = entry.is_archived and bool(entry.patterns)
    # `global` and `user` have no archive and no keys. An entry with paths stays archived, so the step refuses it.
    if target.before.name in BUILT_IN and not has_paths:
        entry = entry.placed(archived=False).with_changes(**dict.fromkeys(RECALL_KEYS))
    with target.step(overflow=is_triage, scan=False):
        target.add(entry, moves_existing=not (is_triage or entry.is_archived))


def move(
    profile: Profile,
    actor: Actor,
    origin: str,
    targets: Mapping[str, str],
    *,
    exact: bool,
    is_triage: bool = False,
    dry_run: bool = False,
) -> Moved:
    """Move each entry to the pool that `targets` gives for its text. One that cannot go stays.

    With `exact`, the keys are whole texts, so that an entry edited meanwhile is not moved unseen. Triage archives what
    does not fit, whatever `when_full` says.
    """
    actor.check_may_manage(origin, *targets.values())
    if origin in targets.values():
        raise Refused(f'That entry is already in "{origin}". Name another pool.')
    refused: dict[str, PoolsError] = {}
    archived = set()
    has_dropped_keys = False
    with transaction(profile, origin, *targets.values(), dry_run=dry_run) as pools:
        source = pools[origin]
        for old_text, target in targets.items():
            try:
                entry = source.get(old_text) if exact else pick(source, old_text)
                if entry is None:
                    raise OutOfDate()
                _arrive(entry, pools[target], is_triage=is_triage)
            except PoolsError as error:
                refused[old_text] = error
                continue
            source.change((entry, None))
            if pools[target].get(entry.text, archived=False) is None:
                archived.add(old_text)
            if target in BUILT_IN and entry.recall_keys:
                has_dropped_keys = True
        change = pools.commit(Change(source=actor.source, action="triage" if is_triage else "move"))
    before = {name: revision.before for name, revision in pools.items()}
    after = {name: revision.after for name, revision in pools.items()}
    return Moved(before, after, change, refused, archived, has_dropped_keys)


def move_one(profile: Profile, actor: Actor, origin: str, old_text: str, target: str, *, exact: bool = False) -> Moved:
    """Move one entry, or raise its refusal."""
    moved = move(profile, actor, origin, {old_text: target}, exact=exact)
    if moved.refused:
        raise moved.refused[old_text]
    return moved
