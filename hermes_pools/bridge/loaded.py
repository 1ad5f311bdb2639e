"""Which entries an agent gets from a checkout's generated files anyway, so that nothing else gives them again."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..base.errors import PoolsError
from ..base.files import file_names, read_text
from ..pools.entries import Entry
from . import layout
from .claude.bootstrap import imported_pages
from .files import opencode
from .files.blocks import FACTS
from .files.markdown import bullet_wordings, wording


def _read(path: Path) -> str:
    with suppress(PoolsError, OSError, ValueError):
        return read_text(path) or ""
    return ""


def _for_codex(root: Path) -> str:
    if os.path.lexists(root / "AGENTS.override.md"):
        return ""
    data = _read(root / layout.CODEX_FILE).encode()
    return data[: layout.CODEX_MOST_BYTES].decode(errors="ignore")


def _pages(agent: str | None, folder: Path, root: Path | None) -> Iterator[str]:
    """The texts that the agent loads when it starts."""
    if agent == "claude":
        yield from map(_read, imported_pages())
    if root is None:
        return
    if agent == "claude":
        yield (rules := _read(root / layout.RULES_FILE))
        # From a subfolder, Claude Code takes this import for one from outside the project, and skips it.
        if folder == root and layout.OLD_RULE_IMPORT in rules.splitlines():
            yield _read(root / layout.AGENTS_PAGE)
    elif agent == "codex":
        yield _for_codex(root)
    elif agent == "gemini":
        if layout.GEMINI_IMPORT in (FACTS.read(_read(root / layout.GEMINI_FILE), "") or "").splitlines():
            yield _read(root / layout.AGENTS_PAGE)
    elif agent == "opencode":
        yield _read(root / layout.CODEX_FILE)
        if any(opencode.has_item(_read(root / name), name) for name in layout.AGENT_FILES["opencode"]):
            yield _read(root / layout.AGENTS_PAGE)


def already_loaded(agent: str | None, folder: Path) -> Callable[[Entry], bool]:
    """A test of whether `agent`, started in `folder`, gets an entry without us. In doubt it says no.

    An entry with paths also counts if Claude Code has a rule with the same paths for it.
    """
    root, at_start = None, set()
    with suppress(PoolsError, OSError, ValueError):
        folder = Path(os.path.realpath(folder))
        root = next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)
        for text in _pages(agent, folder, root):
            at_start |= bullet_wordings(text)

    @cache
    def on_touch(ending: str) -> set[str]:
        with suppress(PoolsError, OSError):
            if agent == "claude" and root:
                rules = root / layout.PATH_RULES
                return {each for name in file_names(rules, ending) for each in bullet_wordings(_read(rules / name))}
        return set()

    def is_loaded(entry: Entry) -> bool:
        key = wording(entry.text)
        has_rule = entry.is_archived and bool(entry.patterns)
        return key in at_start or (has_rule and key in on_touch(layout.path_rule_ending(entry.patterns)))

    return is_loaded
