"""Changing entries as a person or a model asks. Every front end saves through `write`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..base.errors import Refused, Unreadable
from ..base.paths import is_same_folder
from ..pools import pending
from ..pools.actor import Actor, UserAnswer
from ..pools.audiences import is_narrower
from ..pools.entries import NO_TOPIC, Entry, topic_key
from ..pools.history import Change
from ..pools.names import BUILT_IN
from ..pools.operations import EntryChange, Operation, apply
from ..pools.pending import PendingWrite
from ..pools.privacy import newly_narrowed
from ..pools.profile import Profile
from ..pools.revision import Revision
from ..pools.search.archives import Topic, by_size, readable_archives
from ..pools.store import Pool, read_pool
from ..pools.transaction import transaction
from ..projects.bindings import folders_of
from ..stale.engine import confirm_missing, forget_undone_confirmations, sources_that_lost, watch, without_note


class Denied(Refused):
    """The user was asked, and said no."""


class Outcome(NamedTuple):
    """What has become of a write."""

    pool: Pool  # As it is now.
    touched: Sequence[EntryChange] = ()  # One for each operation. For a write that waits, as they would be.
    overflow: Sequence[Entry] = ()  # The added entries that went to the archive since they did not fit.
    change: Change | None = None  # None if nothing has changed.
    waiting: PendingWrite | None = None

    @property
    def written(self) -> list[Entry]:
        """The entries that the operations were about, unless they removed them."""
        return [after for _, after in self.touched if after]

    @property
    def narrowed(self) -> list[Entry]:
        """The written entries that are kept from the team because of their words."""
        return newly_narrowed((each.before for each in self.touched), (each.after for each in self.touched))


def _from_project_root(profile: Profile, name: str, pattern: str) -> str:
    """The pattern for a whole path, as models and shells often give one. A leading slash is the project's root."""
    path = Path(os.path.expanduser(pattern))
    if not path.is_absolute():
        return pattern
    for root in folders_of(profile, name):
        for above in path.parents:
            if is_same_folder(above, root):
                return f"/{path.relative_to(above).as_posix()}"
    return pattern


def _as_meant(profile: Profile, name: str, operation: Operation) -> Operation:
    """The operation without what a model has copied along from its prompt or its shell."""
    return operation._replace(
        content=without_note(operation.content),
        old_text=without_note(operation.old_text),
        paths=[_from_project_root(profile, name, path) for path in operation.paths],
    )


def _knowing_what_is_lost(profile: Profile, name: str, operations: Sequence[Operation]) -> list[Operation]:
    lost = {}
    with suppress(Unreadable):  # The write says so, if the file is in its way.
        lost = sources_that_lost(profile, name, read_pool(profile, name).entries)
    return [operation._replace(lost_texts=lost) for operation in operations]


def _history_line(actor: Actor, operations: Sequence[Operation]) -> Change:
    actions = {operation.action for operation in operations}
    if actions == {"audience"} and any(operation.keys for operation in operations):
        actions = {"replace"}
    if len(operations) == 1 or actions in ({"archive"}, {"restore"}, {"audience"}):
        return Change(source=actor.source, action=actions.pop())
    return Change(source=actor.source, action="batch")


def _outcome(revision: Revision, touched: Sequence[EntryChange], change: Change) -> Outcome:
    """The outcome as the revision has it after its commit."""
    stored = [EntryChange(before, after and revision.as_stored(after)) for before, after in touched]
    return Outcome(revision.after, stored, revision.overflow, change if change.edits else None)


def may_have_to_wait(profile: Profile, actor: Actor) -> bool:
    return actor.is_unattended or (actor.needs_approval and profile.asks_for_approval)


def _withdraws_a_published_text(profile: Profile, name: str, touched: Sequence[EntryChange]) -> bool:
    """Whether the operations keep a fact from readers who have it through a bridge."""
    for old, new in touched:
        if old and new and new.is_declared_private and is_narrower(new.audience, old.audience):
            from ..bridge.state import has_published  # Few writes ask, and a session should not wait for the bridge.

            if has_published(profile, name, old.text):
                return True
    return False


def _gives_the_team_new_keys(change: EntryChange) -> bool:
    """Whether an entry for the team gains a topic, cues, stops or paths. They may quote a past conversation."""
    old, new = change
    if old is None or new is None or new.private:
        return False
    return new.keys_as_text != old.keys_as_text or new.patterns != old.patterns


