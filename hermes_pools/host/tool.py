"""The `memory` tool: project writes are ours, and global ones stay Hermes' as far as its limit allows."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from ..pools import pending
from ..pools.entries import new_entry, size
from ..pools.errors import PoolsError, command
from ..pools.locks import file_lock
from ..pools.names import GLOBAL, USER
from ..pools.operations import Ambiguous, Full, NoMatch, Operation, apply, check, check_size
from ..pools.store import as_hermes_reads, observe, read_pool
from ..pools.writes import write
from . import answers, arguments, hermes
from .answers import Answer
from .live import live
from .review import describe_steps

_SHARED = {"memory": GLOBAL, "user": USER}


class MemoryCall:
    """One call of the tool. `run` gives an answer of ours, or Hermes' result as it came."""

    def __init__(self, args: dict[str, Any], next_call: Callable[[dict[str, Any]], Any], context: dict[str, Any]):
        self.args, self.next_call = args, next_call
        self.live = live(context.get("session_id") or "")
        if self.live.turn is None:  # No request has passed us, as when a program calls the tool itself.
            self.live.begin_turn("", "", has_global_block=True)
        self.profile = hermes.profile(self.live.profile)
        self.session = self.live.session
        with suppress(PoolsError):
            self.session = self.live.refresh(self.profile)
        self.project = self.session.project if self.session and self.live.enabled else None

    def run(self) -> Any:
        try:
            return self._route()
        except PoolsError as error:
            return answers.failure(str(error))

    def _route(self) -> Any:
        named = arguments.targets(self.args)
        expects_project = self.project or (self.live.enabled and self.session and self.session.blocked)
        named = {each or ("project" if expects_project else "memory") for each in named}
        if len(named) > 1 and (self.project or "project" in named):
            return answers.failure("One call writes to one target. Make a call for each; nothing was written.")
        if "project" in named:
            return self._for_project()
        target = named.pop() if len(named) == 1 else ""
        if target not in _SHARED or not self.live.enabled:
            if self.project:
                return answers.failure(f"Invalid target '{target}'. Use 'project', 'memory' or 'user'.")
            return self.next_call(self.args)
        if self.project:
            arguments.check_texts(self.args)
            self.args = {**self.args, "target": target}
        if arguments.is_listing(self.args):
            result = self.next_call({**self.args, "target": target, "action": "list"})
            if not self._rejected(result, "action", "list"):
                return result
            return answers.listing(self.profile, as_hermes_reads(self.profile, _SHARED[target]))
        if target == "memory" and self.profile.settings.global_max_chars:
            return self._for_limited_global()
        return self._by_hermes(_SHARED[target])

    @staticmethod
    def _rejected(result: object, field: str, value: str) -> bool:
        """Whether the call got as far as Hermes' memory tool, which does not know this value."""
        answer = answers.parsed(result)
        error = str(answer.get("error")).lower()
        return answer.get("success") is False and field in error and f"'{value}'" in error

    def _veto(self) -> Any | None:
        """Pass the call down as a project call: other plugins, guardrails and Hermes' switches may stop it."""
        probe = {"target": "project"} if hermes.mirrors_refused_writes() else {**self.args, "target": "project"}
        result = self.next_call(probe)
        return None if self._rejected(result, "target", "project") else result or answers.failure("Blocked.")

    def _for_project(self) -> Any:
        if not self.live.enabled:
            return answers.failure("Memory is switched off for this session, so nothing was saved.")
        if not self.project:
            assert self.session
            # A notice may name another project, and the answer may be read out in a group.
            why = "it cannot be used; /pools says why" if self.session.blocked else "it has none"
            return answers.failure(
                f"Nothing was saved to this session's project: {why}. The user can run `{command('init')}` in the "
                "project's folder and start a new session, or choose a project with /pools use NAME. "
                "Use target='memory' only for a fact that holds in every project."
            )
        if (veto := self._veto()) is not None:
            return veto
        if arguments.is_listing(self.args):
            return answers.listing(self.profile, read_pool(self.profile, self.project))
        return self._guarded(self.project, self._write)

    def _guarded(self, name: str, attempt: Callable[[str, list[Operation]], Any]) -> Any:
        try:
            result = attempt(name, arguments.operations(self.args))
        except (Full, NoMatch, Ambiguous) as error:
            self.live.failures += 1
            if self.live.failures > answers.MOST_FAILURES:
                return answers.give_up()
            return answers.refusal(self.profile, read_pool(self.profile, name), error, in_project=bool(self.project))
        self.live.failures = 0
        return result

    def _write(self, name: str, operations: list[Operation]) -> Answer:
        actions: list[str] = [operation.action for operation in operations]
        source = "review" if hermes.is_background_review() else "tool"
        unattended = set(actions) != {"add"} and hermes.is_unattended_review()
        if not unattended and not hermes.needs_approval(self.profile):
            written = write(self.profile, name, operations, source)
            return answers.saved(written.pool, actions, changed=bool(written.change.edits))
        pool = read_pool(self.profile, name)
        entries = apply(pool.entries, operations)
        check(self.profile, pool, entries)
        held = pending.Held(pool=name, source=source, steps=pending.steps_between(pool, entries))
        if not held.steps:
            return answers.saved(pool, actions, changed=False)
        detail = "\n".join(describe_steps(held))
        decision = "hold" if unattended else hermes.ask_approval(f'change the pool "{name}"', detail)
        if decision == "deny":
            return answers.failure("The user refused this write, so it was not saved.")
        if decision == "hold":
            return answers.staged(pool, pending.hold(self.profile, held).id)
        return answers.saved(pending.write_now(self.profile, held).pool, actions, changed=True)

    def _by_hermes(self, name: str) -> Any:
        with suppress(PoolsError):
            observe(self.profile, name)
        result = self.next_call(self.args)
        with suppress(PoolsError):
            observe(self.profile, name, "tool")
        answer = answers.parsed(result)
        is_full = answer.get("success") is False and "usage" in answer and "limit" in str(answer.get("error"))
        if self.project and name == GLOBAL and is_full:
            return {**answer, "error": f"{answer['error']} {answers.PROJECT_HINT}"}
        return result

    def _for_limited_global(self) -> Any:
        with ExitStack() as stack:
            settings = self.profile.settings
            if settings.global_limit < settings.memory_char_limit and not hermes.needs_approval(self.profile):
                # Hermes checks only its own limit, so two sessions could each pass ours and together break it.
                stack.enter_context(file_lock(self.profile.ledger / "limit.lock"))
            return self._guarded(GLOBAL, self._write_global)

    def _write_global(self, name: str, operations: list[Operation]) -> Any:
        pool = as_hermes_reads(self.profile, name)
        entries = apply(pool.entries, operations)
        check(self.profile, pool, entries)
        if hermes.needs_approval(self.profile) and size(entries) > size(pool.entries):
            # What waits in Hermes' own queue is approved past us, so its room is kept free now.
            check_size(pool, [*entries, *map(new_entry, hermes.staged_global_texts())])
        lone_removal = operations[0].action == "remove" and not self.args.get("operations")
        if size(entries) <= self.profile.settings.memory_char_limit or lone_removal:
            result = self._by_hermes(name)
            answer = result if isinstance(result, dict) else answers.parsed(result)
            if answer.get("success") and "usage" in answer:
                return {**answer, "usage": answers.usage(as_hermes_reads(self.profile, name))}
            return result
        if hermes.needs_approval(self.profile) or hermes.is_unattended_review():
            # Hermes would queue the real call, and refuse it on approval as over its own limit.
            veto = self._veto()
        else:
            result = self.next_call(self.args)
            answer = answers.parsed(result)
            veto = None if answer.get("success") is False and answer.keys() & {"usage", "done"} else result
        return self._write(name, operations) if veto is None else veto
