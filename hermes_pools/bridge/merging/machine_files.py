"""A machine's own file of global or user entries. Nobody else writes to it, so it needs no merge."""

from collections.abc import Sequence

from ...pools.entries import Entry, free_id
from ..files.pool_files import SharedEntry, SharedPool, shared_entry
from .merge import IsWithheld, Sending


def machine_entries(
    entries: Sequence[Entry], published: SharedPool | None, withheld: IsWithheld, sending: Sending
) -> list[SharedEntry]:
    """What the file should hold: the pool's entries, as far as they may be sent."""
    earlier = published.entries if published else []
    by_text, by_id = {entry.text: entry for entry in earlier}, {entry.id: entry for entry in earlier}
    result: dict[str, SharedEntry] = {}
    for entry in entries:
        if withheld(entry):
            continue
        shared = by_text.get(entry.text)
        if sending is Sending.ALL:
            shared = shared.saying(entry) if shared else shared_entry(entry.id, entry)
        if (shared := shared or by_id.get(entry.id)) and not withheld(shared):
            result[shared.text] = shared
    ids: set[str] = set()
    for text, shared in result.items():
        result[text] = shared.but(id=free_id(shared.id, text, ids))
        ids.add(result[text].id)
    return list(result.values())
