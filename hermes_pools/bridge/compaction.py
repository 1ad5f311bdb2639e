"""What `--fix` does: removing surplus whitespace and exact duplicates, without losing a fact."""

import re
from collections.abc import Sequence

from ..base.errors import command
from ..base.files import read_text, write_bytes
from ..base.text import counted
from ..pools import hermes_files
from ..pools.entries import Entry
from ..pools.history import Change
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.store import commit, locked
from .files import markdown


def tidied(text: str) -> str:
    """The text without whitespace that carries no meaning. That in code, quotes, tables and indentation stays."""
    lines = text.split("\n")
    result: list[str] = []
    for line, is_code in zip(lines, markdown.fenced(lines), strict=True):
        if not is_code:
            line = line.rstrip() if line.strip() != "§" else line
            if not re.search(r"""^\s|[`"'|\t]""", line):
                line = re.sub(" {2,}", " ", line)
        if is_code or line or result[-1:] != [""]:
            result.append(line)
    return "\n".join(result)


def _compacted(entries: Sequence[Entry]) -> list[Entry]:
    kept: dict[str, Entry] = {}
    for entry in entries:
        text = tidied(entry.text)
        first = kept.get(text, entry)
        kept[text] = first.merged_with(entry).but(text=text, updated=max(first.updated, entry.updated))
    return list(kept.values())


def compact(profile: Profile, names: Sequence[str]) -> Change:
    with locked(profile, *names) as pools:
        revised = [(pool, _compacted(pool.entries)) for pool in pools.values()]
        for pool, entries in revised:
            # Hermes ignores a repeated entry when it reads its file, so no change to the entries shows it.
            if pool.name in BUILT_IN and entries == pool.entries:
                parts = (read_text(pool.path) or "").split("§")
                if len(parts) - 1 > hermes_files.serialise(entries).decode().count("§"):
                    write_bytes(pool.path, hermes_files.serialise(entries))
        return commit(profile, revised, Change(source="bridge", action="compact"))


def describe_compaction(change: Change) -> str:
    return f"Compacted {counted(len(change.edits), 'entry')}. To take that back: {command('undo', change.id)}"
