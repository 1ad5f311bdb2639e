"""The quality score of the pools that a repository exports, and what `--fix` does about it without losing a fact."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..base.errors import command
from ..base.files import read_text, write_bytes
from ..base.strings import counted, excerpt, hours_since
from ..pools import hermes_files
from ..pools.catalog import selector
from ..pools.entries import Entry, as_one
from ..pools.history import Change
from ..pools.names import BUILT_IN, GLOBAL
from ..pools.profile import Profile
from ..pools.revision import Revision
from ..pools.search.similar import open_pairs
from ..pools.store import Pool
from ..pools.transaction import transaction
from .files import markdown
from .gate.secrets.find import masked

STALE_DAYS = 90
BLOCKING, PASSING = 50, 70


class Deduction(NamedTuple):
    points: int
    pool: str
    message: str
    remedy: str


class Quality(NamedTuple):
    findings: list[Deduction]

    @property
    def score(self) -> int:
        return max(0, 100 + sum(finding.points for finding in self.findings))

    @property
    def verdict(self) -> str:
        return "block" if self.score <= BLOCKING else "warn" if self.score < PASSING else "pass"


def fullness(pool: Pool) -> str:
    """Rounded to the nearest percent, as the report of the old scripts was."""
    return f"{round(100 * pool.budget.chars / pool.limit)}% full ({pool.budget.fraction} chars)"


def _size_findings(pool: Pool) -> Iterator[Deduction]:
    chars, label = pool.budget.chars, pool.path.name if pool.name in BUILT_IN else f'Pool "{pool.name}"'
    add = f"Let Hermes save some facts, or run: {command('add', *selector(pool.name), 'TEXT')}"
    if pool.name in BUILT_IN and not chars:
        missing = not pool.path.exists()
        yield Deduction(-30 if missing else -25, pool.name, f"{label} is {'missing' if missing else 'empty'}", add)
    if chars > pool.limit:
        yield Deduction(-20, pool.name, f"{label} is over its limit: {fullness(pool)}", pool.room_remedy)
    elif pool.is_nearly_full:
        yield Deduction(-5, pool.name, f"{label} is {fullness(pool)}", pool.room_remedy)
    if pool.name == GLOBAL and 0 < chars < 200:
        yield Deduction(-15, pool.name, f"{label} has only {counted(chars, 'character')}", add)


def _shown(entry: Entry) -> str:
    return f'"{excerpt(masked(entry.text), 50)}"'


def _age_findings(pools: Sequence[Pool]) -> Iterator[Deduction]:
    ages = ((pool, entry, hours_since(entry.updated) / 24) for pool in pools for entry in pool.loaded)
    for number, (pool, entry, days) in enumerate(each for each in ages if int(each[2]) > STALE_DAYS):
        remedy = f"If it still holds, run: {command('confirm', entry.id, *selector(pool.name))}"
        message = f"{_shown(entry)} was last written or confirmed {int(days)} days ago"
        yield Deduction(-3 if number < 10 else 0, pool.name, message, remedy)


def _duplicate_findings(pools: Sequence[Pool]) -> Iterator[Deduction]:
    copies = Counter(text for pool in pools for text in {entry.text for entry in pool.loaded})
    if (twice := len([text for text, number in copies.items() if number > 1])) > 2:
        remedy = f"Remove each from the pool where it does not belong; find them with: {command('search', 'TEXT')}"
        yield Deduction(-5, "", f"{twice} entries are duplicated between pools", remedy)


def similar_findings(pools: Sequence[Pool]) -> Iterator[Deduction]:
    """The loaded entries that may repeat or reverse each other. They cost no points."""
    entries = []
    pool_of = {}
    for pool in pools:
        for entry in pool.loaded:
            entries.append(entry)
            pool_of[entry.text] = pool.name
    remedy = "Read both: they may contradict each other. If they agree, remove one."
    for older, newer in open_pairs(entries):
        yield Deduction(0, pool_of[newer.text], f"{_shown(newer)} is similar to {_shown(older)}", remedy)


def score(pools: Sequence[Pool]) -> Quality:
    sizes = [finding for pool in pools for finding in _size_findings(pool)]
    return Quality([*sizes, *_age_findings(pools), *_duplicate_findings(pools)])


def is_damaged(pools: Sequence[Pool]) -> bool:
    """Whether a sync heeds the score. Every other deduction can come from a memory that is small, full, old or new."""
    return any(pool.budget.chars > pool.limit for pool in pools)


def tidied(text: str) -> str:
    """The text without whitespace that carries no meaning. Code, quotes, tables and indentation keep theirs."""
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


def _compact(revision: Revision) -> None:
    """Entries that differ only in whitespace become one, with the latest of their dates."""
    alike: dict[str, list[Entry]] = defaultdict(list)
    for entry in revision.stored:
        alike[tidied(entry.text)].append(entry)
    for text, entries in alike.items():
        if [entry.text for entry in entries] != [text]:
            first, *others = (revision.get(entry.text) or entry for entry in entries)
            merged = as_one([first, *others]).with_changes(text=text, updated=max(entry.updated for entry in entries))
            revision.change((first, merged), *((other, None) for other in others))


def compact(profile: Profile, names: Sequence[str]) -> Change:
    with transaction(profile, *names) as pools:
        for name in names:
            pool = pools[name].before
            _compact(pools[name])
            # Hermes ignores a repeated entry when it reads its file, so no change to the entries shows it.
            if name in BUILT_IN and pools[name].stored == pool.loaded:
                parts = (read_text(pool.path) or "").split("§")
                if len(parts) - 1 > hermes_files.serialise(pool.loaded).decode().count("§"):
                    write_bytes(pool.path, hermes_files.serialise(pool.loaded))
        return pools.commit(Change(source="bridge", action="compact"))


def describe_compaction(change: Change) -> str:
    return f"Compacted {counted(len(change.edits), 'entry')}. To take that back: {command('undo', change.id)}"
