"""`bridge drift` and `bridge quality`."""

from argparse import Namespace

from ..bridge import quality as scoring
from ..bridge.config import Bridge, bridge_at, find_bridge, repository_at
from ..bridge.drift import Drift
from ..bridge.drift import drift as find_drift
from ..bridge.plan import Difference
from ..bridge.report import conflicts, describe_hold
from ..bridge.secrets import masked
from ..pools.errors import command
from ..pools.text import hanging
from .context import here, open_profile
from .output import say, say_json, warn


def _verb(difference: Difference) -> str:
    return "added" if difference.before is None else "removed" if difference.after is None else "changed"


def _print_drift(bridge: Bridge, found: Drift) -> None:
    for each, stage in found.entries:
        say(f"{each.pool}: {_verb(each)}, {stage}")
        say(*(hanging(f"  {sign} ", masked(text)) for sign, text in (("-", each.before), ("+", each.after)) if text))
    say(*(f"{path}: {stage}" for path, stage in found.files.items()))
    say(*map(describe_hold, found.plan.holds), *conflicts(found.plan).values())
    if found.found:
        say(f"{bridge.upstream} lacks the above. To publish it: {command('bridge', 'sync')}")
    else:
        say(f"No drift: {bridge.upstream}, as last seen, has it all.")


def _drift_json(found: Drift) -> dict[str, object]:
    return {
        "drift": found.found,
        "entries": [
            {
                "pool": each.pool,
                "change": _verb(each),
                "before": each.before and masked(each.before),
                "after": each.after,
                "stage": stage,
            }
            for each, stage in found.entries
        ],
        "files": [{"path": path, "stage": stage} for path, stage in found.files.items()],
        "held": [
            {
                "id": hold.fingerprint[:8],
                "where": hold.where,
                "kind": hold.kind,
                "reason": hold.reason,
                "shown": hold.shown,
            }
            for hold in found.plan.holds
        ],
    }


def drift(args: Namespace) -> int:
    profile = open_profile(args)
    bridge, status = bridge_at(profile, here()), 0
    if args.fix:
        from ..bridge.sync import Options, sync

        report = sync(profile, bridge, Options())
        status = report.status
        (warn if args.json or status == 2 else say)(*report.lines)
        if not args.json:
            return status
    found = find_drift(profile, bridge, repository_at(here()).root)
    if args.json:
        say_json(_drift_json(found))
    else:
        _print_drift(bridge, found)
    return max(status, int(found.found))


def quality(args: Namespace) -> int:
    profile, repository = open_profile(args), repository_at(here())
    # Before `bridge init`, score what it would export.
    bridge = find_bridge(profile, repository) or Bridge(repository=str(repository.main), branch="HEAD")
    if args.fix:
        change = scoring.compact(profile, scoring.exported_names(profile, bridge))
        done = scoring.describe_compaction(change)
        (warn if args.json else say)(done if change.edits else "There was nothing to compact.")
    pools = scoring.exported_pools(profile, bridge)
    result = scoring.score(pools)
    findings = [*result.findings, *scoring.similar_findings(pools)]
    if args.json:
        say_json({"score": result.score, "verdict": result.verdict, "findings": [each._asdict() for each in findings]})
    else:
        say(
            f"Quality: {result.score}/100, {result.verdict}",
            *(f"  {pool.name}: {scoring.fullness(pool)}" for pool in pools),
        )
        for each in findings:
            say(f"{each.points or '':>4}  {each.message}", f"      {each.remedy}")
    return {"pass": 0, "warn": 1, "block": 2}[result.verdict]
