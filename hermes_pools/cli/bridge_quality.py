"""`bridge quality`."""

from argparse import Namespace

from ..actions.bridge_status import score_at
from ..bridge.compaction import describe_compaction
from ..bridge.quality import fullness
from .context import USER_AT_TERMINAL, here, open_profile
from .output import say, say_json, warn


def run(args: Namespace) -> int:
    pools, result, compaction = score_at(open_profile(args), USER_AT_TERMINAL, here(), fix=args.fix)
    if compaction:
        (warn if args.json else say)(
            describe_compaction(compaction) if compaction.edits else "There was nothing to compact."
        )
    if args.json:
        findings = [each._asdict() for each in result.findings]
        say_json({"score": result.score, "verdict": result.verdict, "findings": findings})
    else:
        say(f"Quality: {result.score}/100, {result.verdict}", *(f"  {pool.name}: {fullness(pool)}" for pool in pools))
        for each in result.findings:
            say(f"{each.points or '':>4}  {each.message}", f"      {each.remedy}")
    return {"pass": 0, "warn": 1, "block": 2}[result.verdict]
