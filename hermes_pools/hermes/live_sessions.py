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
from ..projects.resolve import working_folder
from ..projects.sessions import EMPTY_SNAPSHOT, PromptSnapshot, Session, mark_used, prune_when_due, sessions
from ..session import why
from ..session.block import RULE
from ..session.delivery import Event, Recipient, Touch, deliver, system_text
from ..session.guests import has_lost_facts, shared_memory, withheld_state
from ..session.packing import Brought, Given
from ..session.project import access_of, session_for_turn
from ..session.reach import Reach, SessionAccess, Surface
from ..session.repeats import pages_at_start, pages_on_touch, stands_in
from ..session.tool import Failures
from . import api, runtime
from .caller import Caller, caller_of_turn
from .profiles import current_profile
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
        self.platform = ""
        self.caller = Caller()  # Of its latest turn.
        self.task_id = ""
        self.workspace_hint: str | None = None  # None until a turn has had a folder that the user can change.
        self.turn: str | None = None
        self.session: Session | None = None
        self.stored: Session | None = None
        self.profile: Profile | None = None
        self.enabled = False
        self.hermes_memory_off = False
        self.announced: Session | None = None  # As it was when its banner was last due.
        self.failures = Failures()
        self.file = ""
        self.signature: Signature | None = None
        self.parent_reach = Reach.OWN
        self.folder: Path | None = None  # The one that it works in, whose checkout says which facts are stale.
        self.epoch: str | None = None
        self.system_texts: Sequence[str] | None = None  # Of its latest request, before we add to them.
        self.given = Given()  # Read back from the conversation, so it lacks what a compaction has dropped.
        self.projects_by_folder: dict[str, str | None] = {}  # For this turn.
        self._loaded: tuple[SessionAccess, list[str]] | None = None  # For this turn.
        self._withheld: str | None = None  # For this turn.
        self.lock = Lock()

    @property
    def surface(self) -> Surface:
        return self.caller.surface

    @property
    def access(self) -> SessionAccess:
        if self.session is None or not self.enabled:
            return SessionAccess(None, Reach.OWN, is_guest=not self.caller.is_owner)
        return access_of(self.session, self.surface, is_owner=self.caller.is_owner, parent=self.parent_reach)

    def withheld(self) -> str:
        """The state of what is kept from this session, as of this turn. Empty if nothing is, as for the owner."""
        if self.caller.is_owner or self.profile is None:
            return ""
        if self._withheld is None:
            self._withheld = withheld_state(self.profile, self.access)
        return self._withheld

    @property
    def follows(self) -> bool:
        return self.profile is not None and self.access.follows(self.profile)

    def _recipient(self, profile: Profile) -> Recipient:
        access = self.access
        if self._loaded is None or self._loaded[0] != access:
            self._loaded = access, access.loaded_projects(profile)
        return Recipient(profile, access.reader, access, self._loaded[1])

    def loaded_projects(self) -> list[str]:
        """The projects whose facts this session has: its own, its companions, and the arrived ones."""
        if not (self.profile and self.session and self.enabled):
            return []
        return self._recipient(self.profile).with_arrivals(Given(arrived=self.session.arrived))

    def _context_files(self) -> list[str]:
        """The project's files that Hermes has put into the system prompt or, before the first request, will put."""
        if self.system_texts is None:
            return pages_at_start(HERMES_INSTRUCTIONS, self.folder) if self.folder else []
        return [text.partition(_CONTEXT_FILES)[2].partition(f"\n{RULE}\n")[0] for text in self.system_texts]

    def _has_anyway(self, events: Sequence[Event] = ()) -> Callable[[Entry], bool]:
        def pages() -> list[str]:
            touched = [path for event in events if isinstance(event, Touch) for path in event.paths]
            hints = pages_on_touch(HERMES_INSTRUCTIONS, self.folder, touched) if self.folder and touched else []
            return [*self._context_files(), *hints]

        return stands_in(pages)

    def deliver(self, room: int, *events: Event) -> str:
        with self.lock:  # Hermes runs some tool calls side by side.
            session, profile = self.session, self.profile
            assert session and profile
            self.given.arrived = list(session.arrived)
            to = self._recipient(profile)._replace(room=Room(room), has_anyway=self._has_anyway(events))
            text, facts = deliver(to, self.given, *events)
            if self.given.arrived != session.arrived:
                self.keep(profile, session.but(arrived=self.given.arrived))
            for project in self.given.arrived[len(session.arrived) :]:
                mark_used(profile, project)
            if facts:
                self._record(profile, facts)
        if (line := why.notice(profile, facts)) and self.surface == "local":
            if is_attended(self.surface):
                api.call("post_message", line)
            elif self.has_own_terminal and sys.stdout.isatty() and not runtime.is_for_scripts():
                print(line, flush=True)
        return text

    @property
    def has_own_terminal(self) -> bool:
        """Whether this is the classic CLI, in which a plugin may print."""
        is_classic_cli = self.platform == "cli" and os.environ.get("HERMES_INTERACTIVE") == "1"
        return is_classic_cli and not runtime.in_shared_gateway()

    def _record(self, profile: Profile, facts: Sequence[Brought]) -> None:
        if self.surface != "subagent":
            why.record(profile, self.access.project, self.id, "Hermes", facts, self.caller.chat)

    def reread_record(self, profile: Profile) -> Session | None:
        """Reread the session's record if another process has changed it, as `rename` and `delete` do."""
        if (now := signature(self.file)) and now != self.signature:
            stored, self.signature = sessions(profile).get(self.id), now
            if stored is not None and stored != self.stored:
                self.session = self.stored = stored
        return self.session

    def keep(self, profile: Profile, session: Session) -> None:
        self.session = session = session.but(id=self.id, is_a_programs=not self.platform)
        if session != self.stored and self.id:
            try:
                sessions(profile).put(self.id, session)
                self.stored = session
            except PoolsError as error:
                log.warning("%s", error)
                if str(error) not in session.notices:
                    self.session = session.but(notices=[*session.notices, str(error)])

    def notice(self, text: str) -> None:
        """Have the banner and /pools say this."""
        if self.profile and self.session and text not in self.session.notices:
            self.keep(self.profile, self.session.but(notices=[*self.session.notices, text]))

    def begin_turn(self, turn: str, platform: str, task_id: str = "", *, has_global_block: bool) -> None:
        first = self.turn is None
        profile = self.profile = current_profile(self.profile).working_in(self.folder)
        platform = exact_platform(platform)
        self.turn, self.platform, self.failures = turn, platform, Failures()
        self._withheld = None
        if first or not runtime.is_background_review():  # A review's thread may lack its session's context.
            self.task_id = task_id
            if self.surface != "subagent":  # `adopt` has given it its parent's answer.
                self.caller = caller_of_turn(profile, self.id, platform)
            self.projects_by_folder, self._loaded = {}, None
        if first and self.id:
            self.file = str(sessions(profile).path(self.id))
        if first and not platform and not has_global_block:
            # Nothing tells us that a program has built its agent without memory, but the prompt shows it.
            with suppress(PoolsError):
                fresh = self.reread_record(profile) is None
                self.hermes_memory_off = fresh and bool(as_hermes_reads(profile, GLOBAL).entries)
        switched_off = runtime.ignores_rules() or runtime.is_batch_run() or platform == "curator"
        self.enabled = profile.settings.memory_enabled and not switched_off and not self.hermes_memory_off
        if not self.enabled:
            return
        self._choose_project(profile)
        if first:
            observe_built_in(profile, seconds=0)
            prune_when_due(profile)
            _keep_launcher_current(profile.home)

    def _choose_project(self, profile: Profile) -> None:
        try:
            known = self.reread_record(profile)
            if known is not None and runtime.is_background_review():
                return
            was_running = self.workspace_hint is not None
            if self.platform in MOVABLE_PLATFORMS:
                self.workspace_hint = runtime.workspace_hint(self.task_id)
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
            self.session = self.stored = Session(project=None, reason=reason, notices=[str(error)], blocked=True)
        self.folder = self._working_folder(self.session)
        self.profile = profile.working_in(self.folder)

    def _working_folder(self, session: Session) -> Path | None:
        if self.surface == "subagent":
            return self.folder
        if self.platform in IN_A_FOLDER:
            return working_folder() if runtime.is_one_shot() else local_folder(self.platform, self.task_id)
        return Path(session.folder) if session.folder else None

    def follow_move(self) -> None:
        """Change the project within a turn, if the session has been moved, as the desktop's `project_switch` does."""
        if self.workspace_hint is None or not self.enabled or not self.profile:
            return
        if runtime.workspace_hint(self.task_id) != self.workspace_hint:
            self._choose_project(self.profile)

    def _freeze(self, profile: Profile, epoch: str) -> tuple[PromptSnapshot, Sequence[Brought]]:
        """What a new session would get now, and the project's facts in it."""
        access = self.access
        block, offers_others, is_complete = system_text(profile, access, self._has_anyway())
        shared = None
        if self.withheld():
            shared = shared_memory(profile, access)
            is_complete = is_complete and len(shared) == len(BUILT_IN)
        frozen = PromptSnapshot(
            block=block.text,
            offers_others=offers_others,
            for_group=access.is_guest,
            shared=shared,
            withheld=self.withheld(),
            global_limit=profile.settings.global_max_chars,
            epoch=epoch if is_complete else "",  # Then the next request tries again.
        )
        return frozen, block.facts

    def _still_fit(self, profile: Profile, frozen: PromptSnapshot | None, epoch: str) -> PromptSnapshot | None:
        """What was frozen, unless it has to be made anew. Privacy outranks the prompt cache."""
        is_guest = self.access.is_guest
        if frozen == EMPTY_SNAPSHOT:
            frozen = EMPTY_SNAPSHOT.but(epoch=epoch, for_group=is_guest)
        if frozen is None or frozen.for_group != is_guest:
            return None
        if frozen.epoch != epoch and not runtime.is_background_review():
            return None
        if frozen.withheld == self.withheld():
            return frozen
        now, _ = self._freeze(profile, epoch)
        if not now.epoch or has_lost_facts(frozen.text, now.text):
            return None
        return frozen.but(withheld=now.withheld, shared=frozen.shared or now.shared)

    def frozen(self, epoch: str) -> PromptSnapshot:
        """What to put into this request: the same bytes as before, until Hermes compacts."""
        session, profile = self.session, self.profile
        assert session and profile
        frozen = self._still_fit(profile, session.frozen, epoch)
        if frozen is None:
            frozen, facts = self._freeze(profile, epoch)
            if session.project:
                mark_used(profile, session.project)
                self._record(profile, facts)
        if frozen is not session.frozen:
            self.keep(profile, session.but(frozen=frozen))
        elif session is not self.stored and session != self.stored:
            self.keep(profile, session)
        return frozen


_sessions: OrderedDict[tuple[str, str], LiveSession] = OrderedDict()
_lock = Lock()


def live_session(session_id: str) -> LiveSession:
    key = (str(runtime.home()), session_id)
    with _lock:
        found = _sessions.get(key)
        if found is None:
            found = _sessions[key] = LiveSession(session_id)
            if len(_sessions) > _MOST_SESSIONS:
                _sessions.popitem(last=False)
        _sessions.move_to_end(key)
    return found


def adopt(parent_id: str, child_id: str) -> None:
    """Give a subagent its parent's project and readers, whatever folder it works in."""
    parent, child = live_session(parent_id), live_session(child_id)
    child.caller = Caller("subagent", is_owner=parent.caller.is_owner)
    if parent.session:
        child.session, child.parent_reach = parent.session.but(frozen=None, arrived=[]), parent.access.reach
        child.folder = parent.folder
