"""An entry, and the format of a pool's file."""

import json
import os
import re
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from datetime import date
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeGuard

from pydantic import AfterValidator, Field, JsonValue
from pydantic.json_schema import SkipJsonSchema

from ..base.files import MAX_ARCHIVE_BYTES
from ..base.models import NOT_TOO_MANY, RawDocument, Typed, Versioned, plain_key
from ..base.strings import digest, excerpt, one_line, parse_time, timestamp, unix_lines
from .audiences import AUDIENCE_KEYS, Audience, AudienceOrigin, is_narrower, with_one_audience
from .comparing import fact_digest, folded
from .stop_patterns import MOST_STOPS, StopPattern, stop_fault, stop_pattern

DELIMITER = "\n§\n"
MAX_ARCHIVED = 10_000
MOST_TOPIC_CHARS, MOST_CUES, MOST_CUE_CHARS = 32, 8, 80
NO_TOPIC = "none"  # To read the entries that have no topic. As a value, it clears a key.
RECALL_KEYS = ("topic", "when", "stop", "until")


def clean(text: str) -> str:
    return unix_lines(text).strip()


def has_passed(last_day: date | None) -> bool:
    return last_day is not None and last_day < date.today()


def _time(text: str) -> str:
    try:
        if text:
            parse_time(text)
    except ValueError:
        raise ValueError("expected a date such as 2026-04-05 or 2026-04-05T09:30:00Z") from None
    return text


def is_phrase(value: object, most_chars: int) -> TypeGuard[str]:
    return isinstance(value, str) and len(value) <= most_chars and bool(value.strip()) and "\n" not in value


def day_of(value: object) -> date | None:
    """The day that a text such as "2027-01-31" names."""
    with suppress(ValueError):
        if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            return date.fromisoformat(value)
    return None


def joined_phrases(first: Sequence[str], then: Sequence[str]) -> list[str]:
    """Each cue or stop once, and no more than an entry may have."""
    return list(dict.fromkeys([*first, *then]))[:MOST_CUES]


def topic_key(topic: str) -> str:
    """What two spellings of one topic have in common."""
    return folded(topic) or NO_TOPIC


def _as_list(value: object) -> Sequence[object]:
    """A key's values. People may type a single one without brackets."""
    return value if isinstance(value, list) else [value]


def _optional(description: str) -> Any:
    """A field that is left out when it is empty. Any value loads, since the user may have had a key of its name."""
    return Field(default=None, exclude_if=lambda value: value is None, description=description)


Text = Annotated[str, AfterValidator(clean)]
Time = Annotated[str, AfterValidator(_time)]
Id = Annotated[str, Field(coerce_numbers_to_str=True)]


# These describe one copy of an entry, in a pool or in a repository, and so never travel as its content.
_BOOKKEEPING = AUDIENCE_KEYS | {
    "id",
    "created",
    "updated",
    "conflict",
    "rival",
    "distinct_from",
    "held_for",
    "learnt",
    "imported",
}
_USUAL_KEYS = frozenset(
    {"id", "text", "paths", *RECALL_KEYS, "created", "updated", "distinct_from", "learnt", "imported"}
)


