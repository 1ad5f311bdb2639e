"""Letting the quality score decide whether a run may add anything."""

from collections.abc import Callable, Sequence

from ..base.errors import command
from ..pools.store import Pool
from . import quality
from .files.snapshots import Snapshot
from .merging.merge import Sending
from .plan import Plan
from .report import Report


def plan_within_quality(
    pools: Sequence[Pool], make: Callable[[Sending], Plan], base: Snapshot, report: Report, *, force: bool
) -> tuple[Plan, bool]:
    """The plan, and whether the score has blocked its additions. With nothing to add, nothing is blocked."""
    plan, score = make(Sending.ALL), quality.score(pools)
    details = f"See why with: {command('bridge', 'quality')}"
    if score.verdict == "block" and not force and quality.blocks_additions(pools) and plan.adds_to(base):
        report.fail(f"Blocked: the quality score is {score.score}, so nothing is added. {details}, or pass --force.")
        return make(Sending.REMOVALS), True
    if score.verdict != "pass":
        report.say(f"The quality score is only {score.score}. {details}")
    return plan, False
