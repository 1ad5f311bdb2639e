"""What a person or a model can do to entries, all or none, and how they say which entry they mean."""

import time
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import JsonValue

from ..base.errors import Refused, Unreadable
from ..base.strings import CONTROL, counted, excerpt, one_line, parse_time, timestamp, unix_lines
from .audiences import Audience, is_narrower
from .comparing import folded
from .entries import (
    MOST_CUE_CHARS,
    MOST_CUES,
    MOST_TOPIC_CHARS,
    NO_TOPIC,
    Entry,
    clean,
    day_of,
    is_phrase,
    joined_phrases,
    new_entry,
)
from .expiry import without_inherited_date, without_passed_date
from .names import BUILT_IN
from .privacy import for_audience
from .revision import BadText, Full, Revision
from .scopes import checked_patterns
from .stop_patterns import FORMS, MOST_STOP_CHARS, MOST_STOPS, stop_fault, stop_pattern

Verb = Literal[
    "add", "replace", "patch", "remove", "confirm", "private", "public", "audience", "archive", "restore", "paths"
]


class Operation(NamedTuple):
    """One thing to do to one entry."""

    action: Verb
    content: str = ""
    old_text: str = ""
    audience: Audience | None = None  # Of an entry that is there already, an "add" can only narrow it.
    archive: bool = False  # For "add".
    is_archived_after: bool | None = None  # For an operation that keeps the entry. None leaves it where it is.
    paths: Sequence[str] = ()  # "add" and "archive" add these to an entry's own, and "paths" replaces them.
    keys: Mapping[str, JsonValue] = {}  # From `checked_keys`, for an operation that keeps the entry.
    seen: str = ""  # If set, `old_text` is an id, and that entry must still have this fingerprint.
    is_learnt: bool = False  # Its writer has read past conversations, so a new text is for `me`.
    lost_texts: Container[str] = ()  # What their sources have lost. "confirm" makes such an entry the user's own.
    may_overflow: bool = False  # An "add" that does not fit is archived, whatever `when_full` says.
    settles_pairs: bool = True  # "confirm" also says that the entry is no repeat of the similar ones before it.

    @property
    def releases(self) -> bool:
        """Whether all that it does is to give an entry to the team."""
        return self.action == "public" or (self.action == "audience" and self.audience == "team")


class NoMatch(Refused):
    """No entry is the one that was meant."""


class OutOfDate(Refused):
    def __init__(self) -> None:
        super().__init__("That entry has changed or gone since it was shown, so nothing was done. Look at it again.")


class Ambiguous(Refused):
    """Several entries may be the one that was meant."""


def best_matches(entries: Sequence[Entry], old_text: str, *, archived_first: bool = False) -> list[Entry]:
    """The entries that may be meant by an id, a whole text or a part of a text.

    Of a loaded and an archived text that match equally well, the loaded one wins, unless `archived_first` is set.
    """
    old = clean(old_text)
    if not old:
        return []
    if with_id := [entry for entry in entries if entry.id == old]:
        return with_id  # A merge can leave one id in both of a project's files, and then neither may win.
    folded_old = folded(old)
    ways: list[Callable[[Entry], bool]] = [
        lambda entry: entry.text == old,
        lambda entry: old in entry.text,
        lambda entry: folded_old in folded(entry.text),
    ]
    for is_meant in ways:
        for archived in (archived_first, not archived_first):
            matches = [entry for entry in entries if entry.is_archived == archived and is_meant(entry)]
            if matches:
                return matches
    return []


def find(entries: Sequence[Entry], old_text: str, *, archived_first: bool = False) -> Entry:
    """The one entry that is meant. It is refused if there is none, or several."""
    old = clean(old_text)
    if not old:
        raise NoMatch("No text was given to pick an entry by. Give a part of the entry that you mean.")
    matches = best_matches(entries, old, archived_first=archived_first)
    if not matches:
        raise NoMatch(f'No entry matched "{excerpt(old)}". Copy a part of the entry that you mean.')
    if len({entry.text for entry in matches}) > 1:
        raise Ambiguous(
            f'{counted(len(matches), "entry")} matched "{excerpt(old)}". Give a part that only one of them has.'
        )
    return matches[0]


