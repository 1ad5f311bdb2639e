"""The record of a source that a pool was imported from.

An entry has a mark for each of its sources. Where a source lies is on record on this machine alone.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from ..base.agents import AGENTS, AgentName
from ..base.documents import Records
from ..base.errors import PoolsError, command
from ..base.files import MAX_ARCHIVE_BYTES
from ..base.models import Versioned
from ..base.paths import short_path
from ..pools.audiences import Audience
from ..pools.catalog import selector
from ..pools.comparing import fact_digest
from ..pools.entries import Entry
from ..pools.profile import Profile

if TYPE_CHECKING:
    from .pages import Found


class Source(Versioned):
    """A file, a folder or another agent's memory, as it was last imported into one pool."""

    max_bytes = MAX_ARCHIVE_BYTES

    id: str = Field(default_factory=lambda: os.urandom(4).hex())
    agent: AgentName | None = None
    path: str = ""
    inside: str = Field(default="", description="The path from the project's root, which a move leaves as it is.")
    earlier: str = Field(default="", description="What was given with --from.")
    pool_name: str = Field(description="The pool's name at the first import. A heading that repeats it is left out.")
    audience: Audience | None = Field(default=None, description="What was given with --audience.")
    archive: bool = Field(default=False, description="Whether --archive was given.")
    files: dict[str, str] = Field(default={}, description="The digests of each file's facts, with spaces between them.")

    @property
    def title(self) -> str:
        return f"{AGENTS[self.agent].title}'s memory" if self.agent else short_path(self.path)

    @property
    def plain_name(self) -> str:
        """A name for a model, which gives no folder away and cannot instruct it."""
        if self.agent:
            return self.title
        name = Path(self.path).name
        return name if re.fullmatch(r"[\w.-]{1,40}", name) else "its source"

    def import_command(self, pool: str) -> str:
        return command("import", self.agent or self.path, *selector(pool))

    def _name_of(self, file: Path) -> str:
        """A file's key in `files`. It is the same in another checkout."""
        return str(file) if self.agent else os.path.relpath(file, self.path)

    def digests_kept(self, found: "Found") -> dict[str, set[str]]:
        """The facts that each file has, by their digests. One that cannot be read now has lost nothing."""
        kept: dict[str, set[str]] = {}
        for fact in found.facts:
            if fact.file:
                kept.setdefault(self._name_of(fact.file), set()).add(fact_digest(fact.entry.text))
        imported = self.digests if found.passed_over else set()
        for fact in found.passed_over:
            if fact.file and fact_digest(fact.entry.text) in imported:
                kept.setdefault(self._name_of(fact.file), set()).add(fact_digest(fact.entry.text))
        unread = set(map(self._name_of, found.unread))
        for name, digests in self.files.items():
            is_out_of_sight = self.agent is not None and {Path(name), Path(name).parent}.isdisjoint(found.places)
            if name in unread or is_out_of_sight:
                kept[name] = set(digests.split())
        return kept

    def in_step_with(self, found: "Found") -> "Source":
        return self.with_changes(
            files={name: " ".join(sorted(each)) for name, each in self.digests_kept(found).items()}
        )

    @property
    def digests(self) -> set[str]:
        return set(" ".join(self.files.values()).split())


def sources(profile: Profile) -> Records[Source]:
    """By their ids."""
    return Records(profile.files.sources, Source)


def sources_of(profile: Profile, entries: Iterable[Entry]) -> list[Source]:
    """The sources of these entries that are on record on this machine."""
    found = []
    for source_id in dict.fromkeys(source_id for entry in entries for source_id in entry.source_marks):
        with suppress(PoolsError):
            found.append(sources(profile).get(source_id))
    return [source for source in found if source]
