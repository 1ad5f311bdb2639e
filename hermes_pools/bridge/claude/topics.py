"""Which of Claude Code's topic files a bridge mirrors."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...base.errors import Unreadable
from ...base.files import file_names, read_text
from ...base.text import CONTROL, unix_lines
from ..settings import DEFAULT_TOPICS
from .front_matter import types_of

INDEX = "MEMORY.md"


def _selected(names: list[str], patterns: list[str]) -> set[str]:
    if not names or not patterns:
        return set()
    from pathspec import GitIgnoreSpec

    return set(GitIgnoreSpec.from_lines(patterns).match_files(names))


def topic_files(source: Path) -> list[str]:
    return [name for name in file_names(source, ".md") if name != INDEX]


def _types(path: Path) -> set[str]:
    with suppress(Unreadable):
        text = "" if os.path.islink(path) else unix_lines(read_text(path) or "")
        return types_of(text)
    return set()


class Selection(NamedTuple):
    by_name: list[str]
    by_type: list[str]  # Selected because their type is, as deploy-notes.md of type project is by project_*.md.


def select_topics(source: Path, patterns: list[str]) -> Selection:
    """A topic of type `user` is personal, and is selected only by a pattern of the user's own."""
    names = [name for name in topic_files(source) if not CONTROL.search(name) and not set(name) & set("\\\n")]
    types = {name: _types(source / name) for name in names}
    asked_for = _selected(names, [pattern for pattern in patterns if pattern not in DEFAULT_TOPICS])
    by_name = [name for name in sorted(_selected(names, patterns)) if name in asked_for or "user" not in types[name]]
    others = sorted(set(names).difference(by_name))
    typed = {f"{kind}_{name}": name for name in others if "user" not in types[name] for kind in types[name]}
    # A pattern such as !deploy-notes.md still keeps one out.
    not_excluded = _selected(others, ["*", *patterns])
    return Selection(by_name, sorted({typed[each] for each in _selected(list(typed), patterns)} & not_excluded))
