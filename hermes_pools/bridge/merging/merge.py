"""Merging a project's pool with its file upstream, entry by entry, with no clocks.

The upstream branch puts all machines' changes in one order. So each machine needs only to remember, for
each entry, what both sides held when they last agreed: whichever side differs from that has changed.
"""

from collections.abc import Callable, Container, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ...base.strings import digest
from ...pools.comparing import text_digest
from ...pools.entries import Content, Entry, free_id
from ..files.pool_files import SharedEntry, SharedPool, shared_entry
from ..state import SyncLink, agreement, content_digest, version_digest
from .flags import EDIT_AND_REMOVAL, TWO_EDITS
from .local_changes import LocalChanges
from .removals import MOST_REMOVALS


class SendMode(Enum):
    """Which of this machine's changes may go out in this run."""

    ALL = auto()
    REMOVALS = auto()
    NOTHING = auto()


IsWithheld = Callable[[Content], bool]


class IncomingEdit(NamedTuple):
    """A change upstream that this machine has yet to approve."""

    upstream_id: str
    before: Content | None
    after: Content | None


class Merged(NamedTuple):
    pool: SharedPool  # The file to publish.
    links: list[SyncLink]  # These hold once it is published.
    incoming: list[IncomingEdit]


class _Merge:
    """One merge under way. An `entry` is always a local one, and `shared` is one of the file's."""

    def __init__(
        self, entries: Sequence[Entry], pool: SharedPool, is_withheld: IsWithheld, send_mode: SendMode
    ) -> None:
        self.is_withheld = is_withheld
        self.send_mode = send_mode
        self.local = {entry.id: entry for entry in entries}
        self.private_texts = {entry.text for entry in entries if entry.is_declared_private}
        self.upstream = {entry.id: entry for entry in pool.entries}
        self.result = dict(self.upstream)  # The file's entries, as they will be.
        self.taken_ids = set(self.upstream)
        self.removed = dict.fromkeys(pool.removed)  # Versions, oldest first.
        self.links: list[SyncLink] = []
        self.incoming: list[IncomingEdit] = []
        self.linked_local_ids: set[str] = set()
        self.linked_upstream_ids: set[str] = set()
        self.published_texts = {entry.text for entry in pool.entries}

    def keep(self, link: SyncLink) -> None:
        self.links.append(link)
        self.linked_local_ids.add(link.local_id)
        self.linked_upstream_ids.add(link.upstream_id)

    def offer(self, upstream_id: str, entry: Entry | None, shared: SharedEntry | None) -> None:
        before, after = entry and entry.content, shared and shared.content
        self.incoming.append(IncomingEdit(upstream_id, before, after))

    def may_send(self, entry: Entry) -> bool:
        return self.send_mode is SendMode.ALL and entry.text not in self.private_texts and not self.is_withheld(entry)

    def is_withdrawn(self, entry: Entry, link: SyncLink | None) -> bool:
        """Whether the entry counts as removed here: it is private, or we published it and now deny it."""
        if entry.text in self.private_texts:
            return True
        if link is None or not link.published_here:
            return False
        shared = self.upstream.get(link.upstream_id)
        if shared is None or content_digest(shared) != link.upstream_digest:
            return False
        return self.is_withheld(entry) and self.is_withheld(shared)

    def publish(self, entry: Entry, upstream_id: str, conflict: str = "", rival: str = "") -> str:
        """Put the entry into the file, and return the id that it has there.

        A removed version never returns: a text that is put back gets a new id, so that a removal can hold for good.
        """
        wanted = upstream_id
        while version_digest(upstream_id, content_digest(entry)) in self.removed:
            upstream_id = free_id(digest(upstream_id, entry.text)[:12], entry.text, self.taken_ids)
        if upstream_id != wanted:
            self.result.pop(wanted, None)
        self.taken_ids.add(upstream_id)
        self.result[upstream_id] = shared_entry(upstream_id, entry).with_changes(conflict=conflict, rival=rival)
        self.published_texts.add(entry.text)
        self.keep(agreement(upstream_id, entry, published_here=True))
        return upstream_id

    def publish_new(self, entry: Entry, conflict: str = "", rival: str = "") -> str:
        return self.publish(entry, free_id(entry.id, entry.text, self.taken_ids), conflict, rival)

    def merge_details(self, entry: Entry, shared: SharedEntry, old: SyncLink | None) -> SyncLink:
        """Merge two entries that have one text and different details, and return their link."""
        here, there = content_digest(entry), content_digest(shared)
        changed_here = old is None or old.local_digest != here
        changed_there = old is None or old.upstream_digest != there
        link = agreement(shared.id, entry, published_here=bool(old and old.published_here))
        if changed_here and self.may_send(entry):
            if old and not changed_there and old.local_digest == old.upstream_digest:
                shared = shared.with_content(entry)
            else:  # Each side may have keys of its own. On a clash, upstream's value is offered here.
                shared, changed_there = shared.with_details_of(entry), True
            self.result[shared.id] = shared
        elif old and (changed_here or not changed_there):
            return old
        if changed_there and content_digest(shared) != here:
            self.offer(shared.id, entry, shared)
        return link

    def pair_equal_texts(self, links: Sequence[SyncLink]) -> None:
        """Link the entries that have the same text on both sides, however each side came by it."""
        by_upstream_id = {link.upstream_id: link for link in links}
        by_text = {entry.text: entry for entry in reversed(self.local.values())}
        for shared in self.upstream.values():
            entry = by_text.get(shared.text)
            old = by_upstream_id.get(shared.id)
            if entry is None or self.is_withdrawn(entry, old):
                continue
            if entry.details != shared.details:
                self.keep(self.merge_details(entry, shared, old).with_changes(local_id=entry.id))
                continue
            if old is None or old.local_digest != content_digest(entry):
                self.keep(agreement(shared.id, entry))
                continue
            is_confirmed = old.updated not in ("", entry.updated)
            if shared.conflict and is_confirmed:
                if self.send_mode is SendMode.NOTHING:  # The next sync still has to learn of the confirmation.
                    self.keep(old)
                    continue
                self.result[shared.id] = shared.with_changes(conflict="", rival="")
            self.keep(agreement(shared.id, entry, published_here=old.published_here))

    def follow(self, link: SyncLink) -> None:
        """Carry over whatever has changed, on either side, since the link was made."""
        local_now = self.local.get(link.local_id)
        upstream_now = self.upstream.get(link.upstream_id)
        if local_now and self.is_withdrawn(local_now, link):
            local_now = None
        changed_here = content_digest(local_now) != link.local_digest
        changed_there = content_digest(upstream_now) != link.upstream_digest
        # A side that another link has claimed counts as absent.
        entry = None if link.local_id in self.linked_local_ids else local_now
        shared = None if link.upstream_id in self.linked_upstream_ids else upstream_now
        if entry is None and shared is None:
            return
        is_as_linked_here = not changed_here and (entry or not link.local_digest)
        was_lost_upstream = not link.local_digest and not link.upstream_digest and upstream_now is None
        was_agreed = link.local_digest == link.upstream_digest
        if is_as_linked_here:
            if link.upstream_id in self.linked_upstream_ids:  # The upstream entry is now paired with another local one.
                link = link.with_changes(upstream_id=free_id(link.upstream_id, link.local_digest, self.taken_ids))
            self.keep(link)
            if changed_there:
                self.offer(link.upstream_id, entry, shared)
        elif (entry and not self.may_send(entry)) or self.send_mode is SendMode.NOTHING:
            self.keep(link)
        elif entry and was_lost_upstream:
            self.publish(entry, link.upstream_id)
        elif shared and was_agreed and not changed_there:  # Only this machine has changed it.
            self.removed[link.version] = None
            self.linked_upstream_ids.add(link.upstream_id)
            if entry:
                self.publish(entry, link.upstream_id)
            else:
                del self.result[link.upstream_id]
        else:
            # An edit that was rejected here is as much a rival of this machine's own as one that is new.
            is_contested = changed_there or bool(entry and shared)
            self.keep_both(link, entry, shared, flag=changed_here and is_contested)

    def keep_both(self, link: SyncLink, entry: Entry | None, shared: SharedEntry | None, *, flag: bool) -> None:
        """Keep each side's text as an entry of its own. With `flag`, mark them as a conflict."""
        conflict = rival = new_id = ""
        if flag:
            conflict = TWO_EDITS if entry and shared else EDIT_AND_REMOVAL
        if flag and shared:
            rival = shared.id
        if entry:
            new_id = self.publish_new(entry, conflict, rival)
        if shared and flag:
            self.result[shared.id] = shared.with_changes(conflict=conflict, rival=new_id)
        if shared and content_digest(shared) == link.upstream_digest:  # It was rejected here, and stays so.
            self.keep(link.with_changes(local_id="", local_digest=""))

    def run(self, links: Sequence[SyncLink]) -> None:
        self.taken_ids.update(link.upstream_id for link in links)
        self.pair_equal_texts(links)
        for link in links:
            self.follow(link)
        for entry in self.local.values():
            if (
                entry.id not in self.linked_local_ids
                and entry.text not in self.published_texts
                and self.may_send(entry)
            ):
                self.publish_new(entry)
        texts = {entry.text for entry in self.local.values()}
        for shared in self.result.values():
            if shared.id not in self.linked_upstream_ids and shared.text not in texts:
                self.offer(shared.id, None, shared)


