"""The one way to change memory: operations, then placement, approval, privacy, the history and the write.

operations.py and revision.py do the first two, privacy.py the fourth, and `commit` in store.py the last two.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

from ..base.errors import PoolsError, Refused
from . import pending
from .actor import Actor
from .entries import Entry, is_narrower
from .history import Change
from .names import BUILT_IN
from .operations import Operation, OutOfDate, Touched, apply, pick
from .pending import PendingWrite
from .privacy import NewNotes, newly_narrowed
from .profile import Profile
from .revision import Revision
from .store import MayRead, Pool, commit, locked, new_notes, read_pool


class Transaction(dict[str, Revision]):
    """The revision of each pool, which is read when it is first asked for."""

    def __init__(self, profile: Profile, pools: dict[str, Pool], may_read: MayRead, *, dry_run: bool) -> None:
        self._profile, self._pools, self._may_read, self._dry_run = profile, pools, may_read, dry_run

    def __missing__(self, name: str) -> Revision:
        pool = self._pools.get(name) or read_pool(self._profile, name)
        self[name] = Revision(self._profile, pool, self._may_read)
        return self[name]

    def _settle_privacy(self, change: Change, released: Sequence[Entry]) -> NewNotes:
        """Give every entry of the revisions the audience that its words take. Returns what the record gains."""
        notes = new_notes(self._profile)
        for entry in released:
            notes.release(entry)
        for revision in self.values():
            for part, entries in revision.revised:
                notes.settle(part.pool, part.entries, entries, is_from_teammate=bool(change.tickets))
        for revision in self.values():
            name = revision.before.name
            revision.narrow(partial(notes.known.narrowed, pool=name))
            notes.remember(name, revision.stored, revision.stored)
        return notes

    def commit(self, change: Change, released: Sequence[Entry] = ()) -> Change:
        """Save all revisions as one change, and return it with its edits. A dry run saves nothing, and has none.

        Afterwards the revisions have their entries as stored. `released` are those that the user has just given to the
        team, whatever words they have.
        """
        notes = self._settle_privacy(change, released)
        if self._dry_run:
            return change
        notes.save()
        return commit(self._profile, [each for revision in self.values() for each in revision.revised], change)

    def begin_next_change(self) -> None:
        """After a commit, go on from the projects' files as it has left them."""
        if not self._dry_run:
            self.clear()


@contextmanager
def transaction(
    profile: Profile, *names: str, may_read: MayRead = lambda _: True, dry_run: bool = False
) -> Iterator[Transaction]:
    """Nobody else may write meanwhile. `names` are the pools that may be changed. A dry run takes no lock."""
    with ExitStack() as stack:
        built_in = [name for name in names if name in BUILT_IN]  # Each of these has a lock of Hermes' own.
        pools = {} if dry_run else stack.enter_context(locked(profile, *built_in))
        yield Transaction(profile, pools, may_read, dry_run=dry_run)


class Denied(Refused):
    pass


class Outcome(NamedTuple):
    pool: Pool  # As it is now.
    touched: Sequence[Touched] = ()  # One for each operation. For a write that waits, as they would be.
    overflow: Sequence[Entry] = ()  # The added entries that went to the archive since they did not fit.
    change: Change | None = None  # None if nothing has changed.
    waiting: PendingWrite | None = None

    @property
    def narrowed(self) -> list[Entry]:
        """The written entries that are kept from the team because of their words."""
        return newly_narrowed((each.before for each in self.touched), (each.after for each in self.touched))


def _as_stored(revision: Revision, touched: Sequence[Touched]) -> list[Touched]:
    """The touched entries as the revision has them after its commit."""
    return [Touched(before, after and revision.as_stored(after)) for before, after in touched]


def may_have_to_wait(profile: Profile, actor: Actor) -> bool:
    return actor.is_unattended or (actor.needs_approval and profile.asks_for_approval)


def _action_of(operations: Sequence[Operation]) -> str:
    verbs = {operation.action for operation in operations}
    return verbs.pop() if len(operations) == 1 or verbs in ({"archive"}, {"restore"}, {"audience"}) else "batch"


def _withdrawn_texts(touched: Sequence[Touched]) -> list[str]:
    """The texts whose entries the operations have asked to keep from readers who had them."""
    narrowed = ((old, new) for old, new in touched if old and new and is_narrower(new.audience, old.audience))
    return [old.text for old, new in narrowed if new.is_declared_private]


