"""The call that we pass down before a write of our own, so that other plugins and Hermes' switches can stop it."""

from pydantic import JsonValue

from ..actions.memory_tool.answers import Answer
from ..actions.memory_tool.arguments import Arguments, batch_of

_NO_ACTION = "dry_run"
_CHANGE = ("action", "content", "new_text", "old_text", "archive", "paths")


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
