"""The results that several adapters show, as plain text."""

from collections.abc import Sequence

from ..base.text import counted, hanging, printable
from ..pools.pending import PendingWrite
from .review import Decided

NOTHING_WAITS = "Nothing waits for approval."


def describe_edits(write: PendingWrite) -> str:
    sides = [(sign, side) for edit in write.edits for sign, side in (("-", edit.before), ("+", edit.after))]
    return "\n".join(hanging(f"  {sign} ", side.in_full) for sign, side in sides if side)


def describe_waiting(writes: Sequence[PendingWrite]) -> str:
    lines = []
    for write in writes:
        note = f" ({write.note})" if write.note else ""
        lines += [
            printable(f"{write.id}  {write.pool}  from {write.source}, {write.time}{note}"),
            describe_edits(write),
        ]
    return "\n".join(lines) or NOTHING_WAITS


def describe_decided(decided: Decided) -> str:
    if not decided.writes:
        return NOTHING_WAITS
    done = counted(len(decided.writes) - len(decided.refused), "write")
    lines = [f'{"Approved" if decided.approved else "Rejected"} {done} for "{decided.writes[0].pool}".']
    lines += [printable(f"{write_id} still waits. {error}") for write_id, error in decided.refused.items()]
    return "\n".join(lines)
