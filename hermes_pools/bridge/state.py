"""What this machine remembers about one bridge between runs. It holds digests, never an entry's text."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from itertools import chain
from typing import Literal

from pydantic import Field

from ..base.documents import Records
from ..base.errors import Unreadable
from ..base.file_times import Signature, signature
from ..base.files import MAX_ARCHIVE_BYTES
from ..base.git import Git
from ..base.locks import file_lock
from ..base.models import Model, RawDocument, Versioned
from ..base.strings import digest
from ..pools.comparing import text_digest
from ..pools.entries import Content, Entry
from ..pools.history import Remark
from ..pools.names import BUILT_IN, name_key
from ..pools.profile import Profile
from . import layout
from .files.pool_files import SharedEntry
from .labels import read_file_label
from .settings import Bridge, bridged_repository, read_bridges


class SyncLink(Model):
    """Pairs a local entry with one upstream. An empty digest means that the entry was absent on that side.

    The two digests differ after the user has rejected an incoming change. Both are empty for an entry that upstream
    has lost, and that is to be published again under its old id.
    """

    upstream_id: str
    local_id: str
    local_digest: str
    upstream_digest: str
    published_here: bool = False
    updated: str = ""  # The local entry's date; `confirm` changes it, and so settles a conflict.
    changed_on_purpose: bool = False  # The history has shown that the local entry was edited or removed.

    @property
    def upstream_text(self) -> str:
        return text_part(self.upstream_digest)

    @property
    def local_text(self) -> str:
        """The digest of the local text alone."""
        return text_part(self.local_digest)

    @property
    def version(self) -> str:
        return version_digest(self.upstream_id, self.upstream_digest)


def content_digest(content: Content | None) -> str:
    """A digest of the text and, after a "+", one of the details if there are any."""
    if content is None:
        return ""
    return (
        f"{text_digest(content.text)}+{digest(content.in_full)[:8]}" if content.details else text_digest(content.text)
    )


def text_part(of_content: str) -> str:
    """The digest of the text alone, from a `content_digest`."""
    return of_content.partition("+")[0]


def version_digest(upstream_id: str, of_content: str) -> str:
    """Names one text of one entry, as a pool file lists it under `removed`."""
    return digest(upstream_id, text_part(of_content))[:16]


def version_of(entry: Entry | SharedEntry) -> str:
    return version_digest(entry.id, content_digest(entry))


def agreement(upstream_id: str, entry: Entry, *, published_here: bool = False) -> SyncLink:
    """The link for an entry that both sides have with the same content."""
    both = content_digest(entry)
    return SyncLink(
        upstream_id=upstream_id,
        local_id=entry.id,
        local_digest=both,
        upstream_digest=both,
        published_here=published_here,
        updated=entry.updated,
    )


LOCK_SECONDS = 120.0


class PoolState(Model):
    """What this machine remembers of one project's file."""

    pool: str = Field(description="The label of the local file that goes with it.")
    seen: str = Field(default="", description="The upstream commit that the links describe.")
    links: list[SyncLink] = Field(default=[])
    proposed: list[SyncLink] = Field(default=[], description="Exported or committed, and not yet seen upstream.")
    removed: list[str] = Field(default=[], description="The file's list of removals, in case git loses it.")
    removed_here: list[str] = Field(default=[], description="Removed versions under the other ids that they had here.")
    absent: list[str] = Field(default=[], description="Versions that went missing here, and are on offer again.")
    unsent: list[str] = Field(default=[], description="Versions here that are no old copies, but have yet to go out.")

    @property
    def project(self) -> str:
        return read_file_label(self.pool).pool


class SetAside(Model):
    """What was known of a project when it was deleted."""

    pools: dict[str, PoolState]
    handled: list[str] = Field(description="The last change that a sync had taken in, if any.")


class Holder(Model):
    """The profile that gave a consent."""

    profile: str
    inode: int = Field(description="Of the profile's folder.")
    installation: str = Field(description="For a named profile, the mark of the home that it is in.")
    machine: str


class Consent(Model):
    """What the owner agreed to with `bridge init`."""

    remote: str
    addresses: list[str] = Field(description="Where that remote is fetched from, and then where a push goes.")
    clone: str = Field(description="The stamp of the local repository.")
    first_commits: list[str] = Field(default=[], description="To know the repository again in a new clone.")
    projects: list[str] = Field(default=[], description="The pools that may be published.")
    nested: list[str] = Field(default=[], description="Pools that were seen in another repository inside this one.")
    may_start_branch: bool = Field(default=False, description="True for a branch that only carries memory.")
    separate_mirrors: bool = Field(default=False, description="True for a second clone, whose topics are its own.")
    personal: bool = Field(
        default=False, description="Whether only the owner reads it, so that it gets facts for `me`."
    )
    holder: Holder | None = None