def _with_approval(
    profile: Profile, actor: Actor, name: str, operations: Sequence[Operation], is_published: Callable[[str], bool]
) -> Outcome | None:
    """Try the operations, and let the user decide. None if they need no approval after all."""
    with transaction(profile, name, may_read=actor.may_read, dry_run=True) as pools:
        trial = pools[name]
        asked = apply(trial, operations, may_widen=actor.may_manage)
        pools.commit(Change(source=actor.source, action=_action_of(operations)))
    touched = _as_stored(trial, asked)
    proposed = pending.proposal(trial, actor.source)
    adds_hidden_text = any(each.after and each.after.text in trial.hidden_texts for each in touched)
    if not (proposed.edits or adds_hidden_text):
        return Outcome(trial.after, touched, trial.overflow)
    only_adds = all(each.action == "add" for each in operations) and not any(edit.before for edit in proposed.edits)
    if actor.is_unattended and not only_adds:
        decision = "wait"
    elif actor.needs_approval and profile.asks_for_approval:
        decision = actor.ask(proposed) if proposed.edits else "wait"
    elif actor.needs_approval and any(map(is_published, _withdrawn_texts(asked))):
        decision = "wait"  # It would take the fact from the whole team.
    else:
        return None
    if decision == "deny":
        raise Denied("The user refused this write, so it was not saved.")
    if decision == "wait":
        return Outcome(trial.before, touched, waiting=pending.hold(profile, proposed) if proposed.edits else proposed)
    with transaction(profile, name) as pools:
        pending.apply_write(pools[name], proposed)
        change = pools.commit(Change(source=actor.source, action="approve"))
    overflow = [*trial.overflow, *pools[name].overflow]
    return Outcome(pools[name].after, touched, overflow, change if change.edits else None)


def write(
    profile: Profile,
    actor: Actor,
    name: str,
    operations: Sequence[Operation],
    is_published: Callable[[str], bool] = lambda _: False,
) -> Outcome:
    """Apply all of the operations or none, now or once the user has approved them.

    `is_published` says whether a bridge has a text of this pool.
    """
    actor.check_reach(name)
    if any(operation.action == "public" for operation in operations):
        actor.check_may_manage()
    may_wait = may_have_to_wait(profile, actor) or (actor.needs_approval and any(each.audience for each in operations))
    if may_wait and (outcome := _with_approval(profile, actor, name, operations, is_published)):
        return outcome
    with transaction(profile, name, may_read=actor.may_read) as pools:
        touched = apply(pools[name], operations, may_widen=actor.may_manage)
        released = [entry for each, (_, entry) in zip(operations, touched, strict=True) if entry and each.releases]
        change = pools.commit(
            Change(source=actor.source, action=_action_of(operations)), released if actor.may_manage else ()
        )
    return Outcome(
        pools[name].after, _as_stored(pools[name], touched), pools[name].overflow, change if change.edits else None
    )


class Moved(NamedTuple):
    before: dict[str, Pool]
    after: dict[str, Pool]
    change: Change
    refused: dict[str, PoolsError]
    archived: set[str]  # The keys of `targets` whose entries are archived in their new pool.


def _arrive(entry: Entry, target: Revision, *, is_triage: bool) -> bool:
    """Give the target a moved entry, and return whether it is archived there. Sessions scan it when they load it."""
    is_scoped = entry.is_archived and bool(entry.patterns)
    # `global` and `user` have no archive. An entry with paths stays archived, so that the step refuses it.
    if target.before.name in BUILT_IN and not is_scoped:
        entry = entry.placed(archived=False)
    with target.step(overflow=is_triage, scan=False):
        target.add(entry, moves_existing=not (is_triage or entry.is_archived))
    return target.get(entry.text, archived=False) is None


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
    """Move entries, with their dates and flags, to the pools that `targets` gives. One that cannot go stays.

    With `exact`, the keys are whole texts, so that an entry edited meanwhile is not moved unseen. Triage archives what
    does not fit, whatever `when_full` says.
    """
    actor.check_may_manage(origin, *targets.values())
    if origin in targets.values():
        raise Refused(f'That entry is already in "{origin}". Name another pool.')
    refused: dict[str, PoolsError] = {}
    archived = set()
    with transaction(profile, origin, *targets.values(), dry_run=dry_run) as pools:
        source = pools[origin]
        for old, target in targets.items():
            try:
                entry = source.get(old) if exact else pick(source, old)
                if entry is None:
                    raise OutOfDate()
                if _arrive(entry, pools[target], is_triage=is_triage):
                    archived.add(old)
            except PoolsError as error:
                refused[old] = error
            else:
                source.change((entry, None))
        change = pools.commit(Change(source=actor.source, action="triage" if is_triage else "move"))
    before = {name: revision.before for name, revision in pools.items()}
    return Moved(before, {name: revision.after for name, revision in pools.items()}, change, refused, archived)
