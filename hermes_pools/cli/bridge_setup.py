"""`bridge init`, `bridge allow` and `bridge bootstrap`."""

from argparse import Namespace

from ..actions import bridges
from ..base.errors import command
from ..base.paths import short_path
from ..base.text import hanging
from ..bridge import layout
from ..bridge.report import describe_withheld
from ..bridge.settings import bridges_path
from ..pools.profile import SCAN_SKIPPED
from .context import USER_AT_TERMINAL, here, open_profile
from .output import say


def init(args: Namespace) -> None:
    profile = open_profile(args)
    bridge, plan, warnings = bridges.init(profile, USER_AT_TERMINAL, here(), args.pools, args.branch, args.accept)
    say(f"{short_path(bridge.root)} is bridged: {', '.join(bridge.pools)} to {bridge.upstream}.")
    entries = [hanging(f"  {each.pool}: ", each.after) for each in plan.outgoing if each.after]
    mirrors = [f"  {path}" for path, data in plan.files.items() if data and layout.is_mirror(path)]
    say("The next sync would publish:" if entries or mirrors else "There is nothing new to publish yet.")
    say(*entries, *mirrors, *map(describe_withheld, plan.withheld))
    if plan.scan_skipped:
        say(SCAN_SKIPPED)
    if bridge.exports("project") and not plan.settled and not any(pool.folder for pool in plan.pools.values()):
        say(f"No project pool is rooted in this repository. To start one, run: {command('init')}")
    say(*(f"Warning: {warning}" for warning in warnings))
    say(f"The settings and the deny list are in {short_path(bridges_path(profile))}. Next: {command('bridge', 'sync')}")


def allow(args: Namespace) -> None:
    released = bridges.allow(open_profile(args), USER_AT_TERMINAL, here(), args.text)
    say(f"The next export or sync publishes this exact text, from {released.where}. {released.shown}".rstrip())


def bootstrap(args: Namespace) -> None:
    claude_md, export, changed = bridges.bootstrap(USER_AT_TERMINAL, here(), wanted=not args.remove)
    if args.remove:
        state = "no longer imports" if changed else "does not import"
    else:
        state = "now imports" if changed else "already imports"
    say(f"{short_path(claude_md)} {state} {short_path(export)}.")
    if not args.remove and not export.exists():
        say("That file is not there yet. It arrives with `git pull`, once a machine has synced.")
