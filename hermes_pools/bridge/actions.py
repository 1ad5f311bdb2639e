"""Setting up a repository's bridge, and running it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError, command
from ..base.paths import short_path
from ..pools.actor import Actor
from ..pools.profile import Profile
from ..pools.store import catch_up
from . import opt_in
from .claude.bootstrap import page_to_import, set_import
from .export import export_files
from .gate.rules import Withheld
from .opt_in import BridgeProposal, Choices
from .report import Report
from .settings import Bridge, bridge_at, read_bridges, repository_at
from .sync import Options, sync_bridge


def propose(profile: Profile, actor: Actor, folder: Path, choices: Choices) -> BridgeProposal:
    """Work out what bridging the repository would publish."""
    actor.check_is_owner()
    return opt_in.propose(profile, folder, choices)


def init(profile: Profile, actor: Actor, proposal: BridgeProposal) -> list[str]:
    """Bridge the repository as proposed, and return what the owner should be warned of."""
    actor.check_is_owner()
    opt_in.opt_in(profile, proposal)
    return list(opt_in.warnings(profile, proposal))


def remove(profile: Profile, actor: Actor, folder: Path) -> Bridge:
    """Stop bridging the repository at this folder, which need not exist any more."""
    actor.check_is_owner()
    by_path = next((each for each in read_bridges(profile).bridge if each.root == folder), None)
    if by_path is None and not folder.is_dir():
        raise PoolsError(f"No bridge is at {short_path(folder)}. See them with: {command('bridge', 'list')}")
    bridge = by_path or bridge_at(profile, folder)
    opt_in.opt_out(profile, bridge)
    return bridge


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


class Bootstrapped(NamedTuple):
    claude_md: Path
    export: Path
    changed: bool


def bootstrap(actor: Actor, folder: Path, *, wanted: bool) -> Bootstrapped:
    """Let Claude Code load the repository's export in every session, or stop that. It needs no profile."""
    actor.check_is_owner()
    root = repository_at(folder).main
    path, changed = set_import(root, wanted=wanted)
    return Bootstrapped(path, page_to_import(root), changed)
