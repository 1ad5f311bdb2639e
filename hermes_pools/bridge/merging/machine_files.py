"""A machine's own file of global or user entries. Nobody else writes to it, so it needs no merge."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from ...pools.entries import Entry, free_id, text_digest
from ..files.pool_files import SharedEntry, shared_entry
from .local_changes import LocalChanges
from .merge import IsWithheld, Sending
from .removals import MOST_REMOVALS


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
    sending: Sending,
) -> OwnFile:
    """What the file should hold: what may be sent of the pool, and what is published and was never taken back."""
    by_text, by_id = {entry.text: entry for entry in published}, {entry.id: entry for entry in published}
    texts = {entry.text for entry in entries}
    result: dict[str, SharedEntry] = {}
    dealt_with = set(texts)
    for entry in entries:
        shared = by_text.get(entry.text)
        if shared is None and (earlier := by_id.get(entry.id)) and earlier.text not in texts:
            shared = earlier
            dealt_with.add(earlier.text)
        if sending is Sending.ALL and not withheld(entry):
            shared = shared.saying(entry) if shared else shared_entry(entry.id, entry)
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