def _as_it_was_shown(revision: Revision, entry_id: str, fingerprint: str) -> Entry:
    for copy in revision.readable:
        entry = revision.get(copy.text) if copy.id == entry_id else None
        if entry and entry.fingerprint == fingerprint:
            return entry
    raise OutOfDate()


def pick(revision: Revision, old_text: str, *, seen: str = "", archived_first: bool = False) -> Entry:
    """The entry that an operation means. A broken archive is in the way only if no loaded entry matches."""
    archive_fault = None
    try:
        if revision.before.has_archive:
            revision.read_archive()
    except Unreadable as error:
        archive_fault = error
    try:
        if seen:
            return _as_it_was_shown(revision, old_text, seen)
        match = find(revision.readable, old_text, archived_first=archived_first)
        return revision.get(match.text) or match
    except (NoMatch, OutOfDate) as error:
        raise archive_fault or error from None


def _patched(text: str, old: str, new: str) -> str:
    """The text with `new` in place of `old`, which it must have exactly once."""
    start = text.find(old)
    if start < 0:
        raise NoMatch("To change a part of an entry, give that part exactly as the entry has it.")
    if text.find(old, start + 1) >= 0:
        raise Refused(f'"{excerpt(old)}" occurs more than once in that entry. Include the text around it.')
    return text.replace(old, new, 1)


def checked_text(text: str) -> str:
    if not clean(text):
        raise Refused("An entry cannot be empty. Give its text, or use remove to delete one.")
    return clean(text)


_STOP_FORMS = f"A stop has one of the forms {FORMS}."
_SHAPES = {  # For each key: its rule, and how a value is written.
    "topic": (f"a topic is one phrase of up to {MOST_TOPIC_CHARS} characters", '"deploying"'),
    "when": (
        f"an entry has up to {MOST_CUES} cues of up to {MOST_CUE_CHARS} characters each",
        '["npm install", "add a dependency"]',
    ),
    "stop": (f"an entry has up to {MOST_STOPS} stops of up to {MOST_STOP_CHARS} characters each", f"a list of {FORMS}"),
    "until": ("the last day must be a date", '"2027-01-31"'),
}


def _bad_shape(key: str) -> Refused:
    rule, example = _SHAPES[key]
    return Refused(f"Nothing was saved: {rule}.", f'Give {key} as in {example}, or as "{NO_TOPIC}" to clear it.')


def _phrases(key: str, typed: JsonValue | Sequence[str]) -> list[str]:
    """Each phrase that was typed for a key, once and on one line."""
    items = typed if isinstance(typed, list | tuple) else [typed]
    phrases = []
    for item in items:
        if item is None:
            continue
        if not isinstance(item, str) or CONTROL.search(one_line(item)):
            raise _bad_shape(key)
        if item.strip():
            phrases.append(item if key == "stop" else one_line(item))  # In a stop, every space may count.
    return list(dict.fromkeys(phrases))


def _checked_stop(typed: str) -> str:
    """The pattern as it is stored."""
    pattern = stop_pattern(typed)
    if pattern is None:
        raise Refused(f'Nothing was saved: "{excerpt(typed)}" cannot be a stop, as {stop_fault(typed)}. {_STOP_FORMS}')
    if pattern.kind != "edit":
        return str(pattern)
    if pattern.value.startswith(f"{Path.home().as_posix()}/"):
        raise Refused(f"Nothing was saved: edit: takes a path from the project's root. {_STOP_FORMS}")
    try:
        [path] = checked_patterns([pattern.value])
    except Refused as error:
        raise Refused(f"Nothing was saved: {error} {_STOP_FORMS}") from None
    return str(pattern._replace(value=path))


def _value_of(key: str, phrases: list[str]) -> JsonValue:
    """What the key is set to. None clears it."""
    first, is_alone = phrases[0], len(phrases) == 1
    if is_alone and first.strip().lower() == NO_TOPIC:
        return None
    if key == "when" and len(phrases) <= MOST_CUES and all(is_phrase(each, MOST_CUE_CHARS) for each in phrases):
        return [*phrases]
    if key == "stop" and len(phrases) <= MOST_STOPS:
        return list(dict.fromkeys(map(_checked_stop, phrases)))
    if key == "topic" and is_alone and is_phrase(first, MOST_TOPIC_CHARS):
        return first
    if key == "until" and is_alone and day_of(first):
        return first
    raise _bad_shape(key)


