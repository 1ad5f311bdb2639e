"""A draft from start to end: writing it out, and applying it to the pool as that is by then."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ..base.errors import PoolsError, Refused
from ..base.files import MAX_ARCHIVE_BYTES, read_bytes, read_text, remove, unreadable, write_bytes
from ..base.strings import excerpt, timestamp
from ..pools.actor import Actor
from ..pools.audiences import AUDIENCES
from ..pools.catalog import locate
from ..pools.comparing import pair_rewordings
from ..pools.entries import Entry, new_entry
from ..pools.expiry import without_inherited_date
from ..pools.history import Change
from ..pools.names import BUILT_IN
from ..pools.operations import EntryChange
from ..pools.privacy import for_audience
from ..pools.profile import Profile
from ..pools.revision import Revision, check_keys, check_text
from ..pools.store import NoArchive, Pool, catch_up, read_pool
from ..pools.transaction import transaction
from ..pools.wording import parts_of
from . import drafts
from .drafts import trimmed

Pairs = dict[int, int]  # For the place of a text in the draft, the place of the entry that it was.


def _as_an_editor_saves(text: str) -> str:
    """The text without what an editor may change unasked."""
    return unicodedata.normalize("NFC", trimmed(text).expandtabs(4))


def _unchanged(entries: Sequence[Entry], texts: Sequence[str]) -> Pairs:
    pairs: Pairs = {}
    for form in (str, _as_an_editor_saves):
        taken, free = set(pairs.values()), defaultdict(list)
        for was in reversed(range(len(entries))):
            if was not in taken:
                free[form(entries[was].text)].append(was)
        for at, text in enumerate(texts):
            if at not in pairs and (same := free.get(form(text))):
                pairs[at] = same.pop()
    return pairs


def _in_place(entries: int, texts: int, known: Pairs) -> Pairs:
    """Where as many texts stand between two known entries as did before, pair them in order."""
    pairs: Pairs = {}
    taken = set(known.values())
    for is_known, run in groupby(range(texts), known.__contains__):
        places = [] if is_known else list(run)
        if places:
            earlier = range(known.get(places[0] - 1, -1) + 1, known.get(places[-1] + 1, entries))
            if len(earlier) == len(places) and taken.isdisjoint(earlier):
                pairs.update(zip(places, earlier, strict=True))
                taken.update(earlier)
    return pairs


def _lost_words(reworded: Mapping[str, Entry]) -> dict[str, Entry]:
    """Each word that these entries lack in their new texts, with the most private entry that has lost it."""
    lost: dict[str, Entry] = {}
    for text, entry in sorted(reworded.items(), key=lambda pair: AUDIENCES.index(pair[1].audience)):
        lost |= dict.fromkeys(parts_of(entry.text).words - parts_of(text).words, entry)
    return lost


def revised(entries: Sequence[Entry], texts: Sequence[str]) -> list[Entry]:
    """The entries that the texts stand for. An unchanged one is the very same entry."""
    same = _unchanged(entries, texts)
    kept = set(same.values())
    gone = {was: entry.text for was, entry in enumerate(entries) if was not in kept}
    new = {at: trimmed(text) for at, text in enumerate(texts) if at not in same}
    alike = pair_rewordings(gone, new, _in_place(len(entries), len(texts), same))
    # The words of a private entry that is gone may be in any changed text, and a wrong guess would publish them.
    vanished = [entries[was] for was in gone.keys() - set(alike.values()) if entries[was].private]
    shortened = _lost_words({new[at]: entries[was] for at, was in alike.items() if entries[was].private})
    earlier = alike | _in_place(len(entries), len(texts), same | alike)
    now, result = timestamp(), []
    for at in range(len(texts)):
        if at in same:
            result.append(entries[same[at]])
            continue
        entry = entries[earlier[at]].with_changes(text=new[at], updated=now) if at in earlier else new_entry(new[at])
        gained = parts_of(entry.text).words - parts_of(gone[alike[at]] if at in alike else "").words
        result.append(entry.written_in_place_of([*vanished, *(shortened[word] for word in gained & shortened.keys())]))
    return result


class EditedMeanwhile(Refused):
    """The user and someone else have both changed one entry."""


class Draft(NamedTuple):
    path: Path
    pool: Pool  # As it was when the draft was written.
    archived: bool  # Whether it has the archived entries, and not the loaded ones.
    written: bytes
    had_file: bool

    def discard_if_untouched(self) -> bool:
        """Delete the draft unless it holds the user's work, and say whether it is gone."""
        try:
            is_untouched = read_bytes(self.path, MAX_ARCHIVE_BYTES) in (None, self.written)
        except PoolsError:
            return False
        if is_untouched:
            remove(self.path)
        return is_untouched


