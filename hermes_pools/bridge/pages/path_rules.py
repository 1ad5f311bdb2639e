"""Archived entries that have `paths`, as rules that Claude Code loads when it reads a file that matches."""

import json
import re
from typing import NamedTuple

from ...base.errors import Refused
from ...pools.scopes import checked_patterns
from .. import layout
from ..files import markdown
from ..files.pool_files import SharedEntry, SharedPool, title_of
from ..files.sections import Section


class PathRule(NamedTuple):
    front_matter: str
    section: Section


def claude_glob(pattern: str, folder: str) -> str:
    """A pattern as in the .gitignore of `folder`, as a glob from the repository's root."""
    sign, pattern = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    glob = pattern.strip("/") if "/" in pattern.rstrip("/") else f"**/{pattern.rstrip('/')}"
    if folder != ".":
        glob = re.sub(r"[*\[\]!#]", "?", folder) + f"/{glob}"
    # Claude Code drops a last /**, and then looks for a name without a slash in every folder.
    if "/" not in glob.removesuffix("/**"):
        glob = f"/{glob}"
    if pattern.endswith("/"):
        glob += "/**"
    # It also splits at commas, expands braces, and takes three dashes for the end of the front matter.
    return sign + re.sub(r"\\?[,{}]|-(?=--)", "?", glob)


def _patterns(entry: SharedEntry) -> list[str]:
    """Anyone who can push may have typed them."""
    try:
        return checked_patterns(entry.patterns)
    except Refused:
        return []


def path_rules(pools: dict[str, SharedPool]) -> dict[str, PathRule]:
    """One rule for each project and list of patterns, by its path."""
    rules: dict[str, PathRule] = {}
    for file, archive in sorted(pools.items()):
        pool = pools.get(layout.pool_beside(file))
        if not layout.is_archive_file(file) or pool is None or pool.folder is None:
            continue
        for entry in archive.entries:
            if not (patterns := _patterns(entry)):
                continue
            path = layout.path_rule(file, entry.patterns)
            if path not in rules:
                globs = (json.dumps(claude_glob(each, pool.folder), ensure_ascii=False) for each in patterns)
                front_matter = "---\npaths:\n" + "".join(f"  - {glob}\n" for glob in globs) + "---\n"
                title = f"Project: {markdown.inline(title_of(file, pool))}"
                rules[path] = PathRule(front_matter, Section(title, file, []))
            rules[path].section.texts.append(entry.text)
    return rules
