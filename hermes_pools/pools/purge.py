"""Erasing a text for good, as for a secret saved by mistake."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..base.errors import Unreadable
from ..base.files import MAX_ARCHIVE_BYTES, file_names, read_text, remove, remove_temporary_files
from ..base.paths import short_path
from ..base.strings import excerpt
from . import history, pending
from .entries import Content, Entry, clean, text_digest
from .history import Change
from .names import BUILT_IN
from .operations import NoMatch, pick
from .pending import PendingWrite
from .profile import Profile
from .search.archives import discard_indexes
from .store import observe, stored_parts
from .transaction import transaction
from .wording import sentences_of


def _is_unique(entry_id: str) -> bool:
    """A hand-typed id such as "1" may be any pool's."""
    return len(entry_id) >= 8


def _merged_into(entry: Entry, change: Change) -> list[str]:
    """The ids that a move has merged into the entry. Its text may have had one in a pool and one in the archive."""
    arrived = {edit.after.text for edit in change.edits if edit.after and not edit.before and edit.after.id == entry.id}
    return [edit.before.id for edit in change.edits if edit.before and not edit.after and edit.before.text in arrived]


def _versions(changes: Sequence[Change], past: Sequence[Entry], entry: Entry) -> list[Entry]:
    """The entry with its earlier versions in any pool. `past` is what its own pool has had."""
    ids = set(filter(_is_unique, [entry.id, *(each for change in changes for each in _merged_into(entry, change))]))
    anywhere = (each for change in changes for edit in change.edits for each in edit.entries if each.id in ids)
    return [entry, *anywhere, *(each for each in past if each.id == entry.id or each.text == entry.text)]


def _says(entry: Entry, text: str) -> bool:
    return text in entry.text or text in entry.topic_and_cues


def _best_matches(past: Sequence[Entry], text: str) -> list[Entry]:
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


def erase(profile: Profile, name: str, old_text: str, source: str) -> set[str]:
    """Erase an entry with its earlier versions or, if none matches, the pool's past texts that do."""
    # Our records of the built-in pools may still hold a text that an editor has taken out of their files.
    for built_in in BUILT_IN:
        with suppress(Unreadable):
            observe(profile, built_in)
    with transaction(profile, name) as pools:
        revision, entry = pools[name], None
        if revision.before.has_archive:  # A broken one may have the text, and so stops the purge.
            revision.read_archive()
        try:
            entry = pick(revision, old_text)
        except NoMatch:
            if not clean(old_text):
                raise
        text = entry.text if entry else clean(old_text)
        changes = list(history.changes(profile))
        edits = (edit for change in changes for edit in change.edits if edit.pool == name)
        past = [each for edit in edits for each in edit.entries]
        waiting = pending.waiting(profile, name)
        past += [edit.after for write in waiting for edit in write.edits if edit.after]
        versions = _versions(changes, past, entry) if entry else _best_matches(past, text)
        texts = {each.text for each in versions}
        if texts:
            digests = {each for text in texts for each in (text_digest(text), *sentences_of(text))}
            change = Change(source=source, action="purge", purged=name, purged_texts=sorted(digests))
            if entry:
                revision.change((entry, None))
            pools.commit(change)
        _erase_past(profile, texts, {each.id for each in versions if entry and _is_unique(each.id)})
        for write in waiting:
            if any(each.text in texts for each in _contents(write)):
                pending.queue(profile, name).delete(write.id)
        pending.forget_decisions(profile)
        discard_indexes(profile)
        files = profile.files
        for record in file_names(files.deliveries, ".json"):
            remove(files.deliveries / record)
        for folder in {revision.before.path.parent, files.archives, files.ledger, files.memories, files.deliveries}:
            remove_temporary_files(folder)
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
            yield f"the waiting write {write.id}"
    files = profile.files
    for file in [*files.memories.glob("*.bak.*"), *files.replaced.glob("*"), *files.drafts.glob("*")]:
        with suppress(Unreadable):
            if text in (read_text(file, MAX_ARCHIVE_BYTES) or ""):
                yield short_path(file)