class Edited(NamedTuple):
    pool: Pool  # As it is now.
    change: Change | None  # None if nothing has changed.
    met_other_writes: bool = False
    is_only_reordered: bool = False
    repeated: Sequence[EntryChange] = ()  # The entries of the other state whose text the user has typed.


def _has_file(profile: Profile, name: str) -> bool:
    return name in BUILT_IN or locate(profile, name).exists


def _entries(pool: Pool, *, archived: bool) -> list[Entry]:
    if archived and pool.name in BUILT_IN:
        raise NoArchive(pool.name)
    return pool.archived if archived else pool.loaded


def start(profile: Profile, actor: Actor, name: str, *, archived: bool) -> Draft:
    """Write a pool's loaded or archived entries into a file that only the user can read."""
    actor.check_is_owner()
    catch_up(profile)
    pool = read_pool(profile, name)
    title = f"The archive of {pool.name}" if archived else pool.title
    # Not named after the pool: on Windows, an editor's launcher may act on a character such as "&" in a name.
    path = profile.files.drafts / f"draft-{os.urandom(4).hex()}.txt"
    written = drafts.render(title, _entries(pool, archived=archived)).encode()
    write_bytes(path, written)
    return Draft(path, pool, archived, written, _has_file(profile, name))


def _as_edited(draft: Draft, base: Sequence[Entry]) -> list[Entry]:
    text = read_text(draft.path, MAX_ARCHIVE_BYTES)
    if text is None:
        raise PoolsError("The draft was deleted before it could be read. Edit the pool again.")
    if "\0" in text and b"\0" not in draft.written:
        raise unreadable(draft.path, "it is a binary file, not text", "Save it as plain text")
    parts = {part.text: part for part in drafts.parse(text)}
    entries = revised(base, list(parts))
    if draft.pool.name in BUILT_IN:
        return entries
    kept = {entry.text for entry in entries}
    replaced = [entry for entry in base if entry.is_expired and entry.text not in kept]
    known = {entry.text for entry in base}
    edited = []
    for entry, part in zip(entries, parts.values(), strict=True):
        entry = part.with_keys(entry)
        if entry.text not in known:  # The old text's note of its date may still stand above it.
            entry = without_inherited_date(entry, *replaced)
        edited.append(entry)
    return edited


def _conflict(base: Entry, stored: Entry | None) -> EditedMeanwhile:
    what = f'changed to "{excerpt(stored.text)}"' if stored else "removed or moved"
    return EditedMeanwhile(f'While you were editing it, "{excerpt(base.text)}" was {what}.')


def _without_repeats(entries: Sequence[Entry]) -> list[Entry]:
    by_text: dict[str, Entry] = {}
    for entry in entries:
        first = by_text.get(entry.text)
        by_text[entry.text] = first.merged_with(entry) if first else entry
    return list(by_text.values())


