"""What the owner agreed to: which repository, and which pools. Every export and sync checks both."""

import os
from contextlib import suppress
from typing import NamedTuple

from ..base.errors import PoolsError, command
from ..base.files import read_text, write_bytes
from ..base.git import Git
from ..base.locks import file_lock
from ..base.paths import short_path
from ..base.state_files import StateFiles, root_and_name
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..projects.bindings import is_isolated, repository_stamp
from ..projects.repository import normalise_origin
from . import layout
from .files.pool_files import SharedPool
from .files.snapshots import Committed
from .git import remote
from .machine import machine_id, take_new_id
from .merging.matching import LocalProject, local_projects, match_files
from .settings import Bridge, bridged_repository, read_bridges
from .state import Consent, Holder, State, read_state


def _profile_name(profile: Profile) -> str:
    return root_and_name(profile.home)[1]


def _installation(profile: Profile, *, create: bool) -> str:
    """A mark in the home around a named profile. A copy of the whole home has it; the profile's export does not."""
    if _profile_name(profile) == "default":
        return ""
    path = StateFiles(profile.home.parent.parent).installation_mark
    with suppress(PoolsError):  # A container may have the profile's folder and nothing around it.
        if create and not path.exists():
            with file_lock(path.with_suffix(".lock")):
                if not path.exists():
                    write_bytes(path, os.urandom(8).hex().encode())
        return (read_text(path) or "").strip()
    return ""


def this_holder(profile: Profile) -> Holder:
    return Holder(
        profile=_profile_name(profile),
        inode=profile.home.stat().st_ino,
        installation=_installation(profile, create=True),
        machine=machine_id(profile),
    )


def is_a_copy_of(profile: Profile, holder: Holder) -> bool:
    """Whether this profile was imported or cloned from the holder. A renamed one keeps its inode."""
    if holder.installation and holder.installation != _installation(profile, create=False):
        return True
    return holder.profile != _profile_name(profile) and holder.inode != profile.home.stat().st_ino


def leave_copied_id(profile: Profile) -> None:
    """Take a machine id of its own, if this profile still has the one that it was copied with."""
    for bridge in read_bridges(profile).bridge:
        consent = read_state(profile, bridge).consent
        if consent and consent.holder and is_a_copy_of(profile, consent.holder):
            take_new_id(profile, {consent.holder.machine: "the original's"})


USUAL_DEFAULTS = ("main", "master")


def _addresses(git: Git, remote_name: str) -> list[str]:
    return list(dict.fromkeys(normalise_origin(url, git.root) for url in git.urls(remote_name)))


def _first_commits(git: Git, bridge: Bridge) -> list[str]:
    """The commits that have no parent. A shallow clone does not know them."""
    tip = None if git.is_shallow() else remote.last_seen(git, bridge) or git.commit_id("HEAD")
    return git.run("rev-list", "--max-parents=0", tip).text.split() if tip else []


def _clone_stamp(bridge: Bridge) -> str:
    return repository_stamp(bridged_repository(bridge)) or ""


def siblings(profile: Profile, bridge: Bridge, addresses: list[str]) -> list[tuple[Bridge, Consent]]:
    """This machine's other bridged clones that publish to the same branch."""
    others = (
        each for each in read_bridges(profile).bridge if each.root != bridge.root and each.branch == bridge.branch
    )
    consents = ((each, read_state(profile, each).consent) for each in others if each.root.is_dir())
    return [(each, consent) for each, consent in consents if consent and consent.addresses[:1] == addresses[:1]]


def new_consent(profile: Profile, bridge: Bridge, git: Git, *, branch_was_chosen: bool) -> Consent:
    """Consent to the repository as it is now, and to no project yet."""
    addresses = _addresses(git, bridge.remote)
    is_default = bridge.branch in (git.default_branch(bridge.remote), *USUAL_DEFAULTS)
    leave_copied_id(profile)
    return Consent(
        holder=this_holder(profile),
        remote=bridge.remote,
        addresses=addresses,
        clone=_clone_stamp(bridge),
        first_commits=_first_commits(git, bridge),
        may_start_branch=branch_was_chosen and not is_default,
        separate_mirrors=any(not other.separate_mirrors for _, other in siblings(profile, bridge, addresses)),
    )


def is_another_repository(bridge: Bridge, state: State, git: Git) -> bool:
    """Whether a different repository has taken the bridged one's place on disk."""
    consent = state.consent
    if consent is None:
        return bool(state.last_commit) and not git.commit_id(state.last_commit)
    if consent.clone == _clone_stamp(bridge):
        return False
    return not consent.addresses or _addresses(git, consent.remote)[:1] != consent.addresses[:1]


