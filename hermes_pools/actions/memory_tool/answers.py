"""Tool results, in the form that Hermes' own memory tool gives them."""

from pydantic import JsonValue

from ...base.errors import PoolsError
from ...pools.names import GLOBAL, USER
from ...pools.operations import Full
from ...pools.profile import Profile
from ...pools.store import Pool
from ..prompt_block import shown_texts

Answer = dict[str, JsonValue]
PROJECT_HINT = "If the fact is about this project only, save it with target='project', which has its own budget."
_DONE = {"add": "Entry added.", "replace": "Entry replaced.", "patch": "Entry patched.", "remove": "Entry removed."}


def _address(pool: str) -> dict[str, str]:
    if pool in (GLOBAL, USER):
        return {"target": "memory" if pool == GLOBAL else USER}
    return {"target": "project", "project": pool}


def _naming(pool: Pool) -> Answer:
    return {**_address(pool.name)}


def usage(pool: Pool) -> str:
    return f"{pool.budget.percent}% — {pool.budget.fraction} chars"


def _state(pool: Pool) -> Answer:
    return {**_naming(pool), "usage": usage(pool), "entry_count": len(pool.entries)}


def _entries(profile: Profile, pool: Pool) -> JsonValue:
    return [*shown_texts(profile, pool.name, pool.entries)]


def failure(message: str) -> Answer:
    return {"success": False, "error": message}


def listing(profile: Profile, pool: Pool) -> Answer:
    return {"success": True, **_state(pool), "entries": _entries(profile, pool)}


def saved(pool: Pool, actions: list[str], *, changed: bool) -> Answer:
    message = _DONE[actions[0]] if len(actions) == 1 else f"Applied {len(actions)} operation(s)."
    if actions == ["add"] and not changed:
        message = "Entry already exists; nothing was added."
    note = "This update is saved and complete. Do not repeat it."
    return {"success": True, "done": True, **_state(pool), "message": message, "note": note}


def staged(pool: Pool, write_id: str) -> Answer:
    message = "Not saved yet: the write waits for the user's approval, under /pools pending. Do not repeat it."
    return {"success": True, "staged": True, "pending_id": write_id, **_naming(pool), "message": message}


def refusal(profile: Profile, pool: Pool, error: PoolsError, *, in_project: bool) -> Answer:
    """A refusal with the pool's entries, so that the model can consolidate them or pick another."""
    message = str(error)
    if isinstance(error, Full):
        message = f"{error.fact} Retry as one operations batch that also removes or shortens some of current_entries."
        if pool.name == GLOBAL and in_project:
            message += f" {PROJECT_HINT}"
    entries = _entries(profile, pool)
    return {**failure(message), **_naming(pool), "current_entries": entries, "usage": pool.budget.fraction}


def give_up() -> Answer:
    message = "Memory has refused several writes in this turn. Stop retrying, and answer the user."
    return {**failure(message), "done": True}


def misfiled(pool: str, others: list[str]) -> str:
    here = " and ".join(f'{key}="{value}"' for key, value in _address(pool).items())
    names = ", ".join(f'"{name}"' for name in others)
    return (
        f"The text names another project: {names}. If the fact is about that one, move it: add it with "
        f'project="{others[0]}", then remove it with {here}.'
    )
