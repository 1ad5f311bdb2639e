"""The results that several adapters show, as plain text."""

from collections import Counter
from collections.abc import Sequence

from ..base.text import counted, excerpt, hanging, printable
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
        note += f", committed by {excerpt(write.author)}" if write.author else ""
        lines += [
            printable(f"{write.id}  {write.pool}  from {write.source}, {write.time}{note}"),
            describe_edits(write),
        ]
    return "\n".join(lines) or NOTHING_WAITS


def describe_decided(decided: Decided) -> str:
    if not decided.writes:
        return NOTHING_WAITS
    done = Counter(write.pool for write in decided.writes if write.id not in decided.refused)
    verb, pools = "Approved" if decided.approved else "Rejected", dict.fromkeys(write.pool for write in decided.writes)
    lines = [f'{verb} {counted(done[pool], "write")} for "{pool}".' for pool in pools]
    lines += [printable(f"{write_id} still waits. {error}") for write_id, error in decided.refused.items()]
    return "\n".join(lines)
