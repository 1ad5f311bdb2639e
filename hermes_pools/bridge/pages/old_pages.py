"""Reading the pages of releases 0.1.0 to 0.3.0, for the one run that rewrites them.

Their agents.md has escapes where today's has code spans, and a date where it has a stamp. Their manifest has version 1.
"""

import re
from collections.abc import Callable

from ...base.strings import digest, printable
from ...text.instructions import NO_CONFLICT_MARK
from .. import layout
from ..files import markdown
from ..files.authors import edit_key
from ..files.blocks import stamp_of
from ..files.markdown import CODE_SPAN, STRUCTURE, parts_of, wording
from ..files.page import read_page
from ..files.pool_files import Manifest, OldPage, PageRecord, read_pools
from ..files.snapshots import Committed, Snapshot
from .content import body_of, project_title, record_of, sections_of
from .differences import RecordedPage, bullet_edits, entries_by_wording

_FIRST_RULES_FILE = """\
# Shared memory

Facts that earlier agent sessions saved about this repository:

@../memory/agents.md
"""


def is_first_rules_file(text: str) -> bool:
    """Whether this is the rules file of release 0.1.0, with nothing of the user's in it."""
    return wording(text) == wording(_FIRST_RULES_FILE)


def _loose_digest(text: str) -> str:
    """A digest that line endings, backslashes and a Markdown formatter do not change."""
    return digest(re.sub(r"[\s\ufeff*_\\+|-]", "", text))


def _outside_spans(line: str, change: Callable[[str], str]) -> str:
    result = ""
    position = 0
    for span in CODE_SPAN.finditer(line):
        result += change(line[position : span.start()]) + span[0]
        position = span.end()
    return result + change(line[position:])


def _as_escaped(text: str) -> str:
    """An entry as the old page had it, as far as `_loose_digest` can tell."""
    lines = markdown.exempt_quoted_conflicts(printable(text)).split("\n")
    for number, is_code in enumerate(markdown.fenced(lines)):
        if not is_code:
            lines[number] = _outside_spans(lines[number], lambda prose: prose.replace("<!--", "&lt;!--"))
    return "\n".join(lines)


def _unescaped_prose(prose: str) -> str:
    """The backslashes before an escaped sign were doubled."""
    prose = re.sub(r"(?<!\\)((?:\\\\)*+)\\([@`])", lambda match: match[1][::2] + match[2], prose)
    return prose.replace("&lt;!--", "<!--")


def _unescaped(text: str, _replaced: str = "") -> str:
    """An entry's text, from that of its bullet in the old page."""
    lines = text.replace(f" {NO_CONFLICT_MARK}", "").split("\n")
    for number, is_code in enumerate(markdown.fenced(lines)):
        if is_code:
            continue
        line = lines[number]
        bare = line.replace("\\", "", 1)
        if STRUCTURE.sub(r"\1\\\2", bare) == line:  # Its first backslash kept it from starting a heading or the like.
            line = bare
        lines[number] = _outside_spans(line, _unescaped_prose)
    return "\n".join(lines)


def _record(snapshot: Snapshot, manifest: Manifest, old: OldPage) -> PageRecord:
    """What was written into agents.md. Release 0.1.0 kept no record, but its pool files tell, if unedited."""
    record = manifest.pages.get(layout.AGENTS_PAGE)
    if record and record.written == old.body:
        return record
    pools = read_pools(snapshot)
    sections = []
    escaped = ""
    for section in sections_of(pools, lambda entries: [entry.text for entry in entries]):  # They had no dates.
        if section.file:  # Its title did not name the project's folder.
            section = section._replace(title=project_title(section.file, pools[section.file]))
        sections.append(section)
        escaped += "".join(map(_as_escaped, [section.heading, *section.texts]))
    if _loose_digest(escaped) != old.block:
        return PageRecord()
    return record_of(sections, body_of(sections)).with_changes(stamp="")


def page_records(snapshot: Snapshot, manifest: Manifest) -> dict[str, PageRecord]:
    """The manifest's records, with that of an old agents.md in today's terms."""
    old = manifest.old_page
    if old is None or not (page := read_page(snapshot, layout.AGENTS_PAGE)):
        return manifest.pages
    if _loose_digest(page.body) == old.block:  # Nobody has typed in it, so all of it may be replaced.
        record = PageRecord(prose=[part.wording for part in parts_of(page.body)])
    else:
        record = _record(snapshot, manifest, old)
    if _loose_digest(page.frame) == old.frame:
        record = record.with_changes(notes=wording(page.frame))
    return manifest.pages | {layout.AGENTS_PAGE: record}


def _is_older_copy(base: Committed, manifest: Manifest, page: RecordedPage) -> bool:
    """Whether the page has gone back to an earlier content of the same day, other than by taking an edit back."""
    entries = entries_by_wording(read_pools(base))
    for section, before, after in bullet_edits(page, entries):
        if after is None:
            continue
        if replaced := entries.get((section.file, before or "")):
            undone = edit_key(section.file, replaced.in_full, is_there=True)
        else:
            undone = edit_key(section.file, _unescaped(after.text), is_there=False)
        if undone not in manifest.edited_by:
            return base.had_before(page.path)
    return False


def old_agents_page(base: Committed, manifest: Manifest) -> RecordedPage | None:
    """The commit's agents.md, if it is in the old form and is the one that the manifest describes."""
    old = manifest.old_page
    if old is None or not (existing := read_page(base, layout.AGENTS_PAGE)) or stamp_of(existing.content):
        return None
    page = RecordedPage(layout.AGENTS_PAGE, existing.body, _record(base, manifest, old), _unescaped)
    if page.record.stamp not in ("", existing.date) or _is_older_copy(base, manifest, page):
        return None
    return page
