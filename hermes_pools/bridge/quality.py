"""The quality score, and the compaction that `--fix` makes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..pools import hermes_files
from ..pools.catalog import selector
from ..pools.entries import Entry
from ..pools.errors import command
from ..pools.files import read_text, write_bytes
from ..pools.history import Change
from ..pools.names import BUILT_IN, GLOBAL
from ..pools.profile import Profile
from ..pools.store import Pool, commit, locked, read_pool
from ..pools.text import counted, excerpt, hours_since
from . import markdown
from .config import Bridge
from .secrets import masked
from .sources import project_sources

STALE_DAYS = 90
BLOCKING, PASSING = 50, 70


class Finding(NamedTuple):
    points: int
    pool: str
    message: str
    remedy: str


class Quality(NamedTuple):
    findings: list[Finding]

    @property
    def score(self) -> int:
        return max(0, 100 + sum(finding.points for finding in self.findings))

    @property
    def verdict(self) -> str:
        return "block" if self.score <= BLOCKING else "warn" if self.score < PASSING else "pass"


def exported_names(profile: Profile, bridge: Bridge) -> list[str]:
    projects = project_sources(profile, bridge) if bridge.exports("project") else []
    return [*filter(bridge.exports, BUILT_IN), *(source.pool for source in projects)]


def is_nearly_full(pool: Pool) -> bool:
    return pool.budget.chars * 10 > pool.limit * 9


def fullness(pool: Pool) -> str:
    return f"{round(100 * pool.budget.chars / pool.limit)}% full ({pool.budget.fraction} chars)"


def room_remedy(pool: Pool) -> str:
    if pool.name == GLOBAL:
        return f"Move project facts out with: {command('triage')}"
    return f"Shorten or remove entries; see them with: {command('show', *selector(pool.name))}"


def _size_findings(pool: Pool, *, missing: bool) -> Iterator[Finding]:
    chars, label = pool.budget.chars, pool.path.name if pool.name in BUILT_IN else f'Pool "{pool.name}"'
    add = f"Let Hermes save some facts, or run: {command('add', *selector(pool.name), 'TEXT')}"
    if pool.name in BUILT_IN and not chars:
        yield Finding(-30 if missing else -25, pool.name, f"{label} is {'missing' if missing else 'empty'}", add)
    if chars > pool.limit:
        yield Finding(-20, pool.name, f"{label} is over its limit: {fullness(pool)}", room_remedy(pool))
    elif is_nearly_full(pool):
        yield Finding(-5, pool.name, f"{label} is {fullness(pool)}", room_remedy(pool))
    if pool.name == GLOBAL and 0 < chars < 200:
        yield Finding(-15, pool.name, f"{label} has only {counted(chars, 'character')}", add)


def _shown(entry: Entry) -> str:
    return f'"{excerpt(masked(entry.text), 50)}"'


def _age_findings(pools: Sequence[Pool]) -> Iterator[Finding]:
    ages = ((pool, entry, hours_since(entry.updated) / 24) for pool in pools for entry in pool.entries)
    for number, (pool, entry, days) in enumerate(each for each in ages if int(each[2]) > STALE_DAYS):
        remedy = f"If it still holds, run: {command('confirm', entry.id, *selector(pool.name))}"
        message = f"{_shown(entry)} was last written or confirmed {int(days)} days ago"
        yield Finding(-3 if number < 10 else 0, pool.name, message, remedy)


def _duplicate_findings(pools: Sequence[Pool]) -> Iterator[Finding]:
    copies = Counter(text for pool in pools for text in {entry.text for entry in pool.entries})
    if (twice := sum(number > 1 for number in copies.values())) > 2:
        remedy = f"Remove each from the pool where it does not belong; find them with: {command('search', 'TEXT')}"
        yield Finding(-5, "", f"{twice} entries are duplicated between pools", remedy)


def similar_findings(pools: Sequence[Pool]) -> Iterator[Finding]:
    """Entries whose words differ in one at most. Hashing finds them without comparing every pair."""
    seen: dict[int, Entry] = {}
    for pool in pools:
        for entry in pool.entries:
            words = set(map(hash, re.findall(r"[\u3040-\u9fff]|\w+", entry.text.lower())))
            total = sum(words)
            keys = [total, *(total - word for word in words if len(words) > 4)] if words else []
            other = next((seen[key] for key in keys if key in seen and seen[key].text != entry.text), None)
            seen.update(dict.fromkeys(keys, entry))
            if other:
                remedy = "Read both: they may contradict each other. If they agree, remove one."
                yield Finding(0, pool.name, f"{_shown(entry)} is similar to {_shown(other)}", remedy)


def score(pools: Sequence[Pool]) -> Quality:
    sizes = [finding for pool in pools for finding in _size_findings(pool, missing=not pool.path.exists())]
    return Quality([*sizes, *_age_findings(pools), *_duplicate_findings(pools)])


def exported_pools(profile: Profile, bridge: Bridge) -> list[Pool]:
    return [read_pool(profile, name) for name in exported_names(profile, bridge)]


def tidied(text: str) -> str:
    """Only whitespace that cannot carry meaning: none in code, quotes, tables or indentation."""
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
        kept[text] = first.but(
            text=text, private=first.private or entry.private, updated=max(first.updated, entry.updated)
        )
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
