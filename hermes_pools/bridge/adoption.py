"""Offering another machine's global and user entries for approval here. A sync never does that by itself."""

from typing import NamedTuple

from ..base.errors import Refused
from ..base.text import digest
from ..pools import pending
from ..pools.entries import new_entry
from ..pools.names import BUILT_IN
from ..pools.operations import check_texts
from ..pools.pending import PendingEdit, PendingWrite
from ..pools.profile import Profile
from ..pools.store import locked
from .files.authors import authors_of
from .files.pool_files import machine_file, read_pools
from .files.snapshots import Committed


class Adoption(NamedTuple):
    waiting: list[PendingWrite]
    known: int  # How many of the entries this machine has already.
    refused: dict[str, Refused]  # By the text.


def offer_entries_of(profile: Profile, upstream: Committed, machine: str) -> Adoption:
    files, waiting, known, refused = read_pools(upstream), [], 0, {}
    for name in BUILT_IN:
        path = machine_file(name, machine)
        entries = files[path].entries if path in files else []
        authors = authors_of(upstream, path, [entry.in_full for entry in entries]) if entries else {}
        with locked(profile, name) as pools:
            here = {entry.text for entry in pools[name].entries}
            for entry in entries:
                if entry.text in here:
                    known += 1
                    continue
                try:
                    check_texts(profile, pools[name], [entry.text])
                except Refused as error:
                    refused[entry.text] = error
                    continue
                write = PendingWrite(
                    id=digest("adopt", name, entry.text)[:8],  # The same each time, so that it waits only once.
                    pool=name,
                    source="bridge",
                    edits=[PendingEdit(after=new_entry(entry))],
                    note=f"{upstream.where}; machine {machine}",
                    author=authors.get(entry.in_full, ""),
                )
                pending.queue(profile, name).put(write.id, write)
                waiting.append(write)
    return Adoption(waiting, known, refused)
