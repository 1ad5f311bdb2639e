"""Planning the pages: agents.md, Claude Code's rules, and the block in AGENTS.md."""

import re
from collections.abc import Sequence
from datetime import date

from ...base.errors import Unreadable
from ...base.strings import digest, unix_lines
from .. import layout
from ..files import markdown, page
from ..files.blocks import FACTS, NOTES, stamp_of, stamped, unstamped
from ..files.markdown import wording
from ..files.pool_files import Manifest, PageRecord, SharedPool, read_manifest
from ..files.snapshots import Checkout, GitRules, Snapshot
from ..gate.rules import Gate
from .content import HOW_TO_CHANGE, Section, body_of, introduction, lost_lines, path_rules, record_of, sections_of
from .edits import PageEdits
from .old_pages import is_first_rules_file, page_records

_RELATIVE_IMPORT = re.compile(r"(?<!\S)@(?![~/])(?=\S+\.\w+(?!\S))")


class PageWriter:
    """Collects the pages while they are planned.

    `pools` are the team's pool files, and `planned` is what the run writes besides the pages. `frame` has the pages to
    build on: the commit's, or for an export the checkout's.
    """

    def __init__(
        self,
        pools: dict[str, SharedPool],
        planned: dict[str, bytes | None],
        rules: GitRules,
        checkout: Checkout,
        frame: Snapshot,
        edits: PageEdits,
    ) -> None:
        self.pools, self.planned = pools, planned
        self.rules, self.checkout, self.frame, self.edits = rules, checkout, frame, edits
        self.base = rules.base
        self.manifest = read_manifest(frame) or Manifest()
        self.earlier = page_records(frame, self.manifest)
        self.template_digest = ""
        self.records: dict[str, PageRecord] = {}
        self.files: dict[str, bytes | None] = {}
        self.lost_lines: dict[str, list[str]] = {}
        self.keeps_edits: set[str] = set()
        self.notices: list[str] = []
        self.problems: list[str] = []

    def lose(self, path: str, lines: list[str]) -> None:
        """Note lines that a person typed, and that the new page lacks."""
        if lines:
            self.lost_lines.setdefault(path, []).extend(lines)

    def _seeds(self) -> dict[str, bytes]:
        """The user's files that a first export adds. One that the user has a draft of is left out."""
        texts = {layout.TEMPLATE: page.skeleton(self.base).frame, layout.CONTEXT: layout.CONTEXT_TEXT}
        unwanted = self.base.paths | self.rules.ignored(texts)
        return {
            path: text.encode()
            for path, text in texts.items()
            if path not in unwanted and (path not in self.checkout.paths or self.checkout.has(path, text.encode()))
        }

    def _template(self) -> page.Page | None:
        """The template of agents.md. A first export adds it."""
        if layout.MANIFEST not in self.base.paths:
            self.files |= self._seeds()
        if layout.TEMPLATE in self.files:
            return page.skeleton(self.base)
        return page.read_page(self.frame, layout.TEMPLATE)

    def _around_block(self, existing: page.Page | None) -> tuple[page.Page, str]:
        """The page to put the facts of agents.md into, and the wording that we gave its text around them.

        What a person or a formatter has done around the block stays until the template itself changes.
        """
        path = layout.AGENTS_PAGE
        template = self._template()
        if template:
            self.template_digest = digest(unix_lines(template.frame))
        earlier = self.earlier.get(path)
        if existing and earlier and self.manifest.template == self.template_digest:
            around, written = existing, earlier.notes
        else:
            around = template or existing or page.split(page.TITLE, "")
            written = wording(around.frame)
        if existing and existing.frame == around.frame:
            if not template or template.notes != around.notes:
                self.keeps_edits.add(path)
        elif existing and (not earlier or wording(existing.frame) != earlier.notes):
            self.lose(path, page.missing_lines(existing.notes, around.frame))
        return around, written

    def agents_page(self) -> page.Page:
        """Plan agents.md. Its date changes only with its facts."""
        path = layout.AGENTS_PAGE
        existing = page.read_page(self.frame, path)
        new, written_around = self._around_block(existing)
        sections = sections_of(self.pools)
        day = str(date.today())
        old = None
        if existing:
            if existing.date and wording(existing.body) == wording(body_of(sections, self.edits.kept.get(path))):
                day = existing.date
            # What the shell scripts have committed is in the pool files now, so none of it is lost.
            is_inherited = layout.MANIFEST not in self.frame.paths and self.frame.has(path, self.base.read(path))
            if not is_inherited:
                old = existing.content
        content = self._content(path, old, page.dated_heading(day), sections)
        self.records[path] = self.records[path].with_changes(notes=written_around)
        if new != existing or content != old:
            new = new.with_content(content)
        self.files[path] = "".join(new).encode()
        return new

    def _content(self, path: str, old: str | None, start: str, sections: Sequence[Section]) -> str:
        """Record a page's block of facts, and return its content. The old one stays if only a formatter changed it."""
        record = record_of(sections, f"{start}\n\n{body_of(sections)}".strip())
        self.records[path] = record
        shown = f"{start}\n\n{body_of(sections, self.edits.kept.get(path))}".strip()
        new = stamped(shown, record.stamp)
        earlier = self.earlier.get(path)
        if old and earlier and earlier.written == record.written and wording(old) == wording(new):
            return old
        self._note_replaced(path, old, new)
        return new

    def _note_replaced(self, path: str, old: str | None, new: str) -> None:
        if old and wording(unstamped(old)) != stamp_of(old):
            self.lose(path, lost_lines(old, new, self.earlier.get(path, PageRecord()), self.edits.taken_in))

    def with_facts(self, path: str, text: str, *, wanted: bool = True) -> str:
        """The text with all that a session should start with in its block, or else without the block."""
        where, pools = self.frame.label(path), self.pools
        old = FACTS.read(text, where)
        if not wanted:
            self._note_replaced(path, old, "")
            return FACTS.put(text, None, where)
        planned = self.planned | self.files
        deleted = {each for each, data in planned.items() if data is None}
        paths = {*self.base.paths, *self.frame.paths, *planned} - deleted
        has_archive = any(pool.entries for each, pool in pools.items() if layout.is_archive_file(each))
        start = introduction(paths, has_archive=has_archive)
        content = self._content(path, old, start, sections_of(pools))
        return text if content == old else FACTS.put(text, content, where)

    def _with_notes(self, text: str, around: page.Page, gate: Gate) -> str:
        """Copy the user's text around the block of agents.md, a file that Claude Code does not load."""
        where, template = self.frame.label(layout.RULES_FILE), page.read_page(self.frame, layout.TEMPLATE)
        lines = [line for line in around.notes.split("\n") if not line.startswith(f"<!-- {FACTS.name}")]
        moved = [
            line if is_code else _RELATIVE_IMPORT.sub("@../memory/", line)
            for line, is_code in zip(lines, markdown.fenced(lines), strict=True)
        ]
        source = f"<!-- To change this copy, edit {layout.TEMPLATE} -->"
        old, new = NOTES.read(text, where), "\n".join([source, "", *moved]) if around.notes else None
        if wording(old or "") == wording(new or ""):
            return text
        known = set((template or page.skeleton(self.base)).notes.split("\n"))
        if (typed := "\n".join(line for line in lines if line not in known)) and gate.stops_edit(
            layout.AGENTS_PAGE, typed
        ):
            return text
        earlier = self.earlier.get(layout.RULES_FILE)
        if old and earlier and wording(old) != earlier.notes:
            self.lose(layout.RULES_FILE, page.missing_lines(old, new or ""))
        return NOTES.put(text, new, where)

    def _rules_text(self) -> str | None:
        """The rules file to build on. None if the user has deleted it, or has a draft, or git ignores it."""
        path = layout.RULES_FILE
        text = (self.frame if path in self.frame.paths else self.base).text(path, keep_bom=True)
        if layout.MANIFEST not in self.base.paths and path not in self.base.paths:
            draft = self.checkout.text(path)
            is_ours = draft is None or FACTS.start in draft or is_first_rules_file(draft)
            if not is_ours or self.rules.ignored([path]):
                return None
            text = text or ""
        if text and is_first_rules_file(text):
            return ""
        return text

    def rules_file(self, around: page.Page, gate: Gate) -> bool:
        """Plan the rules file, and say whether the repository has one."""
        path = layout.RULES_FILE
        try:
            text = self._rules_text()
            if text and FACTS.read(text, self.frame.label(path)) is None:
                self.notices.append(
                    f"{path} was edited, so it is left as it is. For Claude Code to get today's facts in every "
                    f"folder, replace its import or its facts with two lines: {FACTS.start} and {FACTS.end}"
                )
            elif text is not None:
                new = self.with_facts(path, self._with_notes(text, around, gate))
                self.files[path] = new.encode()
                notes = NOTES.read(new, path)
                self.records[path] = self.records[path].with_changes(notes=wording(notes) if notes else "")
                if NOTES.put(FACTS.put(new, None, path), None, path).strip():
                    self.keeps_edits.add(path)
        except Unreadable as error:
            self.leave(path, str(error))
            return True
        return text is not None

    def leave(self, path: str, reason: str) -> None:
        """Report a page that cannot be written, and keep its earlier record."""
        self.problems.append(f"{path} is left as it is, with any fact that it has. {reason}")
        self.records.pop(path, None)
        if path in self.earlier:
            self.records[path] = self.earlier[path]

    def rules_with_paths(self, *, wanted: bool) -> None:
        """Nobody else writes in these files, so each comes and goes with its entries."""
        rules = path_rules(self.pools) if wanted else {}
        new = rules.keys() - self.base.paths
        for path in self.rules.ignored(new) | self.rules.filtered(new).keys():
            del rules[path]
        for path in sorted({*rules, *filter(layout.is_path_rule, self.frame.paths)}):
            text = unix_lines((self.frame.read(path) or b"").decode(errors="replace"))
            try:
                old, rest = FACTS.read(text, path), FACTS.put(text, None, path)
            except Unreadable:
                old, rest = text, ""
            front_matter = rules[path].front_matter if path in rules else ""
            if path in rules:
                content = self._content(path, old, HOW_TO_CHANGE, [rules[path].section])
                self.records[path] = self.records[path].with_changes(notes=wording(front_matter))
                is_same = content == old and wording(rest) == wording(front_matter)
                self.files[path] = (text if is_same else FACTS.put(front_matter, content, path)).encode()
            else:
                self._note_replaced(path, old, "")
                self.files[path] = None
            if path in self.earlier and wording(rest) != self.earlier[path].notes:
                self.lose(path, page.missing_lines(rest, front_matter))