def checked_keys(**given: JsonValue | Sequence[str]) -> dict[str, JsonValue]:
    """What to set `topic`, `when`, `stop` and `until` to, as somebody has typed them. An empty one is left out."""
    keys = {}
    for key, typed in given.items():
        if phrases := _phrases(key, typed):
            keys[key] = _value_of(key, phrases)
    return keys


def _with_more_paths(entry: Entry, patterns: Sequence[str]) -> Entry:
    if not patterns:
        return entry
    return entry.with_changes(paths=checked_patterns([*entry.patterns, *patterns]))


def _changed(entry: Entry, operation: Operation) -> Entry | None:
    """What the operation's action makes of the entry. None if it removes it."""
    match operation.action:
        case "remove":
            return None
        case "private":
            return entry.declared_for("private")
        case "public":
            return entry.declared_for("team")
        case "audience":
            return entry
        case "archive":
            return _with_more_paths(entry, operation.paths).placed(archived=True)
        case "restore":
            return entry.placed(archived=False)
        case "paths":
            patterns = checked_patterns(operation.paths)
            return entry.with_changes(paths=patterns or None).placed(archived=entry.is_archived or bool(patterns))
        case "confirm":
            if entry.text in operation.lost_texts:
                entry = entry.with_changes(imported=None)
            # A confirmation counts from the new date. An undo ends it only if the old date is an earlier one.
            confirmed_at = max(time.time(), parse_time(entry.updated).timestamp() + 1)
            return without_passed_date(entry).with_changes(updated=timestamp(confirmed_at))
        case "patch":
            checked_text(operation.content)
            text = _patched(entry.text, unix_lines(operation.old_text), operation.content)
            return entry.with_changes(text=checked_text(text), updated=timestamp())
        case _ if operation.keys and clean(operation.content) in ("", entry.text):
            return entry  # A change of keys alone keeps the date.
        case _:
            return entry.with_changes(text=checked_text(operation.content), updated=timestamp())


class EntryChange(NamedTuple):
    """The entry that one operation was about. An add has a `before` if its text was there already."""

    before: Entry | None
    after: Entry | None


def _with_audience(entry: Entry, audience: Audience | None, *, may_widen: bool) -> Entry:
    if audience is None:
        return entry
    if is_narrower(entry.audience, audience) and not may_widen:
        raise Refused(f'That entry is for "{entry.audience}", and only the user can widen an audience. Leave it out.')
    return entry.declared_for(audience)


def _add(revision: Revision, operation: Operation) -> EntryChange:
    """Add an entry or, if the pool has its fact already, give that entry what was asked for."""
    pool, text = revision.before.name, checked_text(operation.content)
    if pool not in BUILT_IN:  # Hermes takes two spellings for two entries, and so must we in its pools.
        text = revision.spelling_of(text)
    keys = {} if pool in BUILT_IN else operation.keys
    new = _with_more_paths(new_entry(text), operation.paths).with_changes(**keys)
    new = for_audience(revision.profile, pool, new, operation.audience)
    existing = revision.get(text)
    if operation.is_learnt and not existing:
        new = new.as_learnt()
    revision.add(new.placed(archived=operation.archive or bool(operation.paths)))

    merged = revision.get(text)
    if existing and merged:  # The new keys win over those that the entry had.
        changed = without_passed_date(merged).with_changes(**keys)
        if new.cues:
            changed = changed.with_changes(when=joined_phrases(new.cues, existing.cues))
        if new.stops:
            stops = list(dict.fromkeys([*new.stops, *existing.stops]))
            if len(stops) > MOST_STOPS:
                remedy = "Use replace to give it all of its stops."
                raise Refused(f"That entry would have over {MOST_STOPS} stops.", remedy)
            changed = changed.with_changes(stop=stops)
        if changed != merged:
            revision.change((merged, changed))
    return EntryChange(existing, new)


