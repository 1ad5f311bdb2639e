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
    pool: SharedPool
    links: list[SyncLink]
    incoming: list[IncomingEdit]


class _Merge:
    def __init__(self, entries: Sequence[Entry], pool: SharedPool, withheld: IsWithheld, send_mode: SendMode) -> None:
        self.withheld, self.send_mode = withheld, send_mode
        self.local = {entry.id: entry for entry in entries}
        self.private = {entry.text for entry in entries if entry.is_declared_private}
        self.upstream = {entry.id: entry for entry in pool.entries}
        self.result = dict(self.upstream)
        self.taken = set(self.upstream)
        self.removed = dict.fromkeys(pool.removed)
        self.links: list[SyncLink] = []
        self.incoming: list[IncomingEdit] = []
        self.done_local: set[str] = set()
        self.done_upstream: set[str] = set()
        self.published = {entry.text for entry in pool.entries}

    def keep(self, link: SyncLink) -> None:
        self.links.append(link)
        self.done_local.add(link.local_id)
        self.done_upstream.add(link.upstream_id)

    def offer(self, upstream_id: str, entry: Entry | None, shared: SharedEntry | None) -> None:
        before, after = entry and entry.content, shared and shared.content
        self.incoming.append(IncomingEdit(upstream_id, before, after))

    def may_send(self, entry: Entry) -> bool:
        return self.send_mode is SendMode.ALL and entry.text not in self.private and not self.withheld(entry)

    def is_withdrawn(self, entry: Entry, link: SyncLink | None) -> bool:
        """Whether the entry counts as removed here: it is private, or we published it and now deny it."""
        if entry.text in self.private:
            return True
        shared = self.upstream.get(link.upstream_id) if link and link.published_here else None
        if link is None or shared is None or content_digest(shared) != link.upstream_digest:
            return False
        return self.withheld(entry) and self.withheld(shared)

    def publish(self, entry: Entry, upstream_id: str, conflict: str = "", rival: str = "") -> str:
        """Put the entry into the file, and return the id that it has there.

        A removed version never returns: a text that is put back gets a new id, so that a removal can hold for good.
        """
        wanted = upstream_id
        while version_digest(upstream_id, content_digest(entry)) in self.removed:
            upstream_id = free_id(digest(upstream_id, entry.text)[:12], entry.text, self.taken)
        if upstream_id != wanted:
            self.result.pop(wanted, None)
        self.taken.add(upstream_id)
        self.result[upstream_id] = shared_entry(upstream_id, entry).but(conflict=conflict, rival=rival)
        self.published.add(entry.text)
        self.keep(agreement(upstream_id, entry, published_here=True))
        return upstream_id

    def publish_new(self, entry: Entry, conflict: str = "", rival: str = "") -> str:
        return self.publish(entry, free_id(entry.id, entry.text, self.taken), conflict, rival)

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
            entry, old = by_text.get(shared.text), by_upstream_id.get(shared.id)
            if entry is None or self.is_withdrawn(entry, old):
                continue
            if entry.details != shared.details:
                self.keep(self.merge_details(entry, shared, old).but(local_id=entry.id))
                continue
            unchanged = old if old and old.local_digest == content_digest(entry) else None
            if shared.conflict and unchanged and unchanged.updated not in ("", entry.updated):
                if self.send_mode is SendMode.NOTHING:  # The next sync still has to learn of the confirmation.
                    self.keep(unchanged)
                    continue
                self.result[shared.id] = shared.but(conflict="", rival="")  # The user has confirmed it.
            self.keep(agreement(shared.id, entry, published_here=bool(unchanged and unchanged.published_here)))

    def follow(self, link: SyncLink) -> None:
        """Carry over whatever has changed, on either side, since the link was made."""
        local_now, upstream_now = self.local.get(link.local_id), self.upstream.get(link.upstream_id)
        if local_now and self.is_withdrawn(local_now, link):
            local_now = None
        changed_here = content_digest(local_now) != link.local_digest
        changed_there = content_digest(upstream_now) != link.upstream_digest
        entry = None if link.local_id in self.done_local else local_now
        shared = None if link.upstream_id in self.done_upstream else upstream_now
        if entry is None and shared is None:
            return
        if not changed_here and (entry or not link.local_digest):
            if link.upstream_id in self.done_upstream:  # The upstream entry is now paired with another local one.
                link = link.but(upstream_id=free_id(link.upstream_id, link.local_digest, self.taken))
            self.keep(link)
            if changed_there:
                self.offer(link.upstream_id, entry, shared)
        elif (entry and not self.may_send(entry)) or self.send_mode is SendMode.NOTHING:
            self.keep(link)
        elif entry and not link.local_digest and not link.upstream_digest and upstream_now is None:
            self.publish(entry, link.upstream_id)
        elif shared and not changed_there and link.local_digest == link.upstream_digest:
            self.removed[link.version] = None
            self.done_upstream.add(link.upstream_id)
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
        conflict = (TWO_EDITS if entry and shared else EDIT_AND_REMOVAL) if flag else ""
        rival = shared.id if shared and flag else ""
        new_id = self.publish_new(entry, conflict, rival) if entry else ""
        if shared and flag:
            self.result[shared.id] = shared.but(conflict=conflict, rival=new_id)
        if shared and content_digest(shared) == link.upstream_digest:  # It was rejected here, and stays so.
            self.keep(link.but(local_id="", local_digest=""))

    def run(self, links: Sequence[SyncLink]) -> None:
        self.taken.update(link.upstream_id for link in links)
        self.pair_equal_texts(links)
        for link in links:
            self.follow(link)
        for entry in self.local.values():
            if entry.id not in self.done_local and entry.text not in self.published and self.may_send(entry):
                self.publish_new(entry)
        texts = {entry.text for entry in self.local.values()}
        for shared in self.result.values():
            if shared.id not in self.done_upstream and shared.text not in texts:
                self.offer(shared.id, None, shared)


