"""What a generated page says, and the record of it by which the next sync can tell an edit."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...base.errors import Refused
from ...base.strings import digest
from ...pools.scopes import checked_patterns
from .. import layout
from ..files.markdown import parts_of, wording
from ..files.page import Section, project_title
from ..files.pool_files import PageRecord, RecordedSection, SharedEntry, SharedPool

HOW_TO_CHANGE = (
    "To change a fact, edit, add or delete its bullet under a project and commit; hermes-pools passes it on."
)
_STAMP = re.compile(r"^<!-- written as (\w+) -->[ \t]*$", re.MULTILINE)


@dataclass
class KeptEdits:
    """Edits that cannot go into a pool file, and so stay in the one page that they were made in."""

    replaced: dict[str, str] = field(default_factory=dict)  # By the old bullet's wording. Empty if it was deleted.
    added: dict[str, list[str]] = field(default_factory=dict)  # By the wording of the heading.


def heading(section: Section) -> str:
    return f"### {section.title}"


def body_of(sections: Iterable[Section], bullet: Callable[[str], str], kept: KeptEdits | None = None) -> str:
    """A kept edit goes with the entry that it was made to, so that nothing of a withdrawn text lingers."""
    parts = []
    for section in sections:
        bullets = list(map(bullet, section.texts))
        if kept:
            bullets = [kept.replaced.get(wording(each), each) for each in bullets]
            bullets += kept.added.get(wording(heading(section)), [])
        parts += [heading(section), "\n".join(filter(None, bullets))]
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


def stamp_of(content: str) -> str:
    """The mark of the sync that wrote a block. With it, an older copy of a page is not taken for an edit."""
    found = _STAMP.findall(content)
    return found[0] if len(found) == 1 else ""


def stamped(content: str, stamp: str) -> str:
    return f"{content}\n\n<!-- written as {stamp} -->"


def unstamped(content: str) -> str:
    return _STAMP.sub("", content)


def record_of(sections: Sequence[Section], bullet: Callable[[str], str], text: str, stamp: str) -> PageRecord:
    """`text` is the page as it is without any kept edit."""
    recorded = [
        RecordedSection(
            heading=wording(heading(each)), file=each.file, bullets=[wording(bullet(text)) for text in each.texts]
        )
        for each in sections
    ]
    prose = [part.wording for part in parts_of(text) if part.kind != "bullet"]
    return PageRecord(stamp=stamp, written=digest(text), sections=recorded, prose=prose)


def lost_lines(old: str, new: str, record: PageRecord | None, taken_in: Collection[str]) -> list[str]:
    """What a person has written in `old` that is neither in `new` nor in a pool file."""
    before, after = parts_of(unstamped(old)), {part.wording for part in parts_of(new)}
    bullets = set(record.bullets if record else ())
    known = {*after, *bullets, *taken_in, *(record.prose if record else ())}
    lines = [line for part in before if part.wording not in known for line in part.source.split("\n") if line.strip()]
    are_back = (bullets & after) - {part.wording for part in before}
    return lines or (["(lines were deleted from the block, and are back)"] if are_back and before else [])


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
    """Empty if they are not valid: anyone who can push may have typed them."""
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
                rules[path] = PathRule(front_matter, Section(project_title(file, pool), file, []))
            rules[path].section.texts.append(entry.text)
    return rules
