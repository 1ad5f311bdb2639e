"""Routing a `memory` call: project writes are ours, and global ones stay Hermes' as far as its limit allows."""

import json
from collections.abc import Callable
from contextlib import suppress

from pydantic import JsonValue

from ..base.errors import PoolsError, Refused, command
from ..base.locks import file_lock
from ..learning.learner import Learner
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
from ..session.tool import MENDABLE, MemoryTool
from ..session.tool_answers import Answer
from ..session.tool_arguments import AUDIENCE_FIELDS, ONE_TARGET, SHARED_TARGETS, Arguments, Target, batch_of
from . import runtime
from .api import Turn, lookup
from .live_sessions import live_session
from .profiles import current_profile

Result = Answer | str  # An answer of ours, or Hermes' result as it came.

_NO_ACTION = "dry_run"
_SWITCHES = {"memory": "memory_enabled", "user": "user_profile_enabled"}  # Hermes' setting for each target.
_CHANGE_FIELDS = ("action", "content", "new_text", "old_text", "archive", "paths", *AUDIENCE_FIELDS, *RECALL_KEYS)


def _parsed(result: Result) -> Answer:
    """The result as an object, which is empty if it is none."""
    if isinstance(result, str):
        with suppress(ValueError):
            result = json.loads(result)
    return result if isinstance(result, dict) else {}


def _probe(args: Arguments) -> Arguments:
    """The call with all that it says, in a form that Hermes cannot carry out.

    Hermes has no target "project". In case it gains one, the call is also a batch, which is all or nothing,
    and begins with an operation that does not exist.
    """
    if runtime.mirrors_refused_writes():
        return {"target": "project"}
    single: JsonValue = {key: args[key] for key in _CHANGE_FIELDS if key in args}
    changes = batch_of(args) or [single]
    return {**args, "target": "project", "operations": [{"action": _NO_ACTION}, *changes]}


def _has_reached_hermes(answer: Answer) -> bool:
    """Whether this is the memory tool's own answer to a probe, so that nothing before it has objected."""
    if answer.get("staged"):  # Hermes queues a batch before it reads it. That one can never be applied.
        return True
    error = str(answer.get("error")).lower()
    is_unknown_target = "target" in error and "'project'" in error
    is_unknown_action = _NO_ACTION in error and ("unknown" in error or "invalid" in error)
    return answer.get("success") is False and (is_unknown_target or is_unknown_action)


def _ask_user(write: PendingWrite) -> UserAnswer:
    """Ask the user inline, wherever Hermes would."""
    gate = lookup("evaluate_gate")
    if gate is None:
        return "wait"
    decision = gate("memory", inline_summary=f'change the pool "{write.pool}"', inline_detail=describe_edits(write))
    if decision.allow:
        return "allow"
    if decision.blocked:
        return "deny"
    return "wait"


