"""Changing entries as a person or a model asks: the transaction, and what a project's folder adds to it."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..base.paths import is_same_folder
from ..pools import transaction
from ..pools.actor import Actor
from ..pools.entries import NO_TOPIC, topic_key
from ..pools.names import BUILT_IN
from ..pools.operations import Operation
from ..pools.profile import Profile
from ..pools.search.archives import Topic, by_size, readable_archives
from ..pools.store import read_pool
from ..pools.transaction import Moved, Outcome
from ..projects.bindings import folders_of
from ..stale.engine import confirm_missing, watch, without_note


def _from_project_root(profile: Profile, name: str, pattern: str) -> str:
    """Models and shells often give a whole path. In a pattern, a leading slash stands for the project's root."""
    path = Path(os.path.expanduser(pattern))
    for root in folders_of(profile, name) if path.is_absolute() else ():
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


def _is_published(profile: Profile, name: str, text: str) -> bool:
    from ..bridge.state import has_published  # Few writes ask, and a session should not wait for the bridge's modules.

    return has_published(profile, name, text)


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


def write(profile: Profile, actor: Actor, name: str, operations: Sequence[Operation]) -> Outcome:
    """Apply all of the operations or none, now or once the user has approved them."""
    operations = [_as_meant(profile, name, each) for each in operations]
    outcome = transaction.write(profile, actor, name, operations, partial(_is_published, profile, name))
    done = list(zip(operations, outcome.touched, strict=True))
    watch(profile, name, [entry for each, (_, entry) in done if entry and (each.content or each.paths)])
    # A confirmation counts from the date that the entry gets, so one that waits for approval can be recorded now.
    confirm_missing(profile, name, [entry for each, (_, entry) in done if each.action == "confirm" and entry])
    return outcome


def move(profile: Profile, actor: Actor, origin: str, old_text: str, target: str, *, exact: bool = False) -> Moved:
    """Move one entry to another pool, with its dates and flags. With `exact`, `old_text` is its whole text."""
    moved = transaction.move(profile, actor, origin, {old_text: target}, exact=exact)
    if moved.refused:
        raise moved.refused[old_text]
    return moved
