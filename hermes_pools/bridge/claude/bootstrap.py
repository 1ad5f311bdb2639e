"""The block in the user's own CLAUDE.md that imports a repository's export into every session."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...base.agents import claude_home
from ...base.errors import PoolsError
from ...base.files import decode, read_bytes, read_text, remove, unreadable, write_bytes
from ...base.paths import expand, short_path
from ...base.strings import digest, is_one_plain_line, newline_of
from ...pools.actor import Actor
from .. import layout
from ..files.blocks import FACTS
from ..settings import repository_at

_IMPORTS = re.compile(r"^<!-- hermes-pools \w+ start -->\r?\n@([^\r\n]+)", re.MULTILINE)


def page_to_import(root: Path) -> Path:
    """The rules file if it has the facts. Claude Code loads one file once, so a session there gets no second copy."""
    rules = root / layout.RULES_FILE
    if FACTS.start.encode() in (read_bytes(rules) or b"") or not (root / layout.AGENTS_PAGE).exists():
        return rules
    return root / layout.AGENTS_PAGE


def _imported_pages() -> list[Path]:
    text = read_text(claude_home() / "CLAUDE.md") or ""
    return [Path(expand(target.replace("\\ ", " "))) for target in _IMPORTS.findall(text)]


def follow_export(root: Path) -> None:
    """If this repository is imported, keep the import on the page that has its facts now."""
    with suppress(PoolsError):  # A fault in the user's CLAUDE.md is no reason to fail a sync.
        pages = {root / layout.AGENTS_PAGE, root / layout.RULES_FILE} - {page_to_import(root)}
        if pages.intersection(_imported_pages()):
            _set_import(root, wanted=True)


def _import_block(root: Path) -> tuple[str, str, str]:
    target = short_path(page_to_import(root)).replace(os.sep, "/")
    if not is_one_plain_line(target):
        raise PoolsError("Claude Code cannot import from a path with a control character. Rename the folder.")
    name = f"hermes-pools {digest(str(root))[:8]}"
    return f"<!-- {name} start -->", "@" + target.replace(" ", "\\ "), f"<!-- {name} end -->"


def _set_import(root: Path, *, wanted: bool) -> tuple[Path, bool]:
    """Add or remove the block that imports this repository's export, and say whether anything changed."""
    path = claude_home() / "CLAUDE.md"
    before = decode(read_bytes(path) or b"", path, keep_bom=True)
    newline = newline_of(before)
    start, line, end = _import_block(root)
    block = newline.join([start, line, end]) + newline
    found = re.search(rf"(\r?\n)?{start}.*?{end}(?:\r?\n)?", before, re.DOTALL)
    if not found and (start in before or end in before):
        raise unreadable(path, f"it has only one of the lines {start} and {end}", "Delete that line")
    if found:
        head, tail = before[: found.start()], before[found.end() :]
        gap = found[1] or ""
        after = head + gap + block + tail if wanted else head + (gap if tail and not head.endswith("\n") else "") + tail
    else:
        after = before + (newline if before else "") + block if wanted else before
    if after != before:
        if after or path.is_symlink():
            write_bytes(path, after.encode(), private=False)
        else:
            remove(path)
    return path, after != before


class Bootstrapped(NamedTuple):
    claude_md: Path
    export: Path
    changed: bool


def bootstrap_at(actor: Actor, folder: Path, *, wanted: bool) -> Bootstrapped:
    """Let Claude Code load the repository's export in every session, or stop that. It needs no profile."""
    actor.check_is_owner()
    root = repository_at(folder).main
    path, changed = _set_import(root, wanted=wanted)
    return Bootstrapped(path, page_to_import(root), changed)
