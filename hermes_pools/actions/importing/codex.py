"""Codex's memory: one file for all projects, whose sections name their folders in a line `applies_to: cwd=...`."""

import os
import re
from pathlib import Path

from ...base.agent_homes import codex_home
from ...base.text import excerpt, one_line
from .found import Found, check_length, read_source
from .outline import Heading, Passage, passages
from .pages import fact_of
from .territory import Territory

_APPLIES_TO = re.compile(r"^[-* \t]*applies_to\**:(.*)", re.MULTILINE | re.IGNORECASE)
_SECTION_KEY = re.compile(r"^[-* \t]*(?:applies_to|scope)\**:.*\n?", re.MULTILINE | re.IGNORECASE)
# A model writes that line, so it lists several folders in any way that English allows.
_BETWEEN_FOLDERS = re.compile(r"cwd ?=|[,;|`\"]| (?:and|or|plus|\+) | \(")
_TASK_REFERENCE = re.compile(r" ?\[Tasks? \d[\d, -]*\]")
_TITLE_LABEL = re.compile(r"^Task(?: Group| \d+)?: *", re.IGNORECASE)
_BOOKKEEPING = ("rollout_summary_files", "keywords")
_STANDARD_TITLES = ("reusable knowledge", "user preferences", "learnings", "failures and how to do differently")


def place() -> Path:
    return codex_home() / "memories" / "MEMORY.md"


def is_memory(text: str) -> bool:
    return "\napplies_to: cwd=" in text and text.lstrip().startswith("# Task Group")


def _folders(applies_to: str) -> list[Path]:
    listed = applies_to.partition("reuse_rule")[0].partition("cwd=")[2].strip(" \t;,")
    names = [listed] if os.path.isdir(listed) else _BETWEEN_FOLDERS.split(one_line(listed))
    paths = (Path(os.path.expanduser(name.strip(" '").removeprefix("\\\\?\\"))) for name in names if "\0" not in name)
    return [path for path in paths if path.is_absolute()]


def _titles(passage: Passage) -> list[str]:
    titles = (_TITLE_LABEL.sub("", heading.title) for heading in passage.headings)
    return [title for title in titles if title and title.lower() not in _STANDARD_TITLES]


def read(territory: Territory) -> Found:
    text = read_source(place()) or ""
    check_length(text, place())
    facts, notes = [], []
    is_ours: dict[tuple[Heading, ...], bool] = {}
    for passage in passages(text):
        headings = passage.headings
        if lines := _APPLIES_TO.findall(passage.text):
            folders = [folder for line in lines for folder in _folders(line)]
            # A folder that is gone is mostly one of Codex's own worktrees, and no sign of another project.
            is_shared = any(os.path.isdir(folder) and not territory.has(folder) for folder in folders)
            is_named = any(map(territory.has, folders))
            is_ours[headings] = is_named and not is_shared
            if is_named and is_shared:
                title = excerpt(" > ".join(_titles(passage)))
                notes.append(f'Passed over "{title}": it is also about a folder outside this project.')
        sections = (headings[:depth] for depth in range(len(headings), -1, -1))
        if not next((is_ours[section] for section in sections if section in is_ours), False):
            continue
        said = _TASK_REFERENCE.sub("", _SECTION_KEY.sub("", passage.text) if lines else passage.text).strip()
        is_bookkeeping = any(heading.title.lower() in _BOOKKEEPING for heading in headings)
        if said and not is_bookkeeping and not _SECTION_KEY.fullmatch(said):
            facts.append(fact_of(passage._replace(text=said), _titles(passage)))
    return Found(facts, [place()], notes)