class Content(Typed):
    """What an entry says: its text, and any other key that it has. A bare string is short for {"text": ...}.

    A field that is added here, with a default, travels through the history, approval, undo and the bridge.
    """

    text: Text
    paths: list[str] | JsonValue = _optional(
        "Patterns as in .gitignore. An archived entry comes back when a file that matches is touched."
    )
    topic: str | JsonValue = _optional("Groups it with related facts. Up to 32 characters, in any letter case.")
    when: list[str] | JsonValue = _optional("Its cues: up to 8 phrases of 80 characters that should bring it back.")
    stop: list[str] | JsonValue = _optional(
        'Up to 8 patterns of 80 characters for the wrong action, each starting with "run:", "edit:" or "write:".'
    )
    until: str | JsonValue = _optional("The last day on which it holds, such as 2027-01-31.")

    @classmethod
    def long_form(cls, data: object) -> object:
        return {"text": data} if isinstance(data, str) else data

    @property
    def patterns(self) -> list[str]:
        """Those of its `paths` that can be used."""
        return [each for each in _as_list(self.paths) if isinstance(each, str) and each.strip()]

    @property
    def topic_name(self) -> str:
        """Its topic. Empty if it has none that can be used."""
        if is_phrase(self.topic, MOST_TOPIC_CHARS) and topic_key(self.topic) != NO_TOPIC:
            return one_line(self.topic)
        return ""

    @property
    def cues(self) -> list[str]:
        """The phrases under `when` that can be used."""
        return [each for each in _as_list(self.when)[:MOST_CUES] if is_phrase(each, MOST_CUE_CHARS)]

    @property
    def stop_patterns(self) -> list[StopPattern]:
        """The patterns under `stop` that can be used."""
        if self.stop is None:
            return []
        typed = [each for each in _as_list(self.stop)[:MOST_STOPS] if isinstance(each, str)]
        return list(filter(None, map(stop_pattern, typed)))

    @property
    def stop_faults(self) -> list[str]:
        """A sentence for each text under `stop` that is no pattern. It was typed into a file, and so never checked."""
        typed = [each for each in _as_list(self.stop) if isinstance(each, str)]
        return [f'"{excerpt(each)}" stops nothing, as {stop_fault(each)}.' for each in typed if stop_fault(each)]

    @property
    def stops(self) -> list[str]:
        return list(map(str, self.stop_patterns))

    @property
    def last_day(self) -> date | None:
        return day_of(self.until)

    @property
    def is_expired(self) -> bool:
        return has_passed(self.last_day)

    @property
    def recall_keys(self) -> dict[str, JsonValue]:
        """Those of `RECALL_KEYS` that it has in a usable shape."""
        keys: dict[str, JsonValue] = {
            "topic": self.topic_name,
            "when": [*self.cues],
            "stop": [*self.stops],
            "until": str(self.last_day or ""),
        }
        return {key: value for key, value in keys.items() if value}

    @property
    def keys_as_text(self) -> str:
        """Its topic, cues and stops as one text, which is checked and searched as its own text is."""
        if self.topic is None and self.when is None and self.stop is None:
            return ""
        return "\n".join(filter(None, [self.topic_name, *self.cues, *self.stops]))

    @property
    def details(self) -> dict[str, JsonValue]:
        """The content apart from the text."""
        if self.model_fields_set - _BOOKKEEPING <= {"text", "paths", *RECALL_KEYS}:  # The usual case, made quick.
            known: dict[str, Any] = {
                "paths": self.paths,
                "topic": self.topic,
                "when": self.when,
                "stop": self.stop,
                "until": self.until,
            }
            return {key: value for key, value in known.items() if value is not None}
        values = self.model_dump(mode="json", exclude_defaults=True, exclude={"text"})
        return {key: value for key, value in values.items() if plain_key(key) not in _BOOKKEEPING}

    @property
    def content(self) -> "Content":
        """The content alone, without an entry's id, dates and flags."""
        return Content.model_validate({"text": self.text, **self.details})

    @property
    def in_full(self) -> str:
        """All of the content as one text, to show, check or compare."""
        details = self.details
        if not details:
            return self.text
        return f"{self.text}\n{json.dumps(details, ensure_ascii=False, sort_keys=True)}"

    def with_content(self, content: "Content") -> Self:
        """A copy with other content, and the same id, dates and flags."""
        return self.changed_like(self.content, content.content)

    def with_details_of(self, other: "Content") -> Self:
        """A copy that also has the details which only `other` has."""
        return self.with_content(Content.model_validate({"text": self.text, **other.details, **self.details}))


class Identified(Typed):
    id: Id = ""


