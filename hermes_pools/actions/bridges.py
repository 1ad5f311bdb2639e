"""Setting up a repository's bridge, running it, and looking at it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError, command
from ..base.paths import short_path
from ..base.text import excerpt
from ..bridge import layout, opt_in
from ..bridge.adoption import Adoption, offer_entries_of
from ..bridge.claude.bootstrap import page_to_import, set_import
from ..bridge.export import export_files
from ..bridge.files.pool_files import machine_file, owner_of, read_manifest, read_pools
from ..bridge.files.snapshots import Committed, last_seen_upstream
from ..bridge.gate.rules import Withheld
from ..bridge.git import remote
from ..bridge.git.program import Git
from ..bridge.machine import machine_id
from ..bridge.opt_in import BridgeProposal
from ..bridge.plan import withdrawal_id
from ..bridge.planner import mirror_owner
from ..bridge.report import Report
from ..bridge.settings import Bridge, bridge_at, read_bridges, repository_at
from ..bridge.state import read_state
from ..bridge.sync import Options, sync_bridge
from ..pools.names import BUILT_IN, project_of
from ..pools.operations import Operation
from ..pools.profile import Profile
from ..pools.store import read_pool
from .actor import Actor
from .look import catch_up
from .write import write


def propose(
    profile: Profile,
    actor: Actor,
    folder: Path,
    pools: str | None,
    branch: str | None,
    accept: bool | None,
    agents: str | None = None,
) -> BridgeProposal:
    """Work out what bridging the repository would publish."""
    actor.check_is_owner()
    return opt_in.propose(profile, folder, pools, branch, accept, agents)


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


class Publisher(NamedTuple):
    """A machine that has published global entries or mirrors."""

    machine: str
    is_this_one: bool
    texts: list[str]


def _fetched(bridge: Bridge) -> Committed:
    git = Git(bridge.root)
    return Committed(git, remote.fetch(git, bridge), bridge.upstream)


def publishers(profile: Profile, actor: Actor, folder: Path) -> list[Publisher]:
    actor.check_is_owner()
    bridge = bridge_at(profile, folder)
    upstream, state, machine = _fetched(bridge), read_state(profile, bridge), machine_id(profile)
    manifest, ours = read_manifest(upstream), {machine, state.consent and mirror_owner(machine, state, state.consent)}
    texts: dict[str, list[str]] = {each: [] for each in (manifest.mirrors.values() if manifest else ())}
    for path, pool in read_pools(upstream).items():
        if owner := owner_of(path):
            texts.setdefault(owner[1], []).extend(entry.text for entry in pool.entries)
    return [Publisher(each, each in ours, found) for each, found in texts.items()]


def _publisher(profile: Profile, actor: Actor, folder: Path, typed: str, verb: str) -> Publisher:
    found = next((each for each in publishers(profile, actor, folder) if each.machine == typed.strip().lower()), None)
    if found is None:
        raise PoolsError(f'No machine "{excerpt(typed)}" has published here. See them with: {command("bridge", verb)}')
    return found


def adopt(profile: Profile, actor: Actor, folder: Path, typed: str) -> Adoption:
    """Offer the global and user entries that a machine has published, and that this one lacks."""
    found, bridge = _publisher(profile, actor, folder, typed, "adopt"), bridge_at(profile, folder)
    return offer_entries_of(profile, last_seen_upstream(Git(bridge.root), bridge), found.machine)


def retire(profile: Profile, actor: Actor, folder: Path, typed: str) -> Report:
    """Withdraw what another machine has published."""
    found = _publisher(profile, actor, folder, typed, "retire")
    if found.is_this_one:
        raise PoolsError(
            f"That is this machine. To stop its global entries: {command('bridge', 'init', '--pools', 'project')}"
        )
    return sync_bridge(profile, bridge_at(profile, folder), Options(retire=found.machine))


def withdraw(profile: Profile, actor: Actor, folder: Path, typed: Sequence[str]) -> Report:
    """Take back published entries or mirrors that a sync has left, since nobody had removed them."""
    actor.check_is_owner()
    bridge, ids = bridge_at(profile, folder), frozenset(each.strip().lower() for each in typed)
    upstream, state = _fetched(bridge), read_state(profile, bridge)
    pools = {path: each.pool for path, each in state.pools.items()}
    pools |= {machine_file(kind, machine_id(profile)): kind for kind in BUILT_IN}
    entries = {
        withdrawal_id(path, entry.text): (pools[path], entry.text)
        for path, file in read_pools(upstream).items()
        for entry in (file.entries if path in pools else ())
    }
    if unknown := ids - entries.keys() - {withdrawal_id(path) for path in upstream.paths if layout.is_mirror(path)}:
        ids_are_in = command("bridge", "drift")
        raise PoolsError(f'Nothing that is published has the id "{excerpt(min(unknown))}". See the ids: {ids_are_in}')
    for name, text in (entries[each] for each in ids if each in entries):
        # With --accept, or after an approval, the entry has come back here meanwhile.
        if back := next((entry for entry in read_pool(profile, name).entries if entry.text == text), None):
            write(profile, actor, project_of(name), [Operation("remove", old_text=back.id)])
    return sync_bridge(profile, bridge, Options(withdraw=ids))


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
