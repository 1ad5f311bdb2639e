"""The rules that keep a text from being published, and the list of what they have withheld."""

from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal, NamedTuple

from ...base.text import digest, excerpt, one_line
from ...pools.catalog import project_names
from ...pools.entries import Entry
from ...pools.names import BUILT_IN, name_key
from ...pools.profile import Profile
from ...projects.mentions import Mentions, Strength
from ..settings import Bridge
from .secrets import find_secrets, masked

Kind = Literal["private", "deny", "project", "secret", "threat", "conflict", "incoming", "ignored"]


class Withheld(NamedTuple):
    """A text that was not published, and why."""

    where: str
    kind: Kind
    reason: str
    text: str
    shown: str
    still_in: str = ""  # A file that has the text all the same.

    @property
    def fingerprint(self) -> str:
        return digest(self.text)

    @property
    def is_alarm(self) -> bool:
        return self.kind in ("secret", "threat", "conflict", "incoming") or bool(self.still_in)

    @property
    def can_be_allowed(self) -> bool:
        return self.kind in ("secret", "threat", "project")

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.fingerprint}"


class Gate:
    def __init__(self, profile: Profile, bridge: Bridge, own_projects: set[str], reported: list[str]) -> None:
        self._profile, self._bridge, self._own, self._reported = profile, bridge, own_projects, set(reported)
        deny = filter(None, (name_key(one_line(pattern)) for pattern in bridge.deny))
        self._deny = ["*" + pattern.replace("[", "[[]").replace("?", "[?]") + "*" for pattern in deny]
        self.withheld: dict[tuple[str, str], Withheld] = {}
        self.scan_skipped = False

    @cached_property
    def _others(self) -> tuple[Mentions, set[str]] | None:
        projects = project_names(self._profile)
        others = {name for name in projects if name not in self._own}
        return (Mentions(self._profile, projects), others) if others and "all" not in self._bridge.pools else None

    def threats(self, text: str) -> list[str]:
        found = self._profile.scan(text)
        if found is None:
            self.scan_skipped = True
            return ["as flagged earlier"] if f"threat:{digest(text)}" in self._reported else []
        return found

    def objection(self, text: str, *, general: bool, published: bool) -> tuple[Kind, str] | None:
        """Why the text must not leave, if it must not. A `general` one belongs to no project, and may name none."""
        if self._deny and any(fnmatchcase(name_key(one_line(text)), pattern) for pattern in self._deny):
            return "deny", "it matches the deny list"
        if self._bridge.allowed and digest(text) in self._bridge.allowed:
            return None
        # These two look at the text alone, so what has passed them once need not be looked at again.
        if not published:
            if secret := next(find_secrets(text), None):
                line = text.count("\n", 0, secret.start) + 1
                place = f", line {line}" if line > 1 else ""
                return "secret", f"it looks like a secret ({secret.kind}{place})"
            if threats := self.threats(text):
                return "threat", f"Hermes' threat scan flags it ({', '.join(threats)})"
        if general and self._others:
            mentions, others = self._others
            for mention in mentions.within(text):
                if mention.project in others and mention.strength >= Strength.POSSIBLE:
                    return "project", f'it names the project "{mention.project}"'
        return None

    def withhold(self, where: str, text: str, kind: Kind, reason: str, shown: str | None = None) -> None:
        shown = excerpt(masked(text), 60) if shown is None else shown
        self.withheld[where, text] = Withheld(where, kind, reason, text, shown)

    def stops_entry(self, pool: str, entry: Entry, *, published: bool) -> bool:
        if entry.private:
            self.withhold(pool, entry.in_full, "private", "it is private", f"entry {excerpt(entry.id)}")
        elif objection := self.objection(entry.in_full, general=pool in BUILT_IN, published=published):
            self.withhold(pool, entry.in_full, *objection)
        return (pool, entry.in_full) in self.withheld

    def stops_file(self, name: str, text: str, *, published: bool) -> bool:
        if objection := self.objection(f"{text}\n{name}", general=True, published=published):
            self.withhold(name, f"{text}\n{name}", *objection, shown="")
        return objection is not None
