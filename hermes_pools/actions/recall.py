"""Bringing archived entries back into a conversation, by the user's words or by the files that are touched."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from ..base.errors import PoolsError
from ..pools.entries import DELIMITER, Entry
from ..pools.profile import Profile
from ..pools.scopes import applies_to
from ..pools.search.archives import recall, scoped_entries
from ..pools.store import read_pool
from ..projects.bindings import folders_of
from ..projects.repository import worktree_around
from ..projects.resolve import resolve
from .actor import Actor
from .prompt_block import may_be_named, quoted, shown_texts
from .tags import tag_for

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
