"""Copies of Claude Code's auto memory. Each belongs to the machine, or the second clone, that it comes from."""

import os
from pathlib import Path
from typing import NamedTuple

from ...base.errors import Unreadable
from ...base.files import file_names, read_text
from ...base.text import unix_lines
from .. import layout
from ..files import markdown
from ..files.git_rules import GitRules
from ..files.snapshots import Snapshot
from ..gate.rules import Gate
from ..settings import Bridge
from .auto_memory import auto_memory
from .index import publishable_index
from .topics import INDEX, select_topics, topic_files


def _read(source: Path, name: str, gate: Gate) -> str | None:
    path = source / name
    try:
        if os.path.islink(path):
            raise Unreadable("It is a symbolic link, and could lead anywhere.")
        text = read_text(path)
    except Unreadable as error:
        gate.withhold(name, name, "conflict", str(error), "")
        return None
    if text is not None and (line := markdown.conflict_line(text := unix_lines(text))):
        gate.withhold(name, text, "conflict", f"line {line} is an unresolved conflict; resolve it in {source}", "")
        return None
    return text


class Mirrors(NamedTuple):
    files: dict[str, bytes | None]
    owners: dict[str, str]
    doubtful: dict[str, str]  # The old scripts' mirrors that would not be published today, each with the reason.
    waiting: list[str]  # Topics that the next `bridge init` will add.


class _Mirroring:
    def __init__(self, base: Snapshot, owners: dict[str, str], owner: str, gate: Gate, *, adding: bool) -> None:
        self.base, self.owners, self.owner, self.gate, self.adding = base, dict(owners), owner, gate, adding
        # Each of our own mirrors goes, unless its source is found again.
        self.files: dict[str, bytes | None] = {path: None for path, each in owners.items() if each == owner}
        self.doubtful: dict[str, str] = {}

    def mirror(self, name: str, path: str, text: str | None) -> bool:
        """Whether the repository will have a copy. `text` is None for a file that cannot be mirrored."""
        data = None if text is None else markdown.exempt_quoted_conflicts(text).encode()
        own_copy = _own_copy_of(path, self.owner)
        is_anothers = self.owners.get(path, self.owner) != self.owner
        if own_copy in self.files or (is_anothers and not self.base.has(path, data)):
            path, is_anothers = own_copy, False
        # What the shell scripts mirrored has no owner, and was never checked.
        checked = path in self.owners
        published = checked and self.base.has(path, data)
        passes = text is not None and not self.gate.stops_file(name, text, published=published)
        if is_anothers or (path not in self.base.paths and not (passes and self.adding)):
            return passes and is_anothers
        if passes and (self.adding or published):
            self.files[path], self.owners[path] = data, self.owner
            return True
        objection = self.gate.objection(f"{self.base.text(path)}\n{name}", general=True, published=checked)
        if objection and objection[0] == "deny":
            self.files[path] = None
        else:
            self.files.pop(path, None)  # The copy that is there stays as it is.
            self.doubtful |= {path: objection[1]} if objection else {}
        return passes


def _own_copy_of(path: str, owner: str) -> str:
    """Where a mirror goes when another machine has a different one of its name."""
    return f"{path.removesuffix('.md')}.{owner}.md"


def plan_mirrors(
    bridge: Bridge, rules: GitRules, owners: dict[str, str], owner: str, gate: Gate, *, adding: bool, by_type: bool
) -> Mirrors:
    source = auto_memory(bridge.root)
    if source is None or not file_names(source, ".md"):  # A folder that is away has removed nothing.
        return Mirrors({}, owners, {}, [])
    work, selection = _Mirroring(rules.base, owners, owner, gate, adding=adding), select_topics(source, bridge.topics)
    paths = {name: layout.TOPICS + name for name in (*selection.by_name, *(selection.by_type if by_type else ()))}
    paths |= {INDEX: layout.SNAPSHOT} if (source / INDEX).exists() else {}
    ignored = rules.ignored(paths.values())
    mirrored: set[str] = set()
    for name, path in paths.items():
        if path in ignored:
            gate.withhold(name, name, "ignored", f"git ignores {path}", "")
            continue
        text = _read(source, name, gate)
        if name == INDEX and text:  # It comes last.
            text = publishable_index(text, mirrored, set(topic_files(source)) - mirrored)
        if work.mirror(name, path, text):
            mirrored.add(name)
    kept = {path: each for path, each in sorted(work.owners.items()) if work.files.get(path, b"") is not None}
    return Mirrors(work.files, kept, work.doubtful, [] if by_type else selection.by_type)
