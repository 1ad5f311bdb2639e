"""The links that a merge starts from.

The merge takes every difference from a link for somebody's decision. So the links that a force-push or a restored
backup has made untrue are corrected here first. When in doubt a link is dropped, and then no entry is lost.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...pools.comparing import text_digest
from ...pools.entries import Entry, free_id
from ...pools.profile import Profile
from ..files.pool_files import SharedEntry, SharedPool
from ..state import PoolState, State, SyncLink, agreement, content_digest, version_digest, version_of
from ..verdicts import Verdict, verdicts_on
from .local_changes import LocalChanges
from .merge import Merged
from .removals import MOST_REMOVALS, remove_versions


class CorrectedLinks(NamedTuple):
    file: SharedPool
    links: list[SyncLink]
    absent: list[SharedEntry]  # Published, and gone from the pool with no record of a removal.


def accept_proposed(
    links: list[SyncLink], proposed: Sequence[SyncLink], reached: Container[str]
) -> tuple[list[SyncLink], list[SyncLink]]:
    """Accept the proposed links whose versions have reached upstream, after a kill or through the user's own commit.

    Returns the links, and those that are still only proposed.
    """
    # Of several proposals for one entry, the last counts.
    by_local_id = {link.local_id: link for link in proposed if link.version in reached}
    accepted = {link.upstream_id: link for link in by_local_id.values()}
    local_ids = {link.local_id for link in accepted.values()}
    kept = [link for link in links if link.upstream_id not in accepted and link.local_id not in local_ids]
    still_proposed = [link for link in proposed if link.version not in reached]
    return [*kept, *accepted.values()], still_proposed


def apply_verdicts(links: list[SyncLink], verdicts: Iterable[Verdict]) -> list[SyncLink]:
    """The links after the user has approved or rejected incoming changes."""
    result = {link.upstream_id: link for link in links}
    upstream_ids = {link.local_id: link.upstream_id for link in links}
    for verdict in sorted(verdicts, key=lambda each: each.order):
        _, _, upstream_id, before, after = verdict.ticket
        kept = after if verdict.approved else before
        old = result.pop(upstream_id, None)
        if old and old.local_digest == kept:  # The entry may have been edited here since the change was offered.
            link = old.with_changes(upstream_digest=after)
        else:
            link = SyncLink(
                upstream_id=upstream_id,
                local_id=verdict.entry,
                local_digest=kept,
                upstream_digest=after,
                updated=verdict.updated,
            )
        # The entry may have been given the id of one that was removed here, and that removal has yet to go out.
        other = result.get(upstream_ids.get(link.local_id, ""))
        if other and other.local_id == link.local_id:
            result[other.upstream_id] = other.with_changes(local_id="")
        result[upstream_id] = link
        upstream_ids[link.local_id] = upstream_id
    return list(result.values())


def links_of(profile: Profile, state: State, path: str) -> list[SyncLink]:
    """One file's links, as the last sync and the user's verdicts since then have left them."""
    if path not in state.pools:
        return []
    known = state.pools[path]
    return apply_verdicts(known.links, verdicts_on(profile, known.project, state.mark, path).values())


class _Correction:
    """Compares the links with the history and with the lists of removals, to find those that are no longer true."""

    def __init__(
        self,
        entries: Sequence[Entry],
        file: SharedPool,
        known: PoolState,
        local: LocalChanges,
        has_seen: Callable[[Entry], bool],
    ) -> None:
        self.local, self.has_seen = local, has_seen
        self.by_id = {entry.id: entry for entry in entries}
        self.texts = {text_digest(entry.text) for entry in entries}
        self.upstream = {version_of(entry): entry for entry in file.entries}
        self.upstream_texts = {entry.text for entry in file.entries}
        self.known_removals = {*known.removed, *known.removed_here}
        self.removals = {*file.removed, *known.removed_here}
        self.unsent = set(known.unsent)
        self.to_remove: list[str] = []  # Versions that the file has to list as removed.
        self.absent: list[SharedEntry] = []

    def is_removed(self, entry: Entry, upstream_id: str) -> bool:
        """Whether this is a removed version that nobody has put back since hearing of its removal."""
        version, text = version_digest(upstream_id, content_digest(entry)), text_digest(entry.text)
        is_put_back = version_of(entry) in self.unsent or (
            text in self.local.written and version in self.known_removals
        )
        return version in self.removals and not is_put_back and entry.text not in self.upstream_texts

    def id_when_removed(self, entry: Entry) -> str:
        """The id under which a removal may list the entry: its own, or the one that it gets while that is taken."""
        if version_of(entry) in self.removals:
            return entry.id
        return free_id(entry.id, entry.text, {entry.id})

    def is_from_a_backup(self, entry: Entry) -> bool:
        """Whether the entry went back to an earlier text without a change in the history."""
        is_recent = text_digest(entry.text) in self.local.written or version_of(entry) in self.unsent
        return not is_recent and not entry.is_declared_private and self.has_seen(entry)

    def checked_against_pool(self, link: SyncLink) -> SyncLink | None:
        """The link, or None if its entry has changed here although nobody changed it, as after restoring a backup."""
        entry = self.by_id.get(link.local_id)
        if not link.local_digest:
            if entry and not link.upstream_digest and self.is_removed(entry, link.upstream_id):
                return agreement(link.upstream_id, entry)
            return link
        if link.local_text in self.texts:
            return link.with_changes(changed_on_purpose=False) if link.changed_on_purpose else link
        on_purpose = link.changed_on_purpose or link.local_text in self.local.removed
        if entry and self.is_removed(entry, link.upstream_id):
            return agreement(link.upstream_id, entry)
        if entry and self.is_from_a_backup(entry):
            if on_purpose and link.local_digest == link.upstream_digest:
                self.to_remove.append(link.version)
            return None
        is_only_undone = link.local_text in self.local.unwritten and not on_purpose
        if on_purpose or (entry and not is_only_undone):
            return link.with_changes(changed_on_purpose=True)
        if shared := self.upstream.get(link.version):
            self.absent.append(shared)
        return None

    def checked_against_file(self, link: SyncLink) -> SyncLink:
        """The link, emptied if upstream has lost its entry although nobody removed it. It is then published again."""
        if not link.upstream_digest or link.version in self.upstream or link.version in self.removals:
            return link
        if link.local_digest != link.upstream_digest:  # It was rejected here, and stays so if it comes back.
            return link.with_changes(upstream_digest="") if link.local_digest else link
        entry = self.by_id.get(link.local_id)
        if link.changed_on_purpose or (entry and entry.is_declared_private):
            self.to_remove.append(link.version)  # Another machine must not publish it again either.
        return link.with_changes(local_digest="", upstream_digest="", changed_on_purpose=False)

    def links_for_removals(self, links: Sequence[SyncLink]) -> Iterator[SyncLink]:
        """New links for entries that have none, and whose counterpart on the other side was removed.

        With such a link the merge passes the removal on. Without one it would take the entry for a new one.
        """
        local_ids, upstream_ids = {link.local_id for link in links}, {link.upstream_id for link in links}
        for entry in self.by_id.values():
            if entry.id not in local_ids and self.is_removed(entry, old_id := self.id_when_removed(entry)):
                yield agreement(free_id(old_id, entry.text, upstream_ids), entry)
        for version, shared in self.upstream.items():
            is_gone = version in self.local.removed_versions and text_digest(shared.text) not in self.texts
            if is_gone and shared.id not in upstream_ids:
                both = content_digest(shared)
                yield SyncLink(
                    upstream_id=shared.id,
                    local_id=shared.id,
                    local_digest=both,
                    upstream_digest=both,
                    changed_on_purpose=True,
                )


def correct_links(
    entries: Sequence[Entry], file: SharedPool, known: PoolState, local: LocalChanges, has_seen: Callable[[Entry], bool]
) -> CorrectedLinks:
    """Correct `known.links`. `has_seen` says whether the history ever had an entry's text."""
    work = _Correction(entries, file, known, local, has_seen)
    links = []
    for link in known.links:
        if still_true := work.checked_against_pool(link):
            links.append(work.checked_against_file(still_true))
    links += work.links_for_removals(links)
    return CorrectedLinks(remove_versions(file, work.to_remove), links, work.absent)


