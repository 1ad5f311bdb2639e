"""agents.md: the user's own text, with our block between its two markers."""

import re
from datetime import date
from typing import NamedTuple

from ...base.files import unreadable
from ...base.strings import digest, excerpt, newline_of, unix_lines
from .. import layout
from . import markdown
from .markdown import wording
from .pool_files import Manifest, SharedPool, owner_of, title_of
from .snapshots import Snapshot

TITLE = "# Agent memory\n"
_START, _END = "<!-- BRIDGE:START", "<!-- BRIDGE:END"
_OLD_START_LINE = f"{_START} hermes-pools rewrites what stands between these two lines -->"
# Release 0.1.0 would take the advice out again if it stood between the markers.
_START_LINE = f"{_START} To change a fact, edit, add or delete its bullet under a project and commit. -->"
_EMPTY_BLOCK = f"{_START_LINE}\n{_END} -->\n"
_HEADING = re.compile(r"^## Synced from Hermes Memory \((\d{4}-\d{2}-\d{2})\)\s*$", re.MULTILINE)


class Page(NamedTuple):
    head: str  # Up to and with the start marker's line.
    block: str
    tail: str

    @property
    def frame(self) -> str:
        return self.head + self.tail

    @property
    def notes(self) -> str:
        """The user's own text around the block, if there is more than our title."""
        lines = unix_lines(self.frame).lstrip("\ufeff").split("\n")
        text = "\n".join(line for line in lines if not line.startswith((_START, _END))).strip()
        return "" if text == TITLE.strip() else text

    @property
    def date(self) -> str:
        found = _HEADING.search(self.block)
        return found[1] if found else ""

    @property
    def body(self) -> str:
        """The block without its dated heading."""
        return _HEADING.sub("", unix_lines(self.block), count=1).strip("\n")


def loose_digest(text: str) -> str:
    """A digest that line endings and a Markdown formatter do not change."""
    return digest(re.sub(r"[\s\ufeff*_\\+|-]", "", text))


def split(text: str, where: str) -> Page:
    starts = list(re.finditer(f"^\ufeff?{_START}.*\n?", text, re.MULTILINE))
    ends = list(re.finditer(f"^{_END}", text, re.MULTILINE))
    if not starts and not ends:
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        return split(text + (gap + _EMPTY_BLOCK).replace("\n", newline_of(text)), where)
    # The shell scripts let an entry put a further end marker into the block.
    if len(starts) != 1 or not ends or ends[0].start() < starts[0].end():
        line = text.count("\n", 0, (starts or ends)[-1].start()) + 1
        raise unreadable(where, f"it needs one BRIDGE:START line and, below it, one BRIDGE:END line (see line {line})")
    return Page(text[: starts[0].end()], text[starts[0].end() : ends[-1].start()], text[ends[-1].start() :])


def read_page(snapshot: Snapshot, path: str) -> Page | None:
    text = snapshot.text(path, keep_bom=True)
    if text is None:
        return None
    return split(text if "\n" in text else unix_lines(text), snapshot.label(path))


class Rendered(NamedTuple):
    page: Page
    manifest: Manifest
    lost: list[str]  # Lines that a person wrote, and that the new page no longer has.
    keeps_edit: bool


def missing_lines(old: str, new: str) -> list[str]:
    kept = {line.strip() for line in new.lstrip("\ufeff").splitlines()} | {_OLD_START_LINE}
    return [line for line in old.lstrip("\ufeff").splitlines() if line.strip() and line.strip() not in kept]


def skeleton(snapshot: Snapshot) -> Page:
    """A template for a repository that has none: the text of its page, or else a title."""
    return (read_page(snapshot, layout.AGENTS_PAGE) or split(TITLE, ""))._replace(block="")


def _lost_lines(existing: Page, manifest: Manifest | None, new: Page, *, block_is_known: bool) -> list[str]:
    text = "".join(new)
    lost = [] if manifest and loose_digest(existing.frame) == manifest.frame else missing_lines(existing.frame, text)
    return lost + ([] if manifest or block_is_known else missing_lines(existing.body, text))


def render(
    existing: Page | None,
    template: Page | None,
    manifest: Manifest | None,
    body: str,
    shown: str,
    *,
    block_is_known: bool,
) -> Rendered:
    """Put the facts into the page. `body` is made from the pool files, and `shown` adds the edits that stay.

    `block_is_known` says that the facts in a page of the old scripts have been taken into the pool files.
    """
    recorded = (manifest or Manifest()).but(
        template=digest(unix_lines(template.frame)) if template else "", body=digest(body), block=loose_digest(body)
    )
    # What a person or a formatter has done around the block stays until the template itself changes.
    if existing and manifest and manifest.template == recorded.template:
        page = existing
    else:
        page = template or existing or split(TITLE, "")
        recorded = recorded.but(frame=loose_digest(page.frame))
    keeps_edit = bool(existing and existing.frame == page.frame and (not template or template.notes != page.notes))
    is_untouched = recorded.frame == loose_digest(page.frame)
    page = page._replace(head=page.head.replace(_OLD_START_LINE, _START_LINE))
    if is_untouched:
        recorded = recorded.but(frame=loose_digest(page.frame))
    same_body = existing and manifest and manifest.body == recorded.body and wording(existing.body) == wording(shown)
    if existing and (same_body or existing.body == shown) and existing.date:
        block = unix_lines(existing.block)
    else:
        block = "".join(f"{part}\n\n" for part in (f"## Synced from Hermes Memory ({date.today()})", shown) if part)
    page = page._replace(block=block.replace("\n", newline_of(page.head)))
    lost = _lost_lines(existing, manifest, page, block_is_known=block_is_known) if existing else []
    return Rendered(page, recorded, lost, keeps_edit)


_MACHINE_TITLES = {"global": "Environment Facts", "user": "User Profile"}


class Section(NamedTuple):
    title: str
    file: str  # The pool file that has its entries. Empty for the machines' global or user entries.
    texts: list[str]


def project_title(path: str, pool: SharedPool) -> str:
    return f"Project: {markdown.inline(title_of(path, pool))}"


def sections_of(pools: dict[str, SharedPool], *, with_folders: bool = False) -> list[Section]:
    """All that is loaded at the start of a session."""
    shared: dict[str, list[str]] = {kind: [] for kind in _MACHINE_TITLES}
    projects = []
    for path, pool in sorted(pools.items()):
        texts = [entry.text for entry in pool.entries]
        if owner := owner_of(path):
            shared[owner[0]] += texts
        elif not layout.is_archive_file(path):
            title = project_title(path, pool)
            if with_folders and pool.folder not in (None, "."):
                title += f" (for work in {markdown.code_span(excerpt(f'{pool.folder}/', 200))})"
            projects.append(Section(title, path, texts))
    machines = [Section(_MACHINE_TITLES[kind], "", list(dict.fromkeys(texts))) for kind, texts in shared.items()]
    return [section for section in machines + projects if section.texts]
