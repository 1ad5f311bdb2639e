"""`bridge export`, `bridge sync` and `bridge retire`."""

from argparse import Namespace

from ..bridge import remote
from ..bridge.config import Bridge, bridge_at, machine_id, read_bridges, repository_at
from ..bridge.git import Git
from ..bridge.report import Report
from ..bridge.shared import owner_of, read_manifest, read_pools
from ..bridge.snapshots import Committed
from ..bridge.sync import Options
from ..bridge.sync import sync as run_sync
from ..pools.errors import PoolsError, command
from ..pools.paths import short_path
from ..pools.profile import Profile
from ..pools.text import counted, excerpt
from .context import catch_up, here, open_profile
from .output import say, warn


def show_report(report: Report, *, quiet: bool = False, title: str = "") -> int:
    lines = report.urgent if quiet else report.lines
    if lines:
        (warn if report.status == 2 else say)(*([title] if title else []), *lines)
    return report.status


def export(args: Namespace) -> int:
    from ..bridge.export import export as run_export

    profile = open_profile(args)
    bridge = bridge_at(profile, here())
    if not args.dry_run:
        catch_up(profile)
    return show_report(run_export(profile, bridge, repository_at(here()).root, dry_run=args.dry_run, force=args.force))


def sync(args: Namespace) -> int:
    profile = open_profile(args)
    bridges = read_bridges(profile).bridge if args.all else [bridge_at(profile, here())]
    catch_up(profile)
    if not bridges and not args.quiet:
        say(f"No repository is bridged. Run this in one: {command('bridge', 'init')}")
    options = Options(fix=args.fix, force=args.force, push=not args.no_push)
    statuses = [
        show_report(
            run_sync(profile, bridge, options), quiet=args.quiet, title=f"{short_path(bridge.root)}:" * args.all
        )
        for bridge in bridges
    ]
    return max(statuses, default=0)


def _machines(bridge: Bridge) -> dict[str, list[str]]:
    git = Git(bridge.root)
    upstream = Committed(git, remote.fetch(git, bridge), bridge.upstream)
    manifest = read_manifest(upstream)
    machines: dict[str, list[str]] = {machine: [] for machine in (manifest.mirrors.values() if manifest else ())}
    for path, pool in read_pools(upstream).items():
        if owner := owner_of(path):
            machines.setdefault(owner[1], []).extend(entry.text for entry in pool.entries)
    return machines


def _list_machines(profile: Profile, machines: dict[str, list[str]]) -> None:
    for machine, texts in machines.items():
        say(f"{machine}{' (this machine)' * (machine == machine_id(profile))}: {counted(len(texts), 'entry')}")
        say(*(f"  {excerpt(text)}" for text in texts[:3]))
    say(
        f"To withdraw one: {command('bridge', 'retire', 'MACHINE')}"
        if machines
        else "No machine has published anything."
    )


def retire(args: Namespace) -> int:
    profile = open_profile(args)
    bridge = bridge_at(profile, here())
    machines = _machines(bridge)
    if args.machine is None:
        _list_machines(profile, machines)
        return 0
    machine = args.machine.strip().lower()
    if machine not in machines:
        raise PoolsError(
            f'No machine "{excerpt(machine)}" has published here. See them with: {command("bridge", "retire")}'
        )
    if machine == machine_id(profile):
        raise PoolsError(
            f"That is this machine. To stop its global entries: {command('bridge', 'init', '--pools', 'project')}"
        )
    return show_report(run_sync(profile, bridge, Options(retire=machine)))
