"""The bridge's commands that carry entries: `export`, `sync`, `withdraw`, `adopt` and `retire`."""

from argparse import Namespace

from ..actions import bridges, publishers
from ..actions.plain_text import describe_waiting
from ..base.errors import command
from ..base.paths import short_path
from ..base.text import counted, excerpt
from ..bridge.report import Report
from ..bridge.sync import Options
from ..pools.catalog import selector
from ..pools.profile import Profile
from .context import USER_AT_TERMINAL, here, note_skipped_scan, open_profile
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
    return show_report(publishers.withdraw(open_profile(args), USER_AT_TERMINAL, here(), args.ids))


def _list_machines(profile: Profile, next_step: str) -> int:
    machines = publishers.publishers(profile, USER_AT_TERMINAL, here())
    for machine, is_this_one, texts in machines:
        say(f"{machine}{' (this machine)' if is_this_one else ''}: {counted(len(texts), 'entry')}")
        say(*(f"  {excerpt(text)}" for text in texts[:3]))
    say(next_step if machines else "No machine has published anything.")
    return 0


def adopt(args: Namespace) -> int:
    profile = open_profile(args)
    if args.machine is None:
        return _list_machines(profile, f"To take one's entries: {command('bridge', 'adopt', 'MACHINE')}")
    waiting, known, refused = publishers.adopt(profile, USER_AT_TERMINAL, here(), args.machine)
    warn(*(f'"{excerpt(text)}" is not offered. {error}' for text, error in refused.items()))
    if waiting:
        say(describe_waiting(waiting))
        note_skipped_scan(profile)
    say(f"{counted(len(waiting), 'entry')} waiting for approval; {known:,} already here.")
    for pool in dict.fromkeys(write.pool for write in waiting):
        say(f"To take those for {pool}: {command('approve', 'all', *selector(pool))}")
    return 1 if refused else 0


def retire(args: Namespace) -> int:
    profile = open_profile(args)
    if args.machine is None:
        return _list_machines(profile, f"To withdraw one: {command('bridge', 'retire', 'MACHINE')}")
    return show_report(publishers.retire(profile, USER_AT_TERMINAL, here(), args.machine))
