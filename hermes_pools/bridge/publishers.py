"""What machines have published in a repository: taking it over, and taking it back."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError, command
from ..base.git import Git
from ..base.strings import excerpt
from ..pools.actor import Actor
from ..pools.history import Change
from ..pools.operations import Operation, apply
from ..pools.profile import Profile
from ..pools.store import read_pool
from ..pools.transaction import transaction
from . import layout
from .consent import scope_of
from .files.pool_files import SCRIPTS, owner_of, read_manifest, read_personal_pools, read_pools
from .files.snapshots import Committed, last_seen_upstream
from .git import remote
from .incoming import Adoption, keep_adoptions, offer_entries_of
from .machine import machine_id
from .plan import withdrawal_id
from .planning import mirror_owner
from .report import Report
from .settings import Bridge, bridge_at
from .state import read_state
from .sync import Options, sync_bridge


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
    manifest = read_manifest(upstream)
    own_ids = {machine, state.consent and mirror_owner(machine, state, state.consent)}
    texts: dict[str, list[str]] = {each: [] for each in (manifest.mirrors.values() if manifest else ())}
    for path, pool in (read_pools(upstream) | (read_personal_pools(upstream) if state.is_personal else {})).items():
        if owner := owner_of(path):
            texts.setdefault(owner[1], []).extend(entry.text for entry in pool.entries)
    return [Publisher(each, each in own_ids, found) for each, found in texts.items()]


def _publisher(profile: Profile, actor: Actor, folder: Path, typed: str, verb: str) -> Publisher:
    found = next((each for each in publishers(profile, actor, folder) if each.machine == typed.strip().lower()), None)
    if found is None:
        raise PoolsError(f'No machine "{excerpt(typed)}" has published here. See them with: {command("bridge", verb)}')
    return found


def adopt(profile: Profile, actor: Actor, folder: Path, typed: str) -> Adoption:
    """Offer the global and user entries that a machine has published, and that this one lacks."""
    found, bridge = _publisher(profile, actor, folder, typed, "adopt"), bridge_at(profile, folder)
    upstream = last_seen_upstream(Git(bridge.root), bridge)
    return offer_entries_of(profile, upstream, found.machine, read_state(profile, bridge))


def retire(profile: Profile, actor: Actor, folder: Path, typed: str) -> Report:
    """Withdraw what another machine has published."""
    found = _publisher(profile, actor, folder, typed, "retire")
    if found.is_this_one:
        raise PoolsError(
            f"That is this machine. To stop its global entries: {command('bridge', 'init', '--pools', 'project')}"
        )
    keep_adoptions(profile, found.machine)
    return sync_bridge(profile, bridge_at(profile, folder), Options(retire=found.machine))


def withdraw(profile: Profile, actor: Actor, folder: Path, typed: Sequence[str]) -> Report:
    """Take back published entries or files that a sync has left, since nobody had removed them."""
    actor.check_is_owner()
    bridge, ids = bridge_at(profile, folder), frozenset(each.strip().lower() for each in typed)
    upstream, state = _fetched(bridge), read_state(profile, bridge)
    machine, files = machine_id(profile), read_pools(upstream) | read_personal_pools(upstream)
    pools = {path: each.project for path, each in state.pools.items()}
    pools |= {path: owner[0] for path in files if (owner := owner_of(path)) and owner[1] == machine}
    of_others = {path for path in files if (owner := owner_of(path)) and owner[1] not in (machine, SCRIPTS)}
    entries = {
        withdrawal_id(path, entry.text): (path, entry.text)
        for path in files.keys() - of_others
        for entry in files[path].entries
    }
    whole = [*filter(layout.is_mirror, upstream.paths), *state.deleted]
    if state.consent:
        whole += scope_of(profile, bridge, state.consent, upstream).isolated_files(files, state)
    if unknown := ids - entries.keys() - set(map(withdrawal_id, whole)):
        ids_are_in = command("bridge", "drift")
        raise PoolsError(
            f'Nothing that this machine can withdraw has the id "{excerpt(min(unknown))}". See the ids: {ids_are_in}'
        )
    for path, text in (entries[each] for each in ids if each in entries):
        # With --accept, or after an approval, the entry has come back here meanwhile.
        here = read_pool(profile, pools[path]).entries if path in pools else []
        if any(entry.text == text and entry.audience == layout.audience_of(path) for entry in here):
            with transaction(profile, pools[path]) as revisions:
                apply(revisions[pools[path]], [Operation("remove", old_text=text)])
                revisions.commit(Change(source=actor.source, action="remove"))
    return sync_bridge(profile, bridge, Options(withdraw=ids))
