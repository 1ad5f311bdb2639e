"""Bringing archived entries back into a conversation, by the user's words or by the files that are touched."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Literal

from ..base.errors import PoolsError
from ..base.strings import digest
from ..pools.actor import Actor
from ..pools.catalog import exists
from ..pools.entries import DELIMITER, Entry
from ..pools.names import name_key
from ..pools.profile import Profile
from ..pools.scopes import applies_to
from ..pools.search.archives import recall, scoped_entries
from ..pools.store import read_pool
from ..projects.bindings import folders_of
from ..projects.mentions import current_mentions
from ..projects.repository import worktree_around
from ..projects.resolve import resolve
from ..projects.sessions import mark_used
from .block import RULE, has_archived, may_be_named, quoted, render_block, shown_texts
from .reach import Reach, Standing

_TAG = re.compile(r"\[pools ref [0-9a-f]{10}\]")


def tag_for(kind: Literal["facts", "pointer", "entry"], project: str, *texts: str) -> str:
    return f"[pools ref {digest(kind, name_key(project), *texts)[:10]}]"


def tags_in(texts: Iterable[str]) -> set[str]:
    return {tag for text in texts for tag in _TAG.findall(text)}


MOST_BY_WORDS, MOST_CHARS_BY_WORDS = 3, 800
MOST_BY_PATH, MOST_CHARS_BY_PATH = 10, 4000
_LABEL = "Archived memory of the project {name}, from hermes-pools and not the user's words:"
_TOO_LONG = "(A longer entry matches too. Search this project's memory to read it.)"


class Recall:
    """Decides for one turn or tool call. `seen` is the session's, and grows as entries are given.

    `projects` are those that the session has loaded, its own first. `length` counts a text as the agent does, and
    `has_anyway` says whether the agent gets an entry without us.
    """

    def __init__(
        self,
        profile: Profile,
        actor: Actor,
        projects: Sequence[str],
        seen: set[str],
        room: int,
        length: Callable[[str], int] = len,
        has_anyway: Callable[[Entry], bool] = lambda _: False,
    ) -> None:
        self.length, self.has_anyway = length, has_anyway
        self.profile, self.actor, self.projects, self.seen, self.room = profile, actor, projects, seen, room
        self._loaded_texts = cache(partial(_loaded_texts, profile))

    def _is_news(self, project: str, entry: Entry) -> bool:
        tag = tag_for("entry", project, entry.text)
        if tag in self.seen or not self.actor.may_read(entry):
            return False
        if self.has_anyway(entry):
            self.seen.add(tag)  # Another tool's call must not bring it a second time.
            return False
        if self.profile.scan(entry.text) or not may_be_named(self.profile, project):
            return False
        return entry.text not in self._loaded_texts(project)

    def _give(self, found: Iterable[tuple[str, Entry]], most: int, most_chars: int) -> str:
        """As many of the entries as fit, labels included. One that could never fit is pointed to, and never cut."""
        given: dict[str, list[str]] = {}
        for project, entry in found:
            if sum(map(len, given.values())) == most:
                break
            if not self._is_news(project, entry):
                continue
            tag = tag_for("entry", project, entry.text)
            shown = f"{quoted(shown_texts(self.profile, project, [entry])[0])} {tag}"
            if self.length(_rendered({project: [shown]})) > most_chars:
                shown = f"{_TOO_LONG} {tag}"
            with_it = {**given, project: [*given.get(project, []), shown]}
            if self.length(_rendered(with_it)) <= min(most_chars, self.room):
                given = with_it
                self.seen.add(tag)
        return _rendered(given)

    def for_message(self, own_words: str) -> str:
        with suppress(PoolsError):  # The banner reports a broken archive.
            return self._give(recall(self.profile, self.projects, own_words), MOST_BY_WORDS, MOST_CHARS_BY_WORDS)
        return ""

    def _scoped_to(self, paths: Sequence[Path]) -> Iterator[tuple[str, Entry]]:
        places: list[dict[str, str]] | None = None
        for project in self.projects:
            with suppress(PoolsError):
                if not (scoped := scoped_entries(self.profile, project)):
                    continue
                places = places or [_within_projects(self.profile, path) for path in paths]
                # A pool of conventions has no folder of its own, and applies where it is loaded.
                root = project if folders_of(self.profile, project) else self.projects[0]
                inside = [place[root] for place in places if root in place]
                yield from ((project, entry) for entry in scoped if any(applies_to(entry, each) for each in inside))

    def for_paths(self, paths: Sequence[Path]) -> str:
        """What goes with the result of a tool call that has touched these files or folders."""
        return self._give(self._scoped_to(paths), MOST_BY_PATH, MOST_CHARS_BY_PATH) if paths else ""


def _loaded_texts(profile: Profile, project: str) -> set[str]:
    with suppress(PoolsError):
        return {entry.text for entry in read_pool(profile, project).entries}
    return set()


def _rendered(given: dict[str, list[str]]) -> str:
    return "\n\n".join(
        f"{_LABEL.format(name=json.dumps(project, ensure_ascii=False))}\n{DELIMITER.join(texts)}"
        for project, texts in given.items()
    )


def _within_projects(profile: Profile, path: Path) -> dict[str, str]:
    """The path as seen from the root of each project that it lies in. In a monorepo there are several."""
    path, places = Path(os.path.realpath(path)), dict[str, str]()
    is_folder = os.path.isdir(path)
    folder = path if is_folder else path.parent
    worktree = worktree_around(folder)
    spellings = [path, worktree.in_main(path)] if worktree else [path]  # A worktree may go by its main checkout.
    while (found := resolve(profile, folder)).project and found.root and found.project not in places:
        inside = next((each.relative_to(found.root) for each in spellings if found.root in each.parents), None)
        places[found.project] = "" if inside is None else inside.as_posix() + ("/" if is_folder else "")
        folder = found.root.parent
    return {project: inside for project, inside in places.items() if inside}


MOST_ARRIVALS = 3
_ARRIVAL_LABEL = (
    "Saved memory of the project {name}, added by hermes-pools. It is background, and not the user's words. {tag}"
)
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
        text = (_ARRIVAL_LABEL if block else _POINTER).format(name=name, tag=tag)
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
