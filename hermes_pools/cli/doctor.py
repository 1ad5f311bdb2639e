"""`doctor`."""

import re
from argparse import Namespace

from ..bridge.checks import Check, Finding, run_checks
from ..bridge.health import Health
from ..host import health
from ..pools.errors import PoolsError, Unreadable
from .context import open_profile
from .output import say, say_json

_STATUS = {"warning": 1, "critical": 2}


def _examine(args: Namespace) -> list[Check]:
    try:
        profile = open_profile(args, quietly=True)
    except Unreadable as error:
        return [Check("settings", Finding("critical", str(error), "Every other check needs that file."))]
    return list(run_checks([*health.checks(profile), *Health(profile).checks()]))


def _repair(checks: list[Check]) -> list[str]:
    done = []
    for _, finding in checks:
        if finding.repair:
            try:
                finding.repair()
                done.append(f"Repaired: {finding.message}.")
            except PoolsError as error:
                done.append(f"Could not repair: {finding.message}. {error}")
    return done


def _cell(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~@]", r"\\\g<0>", " ".join(text.split()))


def run(args: Namespace) -> int:
    checks = _examine(args)
    repairs = _repair(checks) if args.fix else []
    if repairs:
        checks = _examine(args)
    status = max(_STATUS.get(check.finding.status, 0) for check in checks)
    verdict = ("ok", "warning", "critical")[status]
    if args.json:
        rows = [
            {"check": name, "status": each.status, "message": each.message, "remedy": each.remedy}
            for name, each in checks
        ]
        say_json({"status": verdict, "checks": rows, "repairs": repairs})
    elif args.markdown:
        say(f"# hermes-pools doctor: {verdict}", "", *(f"{_cell(line)}\n" for line in repairs))
        say("| Check | Status | Finding | Remedy |", "|---|---|---|---|")
        say(*(f"| {name} | {each.status} | {_cell(each.message)} | {_cell(each.remedy)} |" for name, each in checks))
    else:
        say(*repairs)
        for name, each in checks:
            label = each.status.upper() if each.status in _STATUS else each.status
            say(f"{label:9}{name:20}{each.message}", *([f"{'':29}{each.remedy}"] if each.remedy else []))
        say(("All is well.", "Something needs attention.", "Something is broken.")[status])
    return status
