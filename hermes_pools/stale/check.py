"""`check`: find the entries that have expired or name something that is gone, and mend those that can be."""

from collections.abc import Sequence
from typing import NamedTuple

from ..base.errors import PoolsError, Refused
from ..base.paths import short_path
from ..base.strings import timestamp
from ..pools.actor import Actor
from ..pools.entries import Entry
from ..pools.history import Change
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.revision import Revision
from ..pools.scopes import checked_patterns
from ..pools.store import read_pool
from ..pools.transaction import transaction
from ..projects.bindings import folders_of
from ..transfer.tracking import ChangedSource, changed_sources
from .checkouts import Item, ProjectTree, trees_of
from .engine import Named, Stale, find_stale, named_in, unconfirmed
from .survey import Survey, survey

_NO_FOLDER = "it has no folder"


class StaleEntry(NamedTuple):
    pool: str
    entry: Entry
    stale: list[Stale]
    lost_by: str = ""  # The source that it was imported from, if that no longer has it.

    def _with_new_names(self, pattern: str) -> str:
        """One of the entry's patterns, or its text if `pattern` is empty, with each renamed path under its new name."""
        text, parts, at = pattern or self.entry.text, [], 0
        for reference, renamed_to in self.stale:
            if renamed_to and reference.pattern == pattern and reference.start >= at:
                parts += [text[at : reference.start], renamed_to]
                at = reference.end
        return "".join([*parts, text[at:]])

    @property
    def corrected(self) -> str | None:
        return text if (text := self._with_new_names("")) != self.entry.text else None

    @property
    def corrected_paths(self) -> list[str] | None:
        patterns = list(map(self._with_new_names, self.entry.patterns))
        return list(dict.fromkeys(patterns)) if patterns != self.entry.patterns else None

    @property
    def can_be_fixed(self) -> bool:
        return bool(self.corrected or self.corrected_paths or self.entry.is_expired)


class CheckedProject(NamedTuple):
    project: str
    checked: int = 0  # How many entries.
    findings: Sequence[StaleEntry] = ()
    changed_sources: Sequence[ChangedSource] = ()
    skipped: str = ""  # Why there is no repository to check it against. Its dates are checked all the same.
    error: str = ""


def _why_unchecked(profile: Profile, project: str) -> str:
    folders = folders_of(profile, project)
    if not folders:
        return _NO_FOLDER
    if existing := [folder for folder in folders if folder.is_dir()]:
        return f"{short_path(existing[0])} is not in a git repository"
    return f"its folder {short_path(folders[0])} is missing"


def _survey(profile: Profile, tree: ProjectTree, entries: Sequence[Entry], named: Named) -> Survey:
    items, open_items = set[Item](), set[Item]()
    for entry in entries:
        references = named.get(entry.text, [])
        still_open = set(unconfirmed(profile, entry, references))
        for reference in references:
            if item := tree.item(reference):
                items.add(item)
                if reference in still_open:
                    open_items.add(item)
    return survey(profile, tree, items, open_items)


def _check(profile: Profile, project: str) -> CheckedProject:
    if project in BUILT_IN:
        changed = list(changed_sources(profile, project, read_pool(profile, project).entries))
        return CheckedProject(project, changed_sources=changed, skipped=_NO_FOLDER)
    trees = trees_of(profile, project)
    entries = [entry for entry in read_pool(profile, project).entries if not entry.is_retired]
    named = named_in(entries) if trees else {}
    surveys = [_survey(profile, tree, entries, named) for tree in trees] if named else []
    findings = [StaleEntry(project, *found) for found in find_stale(profile, project, entries, named, surveys)]
    changed = list(changed_sources(profile, project, read_pool(profile, project).entries))
    if not trees:
        return CheckedProject(
            project, findings=findings, changed_sources=changed, skipped=_why_unchecked(profile, project)
        )
    return CheckedProject(project, len(entries), findings, changed)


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
    refused: dict[tuple[str, str], str]  # Why not, by pool and text.
    change: Change | None = None


def _mend(revision: Revision, finding: StaleEntry) -> None:
    entry = revision.get(finding.entry.text)
    if entry is None or entry.in_full != finding.entry.in_full:
        raise Refused("It has changed meanwhile. Check again.")
    fixed = entry
    if text := finding.corrected:
        if revision.get(text):
            raise Refused("Another entry already has the corrected text. Remove this one.")
        fixed = fixed.with_changes(text=text, updated=timestamp())
    if patterns := finding.corrected_paths:
        fixed = fixed.with_changes(paths=checked_patterns(patterns))
    with revision.step():
        revision.change((entry, fixed.placed(archived=entry.is_archived or entry.is_expired)))


def fix(profile: Profile, actor: Actor, findings: Sequence[StaleEntry]) -> Fixes:
    """Apply the corrections and archive what has expired, as one change. One that is refused holds no other back."""
    fixable = [finding for finding in findings if finding.can_be_fixed]
    names = {finding.pool for finding in fixable}
    actor.check_may_manage(*names)
    fixes = Fixes([], {})
    if not fixable:
        return fixes
    with transaction(profile, *names) as pools:
        for finding in fixable:
            try:
                _mend(pools[finding.pool], finding)
                fixes.made.append(finding)
            except Refused as error:
                fixes.refused[finding.pool, finding.entry.text] = str(error)
        change = pools.commit(Change(source=actor.source, action="fix"))
    return fixes._replace(change=change if change.edits else None)
