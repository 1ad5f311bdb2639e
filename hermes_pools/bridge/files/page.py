"""agents.md: the user's own text, with our block between its two markers."""

import re
from datetime import date
from typing import NamedTuple

from ...base.files import unreadable
from ...base.text import digest, unix_lines
from .. import layout
from . import markdown
from .pool_files import Manifest, SharedPool, owner_of, title_of
from .snapshots import Snapshot

TITLE = "# Agent memory\n"
_START, _END = "<!-- BRIDGE:START", "<!-- BRIDGE:END"
_EMPTY_BLOCK = f"{_START} hermes-pools rewrites what stands between these two lines -->\n{_END} -->\n"
_HEADING = re.compile(r"^## Synced from Hermes Memory \((\d{4}-\d{2}-\d{2})\)\s*$", re.MULTILINE)
_SECTION_TITLES = {"global": "Environment Facts", "user": "User Profile"}


class Page(NamedTuple):
    head: str  # Up to and with the start marker's line.
    block: str
    tail: str

    @property
    def frame(self) -> str:
        return self.head + self.tail

    @property
    def body(self) -> str:
        """The block without its dated heading."""
        return _HEADING.sub("", unix_lines(self.block), count=1).strip("\n")


def _outline(text: str) -> str:
    """A digest that line endings and a Markdown formatter do not change."""
    return digest(re.sub(r"[\s\ufeff*_\\+|-]", "", text))


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def split(text: str, where: str) -> Page:
    starts = list(re.finditer(f"^\ufeff?{_START}.*\n?", text, re.MULTILINE))
    ends = list(re.finditer(f"^{_END}", text, re.MULTILINE))
    if not starts and not ends:
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        return split(text + (gap + _EMPTY_BLOCK).replace("\n", _newline(text)), where)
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


def render_body(pools: dict[str, SharedPool]) -> str:
    """The block's sections. They depend on the pool files alone, so that every machine renders the same."""
    shared: dict[str, list[str]] = {kind: [] for kind in _SECTION_TITLES}
    projects = []
    for path, pool in sorted(pools.items()):
        texts = [entry.text for entry in pool.entries]
        if owner := owner_of(path):
            shared[owner[0]] += texts
        elif not layout.is_archive_file(path):
            projects.append((f"Project: {markdown.inline(title_of(path, pool))}", texts))
    machines = [(_SECTION_TITLES[kind], list(dict.fromkeys(texts))) for kind, texts in shared.items()]
    return markdown.sections(machines + projects).strip("\n")


class Rendered(NamedTuple):
    data: bytes
    manifest: Manifest
    lost: list[str]  # Lines that a person wrote, and that the new page no longer has.
    keeps_edit: bool


def _missing(old: str, new: str) -> list[str]:
    kept = {line.strip() for line in new.lstrip("\ufeff").splitlines()}
    return [line for line in old.lstrip("\ufeff").splitlines() if line.strip() and line.strip() not in kept]


def skeleton(snapshot: Snapshot) -> Page:
    """A template for a repository that has none: the text of its page, or else a title."""
    return (read_page(snapshot, layout.AGENTS) or split(TITLE, ""))._replace(block="")


def _lost_lines(existing: Page, manifest: Manifest | None, new: Page, *, block_is_known: bool) -> list[str]:
    text = "".join(new)
    lost = [] if manifest and _outline(existing.frame) == manifest.frame else _missing(existing.frame, text)
    if manifest is None:
        return lost + ([] if block_is_known else _missing(existing.body, text))
    if _outline(existing.body) not in (manifest.block, _outline(new.body)):
        lost += _missing(existing.body, text) or ["(lines were deleted from the block, and are back)"]
    return lost


def render(
    existing: Page | None, template: Page | None, manifest: Manifest | None, body: str, *, block_is_known: bool
) -> Rendered:
    """Put `body` into the page, and work out which hand-written lines that would lose.

    `block_is_known` says that the facts in a page of the old scripts have been taken into the pool files.
    """
    recorded = (manifest or Manifest()).but(
        template=digest(unix_lines(template.frame)) if template else "", body=digest(body), block=_outline(body)
    )
    # What a person or a formatter has done around the block stays until the template itself changes.
    if existing and manifest and manifest.template == recorded.template:
        page = existing
    else:
        page = template or existing or split(TITLE, "")
        recorded = recorded.but(frame=_outline(page.frame))
    same_body = existing and _outline(existing.body) == recorded.block and manifest and manifest.body == recorded.body
    if existing and (same_body or existing.body == body) and _HEADING.search(existing.block):
        block = unix_lines(existing.block)
    else:
        block = "".join(f"{part}\n\n" for part in (f"## Synced from Hermes Memory ({date.today()})", body) if part)
    page = page._replace(block=block.replace("\n", _newline(page.head)))
    lost = _lost_lines(existing, manifest, page, block_is_known=block_is_known) if existing else []
    keeps_edit = bool(existing and existing.frame == page.frame and (not template or template.frame != page.frame))
    return Rendered("".join(page).encode(), recorded, lost, keeps_edit)
