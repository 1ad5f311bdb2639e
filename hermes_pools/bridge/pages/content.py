"""What a generated page says, and the record of it by which the next sync can tell an edit."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

from ...base.text import digest
from .. import layout
from ..files.bullets import parts_of, wording
from ..files.pool_files import PageRecord, RecordedSection
from ..files.sections import Section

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
