"""Routing a `memory` call: project writes are ours, and global ones stay Hermes' as far as its limit allows."""

import json
from collections.abc import Callable
from contextlib import ExitStack, suppress

from pydantic import JsonValue

from ..base.errors import PoolsError, Refused, command
from ..base.locks import file_lock
from ..manage.entries import may_have_to_wait
from ..manage.reports import KEYS_DROPPED, describe_edits
from ..pools.actor import UserAnswer, agent
from ..pools.entries import RECALL_KEYS, clean, new_entry
from ..pools.names import GLOBAL
from ..pools.operations import Operation, apply
from ..pools.pending import PendingWrite
from ..pools.revision import Full, Revision
from ..pools.store import NoArchive, as_hermes_reads, expect_from_hermes, observe
from ..session import tool_answers, tool_arguments
from ..session.guests import withheld_state
from ..session.tool import MemoryTool
from ..session.tool_answers import Answer
from ..session.tool_arguments import AUDIENCE_FIELDS, ONE_TARGET, SHARED_TARGETS, Arguments, Target, batch_of
from . import runtime
from .api import lookup
from .live_sessions import live_session
from .profiles import current_profile

_NO_ACTION = "dry_run"
_SWITCHES = {"memory": "memory_enabled", "user": "user_profile_enabled"}  # Hermes' setting for each target.
_CHANGE = ("action", "content", "new_text", "old_text", "archive", "paths", *AUDIENCE_FIELDS, *RECALL_KEYS)


def probe_for(args: Arguments) -> Arguments:
    """The call with all that it says, in a form that Hermes cannot carry out.

    Hermes has no target "project". In case it gains one, the call is also a batch, which is all or nothing,
    and begins with an operation that does not exist.
    """
    single: JsonValue = {key: args[key] for key in _CHANGE if key in args}
    changes = batch_of(args) or [single]
    return {**args, "target": "project", "operations": [{"action": _NO_ACTION}, *changes]}


def reached_hermes(answer: Answer) -> bool:
    """Whether this is the memory tool's own answer to a probe, so that nothing before it has objected."""
    if answer.get("staged"):  # Hermes queues a batch before it reads it. That one can never be applied.
        return True
    error = str(answer.get("error")).lower()
    unknown_target = "target" in error and "'project'" in error
    unknown_action = _NO_ACTION in error and ("unknown" in error or "invalid" in error)
    return answer.get("success") is False and (unknown_target or unknown_action)


Result = Answer | str  # An answer of ours, or Hermes' result as it came.


def _parsed(result: Result) -> Answer:
    try:
        answer = json.loads(result) if isinstance(result, str) else result
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}


def _cannot_list(result: Result) -> bool:
    """Whether a listing got as far as Hermes' memory tool, which has no such action."""
    answer = _parsed(result)
    error = str(answer.get("error")).lower()
    return answer.get("success") is False and "action" in error and "'list'" in error


def _ask_user(write: PendingWrite) -> UserAnswer:
    """Ask the user inline, wherever Hermes would."""
    gate = lookup("evaluate_gate")
    if gate is None:
        return "wait"
    decision = gate("memory", inline_summary=f'change the pool "{write.pool}"', inline_detail=describe_edits(write))
    return "allow" if decision.allow else "deny" if decision.blocked else "wait"


