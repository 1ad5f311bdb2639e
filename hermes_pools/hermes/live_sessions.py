"""The sessions that this process is serving. The disk is consulted once a turn, not once a request."""

import logging
import os
import sys
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock

from ..base.agents import HERMES_INSTRUCTIONS
from ..base.errors import IS_PLUGIN_FOLDER, PoolsError
from ..base.file_times import Signature, signature
from ..base.state_files import StateFiles
from ..base.strings import Room
from ..pools.entries import Entry
from ..pools.names import BUILT_IN, GLOBAL
from ..pools.profile import Profile
from ..pools.store import as_hermes_reads, observe_built_in
from ..projects.instruction_files import pages_at_start, pages_on_touch, stands_in
from ..projects.resolve import working_folder
from ..projects.sessions import EMPTY_SNAPSHOT, PromptSnapshot, Session, mark_used, prune_when_due, sessions
from ..session import why
from ..session.block import RULE
from ..session.delivery import Event, Recipient, Touch, deliver, system_text
from ..session.failures import Failures
from ..session.guests import has_lost_facts, shared_memory, withheld_state
from ..session.packing import ChosenFact, DeliveredFacts, tags_in
from ..session.project import access_of, session_for_turn
from ..session.reach import Reach, SessionAccess, Surface
from ..session.stops import Verdict, stop_call
from ..session.tool_calls import ToolCall
from . import api, runtime
from .api import Turn
from .caller import Caller, caller_of_turn
from .profiles import current_profile
from .request_shapes import added_texts
from .review import Review
from .surface import (
    IN_A_FOLDER,
    MOVABLE_PLATFORMS,
    exact_platform,
    first_project,
    is_attended,
    local_folder,
    requested_name,
    workspace_of,
)

log = logging.getLogger(__name__)
_MOST_SESSIONS = 1024
_CONTEXT_FILES = "# Project Context\n"


def _keep_launcher_current(home: Path) -> None:
    if IS_PLUGIN_FOLDER and StateFiles(home).launcher.is_dir():
        from ..agents.connect.program import refresh_launcher

        with suppress(PoolsError):  # `doctor` finds a launcher that does not work.
            refresh_launcher(home)


