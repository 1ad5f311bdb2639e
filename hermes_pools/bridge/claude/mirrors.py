"""Copies of Claude Code's auto memory, each owned by the machine that it comes from."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ...base.errors import Unreadable
from ...base.files import file_names, read_text
from ...base.text import CONTROL, unix_lines
from .. import layout
from ..files import markdown
from ..files.snapshots import Snapshot
from ..gate.rules import Gate
from ..git.program import Git
from ..settings import DEFAULT_TOPICS, Bridge
from .auto_memory import auto_memory

INDEX = "MEMORY.md"
_PERSONAL = re.compile(r"\A---\n(?:.*\n){0,20}?\s*type: *[\"']?user\b")


class Mirrors(NamedTuple):
    files: dict[str, bytes | None]
    owners: dict[str, str]


def _selected(names: list[str], patterns: list[str]) -> set[str]:
    if not names or not patterns:
        return set()
    from pathspec import GitIgnoreSpec

    return set(GitIgnoreSpec.from_lines(patterns).match_files(names))


def _topic_files(source: Path) -> list[str]:
    return [name for name in file_names(source, ".md") if name != INDEX]


def topic_names(source: Path, bridge: Bridge) -> list[str]:
    names = [name for name in _topic_files(source) if not CONTROL.search(name) and not set(name) & set("\\\n")]
    return sorted(_selected(names, bridge.topics))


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


def _without_links_to(index: str, names: set[str]) -> str:
    """The index without the lines that point to these topics. Such a line sums its topic up."""
    lines = index.split("\n")
    return "\n".join(line for line in lines if names.isdisjoint(re.findall(r"[^\s()\[\]/`]+\.md", line)))


class _Mirroring:
    def __init__(self, base: Snapshot, owners: dict[str, str], machine: str, gate: Gate, *, adding: bool) -> None:
        self.base, self.owners, self.machine, self.gate, self.adding = base, dict(owners), machine, gate, adding
        # Each of this machine's mirrors goes, unless its source is found again.
        self.files: dict[str, bytes | None] = {path: None for path, owner in owners.items() if owner == machine}

    def mirror(self, name: str, path: str, text: str | None) -> bool:
        """Whether the repository will have a copy. `text` is None for a file that cannot be mirrored."""
        data = None if text is None else markdown.exempt_quoted_conflicts(text).encode()
        own_copy = f"{path.removesuffix('.md')}.{self.machine}.md"
        is_anothers = self.owners.get(path, self.machine) != self.machine
        if own_copy in self.files or (is_anothers and not self.base.has(path, data)):
            path, is_anothers = own_copy, False
        # What the shell scripts mirrored has no owner, and was never checked.
        checked = path in self.owners
        published = checked and self.base.has(path, data)
        passes = text is not None and not self.gate.stops_file(name, text, published=published)
        if is_anothers or (path not in self.base.paths and not (passes and self.adding)):
            return passes and is_anothers
        if passes and (self.adding or published):
            self.files[path], self.owners[path] = data, self.machine
        elif self.gate.objection(f"{self.base.text(path)}\n{name}", general=True, published=checked):
            self.files[path] = None
        else:
            self.files.pop(path, None)  # The copy that is there stays as it is.
        return passes


def plan_mirrors(
    bridge: Bridge, base: Snapshot, owners: dict[str, str], machine: str, gate: Gate, *, adding: bool
) -> Mirrors:
    source = auto_memory(bridge.root)
    if source is None:
        return Mirrors({}, owners)
    work = _Mirroring(base, owners, machine, gate, adding=adding)
    paths = {name: layout.TOPICS + name for name in topic_names(source, bridge)}
    asked_for = _selected(list(paths), [pattern for pattern in bridge.topics if pattern not in DEFAULT_TOPICS])
    paths |= {INDEX: layout.SNAPSHOT} if (source / INDEX).exists() else {}
    ignored = Git(bridge.root).ignored(set(paths.values()) - base.paths)
    withheld = set(_topic_files(source))
    for name, path in paths.items():
        if path in ignored:
            gate.withhold(name, name, "ignored", f"git ignores {path}", "")
            continue
        text = _read(source, name, gate)
        if name == INDEX:  # It comes last.
            work.mirror(name, path, text and _without_links_to(text, withheld))
        elif (name in asked_for or not _PERSONAL.match(text or "")) and work.mirror(name, path, text):
            withheld.discard(name)
    kept = {path: owner for path, owner in sorted(work.owners.items()) if work.files.get(path, b"") is not None}
    return Mirrors(work.files, kept)