class Entry(Content, Identified):
    """One fact. A bare string is short for {"text": ...}."""

    is_archived: ClassVar[bool] = False

    created: Time = ""
    updated: Time = Field(default="", description="When it was last written or confirmed.")
    audience: Audience = Field(
        default="team",
        exclude_if=lambda audience: audience == "team",
        description='Who gets it. "private": true is short for "audience": "private".',
    )
    audience_origin: AudienceOrigin | None = _optional(
        "How it got an audience other than team: by somebody's choice, by the setting memory.audience, or by taking "
        "over the words of another entry. Only a choice withdraws what is published."
    )
    # Worked out on reading, and never stored: see privacy.py.
    held_for: SkipJsonSchema[Audience] = Field(default="team", exclude=True)

    learnt: bool | JsonValue = _optional("True if a model wrote it after reading past conversations.")
    imported: str | JsonValue = _optional(
        "A mark for each source of `import` that has this text, with spaces between them. It names no file."
    )
    distinct_from: str | JsonValue = _optional(
        "A digest for each similar entry that this one is confirmed not to repeat, with spaces between them."
    )

    @classmethod
    def long_form(cls, data: object) -> object:
        if not isinstance(data, dict):
            return super().long_form(data)
        if _USUAL_KEYS.issuperset(data):
            return data
        return with_one_audience(data)

    def __eq__(self, other: object) -> bool:
        """Whether both would be stored alike."""
        if isinstance(other, Entry) and other.held_for != self.held_for:
            other = other.with_changes(held_for=self.held_for)
        return super().__eq__(other)

    @property
    def readers(self) -> Audience:
        """Who may read it. That is its audience, unless it is held back for having words of a private entry."""
        return self.held_for if is_narrower(self.held_for, self.audience) else self.audience

    @property
    def settled_pairs(self) -> list[str]:
        return self.distinct_from.split() if isinstance(self.distinct_from, str) else []

    @property
    def source_marks(self) -> dict[str, str]:
        """By the id of each of its sources, a digest of the paths and audience that this has asked for.

        A mark also has the digest of the text. So an entry that has been reworded has no source any more.
        """
        if not isinstance(self.imported, str):
            return {}
        marks = re.findall(r"(\w+):(\w+):(\w+)", self.imported)
        return {source: asked for source, text, asked in marks if text == fact_digest(self.text)}

    def with_source_mark(self, source: str, asked: str) -> "Entry":
        marks = self.source_marks | {source: asked}
        return self.with_changes(imported=" ".join(f"{key}:{fact_digest(self.text)}:{marks[key]}" for key in marks))

    @property
    def is_retired(self) -> bool:
        """Whether it is archived and has expired. Then it asks for no attention, and only a search finds it."""
        return self.is_archived and self.is_expired

    @property
    def private(self) -> bool:
        """Whether it is kept from the team."""
        return self.audience != "team"

    @property
    def audience_of_descendants(self) -> Audience:
        """The audience of a text that takes over its words. The setting makes no words private."""
        return "team" if self.audience_origin == "setting" else self.audience

    @property
    def is_inferred(self) -> bool:
        """Whether it is kept from the team only because it took over words."""
        return self.private and self.audience_origin == "words"

    @property
    def is_declared_private(self) -> bool:
        """Whether somebody has said that it is not for the team."""
        return self.private and self.audience_origin == "choice"

    @property
    def awaits_sharing(self) -> bool:
        """Whether it is kept from the team only because it was learnt from past conversations."""
        is_for_me_by_default = self.audience == "me" and self.audience_origin == "setting"
        return self.learnt is True and is_for_me_by_default and self.held_for == "team"

    @property
    def fingerprint(self) -> str:
        """A digest of all that a person who looks at the entry would see, apart from its dates."""
        return digest(self.id, self.in_full, self.audience)[:16]

    def declared_for(self, audience: Audience) -> "Entry":
        """A copy with the audience that somebody has chosen."""
        return self.with_changes(audience=audience, audience_origin=None if audience == "team" else "choice")

    def inferred_for(self, audience: Audience) -> "Entry":
        """A copy with the audience of the words that it has taken over, if that is narrower than its own."""
        if not is_narrower(audience, self.audience):
            return self
        return self.with_changes(audience=audience, audience_origin="words")

    def by_default_for(self, audience: Audience) -> "Entry":
        """A copy with the audience of the setting, unless it is kept from the team already."""
        if self.private or audience == "team":
            return self
        return self.with_changes(audience=audience, audience_origin="setting")

    def as_learnt(self) -> "Entry":
        """A copy that no team gets before the user has seen it."""
        return self.by_default_for("me").with_changes(learnt=True)

    def with_audience_of(self, other: "Entry") -> "Entry":
        return self.with_changes(audience=other.audience, audience_origin=other.audience_origin)

    def written_in_place_of(self, dropped: Iterable["Entry"]) -> "Entry":
        """A copy that is as private as the entries which the same change drops, since it may be their new wording."""
        entry = self
        for old in dropped:
            entry = entry.inferred_for(old.audience_of_descendants).by_default_for(old.audience)
            if old.awaits_sharing:
                entry = entry.as_learnt()
        return entry

    def merged_with(self, twin: "Entry") -> "Entry":
        """One entry in place of two that say the same. It gains the twin's details, paths, cues, stops and privacy."""
        merged = self.with_details_of(twin).as_private_as(twin)
        cues = joined_phrases(merged.cues, twin.cues)
        if merged.cues and cues != merged.cues:
            merged = merged.with_changes(when=cues)
        stops = joined_phrases(merged.stops, twin.stops)
        if merged.stops and stops != merged.stops:
            merged = merged.with_changes(stop=stops)
        patterns = list(dict.fromkeys([*merged.patterns, *twin.patterns]))
        if set(patterns) != set(merged.patterns):
            merged = merged.with_changes(paths=patterns)
        return merged

    def placed(self, *, archived: bool) -> "Entry":
        """The same entry, loaded or archived."""
        if archived == self.is_archived:
            return self
        kind = ArchivedEntry if archived else Entry
        return kind.model_validate(dict(self))

    def as_private_as(self, other: "Entry") -> "Entry":
        """A copy with the narrower of the two audiences. One that `other` has only by default does not count."""
        if other.is_declared_private and not is_narrower(self.audience, other.audience):
            return self.declared_for(other.audience)
        return self.inferred_for(other.audience_of_descendants)