class LiveSession:
    """One session, as this process holds it between requests."""

    def __init__(self, session_id: str) -> None:
        self.id = session_id
        self.lock = Lock()

        self.session: Session | None = None  # Its record.
        self._stored: Session | None = None  # The record as it is on disk.
        self._record_path = ""
        self._record_signature: Signature | None = None

        # These are as of its latest turn.
        self.turn_id: str | None = None
        self.task_id = ""
        self.platform = ""
        self.caller = Caller()
        self.profile: Profile | None = None
        self.enabled = False  # Whether it has project memory at all.
        self.folder: Path | None = None  # The one that it works in, whose checkout says which facts are stale.
        self.failures = Failures()

        # These are worked out once in a turn.
        self.projects_by_folder: dict[str, str | None] = {}
        self._projects_in_prompt: dict[SessionAccess, list[str]] = {}
        self._withheld: str | None = None

        self.parent_reach = Reach.OWN  # For a subagent.
        self.watched_in = self  # The session that the user sees, which for a subagent is its parent's.
        self.last_request_at = 0.0  # The model has read all that came before.
        self.announced: Session | None = None  # Its record when its banner was last due.
        self.epoch: str | None = None  # Of its latest request.
        self.system_texts: list[str] | None = None  # Of its latest request, before we add to them.
        self.delivered = DeliveredFacts()  # Read back from the conversation, so it lacks what a compaction has dropped.
        self.reviews: dict[Turn, Review] = {}  # Its background reviews, which may run beside its own turns.
        self._workspace_hint: str | None = None  # None until a turn has had a folder that the user can change.
        self._was_built_without_memory = False

    @property
    def surface(self) -> Surface:
        return self.caller.surface

    @property
    def access(self) -> SessionAccess:
        if self.session is None or not self.enabled:
            return SessionAccess(None, Reach.OWN, is_guest=not self.caller.is_owner)
        return access_of(self.session, self.surface, is_owner=self.caller.is_owner, parent=self.parent_reach)

    @property
    def may_get_facts(self) -> bool:
        """Whether a message or a tool call can bring any project's facts."""
        if self.profile is None:
            return False
        access = self.access
        return access.project is not None or access.follows(self.profile)

    @property
    def has_own_terminal(self) -> bool:
        """Whether this is the classic CLI, in which a plugin may print."""
        is_classic_cli = self.platform == "cli" and os.environ.get("HERMES_INTERACTIVE") == "1"
        return is_classic_cli and not runtime.in_shared_gateway()

    def withheld(self) -> str:
        """The state of what is kept from this session, as of this turn. Empty if nothing is, as for the owner."""
        if self.caller.is_owner or self.profile is None:
            return ""
        if self._withheld is None:
            self._withheld = withheld_state(self.profile, self.access)
        return self._withheld

    # The session's record.

    def reread_record(self, profile: Profile) -> Session | None:
        """Read the session's record if another process has changed it, as `rename` and `delete` do."""
        now = signature(self._record_path)
        if now and now != self._record_signature:
            stored = sessions(profile).get(self.id)
            self._record_signature = now
            if stored is not None and stored != self._stored:
                self.session = stored
                self._stored = stored
        return self.session

    def _save_record(self, profile: Profile, session: Session) -> None:
        session = session.with_changes(id=self.id, is_a_programs=not self.platform)
        self.session = session
        if session == self._stored or not self.id:
            return
        try:
            sessions(profile).put(self.id, session)
            self._stored = session
        except PoolsError as error:
            log.warning("%s", error)
            if str(error) not in session.notices:
                self.session = session.with_changes(notices=[*session.notices, str(error)])

    def add_notice(self, text: str) -> None:
        """Have the banner and /pools say this."""
        if self.profile and self.session and text not in self.session.notices:
            self._save_record(self.profile, self.session.with_changes(notices=[*self.session.notices, text]))

    def note_page_read(self) -> None:
        """Record that the model has read past conversations. That lasts through a resume and a compaction."""
        if self.profile and self.session:
            self._save_record(self.profile, self.session.with_changes(has_read_past=True))

    # Turns, and the project that each has.

    def begin_turn(self, turn: Turn, *, has_global_block: bool) -> None:
        """Find out who is speaking, whether memory is on, and which project the session has now."""
        is_first = self.turn_id is None
        profile = current_profile(self.profile).working_in(self.folder)
        self.profile = profile
        self.turn_id = turn.id
        self.platform = exact_platform(turn.platform)
        self.failures = Failures()
        self._withheld = None
        if is_first or not runtime.is_background_review():  # A review's thread may lack its session's context.
            self.task_id = turn.task_id
            self.projects_by_folder = {}
            self._projects_in_prompt = {}
            if self.surface != "subagent":  # `adopt` has given it its parent's answer.
                self.caller = caller_of_turn(profile, self.id, self.platform)

        if is_first and self.id:
            self._record_path = str(sessions(profile).path(self.id))
        if is_first and not self.platform and not has_global_block:
            # Nothing tells us that a program has built its agent without memory, but the prompt shows it.
            with suppress(PoolsError):
                is_new = self.reread_record(profile) is None
                self._was_built_without_memory = is_new and bool(as_hermes_reads(profile, GLOBAL).entries)
        is_switched_off = runtime.ignores_rules() or runtime.is_batch_run() or self.platform == "curator"
        self.enabled = profile.settings.memory_enabled and not (is_switched_off or self._was_built_without_memory)
        if not self.enabled:
            return

        self._choose_project(profile)
        if is_first:
            observe_built_in(profile, seconds=0)
            prune_when_due(profile)
            _keep_launcher_current(profile.home)

    def follow_move(self) -> None:
        """Change the project within a turn, if the session has been moved, as the desktop's `project_switch` does."""
        if self._workspace_hint is None or not self.enabled or not self.profile:
            return
        if runtime.workspace_hint(self.task_id) != self._workspace_hint:
            self._choose_project(self.profile)

    def _choose_project(self, profile: Profile) -> None:
        try:
            known = self.reread_record(profile)
            if known is not None and runtime.is_background_review():
                return
            was_running = self._workspace_hint is not None
            if self.platform in MOVABLE_PLATFORMS:
                self._workspace_hint = runtime.workspace_hint(self.task_id)
            self.session = session_for_turn(
                profile,
                self.id,
                self.caller.chat,
                known,
                lambda: first_project(profile, self.id, self.platform, self.task_id),
                requested=requested_name(profile, self.id, self.platform),
                workspace=workspace_of(self.platform, self.task_id, was_running=was_running),
            )
        except PoolsError as error:
            reason = "the session's own record cannot be read"
            self.session = Session(project=None, reason=reason, notices=[str(error)], blocked=True)
            self._stored = self.session
        is_owners_own = self.caller.is_owner and self.surface not in ("cron", "subagent")
        if not is_owners_own and self.session.is_learnable is not False:
            self.session = self.session.with_changes(is_learnable=False)
        self.folder = self._working_folder(self.session)
        self.profile = profile.working_in(self.folder)

    def _working_folder(self, session: Session) -> Path | None:
        if self.surface == "subagent":
            return self.folder
        if self.platform not in IN_A_FOLDER:
            return Path(session.folder) if session.folder else None
        if runtime.is_one_shot():
            return working_folder()
        return local_folder(self.platform, self.task_id)

    # The memory in the system prompt.

    def snapshot(self, epoch: str) -> PromptSnapshot:
        """The memory for this request's system prompt: the same bytes as before, until Hermes compacts."""
        session = self.session
        profile = self.profile
        assert session and profile
        snapshot = self._reusable_snapshot(profile, session.frozen, epoch)
        if snapshot is None:
            snapshot, facts = self._new_snapshot(profile, epoch)
            if session.project:
                mark_used(profile, session.project)
                self._record_for_why(profile, facts)
        if snapshot is not session.frozen:
            self._save_record(profile, session.with_changes(frozen=snapshot))
        elif session is not self._stored and session != self._stored:
            self._save_record(profile, session)
        return snapshot

    def _new_snapshot(self, profile: Profile, epoch: str) -> tuple[PromptSnapshot, Sequence[ChosenFact]]:
        """What a new session would get now, and the project's facts in it."""
        access = self.access
        block, offers_others, is_complete = system_text(profile, access, self.has_anyway())
        shared = None
        if self.withheld():
            shared = shared_memory(profile, access)
            is_complete = is_complete and len(shared) == len(BUILT_IN)
        snapshot = PromptSnapshot(
            block=block.text,
            offers_others=offers_others,
            archives_when_full=profile.settings.when_full == "archive",
            for_group=access.is_guest,
            shared=shared,
            withheld=self.withheld(),
            global_limit=profile.settings.global_max_chars,
            epoch=epoch if is_complete else "",  # Then the next request tries again.
        )
        return snapshot, block.facts

    def _reusable_snapshot(self, profile: Profile, old: PromptSnapshot | None, epoch: str) -> PromptSnapshot | None:
        """The old snapshot, unless a new one is due. Privacy outranks the prompt cache."""
        is_guest = self.access.is_guest
        if old == EMPTY_SNAPSHOT:
            old = EMPTY_SNAPSHOT.with_changes(epoch=epoch, for_group=is_guest)
        if old is None or old.for_group != is_guest:
            return None
        if old.epoch != epoch and not runtime.is_background_review():
            return None
        if old.withheld == self.withheld():
            return old
        new, _ = self._new_snapshot(profile, epoch)
        if not new.epoch or has_lost_facts(old.text, new.text):
            return None
        return old.with_changes(withheld=new.withheld, shared=old.shared or new.shared)

    # The facts that come later, with a message or a tool's result.

    def reread_delivered(self, messages: object) -> None:
        """Learn from the conversation which of these facts the model still has."""
        self.delivered.later = tags_in(added_texts(messages))

    def loaded_projects(self) -> list[str]:
        """The projects whose facts this session has: its own, its companions, and the arrived ones."""
        if not (self.profile and self.session and self.enabled):
            return []
        return self._recipient(self.profile).with_arrivals(DeliveredFacts(arrived=self.session.arrived))

    def deliver(self, room: int, *events: Event) -> str:
        """The text with the facts that these events bring, in at most `room` characters."""
        with self.lock:  # Hermes runs some tool calls side by side.
            session = self.session
            profile = self.profile
            assert session and profile
            self.delivered.arrived = list(session.arrived)
            recipient = self._recipient(profile)._replace(room=Room(room), has_anyway=self.has_anyway(events))
            text, facts = deliver(recipient, self.delivered, *events)
            if self.delivered.arrived != session.arrived:
                self._save_record(profile, session.with_changes(arrived=self.delivered.arrived))
            for project in self.delivered.arrived[len(session.arrived) :]:
                mark_used(profile, project)
            if facts:
                self._record_for_why(profile, facts)
        if line := why.notice(profile, facts):
            self.tell_user(line)
        return text

    def stop(self, call: ToolCall, touched_projects: Sequence[str]) -> tuple[str, str]:
        """If a fact stops the call: the text for the model, and the line for the user."""
        session = self.session
        profile = self.profile
        assert session and profile
        recipient = self._recipient(profile)
        reached = [*recipient.access.still_reached(profile, session.arrived), *touched_projects]
        is_subagent = self.watched_in is not self
        conversation = self.id if is_subagent else session.first_id or self.id
        seen = self.watched_in

        def record(verdict: Verdict) -> None:
            with seen.lock:
                why.record_stops(profile, seen.access.project, seen.id, "Hermes", verdict, seen.caller.chat)

        return stop_call(recipient, conversation, call, record, reached, told_until=self.last_request_at)

    def _recipient(self, profile: Profile) -> Recipient:
        access = self.access
        if access not in self._projects_in_prompt:
            self._projects_in_prompt[access] = access.loaded_projects(profile)
        return Recipient(profile, access.reader, access, self._projects_in_prompt[access])

    def _instruction_texts(self, events: Sequence[Event]) -> list[str]:
        """The project's instruction files, as far as Hermes gives them to the model at the start or on these events."""
        texts = []
        if self.system_texts is not None:
            for system in self.system_texts:
                after_title = system.partition(_CONTEXT_FILES)[2]
                texts.append(after_title.partition(f"\n{RULE}\n")[0])
        elif self.folder:  # There has been no request yet.
            texts += pages_at_start(HERMES_INSTRUCTIONS, self.folder)
        for event in events:
            if self.folder and isinstance(event, Touch) and event.paths:
                texts += pages_on_touch(HERMES_INSTRUCTIONS, self.folder, event.paths)
        return texts

    def has_anyway(self, events: Sequence[Event] = ()) -> Callable[[Entry], bool]:
        return stands_in(lambda: self._instruction_texts(events))

    def _record_for_why(self, profile: Profile, facts: Sequence[ChosenFact]) -> None:
        if self.surface != "subagent":
            why.record(profile, self.access.project, self.id, "Hermes", facts, self.caller.chat)

    def tell_user(self, line: str) -> None:
        """Show the line to an owner who sits before the session."""
        if is_attended(self.surface):
            api.call("post_message", line)
        elif self.surface == "local" and self.has_own_terminal and sys.stdout.isatty() and not runtime.is_for_scripts():
            print(line, flush=True)


_sessions: OrderedDict[tuple[str, str], LiveSession] = OrderedDict()  # The one that was used last is at the end.
_lock = Lock()


def live_session(session_id: str) -> LiveSession:
    """The current profile's session with this id. It is made if this process has none."""
    key = (str(runtime.home()), session_id)
    with _lock:
        if key not in _sessions:
            _sessions[key] = LiveSession(session_id)
        _sessions.move_to_end(key)
        if len(_sessions) > _MOST_SESSIONS:
            _sessions.popitem(last=False)
        return _sessions[key]


def adopt(parent_id: str, child_id: str) -> None:
    """Give a subagent its parent's project and readers, whatever folder it works in."""
    parent = live_session(parent_id)
    child = live_session(child_id)
    child.watched_in = parent.watched_in
    child.caller = Caller("subagent", is_owner=parent.caller.is_owner)
    if parent.session:
        child.session = parent.session.with_changes(frozen=None, arrived=[])
        child.parent_reach = parent.access.reach
        child.folder = parent.folder
