"""The conflicts that the last sync saw: remembering them, listing them, and deciding one."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..base.errors import PoolsError, command
from ..base.git import Git
from ..base.strings import digest, excerpt
from ..pools import pending
from ..pools.actor import Actor
from ..pools.approval import apply_approved
from ..pools.catalog import exists
from ..pools.comparing import text_digest
from ..pools.entries import Entry
from ..pools.history import Change, Remark
from ..pools.operations import mark_distinct
from ..pools.pending import PendingEdit, PendingWrite
from ..pools.profile import Profile
from ..pools.revision import Full, Revision
from ..pools.search.similar import Pair
from ..pools.store import Pool, read_pool
from ..pools.transaction import transaction
from . import layout
from .files.authors import authors_of
from .files.pool_files import as_entry
from .files.snapshots import Committed
from .merging.decisions import LocalPool, conflicts_among
from .merging.flags import by_text, flags_in, published_at
from .merging.links import links_of
from .merging.local_changes import RecentHistory
from .plan import Plan
from .settings import Bridge, read_bridges
from .state import Resolution, SeenConflict, State, content_digest, read_state
from .verdicts import BRIDGE, Ticket, give_verdicts, ticket_of, with_ticket

Keep = Literal["mine", "theirs", "both"]


class NoSuchConflict(PoolsError):
    """The id is mistyped, or its conflict has been decided meanwhile."""


def _flagged(base: Committed, plan: Plan, path: str, earlier: Sequence[SeenConflict]) -> list[SeenConflict]:
    """Each side of the conflicts in a pool's file and its archive's."""
    files = {each: plan.pools[each] for each in layout.in_both_states(path) if each in plan.pools}
    flags = flags_in(files)
    if not flags:
        return []
    sides = {}
    for text, (cause, rival) in flags.items():
        sides[text, rival] = SeenConflict(text=text, rival=rival, cause=cause[:80])
        if rival:
            sides.setdefault((rival, text), SeenConflict(text=rival, rival=text, cause=""))
    published, authors = by_text(files), {side.text: side.author for side in earlier if side.author}
    for text, _ in sides:
        if text not in authors:
            file, entry = published[text]
            authors[text] = authors_of(base, file, [entry.in_full]).get(entry.in_full, "")
    return [side.with_changes(author=authors[side.text]) for side in sides.values()]


def _on_offer(plan: Plan, path: str) -> set[str]:
    """The texts that incoming changes would add or remove."""
    texts: set[str] = set()
    for each in layout.in_both_states(path):
        for edit in plan.incoming.get(each, ()):
            texts.update(text_digest(side.text) for side in (edit.before, edit.after) if side)
    return texts


def conflicts_in(base: Committed, plan: Plan, earlier: State, *, is_sent: bool) -> dict[str, list[SeenConflict]]:
    """What to remember of each project's conflicts. Unless the plan `is_sent`, the next sync needs all that we knew.

    A decided conflict is remembered while its outcome waits here, since the user may still decide otherwise.
    """
    found = {}
    for path in sorted({layout.in_both_states(each)[0] for each in plan.incoming}):
        before = earlier.conflicts_of(path)
        sides = _flagged(base, plan, path, before)
        if not is_sent:
            known = {side.texts for side in before}
            sides = [*before, *(side for side in sides if side.texts not in known)]
        elif before:
            waiting = _on_offer(plan, path) - {side.text for side in sides}
            sides += [side.with_changes(is_decided=True) for side in before if side.texts & waiting]
        if sides:
            found[path] = sides
    return found


class Version(NamedTuple):
    """One of the texts in conflict."""

    entry: Entry
    author: str  # Empty if git could not tell.
    is_mine: bool  # Whether this machine has published it.
    is_here: bool  # Whether the pool has it.
    write: PendingWrite | None  # The change that would bring it, if one waits.
    ticket: Ticket | None  # For taking it in although none waits, as after a rejection.


class Conflict(NamedTuple):
    """Two edits of one entry, or an edit and a removal. The side that has removed it is None."""

    pool: str
    mine: Version | None
    theirs: Version | None
    cause: str
    seen_at: list[tuple[str, str, str]]  # For each bridge that has it: its mark, a file's path and a commit.

    @property
    def versions(self) -> list[Version]:
        return [each for each in (self.mine, self.theirs) if each]

    @property
    def id(self) -> str:
        return digest(self.pool, *sorted(each.entry.text for each in self.versions))[:8]


class _Listing:
    """The conflicts of one pool on one bridge, for one audience."""

    def __init__(self, profile: Profile, bridge: Bridge, state: State, pool: Pool, path: str) -> None:
        self.profile, self.bridge, self.state, self.pool, self.path = profile, bridge, state, pool, path
        loaded, archived = layout.in_both_states(path)
        links = links_of(profile, state, loaded) + links_of(profile, state, archived)
        audience = layout.audience_of(path)
        entries, withdrawn = {}, set()
        for entry in pool.entries:
            if entry.is_declared_private and entry.audience != audience:
                withdrawn.add(text_digest(entry.text))
            else:
                entries[text_digest(entry.text)] = entry
        self.local = LocalPool(entries, links, set(), withdrawn)

    def _is_settled_here(self, sides: Sequence[SeenConflict]) -> bool:
        """Whether the next sync will end it, since a text was removed, edited or narrowed, or all were confirmed."""
        texts, had = sides[0].texts, {link.local_text for link in self.local.links}
        if texts & self.local.withdrawn or (texts & had) - self.local.entries.keys():
            return True
        return all(self.local.has_confirmed(side.text) for side in sides if side.cause)

    def _version(self, text: str, author: str) -> Version | None:
        is_mine = any(link.published_here and link.upstream_text == text for link in self.local.links)
        if entry := self.local.entries.get(text):
            return Version(entry, author, is_mine, True, None, None)
        for write in pending.waiting(self.profile, self.pool.name, []):
            for edit in write.edits:
                if ticket_of(edit) and edit.after and text_digest(edit.after.text) == text:
                    return Version(edit.after.placed(archived=edit.archived), author, is_mine, False, write, None)
        # The state holds no texts, so one that was rejected is only in git.
        found = published_at(Git(self.bridge.root), self.state.last_commit, self.path).get(text)
        if found is None:
            return None
        path, shared = found
        entry = as_entry(shared, path).with_changes(id=shared.id).placed(archived=layout.is_archive_file(path))
        ticket = Ticket(self.state.mark, path, shared.id, "", content_digest(shared))
        return Version(entry, author, is_mine, False, None, ticket)

    def conflicts(self) -> Iterator[Conflict]:
        resolutions = RecentHistory(self.profile, self.state.handled).resolutions(self.state)
        resolved = {each.texts for each in resolutions if each.stands}
        for texts, sides in conflicts_among(self.state.conflicts_of(self.path)).items():
            if sides[0].is_decided or texts in resolved or self._is_settled_here(sides):
                continue
            authors = {side.text: side.author for side in sides}
            versions = [found for text in sorted(texts) if (found := self._version(text, authors.get(text, "")))]
            if len(versions) < len(texts):
                continue
            versions.sort(key=lambda each: (not each.is_mine, not each.is_here))
            cause = next(side.cause for side in sides if side.cause)
            seen_at = [(self.state.mark, self.path, self.state.last_commit)]
            if len(versions) == 2:
                yield Conflict(self.pool.name, versions[0], versions[1], cause, seen_at)
            elif versions[0].is_mine:
                yield Conflict(self.pool.name, versions[0], None, cause, seen_at)
            else:
                yield Conflict(self.pool.name, None, versions[0], cause, seen_at)


def _pools_with_conflicts(state: State) -> dict[str, str]:
    """By the path of the file for their loaded entries."""
    found = {}
    for path in state.conflicts:
        both = layout.in_both_states(path)
        for each in both:
            if each in state.pools:
                found[both[0]] = state.pools[each].project
    return found


def open_conflicts(profile: Profile, bridges: Sequence[tuple[Bridge, State]], pool: Pool) -> list[Conflict]:
    """A pool's conflicts that nobody has decided. One that two bridges have is listed once."""
    found: dict[str, Conflict] = {}
    for bridge, state in bridges:
        for path, name in _pools_with_conflicts(state).items():
            if name != pool.name:
                continue
            for conflict in _Listing(profile, bridge, state, pool, path).conflicts():
                if same := found.get(conflict.id):
                    conflict = same._replace(seen_at=same.seen_at + conflict.seen_at)
                found[conflict.id] = conflict
    return list(found.values())


