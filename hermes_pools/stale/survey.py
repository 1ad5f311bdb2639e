"""Ask git about everything that entries name in one working tree, in a number of calls that does not grow with them."""

import os
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from pydantic import Field

from ..base.documents import Records
from ..base.git import Git
from ..base.models import Versioned
from ..pools.profile import Profile
from .checkouts import Item, ProjectTree, and_folders_above, by_base_name, names_of
from .engine import SeenReferences, get_if_readable, joined_digests, put_if_possible, seen_references
from .git_history import GitHistory, git_path, once_defined, present_paths

_SUBMODULE = b"160000"  # The mode that git gives a submodule.


class Searched(Versioned):
    """Spares the next check the history that this one has read."""

    commit: str = Field(pattern="^[0-9a-f]+$")
    never_there: str = Field(description="Digests of what no commit up to that one had, with spaces between them.")


class Survey(NamedTuple):
    """The witness that has read git's history."""

    tree: ProjectTree
    present: set[Item]
    gone: dict[Item, str | None]  # With the place that it was renamed to.

    def has(self, item: Item) -> bool:
        return item in self.present

    def has_lost(self, item: Item) -> bool:
        return item in self.gone

    def new_place(self, item: Item) -> str | None:
        return self.gone.get(item)


class _Files:
    """The checkout as it is now."""

    def __init__(self, git: Git, tree: ProjectTree) -> None:
        self.tree = tree
        self.tracked: set[str] = set()
        self._not_checked_out: set[str] = set()  # What a sparse checkout leaves out is not gone.
        self._submodules: set[str] = set()
        for row in filter(None, git.run("ls-files", "-z", "-t", "--stage").output.split(b"\0")):
            facts, _, raw = row.partition(b"\t")
            self.tracked.update(and_folders_above(git_path(raw)))
            if facts.startswith(b"S"):
                self._not_checked_out.update(and_folders_above(git_path(raw)))
            if facts.split()[1] == _SUBMODULE:
                self._submodules.add(git_path(raw))
        self.by_name = by_base_name(self.tracked)
        others = git.run("ls-files", "-z", "--others", "--exclude-standard").output
        untracked = (each for path in git_path(others).split("\0") for each in and_folders_above(path.rstrip("/")))
        self._named: dict[str, list[str]] = defaultdict(list)
        for path in self.tracked.union(untracked):
            for name in names_of(path):
                self._named[name].append(path)

    def places(self, item: Item) -> list[str]:
        """The tracked paths that would hold the item."""
        if item.is_bare_name:
            return self.by_name.get(item.place, [])
        return [path for path in ([item.place] if item.kind == "path" else item.defining_files) if path in self.tracked]

    def has_tracked(self, item: Item) -> bool:
        is_defined = item.kind == "path" or self.tree.defines(item)
        return is_defined and any(map(self.tree.holds, self.places(item)))

    def may_have(self, item: Item) -> bool:
        return (
            self.tree.has_in_place(item)
            or self.tree.has_elsewhere(item, self._named.__getitem__)
            or any(path in self._not_checked_out and not self.tree.contents.exists(path) for path in self.places(item))
            or not self._submodules.isdisjoint(and_folders_above(item.place))
        )


def _past_places(history: GitHistory, item: Item) -> list[str]:
    if item.is_bare_name:
        return history.by_name.get(item.place, [])
    return [item.place] if item.place in history.first_added else []


def _once_there(history: GitHistory, files: _Files, items: Collection[Item]) -> set[Item]:
    paths = {item for item in items if item.kind == "path" and _past_places(history, item)}
    commands = [item for item in items if item.kind != "path"]
    return paths | once_defined(history, files.tracked | history.first_added.keys(), commands)


def _search(profile: Profile, git: Git, files: _Files, items: set[Item]) -> tuple[GitHistory, set[Item]]:
    """The history, and the items that some commit had.

    Most missing items were never a path, such as "and/or". If the last check found that of them all, only the commits
    since then are read.
    """
    head = git.commit_id("HEAD") if items else None
    if head is None:
        return GitHistory(git, None), set()
    records = Records(profile.files.stale / "searched", Searched)
    last, history = get_if_readable(records, files.tree.key), None
    if last and {item.digest for item in items} <= set(last.never_there.split()) and git.contains(head, last.commit):
        history = GitHistory(git, f"{last.commit}..{head}")
    found = _once_there(history, files, items) if history else set()
    if history is None or found:
        history = GitHistory(git, head)
        found = _once_there(history, files, items)
    if not git.is_shallow():
        record = Searched(commit=head, never_there=joined_digests(item.digest for item in items - found))
        if record != last:
            put_if_possible(records, files.tree.key, record)
    return history, found


def _build_outputs(git: Git, tree: ProjectTree, places: dict[Item, list[str]]) -> set[Item]:
    """What git ignores today, even if it was once committed."""
    # Git gives up on all paths if one lies behind a link.
    asked = {
        path
        for paths in places.values()
        for path in paths
        if not any(os.path.islink(tree.folder / each) for each in and_folders_above(path))
    }
    ignored = git.ignored([form for path in asked for form in (path, f"{path}/")], "--no-index")
    return {item for item, paths in places.items() if any(path in ignored or f"{path}/" in ignored for path in paths)}


def survey(profile: Profile, tree: ProjectTree, items: set[Item], open_items: set[Item]) -> Survey:
    """Look up the items, and record the result for sessions.

    Only `open_items` are looked for in the history. The user has confirmed that the others may be missing.
    """
    git = Git(tree.folder, {"GIT_NO_LAZY_FETCH": "1"})
    files = _Files(git, tree)
    seen = set(filter(files.has_tracked, items))
    present = seen.union(filter(files.may_have, items - seen))
    missing = open_items - present
    stored = get_if_readable(seen_references(profile), tree.key) or SeenReferences()
    history, gone = _search(profile, git, files, missing)
    gone |= {item for item in missing if item.kind == "path" and files.places(item)}
    known = {*stored.seen.split(), *stored.gone.split()}
    seen_earlier = {item for item in missing - gone if item.digest in known}
    if seen_earlier and git.is_shallow():  # With all of the history, they would be files that git never had.
        gone |= seen_earlier
    places = {item: _past_places(history, item) or [item.place] for item in gone if item.kind == "path"}
    gone -= _build_outputs(git, tree, places)
    old_paths = {path for item in gone for path in places.get(item, ())}
    now = present_paths(history, old_paths, tree.holds)
    # A confirmation may be undone, and then sessions must still know of the loss.
    confirmed_losses = {item.digest for item in items - open_items - present}.intersection(stored.gone.split())
    record = SeenReferences(
        seen=joined_digests(item.digest for item in seen),
        gone=joined_digests({item.digest for item in gone} | confirmed_losses),
    )
    if record != stored:
        put_if_possible(seen_references(profile), tree.key, record)
    # Several files may have had a bare name, and then it was renamed only if all lead to one.
    ends = {item: {now.get(path) for path in places.get(item, ())} for item in gone}
    return Survey(tree, present, {item: found.pop() if len(found) == 1 else None for item, found in ends.items()})