class ArchivedEntry(Entry):
    """An entry that is not in the prompt, and costs no budget. On disk, only the file that holds it says so."""

    is_archived: ClassVar[bool] = True


def as_one(copies: Iterable[Entry]) -> Entry:
    """One entry with the keys of all these, which have one text. It is loaded if any of them is."""
    first, *others = sorted(copies, key=lambda entry: entry.is_archived)
    return reduce(Entry.merged_with, others, first)


def flags_become_an_audience(pool: RawDocument) -> RawDocument:
    """`Entry` converts them, wherever it is stored. The new version stops a release that would look for the flags."""
    return pool


class PoolFile(Typed, Versioned):
    """A memory pool. A bare list is short for {"entries": [...]}."""

    migrations = (flags_become_an_audience,)

    version: Literal[1, 2] = 2
    name: str = ""
    entries: Annotated[list[Entry], NOT_TOO_MANY]

    @classmethod
    def long_form(cls, data: object) -> object:
        if isinstance(data, dict) and data.keys() <= {"version", "name"}:
            return {**data, "entries": []}
        if isinstance(data, list):
            return {"entries": data}
        return data


class ArchiveFile(PoolFile):
    """A project's archive, in the pool format."""

    max_bytes = MAX_ARCHIVE_BYTES

    entries: Annotated[list[ArchivedEntry], NOT_TOO_MANY]  # type: ignore[assignment]  # Nobody changes a model's list.


def new_entry(content: str | Content) -> Entry:
    """An entry for the team, with a new id and today's date."""
    now = timestamp()
    values = {"text": content} if isinstance(content, str) else dict(content.content)
    return Entry.model_validate({**values, "id": os.urandom(6).hex(), "created": now, "updated": now})


def id_from_text(text: str) -> str:
    """The id for an entry that came without one, from Hermes or from an editor."""
    return digest(text)[:12]


def free_id(wanted: str, text: str, taken: Container[str]) -> str:
    """The wanted id if it is free. Otherwise another, which is always the same for the same input."""
    while not wanted or wanted in taken:
        wanted = digest(wanted, text)[:12]
    return wanted


def completed(entries: Sequence[Entry], path: Path) -> list[Entry]:
    """Give hand-typed entries the ids and dates that they lack."""
    ids: set[str] = set()
    whole = []
    for entry in entries:
        if not entry.text:
            continue
        if not (entry.id and entry.created and entry.updated) or entry.id in ids:
            wanted = entry.id or id_from_text(entry.text)
            written = entry.created or entry.updated or timestamp(path.stat().st_mtime)
            entry = entry.with_changes(
                id=free_id(wanted, entry.text, ids),
                created=written,
                updated=entry.updated or written,
            )
        ids.add(entry.id)
        whole.append(entry)
    return whole
