"""What a generated page says, and the record of it by which the next sync can tell an edit."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from ...base.errors import Refused
from ...base.strings import digest, excerpt
from ...pools.scopes import checked_patterns, readings
from .. import layout
from ..files import markdown
from ..files.markdown import parts_of, wording
from ..files.page import without_date_and_stamp
from ..files.pool_files import PageRecord, RecordedSection, SharedEntry, SharedPool, owner_of, title_of

HOW_TO_CHANGE = (
    "To change a fact, edit, add or delete its bullet under a project and commit; hermes-pools passes it on."
)
_MACHINE_TITLES = {"global": "Environment Facts", "user": "User Profile"}


@dataclass
class KeptEdits:
    """Edits that cannot go into a pool file, and so stay in the one page that they were made in."""

    replaced: dict[str, str] = field(default_factory=dict)  # By the old bullet's wording. Empty if it was deleted.
    added: dict[str, list[str]] = field(default_factory=dict)  # By the wording of the heading.


class Section(NamedTuple):
    title: str
    file: str  # The pool file that has its entries. Empty for the machines' global or user entries.
    texts: list[str]

    @property
    def heading(self) -> str:
        return f"### {self.title}"


def project_title(path: str, pool: SharedPool) -> str:
    return markdown.quoted(f"Project: {title_of(path, pool)}")


def _earliest_today() -> date:
    """Today in the last time zone. By its own date, each machine of a team would write another page."""
    return (datetime.now(UTC) - timedelta(hours=12)).date()


def _current_texts(entries: Iterable[SharedEntry]) -> list[str]:
    """The texts as a page has them: each with its last day, and none that has expired."""
    today = _earliest_today()
    current = (entry for entry in entries if entry.last_day is None or entry.last_day >= today)
    return [markdown.dated(entry.text, entry.last_day) for entry in current]


def sections_of(
    pools: dict[str, SharedPool], texts_of: Callable[[list[SharedEntry]], list[str]] = _current_texts
) -> list[Section]:
    """All that is loaded at the start of a session."""
    of_machines: dict[str, list[str]] = {kind: [] for kind in _MACHINE_TITLES}
    projects = []
    for path, pool in sorted(pools.items()):
        texts = texts_of(pool.entries)
        if owner := owner_of(path):
            of_machines[owner[0]] += texts
        elif not layout.is_archive_file(path):
            title = project_title(path, pool)
            if pool.folder not in (None, "."):
                folder = markdown.code_span(excerpt(f"{pool.folder}/", 200))
                title += f" (for work in {folder})"
            projects.append(Section(title, path, texts))
    sections = []
    for kind, texts in of_machines.items():
        sections.append(Section(_MACHINE_TITLES[kind], "", list(dict.fromkeys(texts))))
    return [section for section in sections + projects if section.texts]


def body_of(sections: Iterable[Section], kept: KeptEdits | None = None) -> str:
    """The sections as Markdown. A kept edit goes with its entry, so that nothing of a withdrawn text lingers."""
    parts = []
    for section in sections:
        bullets = [markdown.bullet(text) for text in section.texts]
        if kept:
            bullets = [kept.replaced.get(wording(each), each) for each in bullets]
            bullets += kept.added.get(wording(section.heading), [])
        parts += [section.heading, "\n".join(filter(None, bullets))]
    return "\n\n".join(filter(None, parts))


def introduction(paths: Collection[str], *, has_archive: bool) -> str:
    """The start of a page that stands alone. It points to the files that no agent loads unasked."""
    places = {
        "`context.md` has the machines and conventions": layout.CONTEXT in paths,
        "`topics/` has longer notes": any(path.startswith(layout.TOPICS) for path in paths),
        "`claude-auto-memory.md` is an index of notes": layout.SNAPSHOT in paths,
        "`archive/` has older facts, to search when these do not answer": has_archive,
    }
    found = "; ".join(place for place, is_there in places.items() if is_there)
    more = f"\n\nMore is in `{layout.FOLDER}/`, at the root of the repository that has this file: {found}."
    return f"## Shared memory\n\nFacts that earlier agent sessions saved.\n{HOW_TO_CHANGE}{more if found else ''}"


def record_of(sections: Sequence[Section], content: str) -> PageRecord:
    """The record of a block. `content` is the block without its stamp, and without any kept edit."""
    recorded = []
    for section in sections:
        bullets = [wording(markdown.bullet(text)) for text in section.texts]
        recorded.append(RecordedSection(heading=wording(section.heading), file=section.file, bullets=bullets))
    prose = [part.wording for part in parts_of(content) if part.kind != "bullet"]
    return PageRecord(stamp=wording(content), written=digest(content), sections=recorded, prose=prose)


def lost_lines(old: str, new: str, record: PageRecord, taken_in: Collection[str]) -> list[str]:
    """What a person has written in `old` that is neither in `new` nor in a pool file."""
    old_parts = parts_of(without_date_and_stamp(old))
    in_new = {part.wording for part in parts_of(new)}
    known = {*in_new, *record.bullets, *record.prose, *taken_in}
    lines = []
    for part in old_parts:
        if part.wording not in known:
            lines += [line for line in part.source.split("\n") if line.strip()]
    are_back = in_new.intersection(record.bullets) - {part.wording for part in old_parts}
    if old_parts and are_back and not lines:
        return ["(lines were deleted from the block, and are back)"]
    return lines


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
    glob = re.sub(r"\\[\[\]]", "?", glob)  # A plain bracket, without relying on how it reads a backslash.
    # It also splits at commas, expands braces, and takes three dashes for the end of the front matter.
    return sign + re.sub(r"\\?[,{}]|-(?=--)", "?", glob)


def _patterns(entry: SharedEntry) -> list[str]:
    """Its paths as patterns of .gitignore. Empty if they are not valid: anyone who can push may have typed them."""
    try:
        patterns = checked_patterns(entry.patterns)
    except Refused:
        return []
    return [reading for pattern in patterns for reading in readings(pattern)]


def path_rules(pools: dict[str, SharedPool]) -> dict[str, PathRule]:
    """One rule for each project and list of patterns, by its path."""
    rules: dict[str, PathRule] = {}
    for file, archive in sorted(pools.items()):
        pool = pools.get(layout.pool_beside(file))
        if not layout.is_archive_file(file) or pool is None or pool.folder is None:
            continue
        for entry in archive.entries:
            patterns, texts = _patterns(entry), _current_texts([entry])
            if not patterns or not texts:
                continue
            path = layout.path_rule(file, entry.patterns)
            if path not in rules:
                globs = (json.dumps(claude_glob(each, pool.folder), ensure_ascii=False) for each in patterns)
                front_matter = "---\npaths:\n" + "".join(f"  - {glob}\n" for glob in globs) + "---\n"
                rules[path] = PathRule(front_matter, Section(project_title(file, pool), file, []))
            rules[path].section.texts.extend(texts)
    return rules
