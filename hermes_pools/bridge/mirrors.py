"""Copies of Claude Code's auto memory, each owned by the machine that it comes from."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from ..pools.errors import Unreadable
from ..pools.files import file_names, read_text
from ..pools.text import CONTROL, unix_lines
from . import layout, markdown
from .claude import auto_memory
from .config import DEFAULT_TOPICS, Bridge
from .gate import Gate
from .snapshots import Snapshot

INDEX = "MEMORY.md"
_PERSONAL = re.compile(r"\A---\n(?:.*\n){0,20}?\s*type: *[\"']?user\b")


class Mirrors(NamedTuple):
    files: dict[str, bytes | None]
    owners: dict[str, str]


def topic_names(source: Path, bridge: Bridge) -> list[str]:
    names = [name for name in file_names(source, ".md") if name != INDEX]
    if not names:
        return []
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(bridge.topics)
    return [name for name in names if spec.match_file(name) and not CONTROL.search(name) and "\\" not in name]


def _read(source: Path, name: str, gate: Gate) -> str | None:
    path = source / name
    try:
        if os.path.islink(path):
            raise Unreadable("It is a symbolic link, and could lead anywhere.")
        text = read_text(path)
    except Unreadable as error:
        gate.hold(name, name, "conflict", str(error), "")
        return None
    if text is not None and (line := markdown.conflict_line(text := unix_lines(text))):
        gate.hold(name, text, "conflict", f"line {line} is an unresolved conflict; resolve it in {source}", "")
        return None
    return text


def _without_links_to(index: str, names: set[str]) -> str:
    """A line of the index sums up its topic file, and so is as private as that."""
    lines = index.split("\n")
    return "\n".join(line for line in lines if names.isdisjoint(re.findall(r"[^\s()\[\]/`]+\.md", line)))


def plan_mirrors(
    bridge: Bridge, base: Snapshot, owners: dict[str, str], machine: str, gate: Gate, *, adding: bool
) -> Mirrors:
    source = auto_memory(bridge.root)
    if source is None:
        return Mirrors({}, owners)
    files: dict[str, bytes | None] = {path: None for path, owner in owners.items() if owner == machine}
    owners = dict(owners)

    def mirror(name: str, path: str, text: str | None) -> bool:
        data = None if text is None else markdown.exempt_quoted_conflicts(text).encode()
        own_copy = f"{path.removesuffix('.md')}.{machine}.md"
        if own_copy in files or (owners.get(path, machine) != machine and not base.has(path, data)):
            path = own_copy
        # What the shell scripts mirrored has no owner, and was never checked.
        published = path in owners and base.has(path, data)
        if text is not None and (adding or published) and not gate.stops_file(name, text, published=published):
            if owners.setdefault(path, machine) == machine:
                files[path] = data
            return True
        if path in files and not gate.stops_file(name, base.text(path) or "", published=True, report=False):
            del files[path]  # The copy that is there stays as it is.
        return False

    withheld = {name for name in file_names(source, ".md") if name.startswith("user_")}
    for name in topic_names(source, bridge):
        text = _read(source, name, gate)
        personal = bridge.topics == DEFAULT_TOPICS and _PERSONAL.match(text or "")
        if not personal and mirror(name, layout.TOPICS + name, text):
            withheld.discard(name)
        elif adding or personal:
            withheld.add(name)
    if (source / INDEX).exists():
        index = _read(source, INDEX, gate)
        mirror(INDEX, layout.SNAPSHOT, index and _without_links_to(index, withheld))
    return Mirrors(files, {path: owner for path, owner in sorted(owners.items()) if files.get(path, b"") is not None})
