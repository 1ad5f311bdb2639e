"""Giving facts to another agent's conversation, and keeping the record of them between two runs of its hook."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal

from pydantic import Field

from ..base.agents import Agent
from ..base.documents import Records
from ..base.errors import PoolsError
from ..base.file_times import DAY, is_older, take_daily_turn
from ..base.locks import file_lock
from ..base.models import Versioned
from ..base.state_files import MARKER
from ..base.strings import Room
from ..pools.catalog import archive_path
from ..pools.entries import Entry
from ..pools.history import changes
from ..pools.profile import Profile
from ..projects.instruction_files import pages_at_start, pages_on_touch, stands_in
from ..session import why
from ..session.delivery import (
    Event,
    Message,
    Recipient,
    Start,
    current_facts,
    deliver,
    patterns_to_come,
    spent_positions,
    tags_that_hold,
)
from ..session.packing import DeliveredFacts, Delivery
from ..session.path_projects import spellings_of_path, within_projects
from ..session.phrases import IN_OTHER_AGENTS
from .shortcuts import CuesToCome, NothingToGive
from .visit import visit

_KEPT_SECONDS = 30 * DAY
_LOCK_SECONDS = 5  # A third of the time that the hook has.

Kept = Literal["nothing", "tool results", "everything"]
"""What a conversation still holds of what we gave it."""


class DeliveryRecord(Versioned):
    """What one conversation has been given, as digests."""

    at_start: list[str] = Field(default_factory=list, description="A tag for each fact of the start or a message.")
    by_path: list[str] = Field(default_factory=list, description="A tag for each fact that came with a result.")
    last_change: str | None = Field(default=None, description="The id of the newest change at its last start.")


def _still_held(record: DeliveryRecord, kept: Kept) -> DeliveredFacts:
    """The facts on record that the conversation has not lost."""
    delivered = DeliveredFacts()
    if kept == "everything":
        delivered.at_start.update(record.at_start)
    if kept != "nothing":
        delivered.later.update(record.by_path)
    return delivered


def _newest_change(profile: Profile) -> str | None:
    """Its id. Empty if the history is empty, and None if it cannot be read."""
    with suppress(PoolsError):
        return next((change.id for change in changes(profile)), "")
    return None


def _own_writes(recipient: Recipient, since: str | None) -> dict[str, bool]:
    """Each text that the agent has saved or removed after that change, and whether it has left it in memory.

    The history does not say in which of the agent's conversations that was.
    """
    is_left: dict[str, bool] = {}
    if since is None:
        return is_left
    for change in changes(recipient.profile):
        if change.id == since:
            break
        if change.source != recipient.reader.source:
            continue
        edits = [edit for edit in change.edits if recipient.reader.reaches(edit.pool)]
        removed = {edit.before.text: False for edit in edits if edit.before}
        saved = {edit.after.text: True for edit in edits if edit.after}
        is_left = removed | saved | is_left  # The newest change comes first, and has the last word.
    return is_left


def _is_outdated(recipient: Recipient, delivered: DeliveredFacts, last_change: str | None) -> bool:
    """Whether something that a conversation was given, or has written itself, no longer holds."""
    try:
        facts = current_facts(recipient)
        own_writes = _own_writes(recipient, last_change)
    except PoolsError:  # What cannot be read may still hold.
        return False
    texts = {entry.text for _, entry in facts}
    if any(is_left != (text in texts) for text, is_left in own_writes.items()):
        return True
    return not tags_that_hold(recipient, facts).issuperset(delivered.at_start | delivered.later)


def _deliver_after(
    record: DeliveryRecord, recipient: Recipient, events: Sequence[Event], kept: Kept
) -> tuple[Delivery, DeliveryRecord]:
    """What the events bring to a conversation with this record, and its record afterwards. This stores nothing."""
    delivered = _still_held(record, kept)
    if Start() in events:
        is_resumed = kept != "nothing"
        if is_resumed and _is_outdated(recipient, delivered, record.last_change):
            # We may not repeat the text that is gone. So all is taken back, and what holds is given anew.
            delivered = DeliveredFacts()
            events = [Start(takes_back=True)]
        if recipient.projects:  # A start outside a project leaves no trace.
            record = record.with_changes(last_change=_newest_change(recipient.profile))
    with_results = set(delivered.later)
    delivery = deliver(recipient, delivered, *events)
    if any(isinstance(event, Message) for event in events):  # What a message brings lasts as the start does.
        delivered.at_start |= delivered.later - with_results
        delivered.later = with_results
    return delivery, record.with_changes(at_start=sorted(delivered.at_start), by_path=sorted(delivered.later))


def _deliver_once(
    conversation: str, recipient: Recipient, events: Sequence[Event], kept: Kept
) -> tuple[Delivery, DeliveryRecord]:
    """Deliver by the conversation's stored record, and store the new one. If that fails, a fact may come twice.

    An agent runs the hooks of parallel tool calls side by side. Each does the slow work of loading without the lock,
    and chooses again under the lock if another has given something meanwhile.
    """
    files = recipient.profile.files
    records = Records(files.hooks, DeliveryRecord)

    def stored() -> DeliveryRecord:
        with suppress(PoolsError):
            return records.get(conversation) or DeliveryRecord()
        return DeliveryRecord()

    before = stored()
    delivery, after = _deliver_after(before, recipient, events, kept)
    if after == before:
        return delivery, after
    with ExitStack() as stack:
        with suppress(PoolsError):
            stack.enter_context(file_lock(files.hooks_lock, _LOCK_SECONDS))
        latest = stored()
        if latest != before:
            delivery, after = _deliver_after(latest, recipient, events, kept)
        with suppress(PoolsError):
            records.put(conversation, after, durable=False)
    return delivery, after


def _prune_when_due(profile: Profile) -> None:
    """Once a day, remove what has not changed for a month. No agent says when a session is gone for good."""
    with suppress(OSError):
        if take_daily_turn(profile.files.hooks / "pruned"):
            for path in profile.files.hooks.iterdir():
                if is_older(path, _KEPT_SECONDS if path.suffix in (".json", ".folder") else DAY):
                    path.unlink()


class Conversation:
    """A session's or a subagent's conversation. Its record is stored under `key`, if it has one."""

    def __init__(self, profile: Profile, folder: Path | None, agent: Agent, session: str = "", key: str = "") -> None:
        self.visit = visit(profile, folder, agent.name, agent.name or "hook")
        self.profile = self.visit.profile
        self.folder = folder
        self.agent = agent
        self.session = session
        self.key = key
        self.projects = self.visit.projects if profile.settings.memory_enabled else []

    def _has_anyway(self, rules_loaded_for: Sequence[Path]) -> Callable[[Entry], bool]:
        """A test of whether the agent gets an entry from the files that it loads by itself."""
        folder, host = self.folder, self.agent.instruction_files

        def pages() -> list[str]:
            if folder is None:
                return []
            return pages_at_start(host, folder, rules_loaded_for) + pages_on_touch(host, folder, rules_loaded_for)

        return stands_in(pages)

    def deciding_files(self, folder: Path) -> list[Path]:
        """Every file whose change could give this conversation other pools, or another archived entry."""
        files, markers = self.profile.files, []
        for start in spellings_of_path(folder):
            markers += [above / MARKER for above in (start, *start.parents)]
        return [
            files.config,
            files.private_texts,
            files.bindings,
            files.file_names,
            files.pools,
            files.hermes_projects,
            files.hermes_projects_log,
            *(archive_path(self.profile, project) for project in self.projects),
            *markers,
        ]

    def recipient(self, room: Room, rules_loaded_for: Sequence[Path] = ()) -> Recipient:
        return Recipient(
            self.profile,
            self.visit.actor,
            self.visit.access,
            self.projects,
            room=room,
            phrases=IN_OTHER_AGENTS,
            shared=self.visit.shared,
            has_anyway=self._has_anyway(rules_loaded_for),
        )

    def give(
        self,
        events: Sequence[Event],
        room: Room,
        kept: Kept = "everything",
        rules_loaded_for: Sequence[Path] = (),
        shortcut: NothingToGive | None = None,
    ) -> Delivery:
        """Deliver what the events bring and record it. A `shortcut` is brought up to date.

        `rules_loaded_for` are the paths for which the agent has just loaded the repository's rules.
        """
        recipient = self.recipient(room, rules_loaded_for)
        is_start = any(isinstance(event, Start) for event in events)
        is_resumed = Start() in events and kept != "nothing"  # Its folder may have lost its project since.
        if self.key and (self.projects or is_resumed):
            delivery, record = _deliver_once(self.key, recipient, events, kept)
        else:
            record = DeliveryRecord()
            delivery = deliver(recipient, DeliveredFacts(), *events)
        if shortcut and (self.projects or not is_start):  # A start outside a project leaves no trace.
            delivered = _still_held(record, "everything")
            self._renew(shortcut, recipient, delivered, events, keeps_spent=kept == "everything" and not is_start)
        if self.session and self.projects and (is_start or delivery.facts):
            why.record(self.profile, self.projects[0], self.session, self.agent.title, delivery.facts)
        if is_start:
            _prune_when_due(self.profile)
        return delivery

    def _renew(
        self,
        shortcut: NothingToGive,
        recipient: Recipient,
        delivered: DeliveredFacts,
        events: Sequence[Event],
        *,
        keeps_spent: bool,
    ) -> None:
        """Store in the shortcut which patterns and cues can still bring this conversation an entry."""
        cues = []
        for archive in recipient.archives(self.projects):
            indexed = archive.indexed
            assert indexed
            file = str(indexed.path)
            spent = spent_positions(archive, delivered, events)
            if keeps_spent:
                spent.update(shortcut.spent(file))
            cues.append(CuesToCome(file, repr(indexed.file) if indexed.is_in_its_file else "", sorted(spent)))
        above = within_projects(self.profile, shortcut.folder).values()
        shortcut.put(patterns_to_come(recipient, delivered), cues, above, self.deciding_files(shortcut.folder))
