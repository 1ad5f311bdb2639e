"""Privacy belongs to the text: an entry that takes over a private entry's distinctive words is private too."""

from collections.abc import Callable, Iterable, Sequence

from .entries import Entry
from .names import project_of
from .private_texts import Note, PrivateTexts, add_notes, note_key, private_texts
from .profile import Profile
from .wording import wording_of


def with_privacy(profile: Profile, entries: list[Entry]) -> list[Entry]:
    """The entries, each flagged if its text is private, however it came into the file."""
    known = private_texts(profile)

    def flagged(entry: Entry) -> Entry:
        if entry.private:
            return entry
        note = known.about(entry.text)
        if note and note.private and note.entry == entry.id:  # Its flag was lost, as with a restored backup.
            return entry.but(private=True, private_by_inference=False)
        is_private = note.private if note else known.evidence(entry.text)
        return entry.inferred_private() if is_private else entry

    return list(map(flagged, entries)) if known.notes else entries


def _public(text: str, entry_id: str = "") -> Note:
    return Note(text=note_key(text), private=False, entry=entry_id)


def is_unnoted(known: PrivateTexts, entry: Entry) -> bool:
    """Whether the entry is private, and the record should say so and does not."""
    note = known.about(entry.text) if entry.private else None
    if note is None:
        return entry.private
    if note.private:
        return entry.is_declared_private and not note.entry
    return note.entry in ("", entry.id)  # If the user has made another copy of the text public, that one stays so.


def private_notes(pool: str, entries: Sequence[Entry], beside: Iterable[Entry]) -> list[Note]:
    """Notes for private entries. What the pool's name or a public entry `beside` them says anyway is left out."""
    public: set[str] = set()
    if any(entry.is_declared_private for entry in entries):
        for wording in map(wording_of, [project_of(pool), *(entry.text for entry in beside if not entry.private)]):
            public |= wording.parts
    notes = []
    for entry in entries:
        note = Note(text=note_key(entry.text), private=True)
        if entry.is_declared_private:  # An inferred one mixes private words with public ones, so only its text counts.
            wording = wording_of(entry.text)
            telling, words = sorted(wording.telling - public), sorted(wording.words - public)
            note = note.but(entry=entry.id, telling=telling, words=words)
        notes.append(note)
    return notes


def remember(profile: Profile, notes: Sequence[Note], existing: Callable[[], Iterable[Entry]]) -> None:
    """Record private texts. Public entries that exist already have taken nothing over, and so stay public."""
    new = PrivateTexts(notes)
    others = existing() if any(note.entry for note in notes) else ()
    cleared = {
        each.text for each in others if not each.private and new.evidence(each.text) and not new.about(each.text)
    }
    add_notes(profile, [*map(_public, sorted(cleared)), *notes])


def after_change(
    profile: Profile, before: Sequence[Entry], after: Sequence[Entry], *, is_from_teammate: bool
) -> tuple[list[Entry], list[Note]]:
    """Flag the entries to which a change gives private words. The notes are for texts that are public even so."""
    known = private_texts(profile)
    if not known.notes:
        return list(after), []
    earlier, notes = {entry.id: entry for entry in before}, []
    for entry in after:
        old = earlier.get(entry.id)
        if entry.private or old == entry:
            continue
        if old and old.text == entry.text:
            is_public = old.private  # The user has run `private --off`, or undone `private`.
        else:
            found = known.evidence(entry.text) if known.about(entry.text) is None else None
            said_before = known.evidence(old.text) if old else frozenset()
            is_public = bool(found and (is_from_teammate or found <= said_before))
        if is_public:
            notes.append(_public(entry.text, entry.id))
    cleared = {note.text for note in notes}
    flagged = with_privacy(profile, list(after))
    return [entry if note_key(entry.text) in cleared else new for entry, new in zip(after, flagged, strict=True)], notes
