"""Claude Code's own files on this machine: its auto memory, and the user's CLAUDE.md."""

import os
import re
from pathlib import Path

from ..pools.documents import parse_json
from ..pools.errors import PoolsError
from ..pools.files import decode, file_names, read_bytes, read_text, remove, unreadable, write_bytes
from ..pools.paths import expand, short_path
from ..pools.text import CONTROL, digest
from . import layout

_SLUG_CHARS = 200


def claude_home() -> Path:
    return Path(expand(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def auto_memory(root: Path) -> Path | None:
    """The repository's own settings could point anywhere, so only the user's are followed."""
    path = claude_home() / "settings.json"
    settings = parse_json(read_text(path) or "", path)
    moved = settings.get("autoMemoryDirectory") if isinstance(settings, dict) else None
    if isinstance(moved, str) and os.path.isabs(expand(moved)):
        return Path(expand(moved)) if os.path.isdir(expand(moved)) else None
    # Claude Code counts in UTF-16, where an emoji is two characters.
    slug = re.sub("[^a-zA-Z0-9]", lambda match: "--" if ord(match[0]) > 0xFFFF else "-", str(root))
    projects = claude_home() / "projects"
    names = [slug]
    if len(slug) > _SLUG_CHARS:
        names = [name for name in file_names(projects, "") if name.startswith(slug[:_SLUG_CHARS])]
    found = [projects / name / "memory" for name in names if os.path.isdir(projects / name / "memory")]
    return found[0] if len(found) == 1 else None  # Of two, one would be another repository's.


def _import_block(root: Path) -> tuple[str, str, str]:
    target = short_path(root / layout.AGENTS).replace(os.sep, "/")
    if CONTROL.search(target) or "\n" in target:
        raise PoolsError("Claude Code cannot import from a path with a control character. Rename the folder.")
    name = f"hermes-pools {digest(str(root))[:8]}"
    return f"<!-- {name} start -->", "@" + target.replace(" ", "\\ "), f"<!-- {name} end -->"


def bootstrap(root: Path, *, wanted: bool) -> tuple[Path, bool]:
    """Add or remove the block that imports this repository's export, and say whether anything changed."""
    path = claude_home() / "CLAUDE.md"
    data = read_bytes(path) or b""
    before = ("\ufeff" if data.startswith(b"\xef\xbb\xbf") else "") + decode(data, path)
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
