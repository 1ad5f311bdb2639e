"""agents.md: the user's own text, with our block between its two markers."""

import codecs
import re
from datetime import date
from typing import NamedTuple

from ..pools.files import unreadable
from ..pools.text import digest, unix_lines
from . import layout, markdown
from .shared import Manifest, SharedPool, owner_of, title_of
from .snapshots import Snapshot

TITLE = "# Agent memory\n"
_START, _END = "<!-- BRIDGE:START", "<!-- BRIDGE:END"
_EMPTY_BLOCK = f"{_START} hermes-pools rewrites what stands between these two lines -->\n{_END} -->\n"
_HEADING = re.compile(r"^## Synced from Hermes Memory \((\d{4}-\d{2}-\d{2})\)\s*$", re.MULTILINE)
SECTION_TITLES = {"global": "Environment Facts", "user": "User Profile"}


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
    """A digest that line endings and a formatter's blank lines do not change."""
    return digest("".join(text.lstrip("\ufeff").split()))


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
    text = snapshot.text(path)
    if text is None:
        return None
    text = text if "\n" in text else unix_lines(text)
    bom = "\ufeff" if (snapshot.read(path) or b"").startswith(codecs.BOM_UTF8) else ""
    return split(bom + text, snapshot.label(path))


def render_body(pools: dict[str, SharedPool]) -> str:
    """Depends on the pool files alone, so that every machine renders the same."""
    shared: dict[str, list[str]] = {kind: [] for kind in SECTION_TITLES}
    projects = []
    for path, pool in sorted(pools.items()):
        texts = [entry.text for entry in pool.entries]
        if owner := owner_of(path):
            shared[owner[0]] += texts
        else:
            projects.append((f"Project: {markdown.inline(title_of(path, pool))}", texts))
    machines = [(SECTION_TITLES[kind], list(dict.fromkeys(texts))) for kind, texts in shared.items()]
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


def render(
    existing: Page | None, template: Page | None, manifest: Manifest | None, body: str, *, block_is_known: bool
) -> Rendered:
    """With `block_is_known`, what a page without a manifest lists has been taken into the pools."""
    template_outline = _outline(template.frame) if template else ""
    # Text that someone has added around the block stays until the template itself changes.
    edited = bool(existing and (manifest is None or _outline(existing.frame) != manifest.frame))
    keeps_edit = edited and manifest is not None and manifest.template == template_outline
    page = (existing if keeps_edit else template) or existing or split(TITLE, "")
    old_date = _HEADING.search(existing.block) if existing and existing.body == body else None
    heading = f"## Synced from Hermes Memory ({old_date[1] if old_date else date.today()})"
    block = "".join(f"{part}\n\n" for part in (heading, body) if part)
    text = page.head + block.replace("\n", _newline(page.head)) + page.tail
    lost, undone = [], False
    if existing:
        lost = _missing(existing.frame, text) if edited else []
        if _outline(existing.body) != manifest.block if manifest else not block_is_known:
            lost += _missing(existing.body, text)
            undone = manifest is not None and _outline(existing.body) != _outline(body)
    if undone and not lost:
        lost = ["(lines were deleted from the block, and are back)"]
    frame = manifest.frame if keeps_edit and manifest else _outline(page.frame)
    recorded = (manifest or Manifest()).but(template=template_outline, frame=frame, block=_outline(body))
    return Rendered(text.encode(), recorded, lost, edited and page.frame == (existing or page).frame)


def listed_facts(page: Page) -> dict[str, list[str]]:
    """The entries in a block that the shell scripts wrote, by the kind of pool."""
    facts: dict[str, list[str]] = {kind: [] for kind in SECTION_TITLES}
    section, is_open = facts["global"], False
    lines = page.body.split("\n")
    for line, is_code in zip(lines, markdown.fenced(lines), strict=True):
        if not is_code and re.match(r"#{2,3} (Synced from|Environment Facts|User Profile|Project:)", line):
            section, is_open = facts["user" if "User Profile" in line else "global"], False
        elif line.strip() == "§":
            is_open = False
        elif line.startswith("- ") and not is_code:
            section.append(line[2:])
            is_open = True
        elif is_open:
            section[-1] += "\n" + line.removeprefix("  ")
        elif line.strip():
            section.append(line)
            is_open = True
    return {kind: list(dict.fromkeys(filter(None, map(str.strip, texts)))) for kind, texts in facts.items()}