class MemoryCall:
    """One call of the tool. `next_call` passes it on to the other plugins and to Hermes."""

    def __init__(self, args: Arguments, next_call: Callable[[Arguments], str], session_id: str) -> None:
        self.args, self.next_call = args, next_call
        self.live = live_session(session_id)
        if self.live.turn is None:  # No request has passed us, as when a program calls the tool itself.
            self.live.begin_turn("", "", has_global_block=True)
        self.live.follow_move()
        self.profile = current_profile(self.live.profile).working_in(self.live.folder)
        self.session = self.live.session
        with suppress(PoolsError):
            self.session = self.live.refresh(self.profile)
        self.project = self.session.project if self.session and self.live.enabled else None
        source = "review" if runtime.is_background_review() else "tool"
        actor = agent(source, self.project, is_unattended=runtime.is_unattended_review(), ask=_ask_user)
        self.actor = self.live.access.restrict(self.profile, actor, self.session.arrived if self.session else ())
        self.tool = MemoryTool(self.profile, self.actor, self.live.failures, in_project=self.project is not None)

    def run(self) -> Result:
        try:
            return self._route()
        except PoolsError as error:
            return tool_answers.failure(str(error))

    @property
    def _is_extended(self) -> bool:
        """Whether the model has been offered our additions to the tool."""
        frozen = self.session and self.live.enabled and self.session.frozen
        return bool(self.project or (frozen and frozen.offers_others))

    def _pools_to_search(self) -> list[str]:
        """The named project alone. Otherwise all that are loaded, and one of Hermes' own if that is the target."""
        [(kind, name)] = tool_arguments.targets({**self.args, "operations": None})
        if name:
            return [self.tool.pool_named(name)]
        shared = [SHARED_TARGETS[kind]] if kind in SHARED_TARGETS else []
        pools = [*filter(self.actor.reaches, self.live.loaded()), *shared]
        if not pools:
            raise Refused('This session has loaded no project. To search one, repeat the call with project="NAME".')
        return pools

    def _route(self) -> Result:
        expects_project = self.project or (self.live.enabled and self.session and self.session.blocked)
        if tool_arguments.reading_action(self.args) == "search" and self._is_extended:
            return self._veto() or self.tool.search(self._pools_to_search(), self.args)
        default = Target("project" if expects_project else "memory")
        given = (each if each.kind else default for each in tool_arguments.targets(self.args))
        named = {Target(kind, self._pool_for(name)) if kind == "project" else Target(kind) for kind, name in given}
        top = self.args.get("target")
        if isinstance(top, str) and top in SHARED_TARGETS and all(each.kind != "project" for each in named):
            named = {Target(top)}  # What a target inside the batch means then is Hermes' to say.
        if len(named) > 1 and (self.project or any(each.kind == "project" for each in named)):
            return tool_answers.failure(ONE_TARGET)
        target, pool = named.pop() if len(named) == 1 else Target("")
        if target == "project":
            return self._veto() or self.tool.call(pool, self.args)
        if target not in SHARED_TARGETS and self.project:
            return tool_answers.failure(f"Invalid target '{target}'. Use 'project', 'memory' or 'user'.")
        if self.actor.is_guest and withheld_state(self.profile, self.live.access):
            return self._for_guest(target)
        if target not in SHARED_TARGETS or not self.live.enabled:
            return self.next_call(self.args)
        if self._is_extended:
            if tool_arguments.uses_archive(self.args):
                raise NoArchive(target)
            self.args = {**self.args, "target": target}
        if tool_arguments.reading_action(self.args) == "list":
            result = self.next_call({**self.args, "target": target, "action": "list"})
            return self.tool.list_entries(SHARED_TARGETS[target]) if _cannot_list(result) else result
        written = self._write_shared(SHARED_TARGETS[target])
        if self._is_extended and tool_arguments.names_recall_keys(self.args) and _parsed(written).get("success"):
            return {**_parsed(written), "dropped": KEYS_DROPPED}
        return written

    def _for_guest(self, target: str) -> Result:
        """Carry out a call for `memory` or `user` ourselves, since Hermes would match and list every entry."""
        if target not in SHARED_TARGETS:
            return tool_answers.failure("Give one target for the whole call: 'memory' or 'user'.")
        name, settings = SHARED_TARGETS[target], self.profile.section("memory")
        if not settings.get(_SWITCHES[target], True):
            return tool_answers.failure("That memory is switched off, so nothing was done.")
        if tool_arguments.uses_archive(self.args):
            raise NoArchive(target)
        if tool_arguments.reading_action(self.args):
            return self._veto() or self.tool.call(name, self.args)
        return self._veto() or self.tool.write(name, tool_arguments.hermes_operations(self.args))

    def _write_shared(self, name: str) -> Result:
        if own_write := self._settle_audiences(name):
            return self._veto() or self.tool.write(name, own_write)
        if name == GLOBAL and self.profile.settings.global_max_chars:
            return self._for_limited_global()
        return self._by_hermes(name)

    def _settle_audiences(self, name: str) -> list[Operation]:
        """Record the audience of each new text, which Hermes knows nothing of.

        Returns the call's operations if they change the audience of an entry that is there, as only we can.
        """
        if not tool_arguments.names_an_audience(self.args) and self.profile.default_audience(name) == "team":
            return []
        operations = tool_arguments.hermes_operations(self.args)
        known = {entry.text for entry in as_hermes_reads(self.profile, name).loaded}
        if any(each.audience and (each.action != "add" or clean(each.content) in known) for each in operations):
            return operations
        for each in operations:
            if each.action == "add" and (text := clean(each.content)) and text not in known:
                expect_from_hermes(self.profile, name, text, each.audience)
        return []

    def _veto(self) -> Result | None:
        """Pass the call down as a project call, so that other plugins, guardrails and Hermes' switches can stop it."""
        result = self.next_call({"target": "project"} if runtime.mirrors_refused_writes() else probe_for(self.args))
        return None if reached_hermes(_parsed(result)) else result or tool_answers.failure("Blocked.")

    def _pool_for(self, typed: str) -> str:
        """The project that the call names or, if it names none, the session's own."""
        if not self.live.enabled:
            raise Refused("Memory is switched off for this session, so nothing was saved.")
        if typed:
            return self.tool.pool_named(typed)
        if self.project:
            return self.project
        # A notice may name another project, and the answer may be read out in a group.
        why = "it cannot be used; /pools says why" if self.session and self.session.blocked else "it has none"
        can_name = 'If the fact is about a project that has memory, repeat the call with project="NAME". Otherwise the'
        raise Refused(
            f"Nothing was saved to this session's project: {why}. "
            f"{can_name if self.live.access.other_projects(self.profile) else 'The'} "
            f"user can run `{command('init')}` in the project's folder and start a new session, "
            "or choose a project with /pools use NAME. "
            "Use target='memory' only for a fact that holds in every project."
        )

    def _by_hermes(self, name: str) -> Result:
        """Let Hermes make the write, and record it in our history."""
        texts_before = set()
        with suppress(PoolsError):
            texts_before = {entry.text for entry in as_hermes_reads(self.profile, name).loaded}
            observe(self.profile, name)
        try:
            result = self.next_call(self.args)
        except (AttributeError, TypeError):
            tool_arguments.hermes_operations(self.args)  # If a field has the wrong type, this says so in plain words.
            raise
        with suppress(PoolsError):
            observe(self.profile, name, "tool")
        answer = _parsed(result)
        was_refused = answer.get("success") is False and "error" in answer and not answer.get("done")
        if self.project and name == GLOBAL and was_refused and self._overflows_global():
            return {**answer, "error": f"{answer['error']} {tool_answers.PROJECT_HINT}"}
        if answer.get("success"):
            with suppress(PoolsError):
                advised = self.tool.with_audiences_of(answer, name, texts_before)
                advised = self.tool.with_advice(advised, name, tool_arguments.hermes_operations(self.args))
                return result if advised is answer else advised
        return result

    def _try_on_global(self, operations: list[Operation]) -> Revision:
        revision = Revision(self.profile, as_hermes_reads(self.profile, GLOBAL))
        apply(revision, operations)
        return revision

    def _overflows_global(self) -> bool:
        """Hermes words that refusal differently in each version, so this tries the write for itself."""
        try:
            self._try_on_global(tool_arguments.hermes_operations(self.args))
        except PoolsError as error:
            return isinstance(error, Full)
        return False

    def _for_limited_global(self) -> Result:
        with ExitStack() as stack:
            settings = self.profile.settings
            if settings.global_limit < settings.memory_char_limit and not self.profile.asks_for_approval:
                # Hermes checks only its own limit, so two sessions could each pass ours and together break it.
                stack.enter_context(file_lock(self.profile.files.global_limit_lock))
            return self.tool.counting_failures(GLOBAL, (), self._write_global)

    def _write_global(self) -> Result:
        """Check the write against our limit. Then Hermes makes it, or we do if it is over Hermes' limit."""
        operations = tool_arguments.hermes_operations(self.args)
        trial = self._try_on_global(operations)
        chars_before, chars = trial.before.budget.chars, trial.chars
        if self.profile.asks_for_approval and chars > chars_before:
            # What waits in Hermes' own queue is approved past us, so its room is kept free now.
            for text in runtime.staged_global_texts():
                trial.add(new_entry(text))
            trial.check_room(chars_before)
        lone_removal = operations[0].action == "remove" and not tool_arguments.batch_of(self.args)
        if chars <= self.profile.settings.memory_char_limit or lone_removal:
            result = self._by_hermes(GLOBAL)
            answer = _parsed(result)
            if answer.get("success") and "usage" in answer:
                return {**answer, "usage": tool_answers.usage(as_hermes_reads(self.profile, GLOBAL))}
            return result
        if may_have_to_wait(self.profile, self.actor):
            # Hermes would queue the real call, and refuse it on approval as over its own limit.
            return self._veto() or self.tool.write_uncounted(GLOBAL, operations)
        result = self.next_call(self.args)
        answer = _parsed(result)
        is_over_hermes_limit = answer.get("success") is False and answer.keys() & {"usage", "done"}
        return self.tool.write_uncounted(GLOBAL, operations) if is_over_hermes_limit else result