def merge(
    entries: Sequence[Entry],
    pool: SharedPool,
    links: Sequence[SyncLink],
    is_withheld: IsWithheld,
    send_mode: SendMode = SendMode.ALL,
) -> Merged:
    """Merge a pool's entries with its file, given the links of the last sync."""
    work = _Merge(entries, pool, is_withheld, send_mode)
    work.run(links)
    merged = pool.with_changes(entries=list(work.result.values()), removed=list(work.removed)[-MOST_REMOVALS:])
    return Merged(merged, work.links, work.incoming)


class OwnFile(NamedTuple):
    entries: list[SharedEntry]
    absent: list[SharedEntry]  # Published, and gone from the pool with no record of a removal.


def removed_texts(entries: Sequence[Entry], earlier: Sequence[str], local: LocalChanges) -> list[str]:
    """The digests of the texts that were removed, and that nobody has written again."""
    present = {text_digest(entry.text) for entry in entries}
    removed = dict.fromkeys([*earlier, *sorted(local.removed)])
    written_again = present & local.written
    return [text for text in removed if text not in written_again][-MOST_REMOVALS:]


def own_file(
    entries: Sequence[Entry],
    published: Sequence[SharedEntry],
    removed: Container[str],
    is_withheld: IsWithheld,
    send_mode: SendMode,
) -> OwnFile:
    """What a machine's global or user file should hold. It has one writer, and so needs no links.

    That is what may be sent of the pool, and what is published and was never taken back.
    """
    by_text = {shared.text: shared for shared in published}
    by_id = {shared.id: shared for shared in published}
    texts = {entry.text for entry in entries}
    result: dict[str, SharedEntry] = {}
    dealt_with = set(texts)
    for entry in entries:
        shared = by_text.get(entry.text)
        earlier = by_id.get(entry.id)
        if shared is None and earlier and earlier.text not in texts:  # The entry has been reworded.
            shared = earlier
            dealt_with.add(earlier.text)
        if send_mode is SendMode.ALL and not is_withheld(entry):
            shared = shared.with_content(entry) if shared else shared_entry(entry.id, entry)
        # While an entry's new text cannot go out, its published one stays.
        if shared and not entry.is_declared_private and not is_withheld(shared):
            result[shared.text] = shared
    absent = []
    for shared in published:
        if shared.text not in dealt_with and text_digest(shared.text) not in removed and not is_withheld(shared):
            absent.append(shared)
    return OwnFile(_with_unique_ids([*result.values(), *absent]), absent)


def _with_unique_ids(entries: Sequence[SharedEntry]) -> list[SharedEntry]:
    ids: set[str] = set()
    unique = []
    for shared in entries:
        new_id = free_id(shared.id, shared.text, ids)
        ids.add(new_id)
        unique.append(shared.with_changes(id=new_id))
    return unique
