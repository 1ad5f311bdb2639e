"""Setting up a repository's bridge, running it, and looking at it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError, command
from ..base.text import excerpt
from ..bridge import layout, opt_in
from ..bridge.claude.bootstrap import set_import
from ..bridge.export import export_files
from ..bridge.files.pool_files import owner_of, read_manifest, read_pools
from ..bridge.files.snapshots import Committed
from ..bridge.gate.rules import Withheld
from ..bridge.git import remote
from ..bridge.git.program import Git
from ..bridge.machine import machine_id
from ..bridge.plan import Plan
from ..bridge.report import Report
from ..bridge.settings import Bridge, bridge_at, read_bridges, repository_at
from ..bridge.sync import Options, sync_bridge
from ..pools.profile import Profile
from .actor import Actor
from .look import catch_up


class OptedIn(NamedTuple):
    bridge: Bridge
    plan: Plan  # What the next sync would do.
    warnings: list[str]


def init(
    profile: Profile, actor: Actor, folder: Path, pools: str | None, branch: str | None, accept: bool | None
) -> OptedIn:
    actor.check_is_owner()
    bridge, plan = opt_in.opt_in(profile, folder, pools, branch, accept)
    return OptedIn(bridge, plan, list(opt_in.warnings(profile, bridge)))


def allow(profile: Profile, actor: Actor, folder: Path, typed: str) -> Withheld:
    actor.check_is_owner()
    return opt_in.allow(profile, bridge_at(profile, folder), repository_at(folder).root, typed)


def export(profile: Profile, actor: Actor, folder: Path, *, dry_run: bool, force: bool) -> Report:
    actor.check_is_owner()
    bridge = bridge_at(profile, folder)
    if not dry_run:
        catch_up(profile)
    return export_files(profile, bridge, repository_at(folder).root, dry_run=dry_run, force=force)


def sync(profile: Profile, actor: Actor, folder: Path | None, options: Options) -> Iterator[tuple[Bridge, Report]]:
    """Sync the folder's repository or, without a folder, every bridged one."""
    actor.check_is_owner()
    bridges = [bridge_at(profile, folder)] if folder else read_bridges(profile).bridge
    catch_up(profile)
    return ((bridge, sync_bridge(profile, bridge, options)) for bridge in bridges)


class Publisher(NamedTuple):
    """A machine that has published global entries or mirrors."""

    machine: str
    is_this_one: bool
    texts: list[str]


def publishers(profile: Profile, actor: Actor, folder: Path) -> list[Publisher]:
    actor.check_is_owner()
    bridge = bridge_at(profile, folder)
    git = Git(bridge.root)
    upstream = Committed(git, remote.fetch(git, bridge), bridge.upstream)
    manifest = read_manifest(upstream)
    texts: dict[str, list[str]] = {machine: [] for machine in (manifest.mirrors.values() if manifest else ())}
    for path, pool in read_pools(upstream).items():
        if owner := owner_of(path):
            texts.setdefault(owner[1], []).extend(entry.text for entry in pool.entries)
    return [Publisher(machine, machine == machine_id(profile), found) for machine, found in texts.items()]


def retire(profile: Profile, actor: Actor, folder: Path, typed: str) -> Report:
    """Withdraw what another machine has published."""
    found = next((each for each in publishers(profile, actor, folder) if each.machine == typed.strip().lower()), None)
    if found is None:
        raise PoolsError(
            f'No machine "{excerpt(typed)}" has published here. See them with: {command("bridge", "retire")}'
        )
    if found.is_this_one:
        raise PoolsError(
            f"That is this machine. To stop its global entries: {command('bridge', 'init', '--pools', 'project')}"
        )
    return sync_bridge(profile, bridge_at(profile, folder), Options(retire=found.machine))


class Bootstrapped(NamedTuple):
    claude_md: Path
    export: Path
    changed: bool


def bootstrap(actor: Actor, folder: Path, *, wanted: bool) -> Bootstrapped:
    """Let Claude Code load the repository's export in every session, or stop that. It needs no profile."""
    actor.check_is_owner()
    root = repository_at(folder).main
    path, changed = set_import(root, wanted=wanted)
    return Bootstrapped(path, root / layout.AGENTS, changed)