def all_conflicts(profile: Profile, actor: Actor, pool: str | None = None) -> list[Conflict]:
    """The open conflicts of one pool, or of all."""
    actor.check_is_owner()
    bridges = [(bridge, read_state(profile, bridge)) for bridge in read_bridges(profile).bridge]
    names = set[str]()
    for _, state in bridges:
        names.update(_pools_with_conflicts(state).values())
    found = []
    for name in sorted(names):
        if pool in (None, name) and exists(profile, name):
            found += open_conflicts(profile, bridges, read_pool(profile, name))
    return found


class Resolved(NamedTuple):
    conflict: Conflict
    kept: list[Version]
    dropped: list[Version]
    change: Change
    no_room: Full | None  # Why the pool is as it was. The outcome then arrives like any other incoming change.


def _edits_for(kept: Sequence[Version], dropped: Sequence[Version]) -> list[PendingEdit]:
    """The edits that leave the pool with the kept texts alone."""
    edits = []
    for version in dropped:
        entry = version.entry
        if version.is_here:
            edits.append(PendingEdit(before=entry.content, archived=entry.is_archived))
    for version in kept:
        entry = version.entry
        if version.write:
            edits += version.write.edits
        elif version.ticket:
            edits.append(with_ticket(PendingEdit(after=entry, archived=entry.is_archived), version.ticket))
    return edits


