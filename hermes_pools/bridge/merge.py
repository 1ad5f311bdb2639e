"""Merging a project's pool with its file upstream, entry by entry, with no clocks.

The upstream branch puts all machines' changes in one order. So each machine needs only to remember, for
each entry, what both sides held when they last agreed: whichever side differs from that has changed.
"""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ..pools.documents import Model
from ..pools.entries import Entry, Fact, free_id
from ..pools.text import digest
from .shared import SharedEntry, SharedPool

MOST_REMOVALS = 10_000
TWO_EDITS = "edited differently on two machines"
EDIT_AND_REMOVAL = "edited on one machine and removed on another"


class Link(Model):
    """`here` and `there` are digests of the text, empty for "absent". They differ after a rejection."""

    shared: str
    local: str
    here: str
    there: str
    mine: bool = False
    updated: str = ""  # The local entry's date; `confirm` changes it, and so settles a conflict.
    again: bool = False  # This very version had been published and removed before.


class Sending(Enum):
    ALL = auto()
    REMOVALS = auto()
    NOTHING = auto()


class Offer(NamedTuple):
    """An incoming change."""

    shared: str
    before: str | None
    after: str | None
    conflict: str = ""


class Merged(NamedTuple):
    pool: SharedPool
    links: list[Link]
    offers: list[Offer]


def text_mark(text: str | None) -> str:
    return digest(text)[:16] if text else ""


def mark(entry: Fact | None) -> str:
    return text_mark(entry.text if entry else None)


def version(shared_id: str, text: str) -> str:
    return digest(shared_id, text)[:16]


def first_links(entries: Sequence[Entry], pool: SharedPool) -> list[Link]:
    """For a machine with no memory of earlier syncs, whose pool may be an old copy of another's."""
    known = {*pool.removed, *(version(entry.id, mark(entry)) for entry in pool.entries)}
    return [
        Link(shared=entry.id, local=entry.id, here=mark(entry), there=mark(entry))
        for entry in entries
        if version(entry.id, mark(entry)) in known
    ]


def adopt(links: list[Link], proposed: Sequence[Link], pool: SharedPool) -> tuple[list[Link], list[Link]]:
    """Take up versions that reached upstream unseen: after a kill, or through the user's own commit.

    Returns the links, and the versions that are still only proposed.
    """
    present, removed = {version(entry.id, mark(entry)) for entry in pool.entries}, set(pool.removed)
    waiting = []
    for link in proposed:
        published = version(link.shared, link.there)
        if published in present or (published in removed and not link.again):
            links = [*(each for each in links if each.shared != link.shared and each.local != link.local), link]
        else:
            waiting.append(link)
    return links, waiting