def _apply_one(revision: Revision, operation: Operation, *, may_widen: bool) -> EntryChange:
    try:
        (operation.content + operation.old_text + "".join(operation.paths)).encode()
    except UnicodeEncodeError:
        raise Refused("That text is not valid Unicode. Type it again, as UTF-8.") from None
    if operation.action == "add":
        return _add(revision, operation)
    if operation.action in ("archive", "restore", "paths"):
        revision.read_archive()
    archived_first = operation.action in ("restore", "paths")
    entry = pick(revision, operation.old_text, seen=operation.seen, archived_first=archived_first)
    changed = _changed(entry, operation)
    if changed:
        changed = without_inherited_date(changed, entry)
        changed = _with_audience(changed, operation.audience, may_widen=may_widen)
        if operation.is_learnt and changed.text != entry.text:
            changed = changed.as_learnt()
        if revision.before.name not in BUILT_IN:  # Hermes' files have no place for keys.
            changed = changed.with_changes(**operation.keys)
        if operation.is_archived_after is not None:
            changed = changed.placed(archived=operation.is_archived_after)
    if changed != entry:
        revision.change((entry, changed))
    merged = changed and revision.get(changed.text)
    if changed and merged and merged.is_expired and not changed.is_expired:  # An expired entry had the new text.
        revision.change((merged, merged.with_changes(until=changed.until)))
    return EntryChange(entry, changed)


def mark_distinct(revision: Revision, text: str, digests: Sequence[str]) -> None:
    """Record on the entry with this text that the pairs with these digests are no repeats."""
    if entry := revision.get(text):
        settled = dict.fromkeys([*entry.settled_pairs, *digests])
        revision.change((entry, entry.with_changes(distinct_from=" ".join(settled))))


def _settle_pairs(revision: Revision, confirmed: Sequence[Entry]) -> None:
    """Record that each of these entries is no repeat of the similar ones that were written before it."""
    from .search.similar import open_pairs  # Few writes need it.

    dates = {entry.text: parse_time(entry.updated) for entry in confirmed}  # From before they were confirmed.
    settled: dict[str, list[str]] = defaultdict(list)
    for pair in open_pairs(revision.readable):
        for entry, other in ((pair.newer, pair.older), (pair.older, pair.newer)):
            other_date = dates.get(other.text, parse_time(other.updated))
            if entry.text in dates and dates[entry.text] >= other_date:
                settled[entry.text].append(pair.digest)
    for text, digests in settled.items():
        mark_distinct(revision, text, digests)


@contextmanager
def naming_operation(number: int, action: str, total: int) -> Iterator[None]:
    """In a batch, make a refusal say which operation it is about."""
    try:
        yield
    except Refused as error:
        if total > 1:
            error.args = (f"Operation {number} ({action}): {error} None was applied.",)
        raise


def _keep_dropped_words_private(revision: Revision) -> None:
    """Give a batch's new texts the audience of what it drops. A model may have merged a private entry into another."""
    dropped = [entry for entry in revision.dropped if entry.private]
    if not dropped:
        return
    for text in revision.new_texts:
        if entry := revision.get(text):
            revision.change((entry, entry.written_in_place_of(dropped)))


def apply(revision: Revision, operations: Sequence[Operation], *, may_widen: bool = True) -> list[EntryChange]:
    """Apply the operations as one step. A refusal says which of them has failed."""
    touched, confirmed, new_texts = [], [], []
    numbers: dict[str, int] = {}  # For each text, the number of the first operation that has written it.
    is_batch = len(operations) > 1
    try:
        with revision.step(overflow=any(operation.may_overflow for operation in operations)):
            for number, operation in enumerate(operations, 1):
                with naming_operation(number, operation.action, len(operations)):
                    before, after = _apply_one(revision, operation, may_widen=may_widen)
                touched.append(EntryChange(before, after))
                if after:
                    numbers.setdefault(after.text, number)
                if before and operation.action == "confirm" and operation.settles_pairs:
                    confirmed.append(before)
            if confirmed and revision.before.name not in BUILT_IN:
                _settle_pairs(revision, confirmed)
            if is_batch:
                _keep_dropped_words_private(revision)
            new_texts = revision.new_texts
    except Full as error:
        if is_batch and new_texts:
            error.fact += f" No operation was applied; operation {numbers[max(new_texts, key=len)]} writes the most."
        raise
    except BadText as error:
        number = numbers[error.text]
        with naming_operation(number, operations[number - 1].action, len(operations)):
            raise
    return [EntryChange(before, after and revision.get(after.text)) for before, after in touched]