class Objection(Model):
    kind: Literal["secret", "threat", "project"]
    reason: str
    project: str = Field(default="", description="The project that the text names, as it is called today.")


class SeenConflict(Model):
    """One side of a conflict that a pool file flags. The texts are digests."""

    text: str
    rival: str = ""
    cause: str = Field(description="Empty if only its rival is flagged.")
    author: str = ""
    is_decided: bool = Field(default=False, description="Upstream has decided it, and the outcome waits here.")

    @property
    def texts(self) -> frozenset[str]:
        return frozenset([self.text, self.rival]) - {""}


class Resolution(Remark):
    """The user's decision on a conflict. The history has it as the remark of a change."""

    kept: list[str] = Field(description="The digests of texts, as in `dropped`.")
    dropped: list[str]
    seen_at: list[tuple[str, str, str]] = Field(description="For each bridge: its mark, a file's path and a commit.")

    @property
    def texts(self) -> frozenset[str]:
        return frozenset([*self.kept, *self.dropped])


def spell_out_link_keys(state: RawDocument) -> RawDocument:
    names = {
        "shared": "upstream_id",
        "local": "local_id",
        "here": "local_digest",
        "there": "upstream_digest",
        "mine": "published_here",
        "again": "was_removed_before",
    }
    for pool in state.get("pools", {}).values():
        for key in ("links", "proposed"):
            if pool.get(key):
                pool[key] = [{names.get(old, old): value for old, value in link.items()} for link in pool[key]]
    return state


def remember_removals_and_objections(state: RawDocument) -> RawDocument:
    """Each pool gets its own `seen`, and the alarms that were reported become objections that last."""
    seen = state.pop("seen", "")
    for pool in state.get("pools", {}).values():
        # A removed version is no longer published again under its old id, so such a proposal would mislead.
        proposed = [link for link in pool.get("proposed", []) if not link.get("was_removed_before")]
        pool.update(seen=seen, links=pool.get("links") or [], proposed=proposed)
        for link in (*pool["links"], *proposed):
            link.pop("was_removed_before", None)
    reasons = {"secret": "it looks like a secret", "threat": "Hermes' threat scan flags it"}
    alarms = (key.partition(":") for key in state.get("reported", []))
    objections = {text: {"kind": kind, "reason": reasons[kind]} for kind, _, text in alarms if kind in reasons}
    return {**state, "last_commit": seen, "objections": objections}


class State(Versioned):
    max_bytes = 8 * MAX_ARCHIVE_BYTES  # It has a link for every archived entry, and a hub has many archives.
    migrations = (spell_out_link_keys, remember_removals_and_objections)

    version: int = 3
    upstream: str
    id: str = Field(default_factory=lambda: os.urandom(8).hex())
    origin: str = Field(default="", description="To know the repository again after a move.")
    ticket: str = Field(default="", description="Marks this bridge's pending writes, once `upstream` has changed.")
    consent: Consent | None = Field(default=None, description="Without it, nothing is published.")
    last_commit: str = Field(default="", description="Upstream's, at the end of the last sync.")
    handled: list[str] = Field(default=[], description="The changes in the history that a sync has taken in.")
    removed_own: dict[str, list[str]] = Field(default={}, description="The texts removed from `global` and `user`.")
    published_own: dict[str, list[str]] = Field(default={}, description="The texts that the team has of those two.")
    purged: list[str] = Field(default=[], description="The texts that were purged here.")
    objections: dict[str, Objection] = Field(default={}, description="Why each text was withheld, by its digest.")
    pools: dict[str, PoolState] = Field(default={}, description="By the path of the pool's file.")
    conflicts: dict[str, list[SeenConflict]] = Field(default={}, description="By the path of the pool's file.")
    resolutions: list[Resolution] = Field(default=[], description="Those in `handled` that have yet to go out.")
    deleted: dict[str, str] = Field(
        default={}, description="The files of projects that were deleted here, and their names."
    )
    set_aside: dict[str, SetAside] = Field(default={}, description="By the id of the change that deleted a project.")
    exported: dict[str, str] = Field(default={}, description="What `export` left in a checkout, by absolute path.")
    reported: list[str] = Field(default=[], description="What the user has been told of.")
    agents: dict[str, bool] = Field(default={}, description="What `--for` asks, until the repository has it.")
    unpushed: str = Field(default="", description="The commit that `sync --no-push` made.")

    @property
    def is_personal(self) -> bool:
        return self.consent is not None and self.consent.personal

    def for_upstream(self, upstream: str) -> "State":
        """The state for this branch. What was removed stays so on another, so little is forgotten."""
        if upstream == self.upstream:
            return self
        return self.with_changes(upstream=upstream, ticket=self.mark, unpushed="", last_commit="")

    @property
    def mark(self) -> str:
        """Starts the ticket of each pending write that came from this bridge."""
        return self.ticket or digest(self.id, self.upstream)

    def of_pool(self, path: str, name: str) -> PoolState:
        """What is known about a pool, even if its file had another path then."""
        candidates = chain([self.pools[path]] if path in self.pools else [], self.pools.values())
        return next((each for each in candidates if each.pool == name), None) or PoolState(pool=name)

    def conflicts_of(self, path: str) -> list[SeenConflict]:
        """Those of this file and of the one for the other state."""
        loaded, archived = layout.in_both_states(path)
        return [*self.conflicts.get(loaded, ()), *self.conflicts.get(archived, ())]

    def files_of(self, pool: str) -> dict[str, PoolState]:
        return {path: each for path, each in self.pools.items() if each.project == pool}

    def published_texts(self, pool: str) -> set[str]:
        """The digests of the pool's texts that upstream had at the last sync."""
        files = self.files_of(pool).values()
        return {link.upstream_text for each in files for link in each.links}.union(self.published_own.get(pool, ()))

    def with_pools(self, pools: dict[str, PoolState]) -> "State":
        names = {each.pool for each in pools.values()}
        return self.with_changes(
            pools={path: each for path, each in self.pools.items() if each.pool not in names} | pools
        )