def _merged(base: Sequence[Entry], edited: Sequence[Entry], stored: Sequence[Entry]) -> list[Entry]:
    """The changes from `base` to `edited`, made to the entries that are `stored` by now."""
    before, now = {entry.id: entry for entry in base}, {entry.id: entry for entry in stored}
    dropped = before.keys() - {entry.id for entry in edited}
    for old, current in ((before[each], now[each]) for each in sorted(dropped & now.keys())):
        if current.text != old.text:
            raise _conflict(old, current)
    # The user may have merged an entry into another while somebody made it private.
    changed_meanwhile = [now[each] for each in dropped & now.keys() if now[each] != before[each]]
    merged = []
    for entry in edited:
        earlier, latest = before.get(entry.id), now.get(entry.id)
        if earlier and entry.text == earlier.text:
            if latest:  # Otherwise someone has removed it meanwhile, and it stays removed.
                merged.append(latest if entry == earlier else latest.changed_like(earlier, entry))
            continue
        if earlier:
            if latest is None or latest.text not in (earlier.text, entry.text):
                raise _conflict(earlier, latest)
            entry = latest.changed_like(earlier, entry).as_private_as(latest)
        merged.append(entry.written_in_place_of(changed_meanwhile))
    return _without_repeats([*merged, *(entry for entry in stored if entry.id not in before)])


def _rewrite(revision: Revision, stored: Sequence[Entry], merged: Sequence[Entry], *, archived: bool) -> None:
    """Turn `stored`, the entries of this state that the pool has now, into `merged`."""
    old, new = {entry.id: entry for entry in stored}, {entry.id: entry for entry in merged}
    # A repeated text is one entry in a draft, so the copy that is kept has to be written too.
    dropped = {entry.text for entry in stored if entry.id not in new}
    with revision.step(scan=False):
        revision.change(
            *((each, new.get(each.id)) for each in stored if new.get(each.id) != each or each.text in dropped)
        )
        for entry in merged:
            if entry.id not in old:
                revision.add(
                    for_audience(revision.profile, revision.before.name, entry, None).placed(archived=archived)
                )
    revision.sort([entry.text for entry in merged])


def _check_new_texts(profile: Profile, pool: Pool, texts: Iterable[str]) -> None:
    for text in texts:
        try:
            check_text(profile, pool, text)
        except Refused as error:
            raise Refused(f'"{excerpt(text)}" cannot be saved. {error}') from None


def finish(profile: Profile, actor: Actor, draft: Draft) -> Edited:
    """Apply the draft as one change, and delete it. If that fails, the pool and the draft stay as they are."""
    actor.check_is_owner()
    name, base = draft.pool.name, _entries(draft.pool, archived=draft.archived)
    edited, keys_before = _as_edited(draft, base), {entry.id: entry.details for entry in base}
    with_other_keys = [entry for entry in edited if entry.details != keys_before.get(entry.id, {})]
    texts, earlier = [entry.text for entry in edited], list(dict.fromkeys(entry.text for entry in base))
    if sorted(texts) == sorted(earlier) and not with_other_keys:
        remove(draft.path)
        return Edited(draft.pool, None, is_only_reordered=texts != earlier)
    known = set(earlier)
    _check_new_texts(profile, draft.pool, (text for text in texts if text not in known))
    for entry in with_other_keys:
        check_keys(profile, entry)
    with transaction(profile, name) as pools:
        if draft.had_file and not _has_file(profile, name):
            raise EditedMeanwhile(f'While you were editing it, "{name}" was renamed or deleted.')
        stored = _entries(pools[name].before, archived=draft.archived)
        merged = _merged(base, edited, stored)
        others = [
            each for entry in merged if (each := pools[name].get(entry.text)) and each.is_archived != draft.archived
        ]
        _rewrite(pools[name], stored, merged, archived=draft.archived)
        repeated = [EntryChange(entry, pools[name].get(entry.text)) for entry in others]
        change = pools.commit(Change(source=actor.source, action="edit"))
    remove(draft.path)
    return Edited(
        pools[name].after, change if change.edits else None, met_other_writes=stored != base, repeated=repeated
    )
