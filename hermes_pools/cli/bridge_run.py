"""`bridge export`, `bridge sync` and `bridge retire`."""

from argparse import Namespace

from ..actions import bridges
from ..base.errors import command
from ..base.paths import short_path
from ..base.text import counted, excerpt
from ..bridge.report import Report
from ..bridge.sync import Options
from .context import USER_AT_TERMINAL, here, open_profile
from .output import say, warn


def show_report(report: Report, *, quiet: bool = False, title: str = "") -> int:
    lines = report.urgent if quiet else report.in_full
    if lines:
        (warn if report.status == 2 else say)(*([title] if title else []), *lines)
    return report.status


def export(args: Namespace) -> int:
    return show_report(
        bridges.export(open_profile(args), USER_AT_TERMINAL, here(), dry_run=args.dry_run, force=args.force)
    )


def sync(args: Namespace) -> int:
    options = Options(fix=args.fix, force=args.force, push=not args.no_push)
    statuses = [
        show_report(report, quiet=args.quiet, title=f"{short_path(bridge.root)}:" if args.all else "")
        for bridge, report in bridges.sync(open_profile(args), USER_AT_TERMINAL, None if args.all else here(), options)
    ]
    if not statuses and not args.quiet:
        say(f"No repository is bridged. Run this in one: {command('bridge', 'init')}")
    return max(statuses, default=0)


def withdraw(args: Namespace) -> int:
    return show_report(bridges.withdraw(open_profile(args), USER_AT_TERMINAL, here(), args.ids))


def retire(args: Namespace) -> int:
    profile = open_profile(args)
    if args.machine is not None:
        return show_report(bridges.retire(profile, USER_AT_TERMINAL, here(), args.machine))
    publishers = bridges.publishers(profile, USER_AT_TERMINAL, here())
    for machine, is_this_one, texts in publishers:
        say(f"{machine}{' (this machine)' if is_this_one else ''}: {counted(len(texts), 'entry')}")
        say(*(f"  {excerpt(text)}" for text in texts[:3]))
    say(
        f"To withdraw one: {command('bridge', 'retire', 'MACHINE')}"
        if publishers
        else "No machine has published anything."
    )
    return 0
