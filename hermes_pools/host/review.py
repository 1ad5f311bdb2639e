"""Showing and deciding held writes, for the command line and for /pools alike."""

from collections.abc import Sequence

from ..pools import pending
from ..pools.errors import PoolsError
from ..pools.pending import Held
from ..pools.profile import Profile
from ..pools.text import counted, excerpt, hanging, printable


class NotWaiting(PoolsError):
    pass


def describe_steps(held: Held) -> list[str]:
    lines = []
    for step in held.steps:
        if step.before is not None:
            lines.append(hanging("  - ", step.before))
        if step.after:
            lines.append(hanging("  + ", step.after.text))
    return lines


def describe(writes: Sequence[Held]) -> str:
    lines = []
    for held in writes:
        note = f" ({held.note})" if held.note else ""
        lines += [printable(f"{held.id}  {held.pool}  from {held.source}, {held.time}{note}"), *describe_steps(held)]
    return "\n".join(lines) or "Nothing waits for approval."


def pick(writes: Sequence[Held], typed: str) -> list[Held]:
    wanted = typed.strip().lower()
    found = [held for held in writes if held.id == wanted]
    if not found:
        raise NotWaiting(f'No waiting write has the id "{excerpt(typed)}". Look at what is pending for the ids.')
    return found


def decide(profile: Profile, writes: Sequence[Held], *, approve: bool) -> tuple[str, bool]:
    """What happened, and whether every write was decided."""
    if not writes:
        return describe(writes), True
    refused = pending.decide_all(profile, writes, approve=approve)
    done = counted(len(writes) - len(refused), "write")
    lines = [f'{"Approved" if approve else "Rejected"} {done} for "{writes[0].pool}".']
    lines += [printable(f"{held_id} still waits. {error}") for held_id, error in refused.items()]
    return "\n".join(lines), not refused