def _write_for(revision: Revision, kept: Sequence[Version], dropped: Sequence[Version]) -> PendingWrite:
    edits = []
    for edit in _edits_for(kept, dropped):
        if edit.before and edit.after and not revision.get(edit.before.text):
            edit = edit.with_changes(before=None)  # The text that it was to replace is gone already.
        edits.append(edit)
    return PendingWrite(pool=revision.before.name, source="bridge", edits=edits)


def resolve(profile: Profile, actor: Actor, typed_id: str, keep: Keep) -> Resolved:
    """Decide a conflict, as one change that can be undone. The next sync tells the other machines."""
    conflict = next((each for each in all_conflicts(profile, actor) if each.id == typed_id.strip().lower()), None)
    if conflict is None:
        remedy = f"See the ids: {command('conflicts')}"
        raise NoSuchConflict(f'No open conflict has the id "{excerpt(typed_id)}".', remedy, see="history")
    mine, theirs = conflict.mine, conflict.theirs
    chosen = {"mine": [mine], "theirs": [theirs], "both": [mine, theirs]}[keep]
    kept = [each for each in conflict.versions if each in chosen]
    dropped = [each for each in conflict.versions if each not in chosen]
    resolution = Resolution(
        pool=conflict.pool,
        kept=[text_digest(each.entry.text) for each in kept],
        dropped=[text_digest(each.entry.text) for each in dropped],
        seen_at=conflict.seen_at,
    )
    change = Change(source=actor.source, action="resolve").with_changes(
        remark=Remark(**resolution.model_dump(mode="json"))
    )
    with transaction(profile, conflict.pool) as pools:
        revision = pools[conflict.pool]
        write = _write_for(revision, kept, dropped)
        try:
            receipts = apply_approved(revision, write, BRIDGE)
        except Full as no_room:
            resolved = Resolved(conflict, kept, dropped, pools.commit(change), no_room)
            outdated = dropped
        else:
            if len(kept) == 2:  # Or they would be offered as a possible repeat next.
                mark_distinct(revision, kept[0].entry.text, [Pair(kept[0].entry, kept[1].entry).digest])
            resolved = Resolved(conflict, kept, dropped, pools.commit(change.with_changes(receipts=receipts)), None)
            give_verdicts(pools, [write], approved=True)
            outdated = conflict.versions
        for version in outdated:
            if version.write:
                pending.queue(profile, conflict.pool).delete(version.write.id)
    return resolved
