"""Erasing a text for good, as for a secret saved by mistake."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from ..base.errors import Unreadable
from ..base.files import MAX_ARCHIVE_BYTES, file_names, read_text, remove, remove_temporary_files
from ..base.paths import short_path
from ..base.strings import excerpt
from . import history, pending
from .comparing import fact_digest, text_digest
from .entries import Content, Entry, clean
from .history import Change
from .names import BUILT_IN
from .operations import NoMatch, pick
from .pending import PendingWrite
from .profile import Profile
from .reopening import forget_decisions
from .revision import Revision
from .search.archives import discard_indexes
from .store import Pool, observe, stored_parts
from .transaction import transaction
from .wording import sentences_of


def _is_unique(entry_id: str) -> bool:
    """Whether only one entry of all pools can have this id, unlike a hand-typed one such as "1"."""
    return len(entry_id) >= 8


def _ids_merged_into(entry: Entry, change: Change) -> list[str]:
    """The ids that a move has merged into the entry. Its text may have had one in a pool and one in the archive."""
    arrived = {edit.after.text for edit in change.edits if edit.after and not edit.before and edit.after.id == entry.id}
    return [edit.before.id for edit in change.edits if edit.before and not edit.after and edit.before.text in arrived]


def _past_entries(changes: Iterable[Change], pool: str | None = None) -> Iterator[Entry]:
    """Every version of an entry that these changes have, in one pool or in all."""
    for change in changes:
        for edit in change.edits:
            if pool in (None, edit.pool):
                yield from edit.entries


def _versions(changes: Sequence[Change], past: Sequence[Entry], entry: Entry) -> list[Entry]:
    """The entry with its earlier versions in any pool. `past` is what its own pool has had."""
    ids = {entry.id}
    for change in changes:
        ids.update(_ids_merged_into(entry, change))
    in_any_pool = [each for each in _past_entries(changes) if each.id in ids and _is_unique(each.id)]
    in_its_pool = [each for each in past if each.id == entry.id or each.text == entry.text]
    return [entry, *in_any_pool, *in_its_pool]


def _says(entry: Entry, text: str) -> bool:
    return text in entry.text or text in entry.keys_as_text


def _best_matches(past: Sequence[Entry], text: str) -> list[Entry]:
    """The entries that have the text as whole words or, if none does, those that have it at all."""
    word = re.compile(rf"(?<!\w){re.escape(text)}(?!\w)")
    having = [each for each in past if _says(each, text)]
    return [each for each in having if word.search(each.text)] or having


def _erase_past(profile: Profile, texts: set[str], ids: set[str]) -> None:
    """Drop these texts and entries from the history of every pool, since they may have moved."""
    doomed: dict[str, set[int]] = {}
    for change in history.changes(profile):
        for at, edit in enumerate(change.edits):
            if any(each.text in texts or each.id in ids for each in edit.entries):
                doomed.setdefault(change.id, set()).add(at)
    history.drop_edits(profile, doomed)


def _contents(write: PendingWrite) -> list[Content]:
    """All that the write would remove or add."""
    return [side for edit in write.edits for side in (edit.before, edit.after) if side]


def _erase_copies(profile: Profile, pool: Pool, texts: set[str]) -> None:
    """Delete whatever else of ours may hold the texts: waiting writes, indexes, records and temporary files."""
    for write in pending.waiting(profile, pool.name):
        if any(each.text in texts for each in _contents(write)):
            pending.queue(profile, pool.name).delete(write.id)
    forget_decisions(profile)
    discard_indexes(profile)
    files = profile.files
    for folder, ending in ((files.deliveries, ".json"), (files.hooks, ".stops")):
        for record in file_names(folder, ending):
            remove(folder / record)
    for folder in {pool.path.parent, files.archives, files.ledger, files.memories, files.deliveries}:
        remove_temporary_files(folder)


def _entry_to_erase(revision: Revision, old_text: str) -> Entry | None:
    """None if the pool has no such entry, and only its history may have the text."""
    if revision.before.has_archive:  # A broken one may have the text, and so stops the purge.
        revision.read_archive()
    try:
        return pick(revision, old_text)
    except NoMatch:
        if not clean(old_text):
            raise
        return None


def erase(profile: Profile, name: str, old_text: str, source: str) -> set[str]:
    """Erase an entry with its earlier versions or, if none matches, the pool's past texts that do. Returns all."""
    # Our records of the built-in pools may still hold a text that an editor has taken out of their files.
    for built_in in BUILT_IN:
        with suppress(Unreadable):
            observe(profile, built_in)
    text = clean(old_text)
    with transaction(profile, name) as pools:
        changes = list(history.changes(profile))
        past = list(_past_entries(changes, name))
        for write in pending.waiting(profile, name):
            past += [edit.after for edit in write.edits if edit.after]
        ids = set()
        if entry := _entry_to_erase(pools[name], old_text):
            versions = _versions(changes, past, entry)
            ids = {each.id for each in versions if _is_unique(each.id)}
            pools[name].change((entry, None))
        else:
            versions = _best_matches(past, text)
        texts = {each.text for each in versions}
        if texts:
            digests = {*map(text_digest, texts), *map(fact_digest, texts)}.union(*map(sentences_of, texts))
            pools.commit(Change(source=source, action="purge", purged=name, purged_texts=sorted(digests)))
        _erase_past(profile, texts, ids)
        _erase_copies(profile, pools[name].before, texts)
    if not texts:
        places = "".join(f" It is in {place}." for place in places_with(profile, text))
        raise NoMatch(f'Neither "{name}" nor its history has "{excerpt(text)}".{places or " Copy a part of the text."}')
    return texts


def places_with(profile: Profile, text: str) -> Iterator[str]:
    """Name each pool, history, pending write, backup and draft that has the text."""
    for part in stored_parts(profile):
        if any(_says(entry, text) for entry in part.entries):
            yield f'the {"archive of" if part.archived else "pool"} "{part.pool}"'
    edits = (edit for change in history.changes(profile) for edit in change.edits)
    for name in dict.fromkeys(edit.pool for edit in edits if any(_says(each, text) for each in edit.entries)):
        yield f'the history of "{name}"'
    for write in pending.waiting(profile):
        if any(text in each.in_full for each in _contents(write)):
            yield f"the waiting change {write.id}"
    files = profile.files
    for file in [*files.memories.glob("*.bak.*"), *files.replaced.glob("*"), *files.drafts.glob("*")]:
        with suppress(Unreadable):
            if text in (read_text(file, MAX_ARCHIVE_BYTES) or ""):
                yield short_path(file)
