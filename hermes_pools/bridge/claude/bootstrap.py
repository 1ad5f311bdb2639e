"""The block in the user's own CLAUDE.md that imports a repository's export into every session."""

import os
import re
from pathlib import Path

from ...base.errors import PoolsError
from ...base.files import decode, read_bytes, remove, unreadable, write_bytes
from ...base.paths import short_path
from ...base.text import CONTROL, digest
from .. import layout
from .auto_memory import claude_home


def _import_block(root: Path) -> tuple[str, str, str]:
    target = short_path(root / layout.AGENTS).replace(os.sep, "/")
    if CONTROL.search(target) or "\n" in target:
        raise PoolsError("Claude Code cannot import from a path with a control character. Rename the folder.")
    name = f"hermes-pools {digest(str(root))[:8]}"
    return f"<!-- {name} start -->", "@" + target.replace(" ", "\\ "), f"<!-- {name} end -->"


def set_import(root: Path, *, wanted: bool) -> tuple[Path, bool]:
    """Add or remove the block that imports this repository's export, and say whether anything changed."""
    path = claude_home() / "CLAUDE.md"
    before = decode(read_bytes(path) or b"", path, keep_bom=True)
    newline = "\r\n" if "\r\n" in before else "\n"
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
