"""What a person or a model can do to entries, all or none, and how they say which entry they mean."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Literal, NamedTuple

from pydantic import JsonValue

from ..base.errors import Refused, Unreadable
from ..base.strings import CONTROL, counted, excerpt, one_line, parse_time, timestamp, unix_lines
from .entries import (
    MOST_CUE_CHARS,
    MOST_CUES,
    MOST_TOPIC_CHARS,
    NO_TOPIC,
    Audience,
    Entry,
    clean,
    day_of,
    is_narrower,
    is_phrase,
    joined_cues,
    new_entry,
)
from .names import BUILT_IN
from .privacy import for_audience
from .revision import BadText, Full, Revision
from .scopes import checked_patterns

Verb = Literal[
    "add", "replace", "patch", "remove", "confirm", "private", "public", "audience", "archive", "restore", "paths"
]
_PLAIN_PUNCTUATION = str.maketrans('"`‘’“”‐‑–—', "''''''----")


class Operation(NamedTuple):
    action: Verb
    content: str = ""
    old_text: str = ""
    audience: Audience | None = None  # Of an entry that is there already, an "add" can only narrow it.
    archive: bool = False  # For "add".
    paths: Sequence[str] = ()  # "add" and "archive" add these to an entry's own, and "paths" replaces them.
    keys: Mapping[str, JsonValue] = {}  # From `checked_keys`, for an operation that keeps the entry.
    seen: str = ""  # If set, `old_text` is an id, and that entry must still have this fingerprint.

    @property
    def releases(self) -> bool:
        """Whether all that it does is to give an entry to the team."""
        return self.action == "public" or (self.action == "audience" and self.audience == "team")


class NoMatch(Refused):
    pass


class OutOfDate(Refused):
    def __init__(self) -> None:
        super().__init__("That entry has changed or gone since it was shown, so nothing was done. Look at it again.")


class Ambiguous(Refused):
    pass


def _loosely(text: str) -> str:
    return one_line(text.translate(_PLAIN_PUNCTUATION))


def best_matches(entries: Sequence[Entry], old_text: str, *, archived_first: bool = False) -> list[Entry]:
    """The entries that may be meant by an id, a whole text or a part of a text.

    Of a loaded and an archived entry that match equally well, the loaded one wins, unless `archived_first` is set.
    """
    old = clean(old_text)
    if not old:
        return []
    loose = _loosely(old)
    ways: list[Callable[[Entry], bool]] = [
        lambda entry: entry.id == old,
        lambda entry: entry.text == old,
        lambda entry: old in entry.text,
        lambda entry: loose in _loosely(entry.text),
    ]
    for is_meant, archived in product(ways, (archived_first, not archived_first)):
        if matches := [entry for entry in entries if entry.is_archived == archived and is_meant(entry)]:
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


def pick(revision: Revision, old_text: str, *, seen: str = "", archived_first: bool = False) -> Entry:
    """The entry that an operation means. A broken archive is in the way only if no loaded entry matches."""
    fault = None
    try:
        if revision.before.has_archive:
            revision.read_archive()
    except Unreadable as error:
        fault = error
    try:
        if seen:
            with_id = (revision.get(entry.text) for entry in revision.readable if entry.id == old_text)
            entry = next((each for each in with_id if each and each.fingerprint == seen), None)
        else:
            entry = revision.get(find(revision.readable, old_text, archived_first=archived_first).text)
        if entry is None:
            raise OutOfDate()
        return entry
    except (NoMatch, OutOfDate) as error:
        raise fault or error from None


def _patched(text: str, old: str, new: str) -> str:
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


_SHAPES = {
    "topic": f'topic is one phrase of up to {MOST_TOPIC_CHARS} characters, such as "deploying"',
    "when": f"when is a list of up to {MOST_CUES} cues of up to {MOST_CUE_CHARS} characters each, such as "
    '["npm install", "add a dependency"]',
    "until": 'until is a date, such as "2027-01-31"',
}


def _checked_key(key: str, phrases: list[str]) -> JsonValue:
    if [each.lower() for each in phrases] == [NO_TOPIC]:
        return None
    if key == "when" and len(phrases) <= MOST_CUES and all(is_phrase(each, MOST_CUE_CHARS) for each in phrases):
        return [*phrases]
    if len(phrases) == 1 and (is_phrase(phrases[0], MOST_TOPIC_CHARS) if key == "topic" else day_of(phrases[0])):
        return phrases[0]
    raise _bad_shape(key)


def _bad_shape(key: str) -> Refused:
    return Refused(f'Nothing was saved: {_SHAPES[key]}. Give it in that shape, or "{NO_TOPIC}" to clear it.')


def checked_keys(**given: JsonValue | Sequence[str]) -> dict[str, JsonValue]:
    """What to set `topic`, `when` and `until` to, as somebody has typed them. An empty one is left out."""
    keys = {}
    for key, value in given.items():
        items = [each for each in (value if isinstance(value, list | tuple) else [value]) if each is not None]
        if not all(isinstance(each, str) and not CONTROL.search(one_line(each)) for each in items):
            raise _bad_shape(key)
        if phrases := list(dict.fromkeys(filter(None, (one_line(str(each)) for each in items)))):
            keys[key] = _checked_key(key, phrases)
    return keys


def _with_more_paths(entry: Entry, patterns: Sequence[str]) -> Entry:
    return entry.but(paths=checked_patterns([*entry.patterns, *patterns])) if patterns else entry


def _renewed(entry: Entry) -> Entry:
    """Somebody has said that the entry holds today, which outranks a date that has passed."""
    return entry.but(until=None) if entry.is_expired else entry


def _changed(entry: Entry, operation: Operation) -> Entry | None:
    match operation.action:
        case "remove":
            return None
        case "private" | "public":
            return entry.declared_for("private" if operation.action == "private" else "team")
        case "audience":
            return entry
        case "archive":
            return _with_more_paths(entry, operation.paths).placed(archived=True)
        case "restore":
            return entry.placed(archived=False)
        case "paths":
            patterns = checked_patterns(operation.paths)
            return entry.but(paths=patterns or None).placed(archived=entry.is_archived or bool(patterns))
        case "confirm":
            return _renewed(entry).but(updated=timestamp())
        case "patch":
            checked_text(operation.content)
            text = _patched(entry.text, unix_lines(operation.old_text), operation.content)
            return entry.but(text=checked_text(text), updated=timestamp())
        case _ if operation.keys and clean(operation.content) in ("", entry.text):
            return entry  # A change of keys alone keeps the date.
        case _:
            return entry.but(text=checked_text(operation.content), updated=timestamp())


class Touched(NamedTuple):
    """The entry that one operation was about. An add has a `before` if its text was there already."""

    before: Entry | None
    after: Entry | None


def _with_audience(entry: Entry, audience: Audience | None, *, may_widen: bool) -> Entry:
    if audience and is_narrower(entry.audience, audience) and not may_widen:
        raise Refused(f'That entry is for "{entry.audience}", and only the user can widen an audience. Leave it out.')
    return entry.declared_for(audience) if audience else entry


def _add(revision: Revision, operation: Operation, keys: Mapping[str, JsonValue]) -> Touched:
    text = checked_text(operation.content)
    if revision.before.name not in BUILT_IN:  # Hermes takes two spellings for two entries, and so must we in its pools.
        text = revision.spelling_of(text)
    new = _with_more_paths(new_entry(text), operation.paths).but(**keys)
    new = for_audience(revision.profile, revision.before.name, new, operation.audience)
    existing = revision.get(text)
    revision.add(new.placed(archived=operation.archive or bool(operation.paths)))
    if existing and (merged := revision.get(text)):  # The new keys win over those that the entry had.
        cues = {"when": joined_cues(new.cues, existing.cues)} if new.cues else {}
        if (changed := _renewed(merged).but(**{**keys, **cues})) != merged:
            revision.change((merged, changed))
    return Touched(existing, new)


def _apply_one(revision: Revision, operation: Operation, *, may_widen: bool) -> Touched:
    try:
        (operation.content + operation.old_text + "".join(operation.paths)).encode()
    except UnicodeEncodeError:
        raise Refused("That text is not valid Unicode. Type it again, as UTF-8.") from None
    keys = {} if revision.before.name in BUILT_IN else operation.keys
    if operation.action == "add":
        return _add(revision, operation, keys)
    if operation.action in ("archive", "restore", "paths"):
        revision.read_archive()
    archived_first = operation.action in ("restore", "paths")
    entry = pick(revision, operation.old_text, seen=operation.seen, archived_first=archived_first)
    changed = _changed(entry, operation)
    changed = changed and _with_audience(changed, operation.audience, may_widen=may_widen).but(**keys)
    if changed != entry:
        revision.change((entry, changed))
    return Touched(entry, changed)


def _settle_pairs(revision: Revision, confirmed: Sequence[Entry]) -> None:
    """Record that each of these entries is no repeat of the similar ones that were written before it."""
    from .search.similar import open_pairs  # Few writes need it.

    dates = {entry.text: parse_time(entry.updated) for entry in confirmed}
    settled: dict[str, list[str]] = defaultdict(list)
    for pair in open_pairs(revision.readable):
        for entry, other in ((pair.newer, pair.older), (pair.older, pair.newer)):
            if entry.text in dates and dates[entry.text] >= dates.get(other.text, parse_time(other.updated)):
                settled[entry.text].append(pair.digest)
    for text, digests in settled.items():
        if current := revision.get(text):
            revision.change((current, current.but(distinct_from=" ".join([*current.settled_pairs, *digests]))))


@contextmanager
def naming_operation(number: int, action: str, total: int) -> Iterator[None]:
    """In a batch, make a refusal say which operation it is about."""
    try:
        yield
    except Refused as error:
        if total > 1:
            error.args = (f"Operation {number} ({action}): {error} None was applied.",)
        raise


def _keep_private_words_private(revision: Revision) -> None:
    """The model cannot see an audience, and may have merged a private entry into another."""
    if dropped := [entry for entry in revision.dropped if entry.private]:
        new = [entry for text in revision.new_texts if (entry := revision.get(text))]
        revision.change(*((entry, entry.written_in_place_of(dropped)) for entry in new))


def apply(revision: Revision, operations: Sequence[Operation], *, may_widen: bool = True) -> list[Touched]:
    """Apply the operations as one step. A refusal says which of them has failed."""
    touched: list[Touched] = []
    numbers: dict[str, int] = {}  # The number of the operation that touched each text.
    writers: dict[str, int] = {}  # The same for the new texts.
    try:
        with revision.step():
            for number, operation in enumerate(operations, 1):
                with naming_operation(number, operation.action, len(operations)):
                    touched.append(_apply_one(revision, operation, may_widen=may_widen))
            done = zip(operations, touched, strict=True)
            confirmed = [before for operation, (before, _) in done if operation.action == "confirm" and before]
            if confirmed and revision.before.name not in BUILT_IN:
                _settle_pairs(revision, confirmed)
            numbers = {each.after.text: number for number, each in reversed([*enumerate(touched, 1)]) if each.after}
            writers = {text: numbers[text] for text in revision.new_texts}
            if len(operations) > 1:
                _keep_private_words_private(revision)
    except Full as error:
        if len(operations) > 1 and writers:
            error.fact += f" No operation was applied; operation {writers[max(writers, key=len)]} writes the most."
        raise
    except BadText as error:
        with naming_operation(number := numbers[error.text], operations[number - 1].action, len(operations)):
            raise
    return [Touched(before, after and revision.get(after.text)) for before, after in touched]
