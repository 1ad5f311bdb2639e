"""What `confirm` adds to renewing an entry's date: it clears the note "may be out of date"."""

from collections.abc import Sequence
from contextlib import suppress

from ...base.errors import Refused, Unreadable
from ...pools.names import BUILT_IN
from ...pools.operations import find_among
from ...pools.profile import Profile
from ...pools.store import Pool, read_archive
from ...projects.staleness.watch import confirm_missing


def note_confirmed(profile: Profile, pool: Pool, old_texts: Sequence[str]) -> None:
    """The entries are looked up again, since confirming one in the second in which it was written changes nothing."""
    if not old_texts or pool.name in BUILT_IN:
        return
    pools, texts = {pool.name: pool.entries}, set()
    with suppress(Unreadable):
        archive = read_archive(profile, pool.name)
        pools[archive.name] = archive.entries
    for old_text in old_texts:
        with suppress(Refused):  # Someone has changed it since.
            name, index = find_among(pools, old_text)
            texts.add(pools[name][index].text)
    confirm_missing(profile, pool.name, [each for entries in pools.values() for each in entries if each.text in texts])