def after_merge(known: PoolState, entries: Sequence[Entry], merged: Merged) -> PoolState:
    """What to remember once a merge's file is upstream. `known` is the state that it started from."""
    removed = set(merged.pool.removed)
    by_local_id = {link.local_id: link for link in merged.links}
    # An entry may have had another id here than upstream, and an old backup would bring it back under that.
    aliases = (version_digest(link.local_id, link.upstream_digest) for link in known.links if link.version in removed)
    removed_here = [each for each in dict.fromkeys([*known.removed_here, *aliases]) if each not in removed]
    removed.update(removed_here)

    def is_unsent(entry: Entry) -> bool:
        if link := by_local_id.get(entry.id):
            return link.local_digest not in ("", content_digest(entry))
        return version_of(entry) in removed

    return known.with_changes(
        links=merged.links,
        removed=merged.pool.removed,
        removed_here=removed_here[-MOST_REMOVALS:],
        unsent=[version_of(entry) for entry in entries if is_unsent(entry)],
    )


def carried_over(
    entries: Sequence[Entry],
    file: SharedPool,
    links: Sequence[SyncLink],
    other_file: SharedPool,
    other_links: Sequence[SyncLink],
) -> tuple[list[SyncLink], list[str]]:
    """The rejections and removals that follow an entry into this file when it is archived or restored.

    The `other` file and links are those of the pool's other state. Returns the links for what was rejected there, and
    the versions that another machine has removed there meanwhile.
    """
    removed_there = set(other_file.removed)
    open_links = [
        link for link in other_links if link.local_digest != link.upstream_digest or link.version in removed_there
    ]
    if not open_links:
        return [], []
    here = {text_digest(entry.text): entry for entry in entries}
    there = {text_digest(shared.text): shared for shared in file.entries}
    linked = {text for link in links for text in (link.local_text, link.upstream_text)}
    still_published = {text_digest(each.text) for each in other_file.entries}
    carried, removed = [], []
    for link in open_links:
        # Even if this file has a link for the text: the user may have approved it, archived it and undone both.
        offered = link.upstream_text
        if offered != link.local_text and offered in there and offered not in here and offered not in still_published:
            rejected = there[offered]
            digest = content_digest(rejected)
            carried.append(SyncLink(upstream_id=rejected.id, local_id="", local_digest="", upstream_digest=digest))
        text = link.local_text
        entry = here.get(text)
        if not entry or text in there or text in still_published or text in linked:
            continue
        if link.local_digest == link.upstream_digest:
            removed.append(version_of(entry))
        else:
            carried.append(link.with_changes(local_id=entry.id, local_digest=content_digest(entry), upstream_digest=""))
    return carried, removed
