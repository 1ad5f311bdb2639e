"""The rules that keep a text from being published, and the list of what they have withheld."""

from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal, NamedTuple

from ...base.strings import digest, excerpt
from ...pools.audiences import Audience, is_narrower
from ...pools.catalog import project_names
from ...pools.comparing import folded
from ...pools.entries import Entry
from ...pools.names import BUILT_IN
from ...pools.privacy import private_texts
from ...pools.profile import Profile
from ...projects.bindings import deleted_names, is_isolated
from ...projects.mentions import Mentions, Strength, project_words
from ..labels import read_file_label
from ..settings import Bridge
from ..state import Objection, State
from .secrets.find import find_secrets, masked
from .taken_back import TakenBack

Kind = Literal[
    "private",
    "inferred",
    "quotes",
    "taken back",
    "deny",
    "project",
    "secret",
    "threat",
    "removed",
    "conflict",
    "incoming",
    "ignored",
]
_QUOTES: tuple[Kind, str] = "quotes", "it has words of a private entry"
_MOST_OBJECTIONS = 10_000


class Withheld(NamedTuple):
    """A text that was not published, and why."""

    where: str
    kind: Kind
    reason: str
    text: str
    shown: str
    still_in: str = ""  # A file that has the text all the same.
    entry_id: str = ""

    @property
    def fingerprint(self) -> str:
        return digest(self.text)

    @property
    def is_alarm(self) -> bool:
        """Whether it is news to the user, and not the effect of their own setting."""
        return self.kind in ("inferred", "quotes", "secret", "threat", "conflict", "incoming") or bool(self.still_in)

    @property
    def can_be_allowed(self) -> bool:
        return self.kind in ("secret", "threat", "project", "removed", "quotes", "taken back")

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.fingerprint}{':published' if self.still_in else ''}"