class MemoryCall:
    """One call of the tool. `next_call` passes it on to the other plugins and to Hermes."""

    def __init__(self, args: Arguments, next_call: Callable[[Arguments], str], session_id: str) -> None:
        self.args = args
        self.next_call = next_call
        self.live = live_session(session_id)
        if self.live.turn_id is None:  # No request has passed us, as when a program calls the tool itself.
            self.live.begin_turn(Turn(session_id), has_global_block=True)
        self.live.follow_move()
        self.profile = current_profile(self.live.profile).working_in(self.live.folder)
        with suppress(PoolsError):
            self.live.reread_record(self.profile)

        self.project = self.live.access.project
        self.is_blocked = False  # Whether the session's folder has a project that cannot be used.
        self.is_extended = self.project is not None  # Whether the model was offered our additions to the tool.
        arrived = []
        if (session := self.live.session) and self.live.enabled:
            arrived = session.arrived
            self.is_blocked = session.blocked
            if session.frozen and session.frozen.offers_others:
                self.is_extended = True

        source = "review" if runtime.is_background_review() else "tool"
        model = agent(source, self.project, is_unattended=runtime.is_unattended_review(), ask=_ask_user)
        model = model._replace(has_read_past=bool(session and session.has_read_past))
        self.actor = self.live.access.restrict(self.profile, model, arrived)
        self.tool = MemoryTool(
            self.profile,
            self.actor,
            self.live.failures,
            in_project=self.project is not None,
            tell_user=self.live.tell_user,
            has_anyway=self.live.has_anyway(),
        )

    def run(self) -> Result:
        try:
            if self.is_extended and tool_arguments.reading_action(self.args) == "search":
                return self._objection() or self.tool.search(self._pools_to_search(), self.args)
            if self.is_extended and tool_arguments.is_learning(self.args):
                return self._objection() or self._learn()
            target = self._target()
            if target.kind == "project":
                return self._objection() or self.tool.call(target.project, self.args)
            return self._for_shared_memory(target.kind)
        except PoolsError as error:
            return tool_answers.failure(str(error))

    def _objection(self) -> Result | None:
        """What another plugin, a guardrail or one of Hermes' switches says against a call that we carry out."""
        result = self.next_call(_probe(self.args))
        if _has_reached_hermes(_parsed(result)):
            return None
        return result or tool_answers.failure("Blocked.")

    def _learn(self) -> Answer:
        named = {self._project_for(target.project) for target in tool_arguments.targets(self.args)}
        if len(named) > 1:
            raise Refused(ONE_TARGET)
        answer = self.tool.learn(named.pop(), self.project, self.args, Learner("hermes", session_id=self.live.id))
        if "after" in answer:
            self.live.note_page_read()
        return answer

    def _pools_to_search(self) -> list[str]:
        """The named project alone. Otherwise all that are loaded, and one of Hermes' own if that is the target."""
        [target] = tool_arguments.targets({**self.args, "operations": None})
        if target.project:
            return [self.tool.pool_named(target.project)]
        pools = [name for name in self.live.loaded_projects() if self.actor.reaches(name)]
        if target.kind in SHARED_TARGETS:
            pools.append(SHARED_TARGETS[target.kind])
        if not pools:
            raise Refused('This session has loaded no project. To search one, repeat the call with project="NAME".')
        return pools

    def _target(self) -> Target:
        """The call's one target, with the pool's name for a project. It has no kind if that is Hermes' to say."""
        default = "project" if self.project or self.is_blocked else "memory"
        targets = set()
        for given in tool_arguments.targets(self.args):
            kind = given.kind or default
            if kind == "project":
                targets.add(Target(kind, self._project_for(given.project)))
            else:
                targets.add(Target(kind))

        has_project = any(target.kind == "project" for target in targets)
        top = self.args.get("target")
        if not has_project and isinstance(top, str) and top in SHARED_TARGETS:
            return Target(top)  # What a target inside the batch means then is Hermes' to say.
        if len(targets) == 1:
            return targets.pop()
        if self.project or has_project:
            raise Refused(ONE_TARGET)
        return Target("")

    def _project_for(self, typed: str) -> str:
        """The project that the call names or, if it names none, the session's own."""
        if not self.live.enabled:
            raise Refused("Memory is switched off for this session, so nothing was saved.")
        if typed:
            return self.tool.pool_named(typed)
        if self.project:
            return self.project
        # A notice may name another project, and the answer may be read out in a group.
        why = "it cannot be used; /pools says why" if self.is_blocked else "it has none"
        lead = "The"
        if self.live.access.other_projects(self.profile):
            lead = 'If the fact is about a project that has memory, repeat the call with project="NAME". Otherwise the'
        raise Refused(
            f"Nothing was saved to this session's project: {why}. {lead} user can run `{command('init')}` in the "
            "project's folder and start a new session, or choose a project with /pools use NAME. "
            "Use target='memory' only for a fact that holds in every project."
        )

    def _for_shared_memory(self, target: str) -> Result:
        """Carry out a call that is not for a project, or leave it to Hermes."""
        if self.project and target not in SHARED_TARGETS:
            raise Refused(f"Invalid target '{target}'. Use 'project', 'memory' or 'user'.")
        if self.actor.has_read_past or (self.actor.is_guest and withheld_state(self.profile, self.live.access)):
            return self._in_place_of_hermes(target)
        if target not in SHARED_TARGETS or not self.live.enabled:
            return self.next_call(self.args)
        if self.is_extended:
            if tool_arguments.uses_archive(self.args):
                raise NoArchive(target)
            self.args = {**self.args, "target": target}
        if tool_arguments.reading_action(self.args) == "list":
            return self._list_shared(target)

        result = self._write_shared(SHARED_TARGETS[target])
        answer = _parsed(result)
        if self.is_extended and answer.get("success") and tool_arguments.names_recall_keys(self.args):
            return {**answer, "dropped": KEYS_DROPPED}
        return result

    def _in_place_of_hermes(self, target: str) -> Result:
        """Carry out a call for `memory` or `user` ourselves.

        Hermes would match and list every entry for a guest, and would not keep a learnt fact from the team.
        """
        if target not in SHARED_TARGETS:
            raise Refused("Give one target for the whole call: 'memory' or 'user'.")
        if not self.profile.section("memory").get(_SWITCHES[target], True):
            raise Refused("That memory is switched off, so nothing was done.")
        if tool_arguments.uses_archive(self.args):
            raise NoArchive(target)
        if objection := self._objection():
            return objection
        pool = SHARED_TARGETS[target]
        if tool_arguments.reading_action(self.args):
            return self.tool.call(pool, self.args)
        return self.tool.write(pool, tool_arguments.hermes_operations(self.args))

    def _list_shared(self, target: str) -> Result:
        """List the entries, once the call has got as far as Hermes' memory tool, which has no such action."""
        result = self.next_call({**self.args, "target": target, "action": "list"})
        answer = _parsed(result)
        error = str(answer.get("error")).lower()
        if answer.get("success") is False and "action" in error and "'list'" in error:
            return self.tool.list_entries(SHARED_TARGETS[target])
        return result

    def _write_shared(self, pool: str) -> Result:
        """Write to `global` or `user`. Hermes does it, unless that takes what it lacks: audiences, or our limit."""
        has_audiences = (
            tool_arguments.names_an_audience(self.args)
            or self.profile.default_audience(pool) != "team"
            or self.live.failures.audiences
        )
        if has_audiences:
            operations = self.live.failures.with_audiences(tool_arguments.hermes_operations(self.args))
            known = {entry.text for entry in as_hermes_reads(self.profile, pool).loaded}
            new = [each for each in operations if each.action == "add" and clean(each.content) not in known]
            if any(each.audience and each not in new for each in operations):
                # Only we can change the audience of an entry that is there.
                return self._objection() or self.tool.write(pool, operations)
            for operation in new:
                if text := clean(operation.content):
                    expect_from_hermes(self.profile, pool, text, operation.audience)

        settings = self.profile.settings
        if pool != GLOBAL or not settings.global_max_chars:
            return self._write_by_hermes(pool)
        if settings.global_limit < settings.memory_char_limit and not self.profile.asks_for_approval:
            # Hermes checks only its own limit, so two sessions could each pass ours and together break it.
            with file_lock(self.profile.files.global_limit_lock):
                return self._write_within_global_limit()
        return self._write_within_global_limit()

    def _write_by_hermes(self, pool: str) -> Result:
        """Let Hermes make the write, and record it in our history."""
        texts_before = set()
        with suppress(PoolsError):
            texts_before = {entry.text for entry in as_hermes_reads(self.profile, pool).loaded}
            observe(self.profile, pool)
        try:
            result = self.next_call(self.args)
        except (AttributeError, TypeError):
            tool_arguments.hermes_operations(self.args)  # If a field has the wrong type, this says so in plain words.
            raise
        with suppress(PoolsError):
            observe(self.profile, pool, "tool")

        answer = _parsed(result)
        revised = answer
        with suppress(PoolsError):
            if answer.get("success"):
                revised = self.tool.after_write_by_hermes(answer, pool, texts_before)
                revised = revised | self.tool.hint(pool, tool_arguments.hermes_operations(self.args))
            elif answer.get("success") is False and "error" in answer and not answer.get("done"):
                operations = tool_arguments.hermes_operations(self.args)
                if self.project and pool == GLOBAL and self._overflows_global(operations):
                    revised = {**answer, "error": f"{answer['error']} {tool_answers.PROJECT_HINT}"}
                self.tool.note_refused_texts(pool, operations)
        return result if revised == answer else revised

    def _try_on_global(self, operations: list[Operation]) -> Revision:
        trial = Revision(self.profile, as_hermes_reads(self.profile, GLOBAL))
        apply(trial, operations)
        return trial

    def _overflows_global(self, operations: list[Operation]) -> bool:
        """Whether global memory has no room for the write. Each version of Hermes words that refusal differently."""
        try:
            self._try_on_global(operations)
        except PoolsError as error:
            return isinstance(error, Full)
        return False

    def _check_global_limit(self, operations: list[Operation]) -> int:
        """Refuse a write that breaks our limit. Returns how many characters global memory has after it."""
        trial = self._try_on_global(operations)
        chars_before = trial.before.budget.chars
        chars_after = trial.chars
        if self.profile.asks_for_approval and chars_after > chars_before:
            # What waits in Hermes' own queue is approved past us, so its room is kept free now.
            for text in runtime.staged_global_texts():
                trial.add(new_entry(text))
            trial.check_room(chars_before)
        return chars_after

    def _write_within_global_limit(self) -> Result:
        """Check the write against our limit. Then Hermes makes it, or we do if it is over Hermes' limit."""
        operations = tool_arguments.hermes_operations(self.args)
        try:
            chars = self._check_global_limit(operations)
        except MENDABLE as error:
            return self.tool.refuse(GLOBAL, operations, error)
        self.live.failures.note_success()

        is_lone_removal = operations[0].action == "remove" and not batch_of(self.args)
        if chars <= self.profile.settings.memory_char_limit or is_lone_removal:
            result = self._write_by_hermes(GLOBAL)
            answer = _parsed(result)
            if answer.get("success") and "usage" in answer:
                return {**answer, "usage": tool_answers.usage(as_hermes_reads(self.profile, GLOBAL))}
            return result
        if may_have_to_wait(self.profile, self.actor):
            # Hermes would queue the real call, and refuse it on approval as over its own limit.
            return self._objection() or self.tool.write(GLOBAL, operations)
        result = self.next_call(self.args)
        answer = _parsed(result)
        is_over_hermes_limit = answer.get("success") is False and ("usage" in answer or "done" in answer)
        if is_over_hermes_limit:
            return self.tool.write(GLOBAL, operations)
        return result