def states(profile: Profile) -> Records[State]:
    return Records(profile.files.bridge_states, State)


def read_state(profile: Profile, bridge: Bridge) -> State:
    return (states(profile).get(str(bridge.root)) or State(upstream=bridge.upstream)).for_upstream(bridge.upstream)


def state_signature(profile: Profile, bridge: Bridge) -> Signature | None:
    return signature(states(profile).path(str(bridge.root)))


def save_state(profile: Profile, bridge: Bridge, state: State) -> State:
    states(profile).put(str(bridge.root), state)
    return state


def bridge_lock(bridge: Bridge) -> AbstractContextManager[None]:
    """The lock for one export or sync. It lies in the repository, so that it holds across worktrees and profiles."""
    repository = bridged_repository(bridge)
    Git(repository.root).check_accepts_repository()  # A lock file of ours could shut out the repository's owner.
    return file_lock(repository.common / "hermes-pools" / "sync.lock", LOCK_SECONDS)


def follow_rename(profile: Profile, old: str, new: str, skipped: list[Unreadable]) -> None:
    def renamed(name: str) -> str:
        if name_key(name) == name_key(old):
            return new
        return name

    def revise(state: State) -> State:
        pools = {
            path: each.with_changes(pool=renamed(each.project) + each.pool.removeprefix(each.project))
            for path, each in state.pools.items()
        }
        objections = {text: each.with_changes(project=renamed(each.project)) for text, each in state.objections.items()}
        consent = state.consent
        if consent:
            consent = consent.with_changes(
                projects=list(map(renamed, consent.projects)), nested=list(map(renamed, consent.nested))
            )
        return state.with_changes(pools=pools, objections=objections, consent=consent)

    states(profile).rewrite(revise, skipped)


def follow_deletion(profile: Profile, name: str, deletion: str, skipped: list[Unreadable]) -> None:
    """Forget a deleted pool: a later one of that name has no consent, and has removed nothing.

    What was known of it is set aside under `deletion`, the id of that change, in case it is undone.
    """

    def others(names: Iterable[str]) -> list[str]:
        return [each for each in names if name_key(each) != name_key(name)]

    def revise(state: State) -> State:
        gone = {path: each for path, each in state.pools.items() if name_key(each.project) == name_key(name)}
        if consent := state.consent:
            state = state.with_changes(
                consent=consent.with_changes(projects=others(consent.projects), nested=others(consent.nested))
            )
        if not gone:
            return state
        return state.with_changes(
            pools={path: each for path, each in state.pools.items() if path not in gone},
            deleted=state.deleted | dict.fromkeys(gone, name),
            set_aside=state.set_aside | {deletion: SetAside(pools=gone, handled=state.handled[-1:])},
        )

    states(profile).rewrite(revise, skipped)


def has_published(profile: Profile, pool: str, text: str) -> bool:
    """Whether some bridge may have the text. A machine's own file has no links, so there any sync counts."""
    for bridge in read_bridges(profile).bridge:
        state = read_state(profile, bridge)
        if pool in BUILT_IN and bridge.exports(pool) and (state.last_commit or state.exported):
            return True
        links = (link for each in state.files_of(pool).values() for link in (*each.links, *each.proposed))
        if text_digest(text) in (link.upstream_text for link in links):
            return True
    return False
