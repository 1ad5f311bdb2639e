"""The paths that a call of one of Hermes' file or terminal tools works on."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..actions.touched_paths import files_in_command, paths_in_command, paths_in_patch, usable


def _text(args: Mapping[str, object], key: str) -> str:
    value = args.get(key)
    return value if isinstance(value, str) else ""


def paths_of(tool: str, args: Mapping[str, object]) -> list[str]:
    """As the call has them: some may be relative, and some may not exist."""
    if tool == "terminal":
        return usable(paths_in_command(_text(args, "command"), _text(args, "workdir")))
    return usable([_text(args, "path") or ".", *paths_in_patch(_text(args, "patch"))])


def files_named(tool: str, args: Mapping[str, object], base: Path) -> list[Path]:
    if tool != "terminal":
        return []
    return files_in_command(_text(args, "command"), base / os.path.expanduser(_text(args, "workdir")))
