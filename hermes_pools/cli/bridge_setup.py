"""`bridge init`, `bridge allow` and `bridge bootstrap`."""

from argparse import Namespace

from ..bridge import claude, layout, opt_in
from ..bridge.config import bridge_at, config_path, repository_at
from ..bridge.report import describe_hold
from ..pools.errors import command
from ..pools.paths import short_path
from ..pools.profile import SCAN_SKIPPED
from ..pools.text import hanging
from .context import here, open_profile
from .output import say


def init(args: Namespace) -> None:
    profile = open_profile(args)
    bridge, plan = opt_in.opt_in(profile, here(), args.pools, args.branch, args.accept)
    say(f"{short_path(bridge.root)} is bridged: {', '.join(bridge.pools)} to {bridge.upstream}.")
    entries = [hanging(f"  {each.pool}: ", each.after) for each in plan.outgoing if each.after]
    mirrors = [f"  {path}" for path, data in plan.files.items() if data and layout.is_mirror(path)]
    say(
        "The next sync would publish:" if entries or mirrors else "There is nothing new to publish yet.",
        *entries,
        *mirrors,
    )
    say(*map(describe_hold, plan.holds), *[SCAN_SKIPPED] * plan.scan_skipped)
    if bridge.exports("project") and not plan.settled and not any(pool.folder for pool in plan.pools.values()):
        say(f"No project pool is rooted in this repository. To start one, run: {command('init')}")
    private = [name for kind, name in (("global", "Global entries"), ("user", "USER.md")) if bridge.exports(kind)]
    if private:
        say(f"Warning: {' and '.join(private)} will be visible to everyone who can read this repository.")
    say("Warning: each sync pushes a commit, which may start the repository's CI.")
    say(*(f"Warning: {warning}" for warning in opt_in.caveats(profile, bridge)))
    if bridge.accept:
        say("Warning: anyone who can push there can now change this project's memory without your approval.")
    say(f"The settings and the deny list are in {short_path(config_path(profile))}. Next: {command('bridge', 'sync')}")


def allow(args: Namespace) -> None:
    profile = open_profile(args)
    hold = opt_in.allow(profile, bridge_at(profile, here()), repository_at(here()).root, args.text)
    say(f"The next export or sync publishes this exact text, from {hold.where}. {hold.shown}".rstrip())


def bootstrap(args: Namespace) -> None:
    root = repository_at(here()).main
    path, changed = claude.bootstrap(root, wanted=not args.remove)
    state = (
        ("no longer imports" if changed else "does not import")
        if args.remove
        else "now imports"
        if changed
        else "already imports"
    )
    say(f"{short_path(path)} {state} {short_path(root / layout.AGENTS)}.")
    if not args.remove and not (root / layout.AGENTS).exists():
        say("That file is not there yet. It arrives with `git pull`, once a machine has synced.")