def merge(
    entries: Sequence[Entry],
    pool: SharedPool,
    links: Sequence[SyncLink],
    withheld: IsWithheld,
    send_mode: SendMode = SendMode.ALL,
) -> Merged:
    """The file to publish, the links that hold once it is published, and the changes to offer here."""
    work = _Merge(entries, pool, withheld, send_mode)
    work.run(links)
    merged = pool.but(entries=list(work.result.values()), removed=list(work.removed)[-MOST_REMOVALS:])
    return Merged(merged, work.links, work.incoming)


class OwnFile(NamedTuple):
    entries: list[SharedEntry]
    absent: list[SharedEntry]  # Published, and gone from the pool with no record of a removal.


def removed_texts(entries: Sequence[Entry], earlier: Sequence[str], local: LocalChanges) -> list[str]:
    """The digests of the texts that were removed, and that nobody has written again."""
    present = {text_digest(entry.text) for entry in entries}
    removed = dict.fromkeys([*earlier, *sorted(local.removed)])
    return [text for text in removed if not (text in present and text in local.written)][-MOST_REMOVALS:]


def own_file(
    entries: Sequence[Entry],
    published: Sequence[SharedEntry],
    removed: Container[str],
    withheld: IsWithheld,
    send_mode: SendMode,
) -> OwnFile:
    """What a machine's global or user file should hold. It has one writer, and so needs no links.

    That is what may be sent of the pool, and what is published and was never taken back.
    """
    by_text, by_id = {entry.text: entry for entry in published}, {entry.id: entry for entry in published}
    texts = {entry.text for entry in entries}
    result: dict[str, SharedEntry] = {}
    dealt_with = set(texts)
    for entry in entries:
        shared = by_text.get(entry.text)
        if shared is None and (earlier := by_id.get(entry.id)) and earlier.text not in texts:
            shared = earlier
            dealt_with.add(earlier.text)
        if send_mode is SendMode.ALL and not withheld(entry):
            shared = shared.with_content(entry) if shared else shared_entry(entry.id, entry)
        # While an entry's new text cannot go out, its published one stays.
        if shared and not entry.is_declared_private and not withheld(shared):
            result[shared.text] = shared
    absent = [
        each
        for each in published
        if each.text not in dealt_with and text_digest(each.text) not in removed and not withheld(each)
    ]
    ids: set[str] = set()
    unique = []
    for shared in (*result.values(), *absent):
        unique.append(shared.but(id=free_id(shared.id, shared.text, ids)))
        ids.add(unique[-1].id)
    return OwnFile(unique, absent)