def _is_unrelated_clone(bridge: Bridge, consent: Consent, git: Git) -> bool:
    """Whether a new clone from the agreed address has nothing in common with the old one, not even the memory."""
    if consent.clone == _clone_stamp(bridge) or not consent.first_commits or git.is_shallow():
        return False
    traces = (*consent.first_commits, f"{bridge.tracking_ref}:{layout.MANIFEST}")
    return all(git.ask("cat-file", "-e", trace) is None for trace in traces)


def checked_consent(profile: Profile, bridge: Bridge, state: State, git: Git, *, pushing: bool) -> Consent:
    """The consent on record, if it covers this repository."""
    remedy = f"If memory should go there, run this in it: {command('bridge', 'init')}"
    consent = state.consent
    if consent is None:
        raise PoolsError(
            f"Nothing was published: there is no record that you agreed to bridge {short_path(bridge.root)} as it is "
            f"now. {remedy}"
        )
    if consent.holder and is_a_copy_of(profile, consent.holder):
        raise PoolsError(
            f'Nothing was published: this profile is a copy of "{consent.holder.profile}", and only the original was '
            f"bridged to {short_path(bridge.root)}. {remedy} -- otherwise: "
            f"{command('bridge', 'remove', str(bridge.root))}"
        )
    if is_another_repository(bridge, state, git) or _is_unrelated_clone(bridge, consent, git):
        raise PoolsError(
            f"Nothing was published: {short_path(bridge.root)} is not the repository that was bridged at that path. "
            f"{remedy} -- otherwise: {command('bridge', 'remove', str(bridge.root))}"
        )
    consent = consent.with_changes(holder=this_holder(profile))
    if not pushing:
        return consent
    addresses = _addresses(git, bridge.remote)
    # The owner may name another remote in bridges.toml, or add the first one after `bridge init`.
    if consent.remote != bridge.remote or not consent.addresses:
        is_personal = consent.personal and not consent.addresses  # --personal was about the old remote.
        return consent.with_changes(remote=bridge.remote, addresses=addresses, personal=is_personal)
    if new := [address for address in addresses if address not in consent.addresses]:
        raise PoolsError(
            f'Nothing was published: the remote "{bridge.remote}" now leads to {new[0]}, and this bridge was set up '
            f"for {consent.addresses[0]}. {remedy}"
        )
    return consent.with_changes(clone=_clone_stamp(bridge))


class Scope(NamedTuple):
    """The projects that one run may publish."""

    consent: Consent  # With what this run has added to it.
    own: list[LocalProject]
    waiting: list[LocalProject]  # In this repository, and without consent.
    isolated: list[LocalProject]  # A hub would publish these if they were not isolated.

    def exported(self, bridge: Bridge) -> list[LocalProject]:
        return self.own if bridge.exports("project") else []

    def pool_names(self, bridge: Bridge) -> list[str]:
        return [*filter(bridge.exports, BUILT_IN), *(project.pool for project in self.exported(bridge))]

    def isolated_files(self, pools: dict[str, SharedPool], state: State) -> dict[str, str]:
        """A hub's files of isolated projects, each with the project's name here."""
        matched = match_files(self.own + self.isolated, pools, state) if self.isolated else {}
        names = {project.pool for project in self.isolated}
        return {path: project.pool for path, project in matched.items() if path in pools and project.pool in names}


def scope_of(profile: Profile, bridge: Bridge, consent: Consent, upstream: Committed) -> Scope:
    own, waiting, isolated, nested = [], [], [], list(consent.nested)
    for project in local_projects(profile, bridge, upstream):
        name = project.pool
        by_default = bridge.is_hub and not is_isolated(profile, name)
        if not project.folders:
            if by_default:
                own.append(project)
            elif bridge.is_hub:
                isolated.append(project)
            # Remember a project from a nested repository: if that .git goes, the project must still wait for consent.
            is_nested = any(
                folder.is_relative_to(bridge.root) and (folder / ".git").exists() for folder in project.everywhere
            )
            nested += [name] if is_nested and name not in nested else []
        elif (
            by_default
            or name in consent.projects
            or (name not in nested and any(map(upstream.has_folder, project.folders)))
        ):
            own.append(project)
        else:
            waiting.append(project)
    # What only `all` lets through is not recorded, so that narrowing --pools takes it back.
    added = [] if bridge.is_hub else [each.pool for each in own if each.pool not in consent.projects]
    return Scope(consent.with_changes(projects=consent.projects + added, nested=nested), own, waiting, isolated)


def consent_to_all_here(profile: Profile, bridge: Bridge, consent: Consent, upstream: Committed) -> Consent:
    """What `bridge init` records: every project that this repository has now."""
    projects = [project.pool for project in local_projects(profile, bridge, upstream) if project.folders]
    return consent.with_changes(projects=projects, nested=[])