class _Merge:
    def __init__(
        self, entries: Sequence[Entry], pool: SharedPool, held: Callable[[str], bool], sending: Sending
    ) -> None:
        self.held, self.sending = held, sending
        self.local = {entry.id: entry for entry in entries}
        self.private = {entry.text for entry in entries if entry.private}
        self.upstream = {entry.id: entry for entry in pool.entries}
        self.result = dict(self.upstream)
        self.removed = dict.fromkeys(pool.removed)
        self.links: list[Link] = []
        self.offers: list[Offer] = []
        self.done_local: set[str] = set()
        self.done_shared: set[str] = set()
        self.published = {entry.text for entry in pool.entries}

    def keep(self, link: Link) -> None:
        self.links.append(link)
        self.done_local.add(link.local)
        self.done_shared.add(link.shared)

    def may_send(self, entry: Entry) -> bool:
        return self.sending is Sending.ALL and entry.text not in self.private and not self.held(entry.text)

    def withdrawn(self, entry: Entry, link: Link | None) -> bool:
        """A deny list takes back what this machine published, but not what it was given."""
        if entry.text in self.private:
            return True
        shared = self.upstream.get(link.shared) if link and link.mine else None
        return bool(link and shared and mark(shared) == link.there and self.held(entry.text) and self.held(shared.text))

    def publish(self, entry: Entry, shared_id: str, **flags: str) -> None:
        shared = SharedEntry(id=shared_id, text=entry.text, **flags)
        self.result[shared_id] = self.result[shared_id].but(**dict(shared)) if shared_id in self.result else shared
        self.published.add(entry.text)
        text, key = mark(entry), version(shared_id, mark(entry))
        link = Link(shared=shared_id, local=entry.id, here=text, there=text, mine=True, updated=entry.updated)
        self.keep(link.but(again=key in self.removed))
        self.removed.pop(key, None)

    def publish_new(self, entry: Entry, taken: set[str], **flags: str) -> str:
        shared_id = free_id(entry.id, entry.text, taken) if entry.id in taken else entry.id
        taken.add(shared_id)
        self.publish(entry, shared_id, **flags)
        return shared_id

    def pair_equal_texts(self, links: Sequence[Link]) -> None:
        """The same text on both sides is one entry in agreement, however each side came by it."""
        by_shared = {link.shared: link for link in links}
        by_text = {entry.text: entry for entry in reversed(self.local.values())}
        for shared in self.upstream.values():
            entry, old = by_text.get(shared.text), by_shared.get(shared.id)
            if entry and not self.withdrawn(entry, old):
                text = mark(entry)
                same = old is not None and old.here == text
                if shared.conflict and old and same and old.updated not in ("", entry.updated):
                    self.result[shared.id] = shared.but(conflict="", rival="")
                mine = bool(old and same and old.mine)
                self.keep(
                    Link(shared=shared.id, local=entry.id, here=text, there=text, mine=mine, updated=entry.updated)
                )

    def follow(self, link: Link, taken: set[str]) -> None:
        was_local, was_shared = self.local.get(link.local), self.upstream.get(link.shared)
        if was_local and self.withdrawn(was_local, link):
            was_local = None
        changed_here, changed_there = mark(was_local) != link.here, mark(was_shared) != link.there
        entry = None if link.local in self.done_local else was_local
        shared = None if link.shared in self.done_shared else was_shared
        if entry is None and shared is None:
            return
        if not changed_here and (entry or not link.here):
            if link.shared in self.done_shared:  # Its text there is now that of another entry here.
                link = link.but(shared=free_id(link.shared, link.here, taken))
            self.keep(link)
            if changed_there:
                self.removed[version(link.shared, link.there)] = None  # A hand edit leaves no such note.
                before, after = entry.text if entry else None, shared.text if shared else None
                self.offers.append(Offer(link.shared, before, after, shared.conflict if shared else ""))
        elif (entry and not self.may_send(entry)) or self.sending is Sending.NOTHING:
            self.keep(link)
        elif shared and not changed_there and link.here == link.there:
            self.removed[version(link.shared, link.there)] = None
            self.done_shared.add(link.shared)
            if entry:
                self.publish(entry, link.shared)
            else:
                del self.result[link.shared]
        else:
            self.keep_both(link, entry, shared, taken, flag=changed_here and changed_there)

    def keep_both(
        self, link: Link, entry: Entry | None, shared: SharedEntry | None, taken: set[str], *, flag: bool
    ) -> None:
        conflict = (TWO_EDITS if entry and shared else EDIT_AND_REMOVAL) if flag else ""
        rival = shared.id if shared and flag else ""
        new_id = self.publish_new(entry, taken, conflict=conflict, rival=rival) if entry else ""
        if shared and flag:
            self.result[shared.id] = shared.but(conflict=conflict, rival=new_id)
        if shared and mark(shared) == link.there:  # It was rejected here, and stays so.
            self.keep(link.but(local="", here=""))

    def run(self, links: Sequence[Link]) -> None:
        taken = {*self.upstream, *(link.shared for link in links)}
        self.pair_equal_texts(links)
        for link in links:
            self.follow(link, taken)
        for entry in self.local.values():
            if entry.id not in self.done_local and entry.text not in self.published and self.may_send(entry):
                self.publish_new(entry, taken)
        texts = {entry.text for entry in self.local.values()}
        for shared in list(self.result.values()):
            if shared.rival and shared.rival not in self.result:
                shared = self.result[shared.id] = shared.but(conflict="", rival="")
            if shared.id not in self.done_shared and shared.text not in texts:
                self.offers.append(Offer(shared.id, None, shared.text, shared.conflict))


def merge(
    entries: Sequence[Entry],
    pool: SharedPool,
    links: Sequence[Link],
    held: Callable[[str], bool],
    sending: Sending = Sending.ALL,
) -> Merged:
    """The file to publish, the links that hold once it is published, and the changes to offer here."""
    work = _Merge(entries, pool, held, sending)
    work.run(links)
    merged = pool.but(entries=list(work.result.values()), removed=list(work.removed)[-MOST_REMOVALS:])
    return Merged(merged, work.links, work.offers)


def machine_entries(
    entries: Sequence[Entry], published: SharedPool | None, held: Callable[[str], bool], sending: Sending
) -> list[SharedEntry]:
    """A machine's own global entries need no merging: its file is the truth, as far as it may be sent."""
    earlier = published.entries if published else []
    by_text, by_id = {entry.text: entry for entry in earlier}, {entry.id: entry for entry in earlier}
    result = {}
    for entry in entries:
        if held(entry.text):
            continue
        fresh = SharedEntry(id=entry.id, text=entry.text) if sending is Sending.ALL else by_id.get(entry.id)
        if (shared := by_text.get(entry.text) or fresh) and not held(shared.text):
            result[shared.text] = shared
    ids: set[str] = set()
    for text, shared in result.items():
        if shared.id in ids:
            result[text] = shared.but(id=free_id(shared.id, text, ids))
        ids.add(result[text].id)
    return list(result.values())