def _users_answer(
    profile: Profile,
    actor: Actor,
    operations: Sequence[Operation],
    proposed: PendingWrite,
    touched: Sequence[EntryChange],
) -> UserAnswer | None:
    """What the user says to a write, which may be that it waits. None if it needs no approval."""
    only_adds = all(each.action == "add" for each in operations) and not any(edit.before for edit in proposed.edits)
    if actor.is_unattended and not only_adds:
        return "wait"
    if not actor.needs_approval:
        return None
    if profile.asks_for_approval:
        return actor.ask(proposed) if proposed.edits else "wait"
    if _withdraws_a_published_text(profile, proposed.pool, touched):
        return "wait"
    if actor.has_read_past and any(map(_gives_the_team_new_keys, touched)):
        return "wait"
    return None


def _write_if_approved(profile: Profile, actor: Actor, name: str, operations: Sequence[Operation]) -> Outcome | None:
    """Try the operations, and let the user decide. None if they need no approval after all."""
    with transaction(profile, name, may_read=actor.may_read, dry_run=True) as pools:
        trial = pools[name]
        touched = apply(trial, operations, may_widen=actor.may_manage)
        planned = _outcome(trial, touched, pools.commit(_history_line(actor, operations)))
    proposed = pending.proposal(trial, actor.source)
    adds_hidden_text = any(after and after.text in trial.hidden_texts for _, after in touched)
    if not proposed.edits and not adds_hidden_text:
        return planned

    match _users_answer(profile, actor, operations, proposed, touched):
        case None:
            return None
        case "deny":
            raise Denied("The user refused this write, so it was not saved.")
        case "wait":
            if proposed.edits:
                proposed = pending.hold(profile, proposed)
            return Outcome(trial.before, planned.touched, waiting=proposed)
    with transaction(profile, name) as pools:
        pending.apply_write(pools[name], proposed)
        change = pools.commit(Change(source=actor.source, action="approve"))
    approved = _outcome(pools[name], [], change)
    return approved._replace(touched=planned.touched, overflow=[*trial.overflow, *approved.overflow])


def _write_now(profile: Profile, actor: Actor, name: str, operations: Sequence[Operation]) -> Outcome:
    with transaction(profile, name, may_read=actor.may_read) as pools:
        touched = apply(pools[name], operations, may_widen=actor.may_manage)
        released = []
        for operation, (_, entry) in zip(operations, touched, strict=True):
            if entry and operation.releases and actor.may_manage:
                released.append(entry)
        change = pools.commit(_history_line(actor, operations), released)
    return _outcome(pools[name], touched, change)


def _watch_what_they_name(profile: Profile, name: str, operations: Sequence[Operation], outcome: Outcome) -> None:
    """Note the files and commands that the written entries name, so that a session can tell when one has gone."""
    written, confirmed = [], []
    for operation, (before, entry) in zip(operations, outcome.touched, strict=True):
        if outcome.change and before and entry and before.updated != entry.updated:
            forget_undone_confirmations(profile, before)
        if entry and (operation.content or operation.paths):
            written.append(entry)
        # A confirmation counts from the date that the entry gets, so one that waits for approval can be recorded now.
        if entry and operation.action == "confirm":
            confirmed.append(entry)
    watch(profile, name, written)
    confirm_missing(profile, name, confirmed)


def write(profile: Profile, actor: Actor, name: str, operations: Sequence[Operation]) -> Outcome:
    """Apply all of the operations to the pool or none, now or once the user has approved them."""
    actor.check_reach(name)
    if any(operation.action == "public" for operation in operations):
        actor.check_may_manage()
    operations = [_as_meant(profile, name, each)._replace(is_learnt=actor.has_read_past) for each in operations]
    if any(operation.action == "confirm" for operation in operations):
        operations = _knowing_what_is_lost(profile, name, operations)
    may_narrow = actor.needs_approval and any(operation.audience for operation in operations)
    outcome = None
    if may_have_to_wait(profile, actor) or may_narrow or actor.has_read_past:
        outcome = _write_if_approved(profile, actor, name, operations)
    if outcome is None:
        outcome = _write_now(profile, actor, name, operations)
    _watch_what_they_name(profile, name, operations, outcome)
    return outcome


def topics_of(profile: Profile, actor: Actor, name: str) -> list[Topic]:
    """The topics of a project's loaded and archived entries, the largest first."""
    loaded = [Topic(entry.topic_name, 1) for entry in read_pool(profile, name).loaded if actor.may_read(entry)]
    archived = [topic for archive in readable_archives(profile, actor, [name]) for topic in archive.topics]
    return [topic for topic in by_size([*archived, *loaded]) if topic.name != NO_TOPIC]


def topics_beside_new_one(profile: Profile, actor: Actor, name: str, operations: Sequence[Operation]) -> list[Topic]:
    """The topics that the pool has, if the operations would start a new one. Call this before the write."""
    given = {topic_key(topic) for each in operations if isinstance(topic := each.keys.get("topic"), str)}
    if not given or name in BUILT_IN or not actor.reaches(name):
        return []
    topics = topics_of(profile, actor, name)
    return topics if given - {topic_key(topic.name) for topic in topics} else []
