"""`bridge drift`."""

from argparse import Namespace

from ..actions.drift import drift_at
from ..actions.json_forms import if_archived
from ..base.errors import command
from ..base.text import hanging
from ..bridge.drift import Drift
from ..bridge.gate.secrets.find import masked
from ..bridge.report import conflicts, describe_leftover, describe_withheld, waiting_for_consent
from ..bridge.settings import Bridge
from ..pools.names import is_archive, project_of
from .context import USER_AT_TERMINAL, here, open_profile
from .output import say, say_json, warn


def _print_drift(bridge: Bridge, found: Drift) -> None:
    for each, stage in found.entries:
        say(f"{each.pool}: {each.verb}, {stage}")
        say(*(hanging(f"  {sign} ", masked(text)) for sign, text in (("-", each.before), ("+", each.after)) if text))
    say(*(f"{path}: {stage}" for path, stage in found.files.items()))
    say(*map(describe_withheld, found.plan.withheld), *conflicts(found.plan).values())
    say(*map(describe_leftover, found.plan.leftovers), *waiting_for_consent(found.plan).values())
    if found.found:
        say(f"{bridge.upstream} lacks the above. To publish it: {command('bridge', 'sync')}")
    else:
        say(f"No drift: {bridge.upstream}, as last seen, has {found.plan.all_of_it}.")


def _drift_json(found: Drift) -> dict[str, object]:
    return {
        "drift": found.found,
        "entries": [
            {
                "pool": project_of(each.pool),
                **if_archived(is_archive(each.pool)),
                "change": each.verb,
                "before": each.before and masked(each.before),
                "after": each.after,
                "stage": stage,
            }
            for each, stage in found.entries
        ],
        "files": [{"path": path, "stage": stage} for path, stage in found.files.items()],
        "left": [
            {"id": each.id, "where": each.where, "shown": masked(each.text), "reason": each.reason}
            for each in found.plan.leftovers
        ],
        "held": [
            {
                "id": each.fingerprint[:8],
                "where": each.where,
                "kind": "private" if each.kind == "inferred" else each.kind,
                "reason": each.reason,
                "shown": each.shown,
            }
            for each in found.plan.withheld
        ],
    }


def run(args: Namespace) -> int:
    profile, status = open_profile(args), 0
    if args.fix:
        from ..actions.bridges import sync
        from ..bridge.sync import Options

        [(_, report)] = sync(profile, USER_AT_TERMINAL, here(), Options())
        status = report.status
        (warn if args.json or status == 2 else say)(*report.in_full)
        if not args.json:
            return status
    bridge, found = drift_at(profile, USER_AT_TERMINAL, here())
    if args.json:
        say_json(_drift_json(found))
    else:
        _print_drift(bridge, found)
    return max(status, 1 if found.found else 0)
