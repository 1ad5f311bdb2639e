"""Copies of Claude Code's auto memory. Each belongs to the machine, or the second clone, that it comes from."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ...base.errors import Unreadable
from ...base.files import file_names, read_text
from ...base.strings import unix_lines
from .. import layout
from ..files import markdown
from ..files.snapshots import GitRules, Snapshot
from ..gate.rules import Gate
from ..settings import Bridge
from .sharing import describe_sharing, foreign_folder
from .topics import INDEX, auto_memory, select_topics, topic_files

# Each is bounded, so that a long line costs no more than its length.
_POINTER = re.compile(
    r"\]\(<([^<>\n]{1,300})>|\]\(([^()\s]{1,300})|\[\[([^\[\]|#\n]{1,300})|\*\*([^*\n]{1,300}\.md)\*\*", re.IGNORECASE
)
_REFERENCE = re.compile(r"\]\[[^\[\]\n]{0,100}\]")  # A link whose target stands elsewhere.
_WORD = re.compile(r"[^：，。；、（）「」【】\s()\[\]<>`*\"',;:|]+")
_EMPHASISED = re.compile(r"(?:\*\*|`)([^*`\n]{1,300})(?:\*\*|`)")


def _file(target: str) -> str:
    name = unquote(target).partition("#")[0].strip().removeprefix("./")
    return name if name.lower().endswith(".md") else f"{name}.md"


class _IndexFilter:
    def __init__(self, mirrored: set[str], others: set[str]) -> None:
        self.mirrored, self.others = mirrored, others
        self.others_with_spaces = [name for name in others if " " in name]

    def may_publish(self, text: str, *, is_item: bool) -> bool:
        """An item must point to a mirrored topic. No block may point to another topic, even a deleted one."""
        targets = ("".join(groups) for groups in _POINTER.findall(text))
        pointers = {_file(target) for target in targets if "://" not in target and not target.startswith("#")}
        words = (word.rstrip(".!?").strip("_") for word in _WORD.findall(text) if not word.startswith("//"))
        named = {_file(word) for word in words if word.lower().endswith(".md")}
        hinted = named | set(map(_file, _EMPHASISED.findall(text)))
        # In a script without spaces, a file's name runs on from the words before it.
        is_in_a_word = any(
            name[at:] in self.others
            for name in named
            for at in range(max(0, len(name) - 255), len(name))
            if not name[:at].isascii()
        )
        if pointers - self.mirrored or hinted & self.others or is_in_a_word or _REFERENCE.search(text):
            return False
        if any(name in text for name in self.others_with_spaces):
            return False
        # Beside a pointer, an unknown name such as README.md is a file of the project's.
        return bool((pointers | hinted) & self.mirrored) or not (is_item or named)


def publishable_index(text: str, mirrored: set[str], others: set[str]) -> str:
    """`others` are the topic files that are not mirrored."""
    from markdown_it import MarkdownIt

    lines, index_filter = text.split("\n"), _IndexFilter(mirrored, others)
    kept = {number for number, line in enumerate(lines) if not line.strip()}
    heading: range | None = range(0)  # The heading that waits for something to stand under it, or None if it is unsafe.
    for token in MarkdownIt("commonmark").disable("inline").parse(text):
        is_item = token.type == "list_item_open" and token.level == 1
        if not token.map or not (is_item or (token.level == 0 and not token.type.endswith("list_open"))):
            continue
        block = range(*token.map)
        is_safe = index_filter.may_publish("\n".join(lines[block.start : block.stop]), is_item=is_item)
        if token.type == "heading_open":
            kept.update(block if is_safe and block.start == 0 else ())  # The title.
            heading = block if is_safe else None
        elif is_safe and (heading is not None or is_item):
            kept.update(block, heading or ())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line for number, line in enumerate(lines) if number in kept))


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


class _Mirroring:
    def __init__(
        self, base: Snapshot, owners: dict[str, str], owner: str, gate: Gate, shared_with: Path | None, *, adding: bool
    ) -> None:
        self.shared_with = shared_with  # Another project's folder, whose notes lie among ours.
        self.base, self.owners, self.owner, self.gate, self.adding = base, dict(owners), owner, gate, adding
        # Each of our own mirrors goes, unless its source is found again.
        self.files: dict[str, bytes | None] = {path: None for path, each in owners.items() if each == owner}
        self.doubtful: dict[str, str] = {}

    def _may_be_foreign(self, name: str, text: str, *, published: bool) -> bool:
        """Whether a note is held back since it may be another project's. What is published already stays."""
        whole = f"{text}\n{name}"  # As the gate knows a file, so that one `bridge allow` releases it.
        if self.shared_with is None or published or self.gate.is_allowed(whole):
            return False
        self.gate.withhold(name, whole, "project", describe_sharing(self.shared_with), "")
        return True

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
        if text is not None and passes:
            passes = not self._may_be_foreign(name, text, published=published)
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
    bridge: Bridge, rules: GitRules, owners: dict[str, str], owner: str, gate: Gate, *, adding: bool
) -> Mirrors:
    source = auto_memory(bridge.root)
    if source is None or not file_names(source, ".md"):
        # The folder may only be unmounted, so nothing but the deny list takes its mirrors back.
        own = (path for path, each in owners.items() if each == owner)
        denied = [path for path in own if gate.is_denied(f"{rules.base.text(path) or ''}\n{os.path.basename(path)}")]
        return Mirrors(dict.fromkeys(denied), {path: owners[path] for path in owners if path not in denied}, {})
    work = _Mirroring(rules.base, owners, owner, gate, foreign_folder(gate.profile, bridge, source), adding=adding)
    paths = {name: layout.TOPICS + name for name in select_topics(source, bridge.topics)}
    if (source / INDEX).exists():
        paths[INDEX] = layout.SNAPSHOT
    ignored = rules.ignored(paths.values())
    mirrored: set[str] = set()
    for name, path in paths.items():
        if path in ignored:
            gate.withhold(name, name, "ignored", f"git ignores {path}", "")
            continue
        text = _read(source, name, gate)
        if name == INDEX and text:  # The index comes last, so `mirrored` is complete by now.
            text = publishable_index(text, mirrored, set(topic_files(source)) - mirrored)
        if work.mirror(name, path, text):
            mirrored.add(name)
    kept = {path: each for path, each in sorted(work.owners.items()) if work.files.get(path, b"") is not None}
    return Mirrors(work.files, kept, work.doubtful)
