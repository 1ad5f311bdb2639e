"""How full a pool is, in words, and how to make room."""

from ..base.errors import command
from .catalog import selector
from .names import GLOBAL
from .store import Pool


def is_nearly_full(pool: Pool) -> bool:
    return pool.budget.chars * 10 > pool.limit * 9


def room_remedy(pool: Pool) -> str:
    if pool.name == GLOBAL:
        return f"Move project facts out with: {command('triage')}"
    return f"Shorten or remove entries; see them with: {command('show', *selector(pool.name))}"
