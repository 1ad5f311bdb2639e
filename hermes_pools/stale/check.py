"""`check`: ask git which entries name something that is gone, and correct those where it was renamed."""

import posixpath
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from ..base.errors import PoolsError, Refused
from ..base.paths import short_path
from ..base.strings import timestamp
from ..pools.actor import Actor
from ..pools.entries import Entry, size
from ..pools.history import Change
from ..pools.names import BUILT_IN, archive_of
from ..pools.operations import check_growth, check_texts
from ..pools.profile import Profile
from ..pools.store import Pool, commit, locked, read_pool
from ..projects.bindings import folders_of
from .checkouts import Item, ProjectTree, trees_of
from .engine import Stale, lost, unconfirmed
from .references import Reference, references_in
from .survey import Survey, survey

_OPENING_QUOTES = ("`", '"', "'", "“", "「")


class StaleEntry(NamedTuple):
    pool: str  # The project's, or its archive.
    entry: Entry
    stale: list[Stale]

    @property
    def corrected(self) -> str | None:
        """The text with each renamed path under its new name."""
        text, parts, at = self.entry.text, [], 0
        for reference, renamed_to in self.stale:
            if renamed_to and reference.start >= at:
                parts += [text[at : reference.start], renamed_to]
                at = reference.end
        return "".join([*parts, text[at:]]) if parts else None


class CheckedProject(NamedTuple):
    project: str
    checked: int = 0  # How many entries.
    findings: Sequence[StaleEntry] = ()
    skipped: str = ""  # Why there is nothing to check it against.
    error: str = ""


def _spelled_like(text: str, reference: Reference, item: Item, new_place: str) -> str:
    """The new path, starting where the old one starts, and with its kind of slashes."""
    name, written = unicodedata.normalize("NFC", reference.name), text[reference.start : reference.end]
    if item.is_bare_name:
        new = posixpath.basename(new_place)
    else:
        new = name.removesuffix(item.place) + new_place if name.endswith(item.place) else new_place
    if "\\" in written and "\\ " not in written:
        return new.replace("/", "\\")
    # Outside quotes, a plain space would end the path, and no later check would find it.
    is_quoted = text[: reference.start].endswith(_OPENING_QUOTES)
    return new if is_quoted and "\\ " not in written else new.replace(" ", "\\ ")


def _stale(text: str, references: Sequence[Reference], surveys: dict[ProjectTree, Survey]) -> list[Stale]:
    items = {
        reference: [(item, found) for checkout, found in surveys.items() if (item := checkout.item(reference, text))]
        for reference in references
    }
    named = {item.place for each in items.values() for item, _ in each}
    stale = []
    for reference in lost(
        references,
        is_there=lambda each: any(item in found.present for item, found in items[each]),
        was_there=lambda each: any(item in found.gone for item, found in items[each]),
    ):
        # An entry that has the new name too is about the rename, and would make no sense with that name twice.
        new_names = (
            _spelled_like(text, reference, item, new)
            for item, found in items[reference]
            if (new := found.gone.get(item)) and named.isdisjoint([new, posixpath.basename(new)])
        )
        stale.append(Stale(reference, next(new_names, None)))
    return stale


def _why_unchecked(profile: Profile, project: str) -> str:
    folders = [] if project in BUILT_IN else folders_of(profile, project)
    if not folders:
        return "it has no folder"
    if existing := [folder for folder in folders if folder.is_dir()]:
        return f"{short_path(existing[0])} is not in a git repository"
    return f"its folder {short_path(folders[0])} is missing"


def _check(profile: Profile, project: str) -> CheckedProject:
    checkouts = [] if project in BUILT_IN else trees_of(profile, project)
    if not checkouts:
        return CheckedProject(project, skipped=_why_unchecked(profile, project))
    entries = [(pool, entry) for pool in (project, archive_of(project)) for entry in read_pool(profile, pool).entries]
    naming = [(pool, entry, references) for pool, entry in entries if (references := references_in(entry.text))]
    still_open = [unconfirmed(profile, entry, references) for _, entry, references in naming]
    surveys = {}
    for checkout in checkouts if naming else ():
        items, open_items = set[Item](), set[Item]()
        for (_, entry, references), open_ones in zip(naming, map(set, still_open), strict=True):
            for reference in references:
                if item := checkout.item(reference, entry.text):
                    items.add(item)
                    if reference in open_ones:
                        open_items.add(item)
        surveys[checkout] = survey(profile, checkout, items, open_items)
    findings = []
    for (pool, entry, references), open_ones in zip(naming, map(set, still_open), strict=True):
        if stale := [each for each in _stale(entry.text, references, surveys) if each.reference in open_ones]:
            findings.append(StaleEntry(pool, entry, stale))
    return CheckedProject(project, len(entries), findings)


def check(profile: Profile, actor: Actor, projects: Sequence[str]) -> list[CheckedProject]:
    """One project that cannot be checked does not stop the others."""
    actor.check_may_manage(*projects)
    reports = []
    for project in projects:
        try:
            reports.append(_check(profile, project))
        except PoolsError as error:
            reports.append(CheckedProject(project, error=str(error)))
    return reports


class Fixes(NamedTuple):
    made: list[StaleEntry]
    refused: dict[tuple[str, str], str]  # Why not, by pool and entry id.
    change: Change | None = None


def _corrected(profile: Profile, pool: Pool, findings: Sequence[StaleEntry], fixes: Fixes) -> list[Entry]:
    """Each correction stands alone, so one that does not fit holds no other back."""
    entries = {entry.id: entry for entry in pool.entries}
    texts, chars = {entry.text for entry in pool.entries}, size(pool.entries)
    for finding in findings:
        entry, text = entries.get(finding.entry.id), finding.corrected or ""
        try:
            if entry is None or entry.text != finding.entry.text:
                raise Refused("It has changed meanwhile. Check again.")
            if text in texts:
                raise Refused("Another entry already has the corrected text. Remove this one.")
            check_growth(pool, chars, chars + len(text) - len(entry.text))
            check_texts(profile, pool, [text])
        except Refused as error:
            fixes.refused[pool.name, finding.entry.id] = str(error)
            continue
        entries[entry.id] = entry.but(text=text, updated=timestamp())
        texts.add(text)
        chars += len(text) - len(entry.text)
        fixes.made.append(finding)
    return list(entries.values())


def fix(profile: Profile, actor: Actor, findings: Sequence[StaleEntry]) -> Fixes:
    """Apply the corrections, in whichever pools and archives they are, as one change."""
    by_pool: dict[str, list[StaleEntry]] = {}
    for finding in findings:
        if finding.corrected:
            by_pool.setdefault(finding.pool, []).append(finding)
    actor.check_may_manage(*by_pool)
    fixes = Fixes([], {})
    if not by_pool:
        return fixes
    with locked(profile, *by_pool) as pools:
        revised = [(pools[name], _corrected(profile, pools[name], each, fixes)) for name, each in by_pool.items()]
        change = commit(profile, revised, Change(source=actor.source, action="fix"))
    return fixes._replace(change=change if change.edits else None)