class Gate:
    """Decides which texts may leave for one repository, and lists those that it has withheld."""

    def __init__(self, profile: Profile, bridge: Bridge, own_projects: set[str], state: State) -> None:
        self.profile, self._bridge, self._own = profile, bridge, own_projects
        deny = filter(None, (folded(pattern) for pattern in bridge.deny))
        self._deny = ["*" + pattern.replace("[", "[[]").replace("?", "[?]") + "*" for pattern in deny]
        self._objections = dict(state.objections)
        self.withheld: dict[tuple[str, str], Withheld] = {}
        self.scan_skipped = False
        self.taken_back = TakenBack(profile, own_projects, state.purged)

    @property
    def objections(self) -> dict[str, Objection]:
        """From earlier runs and this one. Each lasts until its text changes or the user allows it."""
        return dict(list(self._objections.items())[-_MOST_OBJECTIONS:])

    @cached_property
    def _others(self) -> tuple[Mentions, set[str]] | None:
        """The projects that must not be named here. A deleted project stays confidential."""
        projects = project_names(self.profile)
        if not self._bridge.is_hub:
            projects = list(dict.fromkeys([*projects, *deleted_names(self.profile)]))
        others = set(projects) - self._own
        return (Mentions(project_words(self.profile, projects)), others) if others else None

    def threats(self, text: str) -> list[str]:
        found = self.profile.scan(text)
        self.scan_skipped |= found is None
        return found or []

    def is_denied(self, text: str) -> bool:
        return bool(self._deny) and any(fnmatchcase(folded(text), pattern) for pattern in self._deny)

    def is_allowed(self, text: str) -> bool:
        return bool(self._bridge.allowed) and digest(text) in self._bridge.allowed

    def _examine(self, text: str, *, general: bool) -> Objection | None:
        if secret := next(find_secrets(text), None):
            line = text.count("\n", 0, secret.start) + 1
            place = f", line {line}" if line > 1 else ""
            return Objection(kind="secret", reason=f"it looks like a secret ({secret.kind}{place})")
        if threats := self.threats(text):
            return Objection(kind="threat", reason=f"Hermes' threat scan flags it ({', '.join(threats)})")
        if general and self._others:
            mentions, others = self._others
            for mention in mentions.within(text):
                if mention.project in others and mention.strength >= Strength.POSSIBLE:
                    return Objection(
                        kind="project", reason=f'it names the project "{mention.project}"', project=mention.project
                    )
        return None

    def objection(self, text: str, *, general: bool, published: bool) -> tuple[Kind, str] | None:
        """Why the text must not leave, if it must not. A `general` text belongs to no project, and may name none.

        A text that is already published is stopped only by the deny list.
        """
        if self.is_denied(text):
            return "deny", "it matches the deny list"
        if published or self.is_allowed(text):
            return None
        earlier = self._objections.get(digest(text))
        if earlier and earlier.kind == "project":
            is_for_hub = self._bridge.is_hub and not is_isolated(self.profile, earlier.project)
            earlier = None if is_for_hub or not general else earlier  # The user has made this a hub, or moved the text.
        found = self._examine(text, general=general) or earlier
        if found is None:
            return None
        self._objections[digest(text)] = found
        return found.kind, found.reason

    def withhold(self, where: str, text: str, kind: Kind, reason: str, shown: str | None = None) -> None:
        shown = excerpt(masked(text), 60) if shown is None else shown
        self.withheld[where, text] = Withheld(where, kind, reason, text, shown)

    def stops_entry(self, label: str, entry: Entry, *, published: bool) -> bool:
        text, shown, file = entry.in_full, f"entry {excerpt(entry.id)}", read_file_label(label)
        readers: Audience = "me" if file.for_me else "team"
        what = "it is private" if entry.audience == "private" else "it is for me"
        if entry.is_declared_private or (entry.audience_origin == "setting" and not published):
            self.withhold(label, text, "private", what, shown)
        elif entry.private and not published:
            reason = f"{what}, since it has words of a private entry"
            self.withheld[label, text] = Withheld(label, "inferred", reason, text, shown, entry_id=entry.id)
        elif objection := self.objection(text, general=file.pool in BUILT_IN, published=published):
            self.withhold(label, text, *objection)
        elif not (published or self.is_allowed(text)) and (reason := self._private_words_in(entry, readers)):
            self.withheld[label, text] = Withheld(label, "quotes", reason, text, shown, entry_id=entry.id)
        return (label, text) in self.withheld

    def _private_words_in(self, entry: Entry, readers: Audience) -> str:
        """Why the entry's words must not reach these readers, although its audience would allow it. Mostly empty."""
        known = private_texts(self.profile)
        if known.holds_back(entry, readers):
            return "it has a name or other words of a private entry"
        without_recall_keys = entry.with_changes(**dict.fromkeys(entry.recall_keys))
        other_keys = without_recall_keys.in_full.removeprefix(entry.text)
        if is_narrower(known.held_for(other_keys), readers):
            return "one of its keys has words of a private entry"
        return ""

    def gives_away(self, document: str) -> bool:
        """Whether a line or a paragraph all but repeats a text that somebody has kept from the team."""
        known = private_texts(self.profile)
        passages = {*document.split("\n"), *document.split("\n\n")} if known.has_declared else ()
        return any(note.is_declared for passage in passages for note in known.repeated_by(passage))

    def _objection_to_document(self, text: str, *, general: bool, published: bool) -> tuple[Kind, str] | None:
        """A text that is no entry has no flag, so its words are compared with the private ones."""
        objection = self.objection(text, general=general, published=published)
        if (
            objection
            or published
            or self.is_allowed(text)
            or private_texts(self.profile).audience_of_signs(text) == "team"
        ):
            return objection
        return _QUOTES

    def stops_edit(self, page: str, text: str) -> bool:
        """Whether what someone typed into a page must not be copied into other files."""
        objection = self._objection_to_document(text, general=False, published=False)
        if objection:
            self.withhold(f"an edit in {page}", text, objection[0], f"{objection[1]}, so no other file gets it")
        return objection is not None

    def stops_file(self, name: str, text: str, *, published: bool) -> bool:
        whole = f"{text}\n{name}"
        objection = self._objection_to_document(whole, general=True, published=published)
        if objection in (None, _QUOTES) and not self.is_allowed(whole):
            if reason := self.taken_back.reason_against(text):
                objection = "taken back", f"it {reason}"
            elif self.gives_away(text):
                objection = _QUOTES
        if objection:
            self.withhold(name, whole, *objection, shown="")
        return objection is not None
