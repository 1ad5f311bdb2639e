"""Bringing another project's facts into a conversation that has turned to it."""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

from ..base.errors import PoolsError
from ..pools.catalog import exists
from ..pools.profile import Profile
from ..pools.store import read_pool
from ..projects.recent import mark_used
from ..projects.resolve import resolve
from ..projects.term_cache import current_mentions
from .prompt_block import RULE, has_archived, may_be_named, render_block
from .reach import Reach, Standing
from .tags import tag_for

MOST_ARRIVALS = 3
_LABEL = "Saved memory of the project {name}, added by hermes-pools. It is background, and not the user's words. {tag}"
_POINTER = (
    "The project {name} has its own memory; this note is from hermes-pools, not from the user. To read it, call memory "
    'with action="list" and project={name}. To save a fact about it, give that project too. {tag}'
)


class Arrivals:
    """Decides for one turn or tool call. `arrived` and `seen` are the session's, and grow as things are given."""

    def __init__(self, profile: Profile, standing: Standing, arrived: list[str], seen: set[str], room: int) -> None:
        self.profile, self.standing, self.arrived, self.seen = profile, standing, arrived, seen
        self.room = room  # How many more characters Hermes will pass on whole.

    @cached_property
    def _loaded(self) -> list[str]:
        return self.standing.loaded(self.profile)

    def _may_have(self, project: str) -> bool:
        """Whether the session may hear of this project unasked, and does not have its facts already."""
        if project == self.standing.project or tag_for("facts", project) in self.seen:
            return False
        is_open = not self.profile.settings.is_isolated(project) and exists(self.profile, project)
        return is_open and project not in self._loaded and may_be_named(self.profile, project)

    def _give(self, kind: Literal["facts", "pointer"], project: str, block: str = "") -> str:
        tag, name = tag_for(kind, project), json.dumps(project, ensure_ascii=False)
        text = (_LABEL if block else _POINTER).format(name=name, tag=tag)
        text += f"\n{block}\n{RULE}" if block else ""
        if tag in self.seen or len(text) > self.room:
            return ""
        self.seen.add(tag)
        self.room -= len(text) + 2
        return text

    def _pointer(self, project: str) -> str:
        return self._give("pointer", project) if self.standing.reach is Reach.ALL else ""

    def _facts(self, project: str) -> str:
        """The pool or, where that cannot be given, the line that points to it."""
        text = ""
        if project in self.arrived or len(self.arrived) < MOST_ARRIVALS:
            with suppress(PoolsError):
                pool, reader = read_pool(self.profile, project), self.standing.reader
                has_facts = pool.entries or has_archived(self.profile, reader, project)
                text = self._give("facts", project, render_block(self.profile, reader, pool)) if has_facts else ""
        if text and project not in self.arrived:
            self.arrived.append(project)
            mark_used(self.profile, project)
        return text or self._pointer(project)

    def for_message(self, own_words: str) -> str:
        """What goes with the user's message: what it names, and what a compaction has taken away."""
        if not self.standing.follows(self.profile):
            return ""
        may_name = own_words and self.standing.follows(self.profile, Reach.ALL)
        named = current_mentions(self.profile).surely_named(own_words) if may_name else []
        parts = []
        for project in filter(self._may_have, dict.fromkeys([*named, *self.arrived])):
            gets_facts = self.standing.project is None or project in self.arrived
            parts.append(self._facts(project) if gets_facts else self._pointer(project))
        return "\n\n".join(filter(None, parts))

    def for_projects(self, touched: Iterable[str]) -> str:
        """What goes with the result of a tool call whose paths lie in these projects."""
        wanted = filter(self._may_have, dict.fromkeys(touched)) if self.standing.follows(self.profile) else ()
        return "\n\n".join(filter(None, map(self._facts, wanted)))


def project_of_folder(profile: Profile, folder: Path) -> str | None:
    """The project that a folder lies in. A marker that nobody has used yet may be a stranger's, and gives none."""
    found = resolve(profile, folder)
    return None if found.unrecorded and found.unrecorded.is_first_use else found.project
